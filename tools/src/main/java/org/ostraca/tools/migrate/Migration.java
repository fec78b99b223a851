package org.ostraca.tools.migrate;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.stream.Collectors;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.tools.client.AccessCopy;
import org.ostraca.tools.client.ChangeFeed;
import org.ostraca.tools.client.Failures;
import org.ostraca.tools.client.ScriptCopy;

/** One run of a migration, which goes on from where the journal says that the last one was. */
final class Migration {
    private static final Set<Integer> NO_CHANGE_STREAMS = Set.of(40573, 115);
    private static final long REFRESH_MILLIS = 5_000;

    /** Reading definitions takes at most this part of the time. */
    private static final int REFRESH_SHARE = 20;

    private static final long PAUSE_MILLIS = 500;

    /** For the last write of another run to arrive. */
    private static final long HANDOVER_MILLIS = 2 * Journal.LEASE_MILLIS;

    private static final List<BsonDocument> KEYS_ONLY = List.of(
            BsonDocument.parse("{$project: {operationType: 1, clusterTime: 1, ns: 1, to: 1, 'documentKey._id': 1}}"));

    private final SourceCatalog catalog;
    private final Side source;
    private final Side target;
    private final Journal journal;
    private final ExecutorService pool;
    private final Meter meter;
    private final Deadline sinceRefresh = new Deadline(SystemEnv.INSTANCE, 0);
    private long refreshMillis;

    Migration(SourceCatalog catalog, Side target, ExecutorService pool, Meter meter) {
        this.catalog = catalog;

        this.pool = pool;
        this.meter = meter;
        source = catalog.source();
        journal = new Journal(target);
        this.target = journal.target();
    }

    /** Returns whether all is well. Without {@code finish} it follows for good, if the source can be followed. */
    boolean run(boolean finish) {
        BsonDocument state = journal.state();
        if (state.containsKey("finished")) {
            throw new IllegalArgumentException(
                    "A migration into this cluster has finished, and its collections may be in use. To begin another, drop the database "
                            + Journal.DATABASE + " there");
        }
        journal.takeOver(Doc.doc());
        long now = target.run("admin", Doc.doc().add("hello", 1))
                .getDateTime("localTime")
                .getValue();
        if (state.get("saved") instanceof BsonDateTime saved && Math.abs(now - saved.getValue()) < HANDOVER_MILLIS) {
            SystemEnv.INSTANCE.sleep(HANDOVER_MILLIS);
        }
        while (true) {
            try (Mirror mirror = new Mirror(catalog, target, journal, pool, meter)) {
                return attempt(mirror, finish);
            } catch (Journal.Superseded e) {
                meter.say("Another run has taken this migration over");
                return !finish;
            } catch (MongoException e) {
                if (e.getCode() == Failures.HISTORY_LOST) {
                    meter.say(
                            "The source no longer has the changes since the last run, so all is copied again. Give it a larger oplog");
                    journal.save(Doc.doc().add("token", BsonNull.VALUE));
                } else if (Failures.passes(e)) {
                    meter.say("Trying again after: " + Failures.describe(e));
                    SystemEnv.INSTANCE.sleep(PAUSE_MILLIS);
                } else {
                    throw e;
                }
            }
        }
    }

    private boolean attempt(Mirror mirror, boolean finish) {
        BsonDocument token = journal.state().get("token") instanceof BsonDocument saved ? saved : null;
        try (ChangeFeed feed = open(token)) {
            if (feed != null && token == null) {
                mirror.discardAll();
                journal.save(Doc.doc().add("token", feed.next().token()));
            }
            mirror.discardDropped();
            Map<Namespace, Definition> wanted = refresh(mirror);
            if (feed == null) {
                meter.say(
                        "The source has no change streams, so it is copied once: what is written to it meanwhile may be missed");
                while (mirror.isCopying()) {
                    SystemEnv.INSTANCE.sleep(PAUSE_MILLIS);
                    journal.save(Doc.doc().add("token", BsonNull.VALUE));
                    mirror.finishCopies();
                    meter.show(true, null);
                }
                if (!finish) {
                    meter.say("Copied. --finish compares both sides, and builds the unique indexes");
                    return true;
                }
            } else {
                wanted = follow(feed, mirror, finish);
            }
            return finish(mirror, wanted);
        }
    }

    private @Nullable ChangeFeed open(@Nullable BsonDocument token) {
        try {
            return new ChangeFeed(source.client().watch(KEYS_ONLY), token);
        } catch (MongoCommandException e) {
            if (!NO_CHANGE_STREAMS.contains(e.getCode())) {
                throw e;
            }
            return null;
        }
    }

    private Map<Namespace, Definition> refresh(Mirror mirror) {
        sinceRefresh.restart(0);
        Map<Namespace, Definition> wanted = mirror.refresh();
        refreshMillis = Math.max(REFRESH_MILLIS, mirror.isCopying() ? 0 : REFRESH_SHARE * sinceRefresh.elapsedMillis());
        sinceRefresh.restart(0);
        return wanted;
    }

    /** Returns the definitions once the target has all that the source had when it was called, if it is to finish. */
    private Map<Namespace, Definition> follow(ChangeFeed feed, Mirror mirror, boolean finish) {
        long end = source.time();
        long copiedBy = end;
        boolean announced = finish;
        while (true) {
            ChangeFeed.Batch batch = feed.next();
            if (!batch.events().isEmpty()) {
                apply(batch, mirror);
            }
            journal.save(Doc.doc().add("token", batch.token()));
            if (mirror.isCopying()) {
                mirror.finishCopies();
                copiedBy = mirror.isCopying() ? copiedBy : source.time();
            }
            meter.show(
                    mirror.isCopying(),
                    batch.events().isEmpty()
                            ? Duration.ZERO
                            : Duration.between(Instant.ofEpochSecond(batch.time() >>> Integer.SIZE), Instant.now()));
            // The stream never falls silent while collections that do not move are written to.
            boolean caughtUp = batch.events().isEmpty()
                    ? !Timestamps.isBefore(batch.time(), end)
                    : Timestamps.isAfter(batch.time(), copiedBy);
            if (finish && caughtUp && !mirror.isCopying()) {
                Map<Namespace, Definition> wanted = refresh(mirror);
                if (!mirror.isCopying()) {
                    return wanted;
                }
            } else if (sinceRefresh.elapsedMillis() > refreshMillis) {
                refresh(mirror);
            }
            if (!announced && !mirror.isCopying()) {
                meter.say(
                        "All is copied, and changes follow. Stop the writes to the source, and then run this with --finish");
                announced = true;
            }
        }
    }

    private void apply(ChangeFeed.Batch batch, Mirror mirror) {
        Map<Namespace, Set<BsonValue>> changed = new LinkedHashMap<>();
        boolean redefined = false;
        for (BsonDocument event : batch.events()) {
            Namespace name = ChangeFeed.nameIn(event, "ns");
            if (event.get("documentKey") instanceof BsonDocument key) {
                if (catalog.concerns(name)) {
                    changed.computeIfAbsent(name, first -> new LinkedHashSet<>())
                            .add(key.get("_id", BsonNull.VALUE));
                    redefined |= !mirror.knows(name);
                }
            } else {
                for (Namespace gone :
                        event.containsKey("to") ? List.of(name, ChangeFeed.nameIn(event, "to")) : List.of(name)) {
                    mirror.invalidate(gone, event.getTimestamp("clusterTime").getValue());
                    redefined |= catalog.concerns(gone);
                }
            }
        }
        changed.forEach((name, ids) -> mirror.changed(name, ids, batch.time()));
        // A copy that begins now has all that this batch tells of.
        if (redefined) {
            refresh(mirror);
        }
    }

    private boolean finish(Mirror mirror, Map<Namespace, Definition> wanted) {
        meter.say("Comparing every document");
        Verifier.Verdict verdict = new Verifier(source, target, pool).compare(wanted.values());
        if (verdict.differences() > 0) {
            verdict.named().forEach(meter::say);
            meter.say(
                    verdict.differences()
                            + " documents differ, so the migration is not finished. If the source is still written to, also by a TTL index, stop that and run this again. A collection that you drop from the target is copied anew");
            return false;
        }
        wanted.values().stream().filter(Definition::hasDocuments).forEach(mirror::redefine);
        wanted.values().forEach(new Builder(target)::complete);
        Set<String> databases =
                wanted.keySet().stream().map(Namespace::database).collect(Collectors.toSet());
        ScriptCopy.makeProcedures(target::run, catalog.procedures(databases), false)
                .forEach(kept -> meter.say("Kept as the target had it: " + kept));
        copyAccess(databases);
        journal.save(Doc.doc().add("finished", true));
        meter.say(String.format(
                Locale.ROOT,
                "Finished: %,d documents in %,d collections and views are equal on both sides",
                verdict.documents(),
                wanted.size()));
        return true;
    }

    private void copyAccess(Set<String> databases) {
        List<BsonDocument> roles;
        List<BsonDocument> users;
        try {
            roles = catalog.roles(databases);
            users = catalog.users(databases);
        } catch (MongoCommandException e) {
            meter.say("No users were copied, since the source does not show their credentials (" + Failures.describe(e)
                    + ")");
            return;
        }
        AccessCopy access = new AccessCopy(target::run);
        access.make(roles, users);
        access.keptAsTheyWere().forEach(kept -> meter.say("Kept as the target had it: " + kept));
        access.leftOut().forEach(left -> meter.say("Left out: " + left));
    }
}

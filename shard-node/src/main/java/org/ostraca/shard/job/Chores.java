package org.ostraca.shard.job;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.bson.Records;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.time.HybridClock;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.Evaluation;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.index.IndexSpec;
import org.ostraca.shard.changestream.LogKeeper;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.shard.layout.MeasurementKeys;
import org.ostraca.shard.read.OpenReadings;
import org.ostraca.shard.read.ReadPoints;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.shard.write.RetryLog;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.shard.write.WriteRegistry;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.VersionedStore;

/** What a leader does unasked: it lets old versions, copied collections, old sessions and expired documents go. */
public final class Chores {
    /** How often {@link #run} is called. */
    public static final Duration PERIOD = Duration.ofSeconds(1);

    private static final int HORIZON_TRAILS_RUNS = 60;
    private static final int RUNS_PER_EXPIRY = 5;
    /** Secondaries tell of their cursors once a second, so a retired collection waits for a few such reports. */
    private static final int RUNS_BEFORE_PURGE = 4;

    private static final int RUNS_PER_SWEEP = 60;
    private static final int SESSIONS_PER_SWEEP = 10_000;

    /** Twice the session time-out that drivers are told. */
    private static final Duration RETRY_RECORD_LIFE = Duration.ofHours(1);

    private final VersionedStore store;
    private final AppliedState state;
    private final OpenReadings readings;
    private final ShardWriter writer;
    private final WriteRegistry searchedWrites;
    private final WorkerPool pool;
    private final HybridClock clock;
    private final TransactionTable transactions;
    private final LogKeeper log;
    private final Uptime uptime;

    /** The store's time at each of the last runs. A read that began since is at the oldest of them or later. */
    private final Deque<Long> recentTimes = new ArrayDeque<>();

    private final Map<Long, Integer> unreadRuns = new HashMap<>();
    private long runs;

    public Chores(
            VersionedStore store,
            AppliedState state,
            OpenReadings readings,
            ReadPoints points,
            ShardWriter writer,
            WriteRegistry searchedWrites,
            WorkerPool pool,
            LogKeeper log) {
        this.pool = pool;
        this.transactions = points.transactions();
        this.log = log;
        this.store = store;
        this.state = state;
        this.readings = readings;
        this.writer = writer;
        this.searchedWrites = searchedWrites;
        this.clock = points.clock();
        uptime = new Uptime(
                store, writer, clock, List.of(RETRY_RECORD_LIFE, log.retention().age()));
    }

    /** Called by one thread. What fails is simply due again. */
    public void run() {
        runs++;
        uptime.tick();
        recentTimes.add(store.time());
        if (recentTimes.size() > HORIZON_TRAILS_RUNS) {
            long trailing = recentTimes.remove();
            if (runs % RUNS_PER_EXPIRY == 0) {
                advanceHorizon(trailing);
            }
        }
        if (runs % RUNS_PER_EXPIRY == 0) {
            log.trim(uptime.timeAgo(log.retention().age()), oldestNeeded());
        }
        log.eraser().run(this::oldestNeeded);
        unreadRuns
                .keySet()
                .retainAll(state.collectionsNotOpen().stream()
                        .map(LocalCollection::id)
                        .collect(Collectors.toSet()));
        for (LocalCollection collection :
                runs % RUNS_PER_SWEEP == 0 ? state.collections() : state.collectionsNotOpen()) {
            boolean unread = collection.phase() == Phase.RETIRED && !readings.isReading(collection.id());
            Integer quiet = unreadRuns.compute(
                    collection.id(), (id, before) -> unread ? Integer.valueOf(before == null ? 1 : before + 1) : null);
            if (quiet != null && quiet >= RUNS_BEFORE_PURGE) {
                unreadRuns.remove(collection.id());
                writer.perform(draft -> {
                    // A move may have brought it back meanwhile.
                    if (collection
                            .holding()
                            .equals(Optional.ofNullable(draft.collection(collection.id()))
                                    .map(LocalCollection::holding)
                                    .orElse(null))) {
                        draft.purge(collection.id());
                    }
                });
            } else if (runs % RUNS_PER_SWEEP == 0
                    && clock.isConfirmed()
                    && collection.phase().servesWrites()) {
                deleteExpired(collection);
            }
        }
        if (runs % RUNS_PER_SWEEP == 0) {
            expireSessions();
            log.forgetTrimmed();
        }
    }

    /** Transactions and copies need the versions and the changes since this time. */
    private long oldestNeeded() {
        long moving = state.ownership().historyFrom();
        long wanted = Timestamps.min(transactions.oldestTime(), moving == 0 ? Timestamps.LAST : moving);
        for (LocalCollection collection : state.collectionsNotOpen()) {
            if (collection.phase().keepsHistory()) {
                wanted = Timestamps.min(wanted, collection.holding().historyFrom());
            }
        }
        return wanted;
    }

    private void advanceHorizon(long trailing) {
        long goal = Timestamps.min(Timestamps.min(trailing, readings.oldestTime()), oldestNeeded());
        Futures.repeat(() -> {
            long horizon = store.reachableHorizon(goal);
            return !Timestamps.isAfter(horizon, store.horizon())
                    ? completedFuture(false)
                    : writer.perform(draft -> draft.changes().expire(horizon))
                            .thenApplyAsync(
                                    expired -> {
                                        pool.env().reached(RarePath.HORIZON_ADVANCED);
                                        return Timestamps.isBefore(horizon, goal);
                                    },
                                    pool);
        });
    }

    private void deleteExpired(LocalCollection collection) {
        for (LocalIndex index : collection.indexes()) {
            Long seconds = index.spec().expireAfterSeconds();
            if (index.ready() && seconds != null) {
                deleteOlder(collection, index.spec().keyPattern().getFirstKey(), index.spec(), seconds);
            }
        }
        if (collection.definition().options().get("expireAfterSeconds") instanceof BsonNumber seconds) {
            MeasurementKeys measurements = collection.measurements();
            deleteOlder(
                    collection,
                    measurements == null ? "_id" : measurements.series().timeField(),
                    collection.idIndex(),
                    seconds.longValue());
        }
    }

    /** The index gives the collation, and may confine it to some documents. */
    private void deleteOlder(LocalCollection collection, String path, IndexSpec index, long seconds) {
        BsonDateTime cutoff = new BsonDateTime(pool.env().millis() - TimeUnit.SECONDS.toMillis(seconds));
        BsonDocument expired = new BsonDocument(path, new BsonDocument("$lt", cutoff));
        BsonDocument filter = Doc.doc()
                .addArray(
                        "$and",
                        List.of(expired, index.toDocument().getDocument("partialFilterExpression", RawDocument.EMPTY)))
                .build();
        Evaluation evaluation = new Evaluation(index.collation().toDocument(), RawDocument.EMPTY, 0, 0);
        Statement.Modification delete = Statement.Modification.delete(filter, null, true, evaluation);
        Scope scope = state.ownership().partOf(collection);
        List<Statement> statements = List.of(new Statement.Modify(0, delete, Statement.Reach.of(scope)));
        Futures.attempt(() -> searchedWrites.runOwn(
                new WriteRequest.Write(collection.id(), collection.definition().version(), statements, true, true, 0)));
    }

    private void expireSessions() {
        long idleSince = uptime.timeAgo(RETRY_RECORD_LIFE);
        List<UUID> idle = new ArrayList<>();
        byte[] prefix = {Keys.RETRIES};
        try (EngineCursor cursor = store.scanPlain(prefix, Keys.afterPrefix(prefix))) {
            while (idle.size() < SESSIONS_PER_SWEEP && cursor.next()) {
                UUID session = Keys.sessionOf(cursor.key());
                if (Arrays.equals(cursor.key(), Keys.retries(session))
                        && Timestamps.isBefore(
                                Records.fromBytes(cursor.value(), RetryLog.Summary.class)
                                        .latest()
                                        .time(),
                                idleSince)) {
                    idle.add(session);
                }
            }
        }
        idle.forEach(session -> writer.perform(draft -> RetryLog.expire(draft, session, idleSince)));
    }
}

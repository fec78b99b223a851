package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Backoff;
import org.ostraca.simulation.checker.MirrorChecker;
import org.ostraca.simulation.checker.MirrorChecker.Change;
import org.ostraca.simulation.checker.MirrorChecker.Event;
import org.ostraca.simulation.checker.MirrorChecker.Version;
import org.ostraca.simulation.checker.Op;

/** Upserts, deletes and transactions, of which some abort on purpose; and a watcher that resumes after any error. */
final class Mirror extends Workload {
    private static final int KEYS = 16;
    private static final int BATCHES_PER_CURSOR = 30;
    private static final Duration CATCH_UP = Duration.ofSeconds(30);

    private final String source = collection("mirrored");
    private final History<List<Change>> writes = history("watched writes");
    private final History<List<Event>> batches = history("change stream batches");
    private final AtomicInteger stamps = new AtomicInteger();
    private Session.@Nullable Changes cursor;
    private @Nullable BsonDocument token;

    Mirror(Driver driver) {
        super(driver);
        nextBatch(patient);
        closeCursor();
        addClients(2, 250, false, this::write);
        addClients(1, 100, false, (number, session, random) -> {
            if (!batches.record(number, List.of(), () -> nextBatch(session)).ok()
                    || random.nextInt(BATCHES_PER_CURSOR) == 0) {
                closeCursor();
            }
        });
    }

    private void write(int number, Session session, Random random) {
        int key = random.nextInt(KEYS);
        Change first = new Change(key, stamps.incrementAndGet());
        List<Change> pair = List.of(first, new Change((key + random.nextInt(1, KEYS)) % KEYS, first.stamp()));
        switch (random.nextInt(6)) {
            case 0 -> writes.record(number, List.of(new Change(key, 0)), () -> delete(session, key));
            case 1, 2 -> writes.record(number, List.of(first), () -> upsert(session, List.of(first)));
            case 3, 4 -> writes.record(number, pair, () -> inTransaction(session, () -> upsert(session, pair)));
            default ->
                writes.record(
                        number,
                        pair,
                        () -> inTransaction(session, () -> {
                            upsert(session, pair);
                            session.abortTransaction();
                            throw new History.NoEffect(null);
                        }));
        }
    }

    private List<Change> upsert(Session session, List<Change> changes) {
        changes.forEach(change -> session.upsertEach(
                source,
                List.of(identity(change.key()).build()),
                doc().add("$set", doc().add("stamp", change.stamp())).add("$inc", doc().add("version", 1))));
        return changes;
    }

    private List<Change> delete(Session session, int key) {
        BsonDocument removed = session.findOneAndDelete(source, identity(key).build());
        return removed == null ? List.of() : List.of(new Change(key, -intOf(removed, "stamp")));
    }

    private List<Event> nextBatch(Session session) {
        if (cursor == null) {
            cursor = session.watch(source, token);
        }
        List<Event> events = cursor.next().stream().map(Mirror::eventOf).toList();
        token = cursor.resumeToken();
        return events;
    }

    private void closeCursor() {
        if (cursor != null) {
            cursor.close();
            cursor = null;
        }
    }

    private static Event eventOf(BsonDocument change) {
        Version version =
                switch (change.getString("operationType").getValue()) {
                    case "insert" -> versionOf(change.getDocument("fullDocument"));
                    case "update" ->
                        versionOf(change.getDocument("updateDescription").getDocument("updatedFields"));
                    case "delete" -> null;
                    default -> throw new AssertionError("Nobody caused " + change);
                };
        return new Event(
                change.getTimestamp("clusterTime").getValue(),
                intOf(change.getDocument("documentKey"), "_id"),
                version);
    }

    /** A write that is applied twice in a row leaves the stamp out of its second event. */
    private static Version versionOf(BsonDocument fields) {
        return new Version(
                fields.getInt32("stamp", new BsonInt32(Integer.MAX_VALUE)).getValue(), intOf(fields, "version"));
    }

    @Override
    List<String> checkResults() {
        Map<Integer, Version> stored =
                readAll(source).stream().collect(Collectors.toMap(found -> intOf(found, "_id"), Mirror::versionOf));
        Backoff patience = new Backoff(driver.env(), CATCH_UP);
        closeCursor();
        while (true) {
            Op<List<Event>> batch = batches.record(0, List.of(), () -> nextBatch(patient));
            if (!batch.ok()) {
                closeCursor();
            }
            if (batch.value().isEmpty() || patience.exhausted()) {
                List<String> anomalies = MirrorChecker.check(
                        writes.ops(),
                        batches.ops().stream()
                                .flatMap(op -> op.value().stream())
                                .toList(),
                        stored);
                if (anomalies.isEmpty() || patience.exhausted()) {
                    closeCursor();
                    return anomalies;
                }
            }
        }
    }
}

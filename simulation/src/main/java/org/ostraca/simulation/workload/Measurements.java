package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.simulation.checker.Op;
import org.ostraca.simulation.checker.SetChecker;
import org.ostraca.simulation.checker.SetChecker.Scan;

/**
 * A time series whose measurements all have one {@code _id}, and some a twin that is the same to the byte. Clients read
 * ranges of time and each series' last point, and delete one of two twins.
 */
final class Measurements extends Workload {
    private static final int SERIES = 12;
    private static final int SCANNED = 60;
    private static final int TWIN_EVERY = 3;
    private static final List<BsonDocument> LAST_POINTS = List.of(
            BsonDocument.parse("{$match: {n: {$gt: 0}}}"),
            BsonDocument.parse("{$sort: {alt: 1}}"),
            BsonDocument.parse("{$group: {_id: '$k', n: {$last: '$n'}}}"));

    private final String series = collection(
            "measurements",
            doc().add("timeseries", doc().add("timeField", "alt").add("metaField", "k")));
    private final History<Integer> inserts = history("measurement inserts");
    private final History<Scan> scans = history("measurement scans");
    private final History<List<Integer>> lastPoints = history("last points");
    private final History<Integer> deletes = history("twin deletes");
    private final AtomicInteger next = new AtomicInteger();
    private final AtomicInteger nextDeleted = new AtomicInteger();

    Measurements(Driver driver) {
        super(driver);
        addClients(2, 200, false, (client, session, random) -> {
            int number = next.incrementAndGet();
            Supplier<Integer> insert = () -> insert(session, number, copiesOf(number));
            inserts.record(client, number, copiesOf(number) == 1 ? insert : () -> inTransaction(session, insert));
        });
        addClients(1, 500, false, (client, session, random) -> {
            int from = Math.max(1, next.get() - SCANNED);
            BsonDocument latest =
                    doc().add("alt", doc().add("$gte", new BsonDateTime(from))).build();
            scans.record(client, new Scan(from, List.of()), () -> new Scan(from, scan(session, latest)));
            lastPoints.record(
                    client,
                    List.of(),
                    () -> intsOf(session.aggregate(series, LAST_POINTS, SERIES, Session.Source.PRIMARY), "n"));
        });
        // These lie before 1970, out of the readers' way.
        addClients(1, 500, false, (client, session, random) -> {
            int number = nextDeleted.decrementAndGet();
            deletes.record(client, number, () -> {
                insert(session, number, 2);
                session.findOneAndDelete(series, doc().add("n", number).build());
                return number;
            });
        });
    }

    /** The mover drops its index on the time, and that ends a cursor which is using it. */
    private List<Integer> scan(Session session, BsonDocument filter) {
        try {
            return intsOf(session.find(series, filter, false, SCANNED / 3, Session.Source.PRIMARY), "n");
        } catch (OstracaException e) {
            throw e.is(ErrorCode.QUERY_PLAN_KILLED) ? new History.NoEffect(null) : e;
        }
    }

    private static int copiesOf(int number) {
        return number % TWIN_EVERY == 0 ? 2 : 1;
    }

    private int insert(Session session, int number, int copies) {
        BsonDocument measurement = doc().add("_id", 0)
                .add("k", Math.floorMod(number / 2, SERIES))
                .add("alt", new BsonDateTime(number))
                .add("n", number)
                .build();
        session.insert(series, Collections.nCopies(copies, measurement), true);
        return number;
    }

    @Override
    Doc keyOn(String field, Random random) {
        Doc key = random.nextBoolean() ? doc().add("k", 1) : doc().add("k", "hashed");
        return field.equals("alt") ? key.add("alt", 1) : key;
    }

    @Override
    boolean takesUniqueIndexes() {
        return false;
    }

    @Override
    List<String> checkResults() {
        List<Integer> all = intsOf(readAll(series), "n");
        Scan last = new Scan(1, all.stream().filter(number -> number > 0).toList());
        scans.record(0, last, () -> last);
        List<String> anomalies = new ArrayList<>();
        List<Op<Scan>> withoutTwins = scans.ops().stream()
                .map(scan -> new Op<>(
                        scan.client(), scan.start(), scan.end(), scan.outcome(), withoutTwins(scan, anomalies)))
                .toList();
        anomalies.addAll(SetChecker.check(inserts.ops(), withoutTwins));
        lastPoints.ops().stream().filter(Op::ok).forEach(read -> checkLastPoints(read, anomalies));
        deletes.ops().stream()
                .filter(delete -> delete.ok() && Collections.frequency(all, delete.value()) != 1)
                .forEach(delete -> anomalies.add("One of the twins " + delete.value() + " was deleted, and "
                        + Collections.frequency(all, delete.value()) + " are left"));
        return anomalies;
    }

    private static Scan withoutTwins(Op<Scan> scan, List<String> anomalies) {
        Map<Integer, Integer> counts = new TreeMap<>();
        scan.value().found().forEach(number -> counts.merge(number, 1, Integer::sum));
        counts.forEach((number, count) -> {
            if (count != copiesOf(number)) {
                anomalies.add("The scan at " + scan.start() + " found " + count + " of measurement " + number);
            }
        });
        return new Scan(scan.value().from(), List.copyOf(counts.keySet()));
    }

    private void checkLastPoints(Op<List<Integer>> read, List<String> anomalies) {
        int[] latest = new int[SERIES];
        read.value().forEach(number -> latest[number / 2 % SERIES] = number);
        for (Op<Integer> insert : inserts.ops()) {
            int found = latest[insert.value() / 2 % SERIES];
            boolean missed = insert.ok() && insert.end() < read.start() && found < insert.value();
            if (missed || (found == insert.value() && (insert.failed() || insert.start() > read.end()))) {
                anomalies.add("The last points at " + read.start() + " have " + found + ", beside " + insert);
            }
        }
    }
}

package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonDocument;
import org.ostraca.simulation.checker.SetChecker;
import org.ostraca.simulation.checker.SetChecker.Scan;

/** Inserts of rising numbers, and scans of the latest ones over several batches. */
final class InsertedSet extends Workload {
    private static final int SCANNED = 60;

    private final String numbers = collection("numbers");
    private final History<Integer> inserts = history("set inserts");
    private final History<Scan> scans = history("set scans");
    private final AtomicInteger next = new AtomicInteger();

    InsertedSet(Driver driver) {
        super(driver);
        addClients(2, 200, false, (number, session, random) -> {
            int element = next.incrementAndGet();
            inserts.record(number, element, () -> {
                session.insert(numbers, List.of(identity(element).build()), true);
                return element;
            });
        });
        addClients(1, 500, false, (number, session, random) -> {
            int from = next.get() - SCANNED;
            BsonDocument latest = doc().add("_id", doc().add("$gte", from)).build();
            scans.record(
                    number,
                    new Scan(from, List.of()),
                    () -> new Scan(
                            from,
                            intsOf(session.find(numbers, latest, false, SCANNED / 3, Session.Source.PRIMARY), "_id")));
        });
    }

    @Override
    List<String> checkResults() {
        Scan last = new Scan(0, intsOf(readAll(numbers), "_id"));
        scans.record(0, last, () -> last);
        return SetChecker.check(inserts.ops(), scans.ops());
    }
}

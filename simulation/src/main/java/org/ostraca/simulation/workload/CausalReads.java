package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonDocument;
import org.ostraca.simulation.checker.CausalChecker;
import org.ostraca.simulation.checker.CausalChecker.Count;

/** Each client counts up in a document of its own, and reads it from secondaries in a causally consistent session. */
final class CausalReads extends Workload {
    private static final int CLIENTS = 3;

    private final String counts = collection("causal");
    private final History<Count> accesses = history("causal accesses");
    private final AtomicInteger values = new AtomicInteger();

    CausalReads(Driver driver) {
        super(driver);
        addClients(CLIENTS, 150, true, (number, session, random) -> {
            BsonDocument own = identity(number).build();
            if (random.nextInt(3) == 0) {
                Count count = new Count(true, values.incrementAndGet());
                // A write that was given up may still arrive, and must not undo a later one.
                accesses.record(number, count, () -> {
                    session.upsertEach(counts, List.of(own), doc().add("$max", doc().add("n", count.value())));
                    return count;
                });
            } else {
                accesses.record(number, new Count(false, 0), () -> {
                    BsonDocument found = session.findOne(counts, own, Session.Source.SECONDARY_PREFERRED);
                    return new Count(false, found == null ? 0 : intOf(found, "n"));
                });
            }
        });
    }

    @Override
    List<String> checkResults() {
        return CausalChecker.check(accesses.ops());
    }
}

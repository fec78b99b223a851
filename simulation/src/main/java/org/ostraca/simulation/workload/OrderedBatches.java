package org.ostraca.simulation.workload;

import static org.ostraca.base.bson.Doc.doc;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.ostraca.base.bson.Doc;
import org.ostraca.simulation.checker.Op;

/** Ordered commands over all shards, of inserts or of upserts that count how often they apply. */
final class OrderedBatches extends Workload {
    private static final int SIZE = 16;

    private final String rows = collection("rows");
    private final History<Integer> batches = history("ordered batches");
    private final AtomicInteger next = new AtomicInteger();

    OrderedBatches(Driver driver) {
        super(driver);
        addClients(2, 1_000, false, (number, session, random) -> {
            int batch = next.getAndIncrement();
            batches.record(number, batch, () -> write(session, batch));
        });
    }

    private int write(Session session, int batch) {
        Stream<Doc> ids = IntStream.range(batch * SIZE, (batch + 1) * SIZE).mapToObj(Workload::identity);
        if (batch % 2 == 0) {
            session.insert(rows, ids.map(id -> id.add("n", 1).build()).toList(), true);
        } else {
            session.upsertEach(rows, ids.map(Doc::build).toList(), doc().add("$inc", doc().add("n", 1)));
        }
        return batch;
    }

    @Override
    List<String> checkResults() {
        Map<Integer, Integer> applied =
                readAll(rows).stream().collect(Collectors.toMap(row -> intOf(row, "_id"), row -> intOf(row, "n")));
        List<String> anomalies = new ArrayList<>();
        for (Op<Integer> op : batches.ops()) {
            String counts = IntStream.range(0, SIZE)
                    .mapToObj(
                            i -> applied.getOrDefault(op.value() * SIZE + i, 0).toString())
                    .collect(Collectors.joining());
            if (!counts.matches(op.ok() ? "1+" : "1*0*")) {
                anomalies.add("The statements of " + op + " applied so often: " + counts);
            }
        }
        return anomalies;
    }
}

package org.ostraca.server.fault.workload;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.InsertOneModel;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.UpdateOptions;
import com.mongodb.client.model.Updates;
import com.mongodb.client.model.WriteModel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.Document;
import org.ostraca.server.fault.checker.Op;

/** Ordered commands over all shards, of inserts or of upserts that count how often they apply. */
final class OrderedBatches extends Workload {
    private static final int SIZE = 16;

    private final MongoCollection<Document> rows = collection("rows");
    private final History<Integer> batches = history("ordered batches");
    private final AtomicInteger next = new AtomicInteger();

    OrderedBatches(Drivers drivers, Random seeds) {
        super(drivers);
        addClients(2, 500, seeds, (number, random) -> {
            int batch = next.getAndIncrement();
            batches.record(number, batch, () -> write(batch));
        });
    }

    private int write(int batch) {
        List<WriteModel<Document>> statements = IntStream.range(batch * SIZE, (batch + 1) * SIZE)
                .<WriteModel<Document>>mapToObj(id -> batch % 2 == 0
                        ? new InsertOneModel<>(identity(id).append("n", 1))
                        : new UpdateOneModel<>(identity(id), Updates.inc("n", 1), new UpdateOptions().upsert(true)))
                .toList();
        try {
            rows.bulkWrite(statements);
            return batch;
        } catch (MongoBulkWriteException e) {
            throw e.getWriteErrors().isEmpty()
                    ? e
                    : new MongoException(e.getWriteErrors().get(0).getCode(), e.getMessage());
        }
    }

    @Override
    public List<String> check() {
        Map<Integer, Integer> applied = new HashMap<>();
        patiently(rows).find().forEach(row -> applied.put(row.getInteger("_id"), row.getInteger("n")));
        List<String> anomalies = new ArrayList<>();
        for (Op<Integer> op : batches.ops()) {
            String counts = IntStream.range(0, SIZE)
                    .mapToObj(
                            i -> applied.getOrDefault(op.value() * SIZE + i, 0).toString())
                    .collect(Collectors.joining());
            if (!counts.matches(op.outcome() == Op.Outcome.OK ? "1+" : "1*0*")) {
                anomalies.add("The statements of " + op + " applied so often: " + counts);
            }
        }
        return anomalies;
    }
}

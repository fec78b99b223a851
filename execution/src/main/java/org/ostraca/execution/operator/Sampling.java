package org.ostraca.execution.operator;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.planner.Query;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.stage.Stage;

/** {@code $sample}, by a reservoir that holds no more than it returns. */
final class Sampling {

    /** The document that holds one with its key. */
    private static final long KEYED_BYTES = 320;

    private Sampling() {}

    /** If the input is a sample already, {@code sampledFrom} is the size of its population. */
    static List<BsonDocument> of(
            DocumentStream input, Stage.Sample stage, long sampledFrom, Reservation memory, Random random) {
        long bytes = 0;
        List<BsonDocument> chosen = new ArrayList<>();
        long seen = 0;
        for (BsonDocument document = input.next(); document != null; document = input.next()) {
            long place = random.nextLong(++seen);
            if (seen <= stage.size() || place < stage.size()) {
                BsonDocument kept = memory.compact(document);
                bytes += ValueSize.inHeap(kept);
                if (seen <= stage.size()) {
                    chosen.add(kept);
                } else {
                    bytes -= ValueSize.inHeap(chosen.set((int) place, kept));
                }
                ValueBudget.checkLimit("$sample", ErrorCode.QUERY_EXCEEDED_MEMORY_LIMIT_NO_DISK_USE_ALLOWED, bytes);
                memory.growTo(stage.partial() ? bytes + KEYED_BYTES * chosen.size() : bytes);
            }
        }
        Collections.shuffle(chosen, random);
        return stage.partial() ? keyed(chosen, Math.max(seen, sampledFrom), random) : chosen;
    }

    /** The keys are the least of those that all the population would have drawn, so a larger shard has smaller ones. */
    private static List<BsonDocument> keyed(List<BsonDocument> sample, long population, Random random) {
        List<BsonDocument> keyed = new ArrayList<>();
        double key = 0;
        for (BsonDocument document : sample) {
            key += random.nextExponential() / (population - keyed.size());
            keyed.add(Query.keyed(KeyEncoding.encode(new BsonDouble(key), Collation.SIMPLE), document));
        }
        return keyed;
    }
}

package org.ostraca.query.pipeline;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.memory.Compaction;
import org.ostraca.base.memory.MemoryBudget;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.Streams;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Stages that choose and order documents without changing them. */
final class OrderStages {

    private OrderStages() {}

    record Sort(SortOrder order) implements Stage {
        @Override
        public DocumentStream run(DocumentStream input) {
            return order.sort(input, 0);
        }
    }

    static Stage sort(BsonValue spec, Setting setting) {
        BsonDocument fields = Operands.document(spec, Problem.SORT_NOT_OBJECT, "The argument of $sort");
        if (fields.isEmpty()) {
            throw Problem.SORT_EMPTY.error("$sort needs at least one field");
        }
        return new Sort(SortOrder.parse(fields, setting.context()));
    }

    static Stage limit(BsonValue spec, Setting setting) {
        long limit = count("$limit", spec, Problem.BAD_LIMIT);
        if (limit == 0) {
            throw Problem.ZERO_LIMIT.error("$limit must be positive");
        }
        return limit(limit);
    }

    static Stage limit(long limit) {
        return input -> Streams.window(input, 0, limit);
    }

    static Stage skip(BsonValue spec, Setting setting) {
        long skip = count("$skip", spec, Problem.BAD_SKIP);
        return input -> Streams.window(input, skip, 0);
    }

    private static long count(String name, BsonValue spec, Coded problem) {
        long count = Operands.int64(spec, problem, name);
        if (count < 0) {
            throw problem.error(name + " cannot be negative");
        }
        return count;
    }

    /** Reservoir sampling, which holds no more than it returns. */
    static Stage sample(BsonValue spec, Setting setting) {
        Arguments arguments = Arguments.of("$sample", spec, Problem.SAMPLE_NOT_OBJECT, Problem.SAMPLE_UNKNOWN, "size");
        long size = Numbers.truncate(Operands.number(
                arguments.require("size", Problem.NO_SIZE), Problem.SIZE_NOT_NUMBER, arguments.describe("size")));
        if (size <= 0) {
            throw Problem.SIZE_NOT_POSITIVE.error("The size of $sample must be positive");
        }
        return Stage.blocking(input -> {
            MemoryBudget memory = new MemoryBudget("$sample");
            List<BsonDocument> chosen = new ArrayList<>();
            long seen = 0;
            for (BsonDocument document = input.next(); document != null; document = input.next()) {
                long place = ThreadLocalRandom.current().nextLong(++seen);
                if (seen <= size || place < size) {
                    document = Compaction.of(document);
                }
                if (seen <= size) {
                    memory.add(MemoryBudget.sizeOf(document));
                    chosen.add(document);
                } else if (place < size) {
                    memory.add(MemoryBudget.sizeOf(document) - MemoryBudget.sizeOf(chosen.set((int) place, document)));
                }
            }
            Collections.shuffle(chosen);
            return chosen;
        });
    }

    private enum Problem implements Coded {
        ZERO_LIMIT(15958),
        SORT_NOT_OBJECT(15973),
        SORT_EMPTY(15976),
        SAMPLE_NOT_OBJECT(28745),
        SIZE_NOT_NUMBER(28746),
        SIZE_NOT_POSITIVE(28747),
        SAMPLE_UNKNOWN(28748),
        NO_SIZE(28749),
        BAD_SKIP(5107200),
        BAD_LIMIT(5107201);

        private final int code;

        Problem(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}

package org.ostraca.query.stage;

import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Reads the stages that choose and order documents without changing them. */
final class OrderStages {

    private OrderStages() {}

    static Stage sort(BsonValue spec, ParseCache parsed) {
        BsonDocument fields = Operands.document(spec, Problem.SORT_NOT_OBJECT, "The argument of $sort");
        if (fields.isEmpty()) {
            throw Problem.SORT_EMPTY.error("$sort needs at least one field");
        }
        Stage.Sort stage = new Stage.Sort(fields, 0);
        parsed.order(stage);
        return stage;
    }

    static Stage limit(BsonValue spec) {
        long limit = count("$limit", spec, Problem.BAD_LIMIT);
        if (limit == 0) {
            throw Problem.ZERO_LIMIT.error("$limit must be positive");
        }
        return new Stage.Limit(0, limit);
    }

    static Stage skip(BsonValue spec) {
        return new Stage.Limit(count("$skip", spec, Problem.BAD_SKIP), 0);
    }

    private static long count(String name, BsonValue spec, Coded problem) {
        long count = Operands.int64(spec, problem, name);
        if (count < 0) {
            throw problem.error(name + " cannot be negative");
        }
        return count;
    }

    static Stage sample(BsonValue spec) {
        Arguments arguments = Arguments.of("$sample", spec, Problem.SAMPLE_NOT_OBJECT, Problem.SAMPLE_UNKNOWN, "size");
        long size = Numbers.truncate(Operands.number(
                arguments.require("size", Problem.NO_SIZE), Problem.SIZE_NOT_NUMBER, arguments.describe("size")));
        if (size < 0) {
            throw Problem.NEGATIVE_SIZE.error("The size of $sample cannot be negative");
        }
        return size == 0
                ? new Stage.Match(new BsonDocument("$expr", BsonBoolean.FALSE))
                : new Stage.Sample(size, false);
    }

    private enum Problem implements Coded {
        ZERO_LIMIT(15958),
        SORT_NOT_OBJECT(15973),
        SORT_EMPTY(15976),
        SAMPLE_NOT_OBJECT(28745),
        SIZE_NOT_NUMBER(28746),
        NEGATIVE_SIZE(28747),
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

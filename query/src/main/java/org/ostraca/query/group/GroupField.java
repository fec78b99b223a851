package org.ostraca.query.group;

import static java.util.Objects.requireNonNull;

import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.query.QueryContext;
import org.ostraca.query.accumulator.Aggregate;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.value.Operands;

/** One output field of a group, such as {@code total: {$sum: "$price"}}. */
public record GroupField(String name, String operator, Expression input, Aggregate aggregate) {
    public static GroupField parse(String name, BsonValue spec, QueryContext context) {
        if (!(spec instanceof BsonDocument call)
                || call.isEmpty()
                || !call.getFirstKey().startsWith("$")) {
            throw Operands.mismatch(
                    Problem.NOT_ACCUMULATOR, "The field '" + name + "'", "an accumulator such as {$sum: 1}", spec);
        }
        if (name.contains(".")) {
            throw Problem.DOTTED_NAME.error("The name of a group's field cannot contain a dot: '" + name + "'");
        }
        if (name.startsWith("$")) {
            throw Problem.DOLLAR_NAME.error("The name of a group's field cannot start with '$': '" + name + "'");
        }
        if (call.size() > 1) {
            throw Problem.SEVERAL_ACCUMULATORS.error("The field '" + name + "' takes exactly one accumulator");
        }
        String operator = call.getFirstKey();
        BsonValue argument = requireNonNull(call.get(operator));
        if (argument.isArray()) {
            throw Problem.ARRAY_ARGUMENT.error(
                    "The accumulator " + operator + " takes one operand, not an array of them");
        }
        Aggregate aggregate = Aggregates.parse(operator, argument, context);
        if (aggregate == null) {
            throw Problem.UNKNOWN_ACCUMULATOR.error("There is no accumulator " + operator);
        }
        return new GroupField(name, operator, Expression.parse(aggregate.input(), context), aggregate);
    }

    private enum Problem implements Coded {
        UNKNOWN_ACCUMULATOR(15952),
        NOT_ACCUMULATOR(40234),
        DOTTED_NAME(40235),
        DOLLAR_NAME(40236),
        ARRAY_ARGUMENT(40237),
        SEVERAL_ACCUMULATORS(40238);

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

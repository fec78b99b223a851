package org.ostraca.query.update;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.LongBinaryOperator;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.update.UpdateNode.Edit;
import org.ostraca.query.update.UpdateNode.Kind;

/** The table of update operators, and the family of those that work on single values. */
final class Modifiers {
    private interface Parser {
        Modifier parse(BsonValue operand, QueryContext context);
    }

    private static final BsonInt32 ZERO = new BsonInt32(0);
    private static final Map<String, Parser> PARSERS = Map.ofEntries(
            Map.entry("$set", (operand, context) -> current -> operand),
            Map.entry("$setOnInsert", (operand, context) -> current -> operand),
            Map.entry("$unset", (operand, context) -> current -> null),
            Map.entry("$inc", (operand, context) -> new Arithmetic("$inc", operand, Numbers::add, false)),
            Map.entry("$mul", (operand, context) -> new Arithmetic("$mul", operand, Numbers::multiply, true)),
            Map.entry("$min", (operand, context) -> extreme(operand, BsonOrder.comparator(context.collation()))),
            Map.entry(
                    "$max",
                    (operand, context) -> extreme(
                            operand, BsonOrder.comparator(context.collation()).reversed())),
            Map.entry("$currentDate", (operand, context) -> currentDate(operand, context)),
            Map.entry("$bit", (operand, context) -> bit(operand)),
            Map.entry("$push", Push::parse),
            Map.entry("$addToSet", ArrayModifiers::addToSet),
            Map.entry("$pop", (operand, context) -> ArrayModifiers.pop(operand)),
            Map.entry("$pull", ArrayModifiers::pull),
            Map.entry("$pullAll", ArrayModifiers::pullAll));
    private static final Map<String, LongBinaryOperator> BIT_OPERATIONS =
            Map.of("and", (a, b) -> a & b, "or", (a, b) -> a | b, "xor", (a, b) -> a ^ b);

    private Modifiers() {}

    static boolean exists(String operator) {
        return PARSERS.containsKey(operator);
    }

    static Edit edit(String operator, BsonValue operand, QueryContext context) {
        Kind kind =
                switch (operator) {
                    case "$setOnInsert" -> Kind.ON_INSERT;
                    case "$unset" -> Kind.WHERE_POSSIBLE;
                    default -> Kind.ALWAYS;
                };
        return new Edit(requireNonNull(PARSERS.get(operator)).parse(operand, context), kind);
    }

    private record Arithmetic(
            String operator, BsonValue operand, BinaryOperator<BsonValue> operation, boolean missingIsZero)
            implements Modifier {
        Arithmetic {
            if (!Numbers.isNumber(operand)) {
                throw ErrorCode.TYPE_MISMATCH.error(operator + " takes a number, not " + TypeNames.of(operand));
            }
        }

        @Override
        public BsonValue apply(@Nullable BsonValue current) {
            if (current == null) {
                return missingIsZero ? operation.apply(operand, ZERO) : operand;
            }
            if (!Numbers.isNumber(current)) {
                throw ErrorCode.TYPE_MISMATCH.error(
                        operator + " works on numbers, but the field holds a value of type " + TypeNames.of(current));
            }
            BsonValue result = operation.apply(current, operand);
            if (Numbers.isIntegerType(current) && Numbers.isIntegerType(operand) && !Numbers.isIntegerType(result)) {
                throw ErrorCode.BAD_VALUE.error(operator + " on " + Values.show(current) + " overflows 64 bits");
            }
            // An equal result keeps the stored form, such as the sign of a zero.
            return result.getBsonType() == current.getBsonType() && Numbers.compare(result, current) == 0
                    ? current
                    : result;
        }

        @Override
        public boolean rewrites(BsonValue current) {
            return Numbers.isNaN(current);
        }
    }

    private static Modifier extreme(BsonValue operand, Comparator<BsonValue> order) {
        return current -> current == null || order.compare(operand, current) < 0 ? operand : current;
    }

    private static Modifier currentDate(BsonValue operand, QueryContext context) {
        if (operand.isBoolean() || new BsonDocument("$type", new BsonString("date")).equals(operand)) {
            return current -> new BsonDateTime(context.env().millis());
        }
        if (new BsonDocument("$type", new BsonString("timestamp")).equals(operand)) {
            return current -> context.env().newTimestamp();
        }
        throw ErrorCode.BAD_VALUE.error("$currentDate takes true, {$type: 'date'} or {$type: 'timestamp'}");
    }

    private static Modifier bit(BsonValue operand) {
        if (!(operand instanceof BsonDocument steps)
                || steps.isEmpty()
                || !BIT_OPERATIONS.keySet().containsAll(steps.keySet())
                || !steps.values().stream().allMatch(Numbers::isIntegerType)) {
            throw ErrorCode.BAD_VALUE.error("$bit takes a document of 'and', 'or' and 'xor', each an int or a long");
        }
        return current -> {
            BsonValue result = current == null ? ZERO : current;
            if (!Numbers.isIntegerType(result)) {
                throw ErrorCode.BAD_VALUE.error("$bit works on an int or a long, not on " + TypeNames.of(result));
            }
            for (Map.Entry<String, BsonValue> step : steps.entrySet()) {
                long bits = requireNonNull(BIT_OPERATIONS.get(step.getKey()))
                        .applyAsLong(Numbers.truncate(result), Numbers.truncate(step.getValue()));
                result =
                        result.isInt32() && step.getValue().isInt32() ? new BsonInt32((int) bits) : new BsonInt64(bits);
            }
            return result;
        };
    }
}

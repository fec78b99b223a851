package org.ostraca.query.expression;

import java.math.RoundingMode;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongBinaryOperator;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonNumber;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Decimals;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.value.Operands;

/** The four basic operations, the remainder, rounding and bitwise operators. */
final class ArithmeticOperators {
    private static final int MIN_PLACES = -20;
    private static final int MAX_PLACES = 100;
    private static final BsonValue ZERO = new BsonInt32(0);

    private ArithmeticOperators() {}

    static void register(Operators operators) {
        operators.add("$add", (name, spec, parser) -> fold(parser.parseOperands(spec), ZERO, ArithmeticOperators::add));
        operators.add(
                "$multiply",
                (name, spec, parser) -> fold(
                        parser.parseOperands(spec),
                        new BsonInt32(1),
                        (product, factor) -> Numbers.multiply(product, number(name, factor))));
        operators.strictBinary("$subtract", ArithmeticOperators::subtract);
        operators.strictBinary("$divide", ArithmeticOperators::divide);
        operators.strictBinary("$mod", ArithmeticOperators::mod);
        operators.strictUnary("$abs", ArithmeticOperators::abs);
        operators.strictUnary("$ceil", (name, value) -> toWhole(name, value, Math::ceil, RoundingMode.CEILING));
        operators.strictUnary("$floor", (name, value) -> toWhole(name, value, Math::floor, RoundingMode.FLOOR));
        operators.variadic("$round", 1, 2, (operands, context) -> round("$round", operands, RoundingMode.HALF_EVEN));
        operators.variadic("$trunc", 1, 2, (operands, context) -> round("$trunc", operands, RoundingMode.DOWN));
        bitwise(operators, "$bitAnd", -1, (left, right) -> left & right);
        bitwise(operators, "$bitOr", 0, (left, right) -> left | right);
        bitwise(operators, "$bitXor", 0, (left, right) -> left ^ right);
        operators.strictUnary(
                "$bitNot",
                (name, value) -> combineBits(
                        name, MathOperators.number(name, value), new BsonInt32(-1), (left, right) -> left ^ right));
    }

    /** Combines operands from the left. The first that is null or missing makes the result null. */
    private static Node fold(List<Node> operands, BsonValue identity, BinaryOperator<BsonValue> combine) {
        return frame -> {
            BsonValue result = identity;
            for (Node operand : operands) {
                BsonValue value = operand.evaluate(frame);
                if (Values.isNullish(value)) {
                    return BsonNull.VALUE;
                }
                result = combine.apply(result, value);
            }
            return result;
        };
    }

    private static BsonValue number(String name, BsonValue value) {
        return value instanceof BsonNumber
                ? value
                : Operands.number(value, ErrorCode.TYPE_MISMATCH, "An operand of " + name);
    }

    private static BsonValue add(BsonValue sum, BsonValue addend) {
        if (sum.isDateTime() && addend.isDateTime()) {
            throw Problem.TWO_DATES.error("$add takes at most one date");
        }
        if (addend instanceof BsonDateTime date) {
            return shift(date, sum, Math::addExact);
        }
        return sum instanceof BsonDateTime date
                ? shift(date, number("$add", addend), Math::addExact)
                : Numbers.add(sum, number("$add", addend));
    }

    private static BsonValue shift(BsonDateTime date, BsonValue millis, LongBinaryOperator exactly) {
        try {
            if (!Numbers.isFinite(millis)) {
                throw dateOverflow();
            }
            RoundingMode mode = millis.isDouble() ? RoundingMode.HALF_UP : RoundingMode.HALF_EVEN;
            return new BsonDateTime(exactly.applyAsLong(
                    date.getValue(),
                    Numbers.toBigDecimal(millis).setScale(0, mode).longValueExact()));
        } catch (ArithmeticException overflow) {
            throw dateOverflow();
        }
    }

    private static OstracaException dateOverflow() {
        return ErrorCode.OVERFLOW.error("The result lies outside the range of dates");
    }

    private static BsonValue subtract(BsonValue left, BsonValue right) {
        if (left instanceof BsonDateTime date) {
            return right instanceof BsonDateTime other
                    ? new BsonInt64(date.getValue() - other.getValue())
                    : shift(date, number("$subtract", right), Math::subtractExact);
        }
        return Numbers.subtract(number("$subtract", left), number("$subtract", right));
    }

    private static BsonValue divide(BsonValue left, BsonValue right) {
        return Numbers.divide(number("$divide", left), number("$divide", right));
    }

    private static BsonValue mod(BsonValue left, BsonValue right) {
        BsonType type = Numbers.widerType(
                Operands.number(left, Problem.MOD_TYPE, "The dividend of $mod").getBsonType(),
                Operands.number(right, Problem.MOD_TYPE, "The divisor of $mod").getBsonType());
        if (Numbers.isZero(right)) {
            throw (type == BsonType.DECIMAL128 ? Problem.MOD_DECIMAL_ZERO : Problem.MOD_ZERO)
                    .error("$mod cannot divide by zero");
        }
        return switch (type) {
            case DECIMAL128 ->
                new BsonDecimal128(Decimals.remainder(Numbers.toDecimal(left), Numbers.toDecimal(right)));
            case DOUBLE -> new BsonDouble(Numbers.toDouble(left) % Numbers.toDouble(right));
            default -> Numbers.integer(type, Numbers.truncate(left) % Numbers.truncate(right));
        };
    }

    private static BsonValue abs(String name, BsonValue value) {
        if (MathOperators.number(name, value) instanceof BsonDecimal128 decimal) {
            return new BsonDecimal128(Decimals.withSign(decimal.getValue(), false));
        }
        if (value instanceof BsonDouble binary) {
            return new BsonDouble(Math.abs(binary.getValue()));
        }
        if (Numbers.truncate(value) == Long.MIN_VALUE) {
            throw Problem.ABS_OVERFLOW.error("The absolute value of the least long is not a long");
        }
        return Numbers.integer(value.getBsonType(), Math.abs(Numbers.truncate(value)));
    }

    private static BsonValue toWhole(String name, BsonValue value, DoubleUnaryOperator binary, RoundingMode mode) {
        if (MathOperators.number(name, value) instanceof BsonDecimal128 decimal) {
            return new BsonDecimal128(
                    Numbers.isFinite(value) ? Decimals.quantize(decimal.getValue(), 0, mode) : Decimal128.NaN);
        }
        return value.isDouble() ? new BsonDouble(binary.applyAsDouble(Numbers.toDouble(value))) : value;
    }

    private static BsonValue round(String name, List<@Nullable BsonValue> operands, RoundingMode mode) {
        if (Values.isNullish(operands.get(0))) {
            return BsonNull.VALUE;
        }
        BsonValue value = Operands.number(operands.get(0), Problem.ROUND_TYPE, "The operand of " + name);
        BsonValue placesValue = operands.size() > 1 ? Values.orNull(operands.get(1)) : ZERO;
        if (Values.isNullish(placesValue)) {
            return BsonNull.VALUE;
        }
        int places = places(name, placesValue);
        if (!Numbers.isFinite(value) || (Numbers.isIntegerType(value) && places >= 0)) {
            return value;
        }
        Decimal128 exact = value.isDecimal128() ? Numbers.toDecimal(value) : precisely(value);
        Decimal128 rounded = Decimals.quantize(exact, places, mode);
        if (rounded.isNaN()) {
            return value;
        }
        BsonValue result = new BsonDecimal128(rounded);
        if (!Numbers.isIntegerType(value)) {
            return value.isDouble() ? new BsonDouble(Decimals.toDouble(rounded)) : result;
        }
        if (!Numbers.isLong(result)) {
            throw Problem.ROUND_OVERFLOW.error("The result of " + name + " does not fit a long");
        }
        return Numbers.integer(value.getBsonType(), Numbers.truncate(result));
    }

    /** A number of another type to 34 digits, where arithmetic would keep only 15 of a double. */
    private static Decimal128 precisely(BsonValue number) {
        return Decimals.withSign(
                Decimals.of(Numbers.toBigDecimal(number)), Math.copySign(1, Numbers.toDouble(number)) < 0);
    }

    private static int places(String name, BsonValue value) {
        String what = "The number of places of " + name;
        Operands.withinLongs(value, Problem.PLACES_TYPE, what);
        int places = Operands.int32(value, Problem.PLACES_NOT_WHOLE, what);
        if (places < MIN_PLACES || places > MAX_PLACES) {
            throw Operands.mismatch(Problem.PLACES_RANGE, what, "from " + MIN_PLACES + " to " + MAX_PLACES, value);
        }
        return places;
    }

    private static void bitwise(Operators operators, String name, int identity, LongBinaryOperator combine) {
        operators.add(
                name,
                (unused, spec, parser) -> fold(
                        parser.parseOperands(spec),
                        new BsonInt32(identity),
                        (left, right) -> combineBits(name, left, right, combine)));
    }

    private static BsonValue combineBits(String name, BsonValue left, BsonValue right, LongBinaryOperator combine) {
        if (!Numbers.isIntegerType(left) || !Numbers.isIntegerType(right)) {
            throw ErrorCode.TYPE_MISMATCH.error(name + " takes only ints and longs");
        }
        return Numbers.integer(
                Numbers.widerType(left.getBsonType(), right.getBsonType()),
                combine.applyAsLong(Numbers.truncate(left), Numbers.truncate(right)));
    }

    private enum Problem implements Coded {
        PLACES_TYPE(16004),
        MOD_ZERO(16610),
        MOD_TYPE(16611),
        TWO_DATES(16612),
        ABS_OVERFLOW(28680),

        ROUND_OVERFLOW(51080),
        ROUND_TYPE(51081),
        PLACES_NOT_WHOLE(51082),
        PLACES_RANGE(51083),
        MOD_DECIMAL_ZERO(5733415);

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

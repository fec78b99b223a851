package org.ostraca.base.value;

import java.math.BigDecimal;
import org.bson.BsonDecimal128;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNumber;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;

/** The four numeric types. A result has the wider type of its operands: int, long, double, decimal. */
public final class Numbers {
    private static final double TWO_TO_THE_63 = 0x1p63;
    private static final long MAX_EXACT_IN_DOUBLE = 1L << 53;
    private static final BigDecimal MIN_LONG = BigDecimal.valueOf(Long.MIN_VALUE);
    private static final BigDecimal MAX_LONG = BigDecimal.valueOf(Long.MAX_VALUE);

    private Numbers() {}

    public static boolean isNumber(@Nullable BsonValue value) {
        return value instanceof BsonNumber;
    }

    /** Whether the type is int or long. */
    public static boolean isIntegerType(@Nullable BsonValue value) {
        return value instanceof BsonInt32 || value instanceof BsonInt64;
    }

    public static boolean isNaN(@Nullable BsonValue value) {
        return (value instanceof BsonDouble binary && Double.isNaN(binary.getValue()))
                || (value instanceof BsonDecimal128 decimal
                        && decimal.getValue().isNaN());
    }

    public static boolean isFinite(BsonValue number) {
        return number instanceof BsonDecimal128 decimal
                ? decimal.getValue().isFinite()
                : Double.isFinite(toDouble(number));
    }

    public static boolean isZero(BsonValue number) {
        return number instanceof BsonDecimal128 decimal ? Decimals.isZero(decimal.getValue()) : toDouble(number) == 0;
    }

    public static double toDouble(BsonValue number) {
        return number instanceof BsonDecimal128 decimal
                ? Decimals.toDouble(decimal.getValue())
                : ((BsonNumber) number).doubleValue();
    }

    /** The number as a decimal. A double keeps 15 significant digits, as in MongoDB's arithmetic. */
    public static Decimal128 toDecimal(BsonValue number) {
        return switch (number.getBsonType()) {
            case DECIMAL128 -> number.asDecimal128().getValue();
            case DOUBLE -> Decimals.of(number.asDouble().getValue());
            default -> new Decimal128(number.asNumber().longValue());
        };
    }

    /** The exact value of a finite number. */
    public static BigDecimal toBigDecimal(BsonValue number) {
        return switch (number.getBsonType()) {
            case DECIMAL128 -> Decimals.toBigDecimal(number.asDecimal128().getValue());
            case DOUBLE -> new BigDecimal(number.asDouble().getValue());
            default -> BigDecimal.valueOf(number.asNumber().longValue());
        };
    }

    /** Rounds toward zero and into the range of a long. NaN gives zero. */
    public static long truncate(BsonValue number) {
        if (number instanceof BsonDecimal128 && isFinite(number)) {
            return toBigDecimal(number).max(MIN_LONG).min(MAX_LONG).longValue();
        }
        return isIntegerType(number) ? number.asNumber().longValue() : (long) toDouble(number);
    }

    /** Whether the value is a number of any type that equals some long. */
    public static boolean isLong(@Nullable BsonValue value) {
        return isIntegerType(value)
                || (value instanceof BsonNumber && compare(value, new BsonInt64(truncate(value))) == 0);
    }

    /** Whether the value is a number of any type that equals some int. */
    public static boolean isInt(@Nullable BsonValue value) {
        return value != null && isLong(value) && truncate(value) == (int) truncate(value);
    }

    /** An int if the number fits one, otherwise a long. */
    public static BsonValue narrowest(long number) {
        return number == (int) number ? new BsonInt32((int) number) : new BsonInt64(number);
    }

    /** An integer of the given type, or a long if an int cannot hold it. */
    public static BsonValue integer(BsonType type, long number) {
        return type == BsonType.INT32 ? narrowest(number) : new BsonInt64(number);
    }

    public static BsonType widerType(BsonType left, BsonType right) {
        if (left == BsonType.DECIMAL128 || right == BsonType.DECIMAL128) {
            return BsonType.DECIMAL128;
        }
        if (left == BsonType.DOUBLE || right == BsonType.DOUBLE) {
            return BsonType.DOUBLE;
        }
        return left == BsonType.INT64 ? left : right;
    }

    /** The sum. An int that overflows becomes a long, and a long a double. */
    public static BsonValue add(BsonValue left, BsonValue right) {
        BsonType type = widerType(left.getBsonType(), right.getBsonType());
        if (type == BsonType.DECIMAL128) {
            return new BsonDecimal128(Decimals.add(toDecimal(left), toDecimal(right)));
        }
        if (type != BsonType.DOUBLE) {
            long a = left.asNumber().longValue();
            long b = right.asNumber().longValue();
            long sum = a + b;
            if (((a ^ sum) & (b ^ sum)) >= 0) {
                return integer(type, sum);
            }
        }
        return new BsonDouble(toDouble(left) + toDouble(right));
    }

    /** The difference, which widens as a sum does. */
    public static BsonValue subtract(BsonValue left, BsonValue right) {
        BsonType type = widerType(left.getBsonType(), right.getBsonType());
        if (type == BsonType.DECIMAL128) {
            Decimal128 subtrahend = toDecimal(right);
            return new BsonDecimal128(
                    Decimals.add(toDecimal(left), subtrahend.isNaN() ? subtrahend : Decimals.negate(subtrahend)));
        }
        if (type != BsonType.DOUBLE) {
            long a = left.asNumber().longValue();
            long b = right.asNumber().longValue();
            long difference = a - b;
            if (((a ^ b) & (a ^ difference)) >= 0) {
                return integer(type, difference);
            }
        }
        return new BsonDouble(toDouble(left) - toDouble(right));
    }

    /** The product. An int that overflows becomes a long, and a long a double. */
    public static BsonValue multiply(BsonValue left, BsonValue right) {
        BsonType type = widerType(left.getBsonType(), right.getBsonType());
        if (type == BsonType.DECIMAL128) {
            return new BsonDecimal128(Decimals.multiply(toDecimal(left), toDecimal(right)));
        }
        if (type != BsonType.DOUBLE) {
            long a = left.asNumber().longValue();
            long b = right.asNumber().longValue();
            long product = a * b;
            if (Math.multiplyHigh(a, b) == product >> (Long.SIZE - 1)) {
                return integer(type, product);
            }
        }
        return new BsonDouble(toDouble(left) * toDouble(right));
    }

    /** The quotient: a decimal if either number is one, otherwise a double. */
    public static BsonValue divide(BsonValue left, BsonValue right) {
        if (isZero(right)) {
            throw ErrorCode.BAD_VALUE.error("Cannot divide by zero");
        }
        return left.isDecimal128() || right.isDecimal128()
                ? new BsonDecimal128(Decimals.divide(toDecimal(left), toDecimal(right)))
                : new BsonDouble(toDouble(left) / toDouble(right));
    }

    /** Compares exact values. NaN equals itself and is below every other number. */
    public static int compare(BsonValue left, BsonValue right) {
        if (isIntegerType(left) && isIntegerType(right)) {
            return Long.compare(((BsonNumber) left).longValue(), ((BsonNumber) right).longValue());
        }
        if (isNaN(left) || isNaN(right)) {
            return Boolean.compare(isNaN(right), isNaN(left));
        }
        if (isExactInDouble(left) && isExactInDouble(right)) {
            // Adding zero turns -0.0 into 0.0.
            return Double.compare(toDouble(left) + 0.0, toDouble(right) + 0.0);
        }
        if (!isFinite(left) || !isFinite(right)) {
            return Double.compare(isFinite(left) ? 0 : toDouble(left), isFinite(right) ? 0 : toDouble(right));
        }
        return toBigDecimal(left).compareTo(toBigDecimal(right));
    }

    /** Whether a number lies in the range of a long, whatever its fraction. */
    public static boolean isWithinLongs(BsonValue number) {
        return compare(number, new BsonInt64(Long.MIN_VALUE)) >= 0
                && compare(number, new BsonDouble(TWO_TO_THE_63)) < 0;
    }

    private static boolean isExactInDouble(BsonValue number) {
        if (number instanceof BsonInt64 wide) {
            return wide.getValue() >= -MAX_EXACT_IN_DOUBLE && wide.getValue() <= MAX_EXACT_IN_DOUBLE;
        }
        return !(number instanceof BsonDecimal128);
    }
}

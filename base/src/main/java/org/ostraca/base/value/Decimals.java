package org.ostraca.base.value;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import org.bson.types.Decimal128;

/** IEEE 754 decimal128 arithmetic on {@link BigDecimal}, which itself has no NaN, infinity, negative zero or range. */
public final class Decimals {
    public static final int DIGITS = 34;

    private static final int MAX_SCALE = 6176;
    private static final int MIN_SCALE = -6111;
    private static final int MAX_ADJUSTED_EXPONENT = 6144;
    private static final MathContext DOUBLE_DIGITS = new MathContext(15, RoundingMode.HALF_EVEN);
    private static final int EXPONENT_SHIFT = 49;
    private static final int EXPONENT_MASK = 0x3FFF;
    private static final long LARGE_FORM = 3L << 61;
    private static final BigInteger COEFFICIENT_LIMIT = BigInteger.TEN.pow(DIGITS);

    private Decimals() {}

    /** Rounds half to even into the format. What is too large becomes infinite, and what is too small zero. */
    public static Decimal128 of(BigDecimal exact) {
        BigDecimal rounded = exact.round(MathContext.DECIMAL128);
        if (rounded.signum() != 0 && (long) rounded.precision() - rounded.scale() - 1 > MAX_ADJUSTED_EXPONENT) {
            return infinity(rounded.signum() < 0);
        }
        if ((long) rounded.scale() - rounded.precision() > MAX_SCALE) {
            rounded = BigDecimal.valueOf(0, MAX_SCALE);
        } else if (rounded.scale() > MAX_SCALE) {
            rounded = exact.setScale(MAX_SCALE, RoundingMode.HALF_EVEN);
        } else if (rounded.scale() < MIN_SCALE) {
            rounded = rounded.setScale(MIN_SCALE, RoundingMode.UNNECESSARY);
        }
        return withSign(new Decimal128(rounded), exact.signum() < 0);
    }

    /** A double to exactly 15 significant digits, so that 0.1 does not show its binary error. */
    public static Decimal128 of(double number) {
        if (Double.isNaN(number)) {
            return Decimal128.NaN;
        }
        if (Double.isInfinite(number)) {
            return infinity(number < 0);
        }
        if (number == 0) {
            return withSign(new Decimal128(0), 1 / number < 0);
        }
        BigDecimal rounded = new BigDecimal(number).round(DOUBLE_DIGITS);
        return of(rounded.setScale(rounded.scale() + DOUBLE_DIGITS.getPrecision() - rounded.precision()));
    }

    /** The value of a finite decimal. Unlike the driver's method, it accepts negative zero. */
    public static BigDecimal toBigDecimal(Decimal128 decimal) {
        long high = decimal.getHigh();
        if ((high & LARGE_FORM) == LARGE_FORM) {
            return BigDecimal.valueOf(0, MAX_SCALE - (int) ((high >>> (EXPONENT_SHIFT - 2)) & EXPONENT_MASK));
        }
        int scale = MAX_SCALE - (int) ((high >>> EXPONENT_SHIFT) & EXPONENT_MASK);
        byte[] magnitude = ByteBuffer.allocate(2 * Long.BYTES)
                .putLong(high & ((1L << EXPONENT_SHIFT) - 1))
                .putLong(decimal.getLow())
                .array();
        BigInteger coefficient = new BigInteger(1, magnitude);
        // The standard reads a coefficient of more than 34 digits as zero.
        if (coefficient.compareTo(COEFFICIENT_LIMIT) >= 0) {
            return BigDecimal.valueOf(0, scale);
        }
        return new BigDecimal(decimal.isNegative() ? coefficient.negate() : coefficient, scale);
    }

    public static double toDouble(Decimal128 decimal) {
        if (decimal.isNaN()) {
            return Double.NaN;
        }
        double magnitude = decimal.isFinite() ? toBigDecimal(decimal).doubleValue() : Double.POSITIVE_INFINITY;
        return Math.copySign(magnitude, decimal.isNegative() ? -1 : 1);
    }

    public static boolean isZero(Decimal128 decimal) {
        return decimal.isFinite() && toBigDecimal(decimal).signum() == 0;
    }

    public static Decimal128 infinity(boolean negative) {
        return negative ? Decimal128.NEGATIVE_INFINITY : Decimal128.POSITIVE_INFINITY;
    }

    public static Decimal128 withSign(Decimal128 decimal, boolean negative) {
        long high = negative ? decimal.getHigh() | Long.MIN_VALUE : decimal.getHigh() & Long.MAX_VALUE;
        return Decimal128.fromIEEE754BIDEncoding(high, decimal.getLow());
    }

    static Decimal128 negate(Decimal128 decimal) {
        return withSign(decimal, !decimal.isNegative());
    }

    public static Decimal128 add(Decimal128 left, Decimal128 right) {
        if (left.isNaN() || right.isNaN()) {
            return left.isNaN() ? left : right;
        }
        if (!left.isFinite() && !right.isFinite()) {
            return left.isNegative() == right.isNegative() ? left : Decimal128.NaN;
        }
        if (!left.isFinite() || !right.isFinite()) {
            return left.isFinite() ? right : left;
        }
        BigDecimal sum = toBigDecimal(left).add(toBigDecimal(right));
        return sum.signum() == 0 ? withSign(of(sum), left.isNegative() && right.isNegative()) : of(sum);
    }

    public static Decimal128 multiply(Decimal128 left, Decimal128 right) {
        if (left.isNaN() || right.isNaN()) {
            return left.isNaN() ? left : right;
        }
        boolean negative = left.isNegative() != right.isNegative();
        if (!left.isFinite() || !right.isFinite()) {
            return isZero(left) || isZero(right) ? Decimal128.NaN : infinity(negative);
        }
        return withSign(of(toBigDecimal(left).multiply(toBigDecimal(right))), negative);
    }

    /** The divisor is not zero. */
    public static Decimal128 divide(Decimal128 left, Decimal128 right) {
        boolean negative = left.isNegative() != right.isNegative();
        if (left.isNaN() || right.isNaN() || (!left.isFinite() && !right.isFinite())) {
            return Decimal128.NaN;
        }
        if (!left.isFinite()) {
            return infinity(negative);
        }
        BigDecimal quotient = right.isFinite()
                ? toBigDecimal(left).divide(toBigDecimal(right), MathContext.DECIMAL128)
                : BigDecimal.valueOf(0, Short.MAX_VALUE);
        return withSign(of(quotient), negative);
    }

    /** The remainder with the sign of the dividend. The divisor is not zero. */
    public static Decimal128 remainder(Decimal128 left, Decimal128 right) {
        if (!left.isFinite() || right.isNaN()) {
            return Decimal128.NaN;
        }
        if (!right.isFinite()) {
            return left;
        }
        BigDecimal dividend = toBigDecimal(left);
        BigDecimal divisor = toBigDecimal(right);
        int scale = Math.max(dividend.scale(), divisor.scale());
        BigInteger rest = dividend.setScale(scale)
                .unscaledValue()
                .remainder(divisor.setScale(scale).unscaledValue());
        return withSign(of(new BigDecimal(rest, scale)), left.isNegative());
    }

    /** Rounds a finite decimal to so many places. If that takes more digits than the format has, gives NaN. */
    public static Decimal128 quantize(Decimal128 decimal, int places, RoundingMode mode) {
        BigDecimal rounded = toBigDecimal(decimal).setScale(places, mode);
        return rounded.precision() > DIGITS ? Decimal128.NaN : withSign(of(rounded), decimal.isNegative());
    }
}

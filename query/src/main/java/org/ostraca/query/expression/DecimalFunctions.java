package org.ostraca.query.expression;

import ch.obermuhlner.math.big.BigDecimalMath;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.util.function.DoubleUnaryOperator;
import java.util.function.UnaryOperator;
import org.bson.BsonDecimal128;
import org.bson.types.Decimal128;
import org.ostraca.base.value.Decimals;
import org.ostraca.base.value.Numbers;

/** Transcendental functions of decimals. Extreme operands are settled first, so that no series runs for long. */
final class DecimalFunctions {
    private static final MathContext WORKING = new MathContext(50);

    /** Below 10 to this power, a function that is smooth at zero equals its first term to 34 digits. */
    private static final int TINY_EXPONENT = -40;

    /** Beyond e to this power lie overflow and underflow. */
    private static final double MAX_LOG = 14_300;

    private static final BigDecimal TWO = BigDecimal.valueOf(2);
    private static final Decimal128 UNDERFLOW = Decimal128.parse("0E-6176");

    interface Series {
        BigDecimal apply(BigDecimal x, MathContext context);
    }

    private DecimalFunctions() {}

    private static BigDecimal big(Decimal128 x) {
        return Decimals.toBigDecimal(x);
    }

    /** A computed result shows all 34 digits. */
    private static Decimal128 inexact(BigDecimal value) {
        if (value.signum() == 0) {
            return UNDERFLOW;
        }
        BigDecimal rounded = value.round(MathContext.DECIMAL128);
        return Decimals.of(rounded.setScale(rounded.scale() + Decimals.DIGITS - rounded.precision()));
    }

    /** A limit that double arithmetic gets exactly right: a whole number, an infinity or NaN. */
    private static Decimal128 limit(double value) {
        return Double.isFinite(value)
                ? Decimals.withSign(new Decimal128((long) value), Math.copySign(1, value) < 0)
                : Decimals.of(value);
    }

    private static int magnitude(BigDecimal x) {
        return x.precision() - x.scale();
    }

    static Decimal128 sqrt(Decimal128 x) {
        if (!x.isFinite()) {
            return x;
        }
        BigDecimal square = big(x);
        int scale = Math.floorDiv(square.scale() + 1, 2);
        if (square.signum() == 0) {
            return Decimals.withSign(Decimals.of(BigDecimal.valueOf(0, scale)), x.isNegative());
        }
        BigDecimal root = square.sqrt(WORKING).round(MathContext.DECIMAL128).stripTrailingZeros();
        return root.multiply(root).compareTo(square) == 0
                ? Decimals.of(root.setScale(Math.max(scale, root.scale())))
                : inexact(root);
    }

    static Decimal128 exp(Decimal128 x) {
        return !x.isFinite() || Decimals.isZero(x) ? limit(Math.exp(Decimals.toDouble(x))) : exp(big(x));
    }

    private static Decimal128 exp(BigDecimal x) {
        if (Math.abs(x.doubleValue()) > MAX_LOG) {
            return x.signum() > 0 ? Decimal128.POSITIVE_INFINITY : UNDERFLOW;
        }
        return magnitude(x) < TINY_EXPONENT ? new Decimal128(1) : inexact(BigDecimalMath.exp(x, WORKING));
    }

    private static BigDecimal ln(BigDecimal x) {
        return BigDecimalMath.log(x, WORKING);
    }

    static Decimal128 ln(Decimal128 x) {
        if (!x.isFinite()) {
            return x;
        }
        return big(x).compareTo(BigDecimal.ONE) == 0 ? new Decimal128(0) : inexact(ln(big(x)));
    }

    static Decimal128 log10(Decimal128 x) {
        if (!x.isFinite()) {
            return x;
        }
        BigDecimal plain = big(x).stripTrailingZeros();
        return plain.unscaledValue().equals(BigInteger.ONE)
                ? new Decimal128(-plain.scale())
                : inexact(BigDecimalMath.log10(plain, WORKING));
    }

    static Decimal128 log(Decimal128 x, Decimal128 base) {
        Decimal128 quotient = Decimals.divide(ln(x), ln(base));
        BsonDecimal128 result = new BsonDecimal128(quotient);
        return Numbers.isLong(result) ? new Decimal128(Numbers.truncate(result)) : quotient;
    }

    static Decimal128 pow(Decimal128 base, Decimal128 exponent) {
        if (!base.isFinite() || !exponent.isFinite() || Decimals.isZero(base) || Decimals.isZero(exponent)) {
            double power = MathOperators.pow(Decimals.toDouble(base), Decimals.toDouble(exponent));
            return power == 0 && base.isNegative() ? UNDERFLOW : limit(power);
        }
        BigDecimal x = big(base);
        BigDecimal y = big(exponent).stripTrailingZeros();
        if (x.signum() < 0 && y.scale() > 0) {
            return Decimal128.NaN;
        }
        boolean negative = x.signum() < 0 && y.scale() == 0 && y.unscaledValue().testBit(0);
        return Decimals.withSign(
                x.abs().compareTo(BigDecimal.ONE) == 0
                        ? new Decimal128(1)
                        : exp(ln(x.abs()).multiply(y, WORKING)),
                negative);
    }

    /** A function that is smooth at zero, where it is 1 or close to its operand. */
    static UnaryOperator<Decimal128> bounded(DoubleUnaryOperator binary, Series series) {
        return x -> {
            if (Decimals.isZero(x) && binary.applyAsDouble(0) == 0) {
                return x;
            }
            if (Decimals.isZero(x) || magnitude(big(x)) < TINY_EXPONENT) {
                return inexact(binary.applyAsDouble(0) == 0 ? big(x) : BigDecimal.ONE);
            }
            return inexact(series.apply(big(x), WORKING));
        };
    }

    static UnaryOperator<Decimal128> periodic(DoubleUnaryOperator binary, Series series) {
        return bounded(binary, (x, context) -> {
            MathContext wide = new MathContext(2 * context.getPrecision() + Math.max(0, magnitude(x)));
            return series.apply(
                    x.remainder(BigDecimalMath.pi(wide).multiply(TWO)), new MathContext(2 * context.getPrecision()));
        });
    }

    /** Far from zero, tanh has reached its limit, and sinh and cosh are half an exponential. */
    static UnaryOperator<Decimal128> hyperbolic(DoubleUnaryOperator binary, Series series) {
        return x -> {
            double near = Decimals.toDouble(x);
            if (Math.abs(near) <= WORKING.getPrecision()) {
                return bounded(binary, series).apply(x);
            }
            double far = binary.applyAsDouble(near);
            if (!x.isFinite() || Math.abs(far) == 1) {
                return limit(far);
            }
            return Decimals.withSign(exp(big(x).abs().subtract(ln(TWO))), far < 0);
        };
    }

    static Decimal128 acos(Decimal128 x) {
        BigDecimal cosine = magnitude(big(x)) < TINY_EXPONENT ? BigDecimal.ZERO : big(x);
        return inexact(
                cosine.compareTo(BigDecimal.ONE) == 0
                        ? BigDecimal.ZERO
                        : BigDecimalMath.acos(cosine, new MathContext(2 * WORKING.getPrecision())));
    }

    static Decimal128 atan2(Decimal128 y, Decimal128 x) {
        if (y.isNaN() || x.isNaN()) {
            return Decimal128.NaN;
        }
        BigDecimal pi = BigDecimalMath.pi(WORKING);
        BigDecimal acute;
        if (Decimals.isZero(y) || (y.isFinite() && !x.isFinite())) {
            acute = BigDecimal.ZERO;
        } else if (!y.isFinite() || Decimals.isZero(x)) {
            acute = pi.divide(x.isFinite() ? TWO : TWO.pow(2));
        } else {
            BigDecimal slope = big(y).divide(big(x), WORKING).abs();
            acute = slope.compareTo(BigDecimal.ONE) > 0
                    ? pi.divide(TWO).subtract(atan(BigDecimal.ONE.divide(slope, WORKING)))
                    : atan(slope);
        }
        return Decimals.withSign(inexact(x.isNegative() ? pi.subtract(acute) : acute), y.isNegative());
    }

    private static BigDecimal atan(BigDecimal x) {
        return magnitude(x) < TINY_EXPONENT ? x : BigDecimalMath.atan(x, WORKING);
    }

    static Decimal128 asinh(Decimal128 x) {
        return x.isFinite()
                ? Decimals.withSign(
                        bounded(value -> value, (value, context) -> areaLog(value.abs(), BigDecimal.ONE))
                                .apply(x),
                        x.isNegative())
                : x;
    }

    static Decimal128 acosh(Decimal128 x) {
        return x.isFinite() ? inexact(areaLog(big(x), BigDecimal.ONE.negate())) : x;
    }

    private static BigDecimal areaLog(BigDecimal x, BigDecimal addend) {
        MathContext wide = new MathContext(2 * WORKING.getPrecision());
        return BigDecimalMath.log(x.add(x.multiply(x).add(addend, wide).sqrt(wide), wide), wide);
    }

    static Decimal128 atanh(Decimal128 x) {
        return big(x).abs().compareTo(BigDecimal.ONE) == 0
                ? Decimals.infinity(x.isNegative())
                : bounded(
                                value -> value,
                                (value, context) ->
                                        BigDecimalMath.atanh(value, new MathContext(2 * context.getPrecision())))
                        .apply(x);
    }
}

package org.ostraca.query.expression;

import ch.obermuhlner.math.big.BigDecimalMath;
import java.math.BigInteger;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.bson.BsonDecimal128;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonNumber;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.Decimals;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.value.Operands;

/** Roots, powers, logarithms and trigonometry. A decimal operand gives a decimal, and any other number a double. */
final class MathOperators {
    private static final BsonValue ZERO = new BsonInt32(0);
    private static final BsonValue ONE = new BsonInt32(1);
    private static final BsonValue MINUS_ONE = new BsonInt32(-1);
    private static final Decimal128 PI_OVER_180 = Decimal128.parse("0.01745329251994329576923690768488613");
    private static final Decimal128 DEGREES_PER_RADIAN = Decimal128.parse("57.29577951308232087679815481410517");

    /** The numbers that a function takes, besides NaN. */
    private record Domain(Predicate<BsonValue> contains, String description, Coded outside) {
        static final Domain ALL = new Domain(value -> true, "a number", Problem.NOT_NUMBER);
        static final Domain FINITE = new Domain(Numbers::isFinite, "finite", Problem.OUT_OF_BOUNDS);
        static final Domain UNIT = new Domain(
                value -> Numbers.compare(value, MINUS_ONE) >= 0 && Numbers.compare(value, ONE) <= 0,
                "from -1 to 1",
                Problem.OUT_OF_BOUNDS);

        static Domain positive(Coded outside) {
            return new Domain(value -> Numbers.compare(value, ZERO) > 0, "positive", outside);
        }

        static Domain atLeast(BsonValue least, Coded outside) {
            return new Domain(
                    value -> Numbers.compare(value, least) >= 0, "at least " + Numbers.truncate(least), outside);
        }

        void check(String name, BsonValue value) {
            if (!Numbers.isNaN(value) && !contains.test(value)) {
                throw Operands.mismatch(outside, "The operand of " + name, description, value);
            }
        }
    }

    private MathOperators() {}

    static void register(Operators operators) {
        function(operators, "$sqrt", Domain.atLeast(ZERO, Problem.SQRT_NEGATIVE), Math::sqrt, DecimalFunctions::sqrt);
        function(operators, "$exp", Domain.ALL, Math::exp, DecimalFunctions::exp);
        function(operators, "$ln", Domain.positive(Problem.LN_DOMAIN), Math::log, DecimalFunctions::ln);
        function(operators, "$log10", Domain.positive(Problem.LOG10_DOMAIN), Math::log10, DecimalFunctions::log10);
        function(
                operators,
                "$degreesToRadians",
                Domain.ALL,
                x -> x * (Math.PI / 180),
                x -> Decimals.multiply(x, PI_OVER_180));
        function(
                operators,
                "$radiansToDegrees",
                Domain.ALL,
                x -> x * (180 / Math.PI),
                x -> Decimals.multiply(x, DEGREES_PER_RADIAN));
        function(
                operators, "$sin", Domain.FINITE, Math::sin, DecimalFunctions.periodic(Math::sin, BigDecimalMath::sin));
        function(
                operators, "$cos", Domain.FINITE, Math::cos, DecimalFunctions.periodic(Math::cos, BigDecimalMath::cos));
        function(
                operators, "$tan", Domain.FINITE, Math::tan, DecimalFunctions.periodic(Math::tan, BigDecimalMath::tan));
        function(
                operators,
                "$asin",
                Domain.UNIT,
                Math::asin,
                DecimalFunctions.bounded(Math::asin, BigDecimalMath::asin));
        function(operators, "$acos", Domain.UNIT, Math::acos, DecimalFunctions::acos);
        function(operators, "$atan", Domain.ALL, Math::atan, x -> DecimalFunctions.atan2(x, new Decimal128(1)));
        function(
                operators,
                "$sinh",
                Domain.ALL,
                Math::sinh,
                DecimalFunctions.hyperbolic(Math::sinh, BigDecimalMath::sinh));
        function(
                operators,
                "$cosh",
                Domain.ALL,
                Math::cosh,
                DecimalFunctions.hyperbolic(Math::cosh, BigDecimalMath::cosh));
        function(
                operators,
                "$tanh",
                Domain.ALL,
                Math::tanh,
                DecimalFunctions.hyperbolic(Math::tanh, BigDecimalMath::tanh));
        function(operators, "$asinh", Domain.ALL, MathOperators::asinh, DecimalFunctions::asinh);
        function(
                operators,
                "$acosh",
                Domain.atLeast(ONE, Problem.OUT_OF_BOUNDS),
                MathOperators::acosh,
                DecimalFunctions::acosh);
        function(operators, "$atanh", Domain.UNIT, MathOperators::atanh, DecimalFunctions::atanh);
        operators.strictBinary("$atan2", MathOperators::atan2);
        operators.strictBinary("$log", MathOperators::log);
        operators.strictBinary("$pow", MathOperators::pow);
    }

    static BsonValue number(String name, BsonValue value) {
        return value instanceof BsonNumber
                ? value
                : Operands.number(value, Problem.NOT_NUMBER, "The operand of " + name);
    }

    private static void function(
            Operators operators,
            String name,
            Domain domain,
            DoubleUnaryOperator binary,
            UnaryOperator<Decimal128> decimal) {
        operators.strictUnary(name, (unused, value) -> {
            domain.check(name, number(name, value));
            if (value instanceof BsonDecimal128 exact) {
                if (!Numbers.isNaN(value)) {
                    return new BsonDecimal128(decimal.apply(exact.getValue()));
                }
                // MongoDB's logarithms leave decimal arithmetic for NaN.
                return name.startsWith("$l") ? new BsonDouble(Double.NaN) : value;
            }
            return new BsonDouble(binary.applyAsDouble(Numbers.toDouble(value)));
        });
    }

    // Past this, adding one to a square changes nothing, and the square may overflow.
    private static final double HUGE = 0x1p28;

    private static double asinh(double x) {
        double a = Math.abs(x);
        return Math.copySign(
                a > HUGE ? Math.log(a) + Math.log(2) : Math.log1p(a + a * a / (1 + Math.sqrt(1 + a * a))), x);
    }

    private static double acosh(double x) {
        double t = x - 1;
        return x > HUGE ? Math.log(x) + Math.log(2) : Math.log1p(t + Math.sqrt(2 * t + t * t));
    }

    private static double atanh(double x) {
        double a = Math.abs(x);
        return Math.copySign(Math.log1p(2 * a / (1 - a)) / 2, x);
    }

    private static BsonValue atan2(BsonValue y, BsonValue x) {
        Operands.number(y, Problem.ATAN2_FIRST, "The first operand of $atan2");
        Operands.number(x, Problem.ATAN2_SECOND, "The second operand of $atan2");
        return y.isDecimal128() || x.isDecimal128()
                ? new BsonDecimal128(DecimalFunctions.atan2(Numbers.toDecimal(y), Numbers.toDecimal(x)))
                : new BsonDouble(Math.atan2(Numbers.toDouble(y), Numbers.toDouble(x)));
    }

    private static BsonValue log(BsonValue value, BsonValue base) {
        Operands.number(value, Problem.LOG_TYPE, "The operand of $log");
        Operands.number(base, Problem.LOG_BASE_TYPE, "The base of $log");
        Domain.positive(Problem.LOG_DOMAIN).check("$log", value);
        if (!Numbers.isNaN(base) && (Numbers.compare(base, ZERO) <= 0 || Numbers.compare(base, ONE) == 0)) {
            throw Operands.mismatch(Problem.LOG_BASE, "The base of $log", "positive and not 1", base);
        }
        if ((value.isDecimal128() || base.isDecimal128()) && !Numbers.isNaN(value) && !Numbers.isNaN(base)) {
            return new BsonDecimal128(DecimalFunctions.log(Numbers.toDecimal(value), Numbers.toDecimal(base)));
        }
        return new BsonDouble(Math.log(Numbers.toDouble(value)) / Math.log(Numbers.toDouble(base)));
    }

    private static BsonValue pow(BsonValue base, BsonValue exponent) {
        BsonType type = Numbers.widerType(
                Operands.number(base, Problem.POW_BASE, "The base of $pow").getBsonType(),
                Operands.number(exponent, Problem.POW_EXPONENT, "The exponent of $pow")
                        .getBsonType());
        double x = Numbers.toDouble(base);
        double y = Numbers.toDouble(exponent);
        if (x == 0 && y < 0) {
            throw Problem.POW_ZERO.error("$pow cannot raise zero to a negative power");
        }
        if (type == BsonType.DECIMAL128) {
            return new BsonDecimal128(DecimalFunctions.pow(Numbers.toDecimal(base), Numbers.toDecimal(exponent)));
        }
        if (type != BsonType.DOUBLE) {
            long power = Numbers.truncate(exponent);
            if (Math.abs(x) <= 1) {
                return Numbers.integer(type, power == 0 || (x == -1 && power % 2 == 0) ? 1 : (long) x);
            }
            if (power >= 0 && power < Long.SIZE) {
                BigInteger exact = BigInteger.valueOf(Numbers.truncate(base)).pow((int) power);
                if (exact.bitLength() < Long.SIZE) {
                    return Numbers.integer(type, exact.longValue());
                }
            }
        }
        return new BsonDouble(pow(x, y));
    }

    /** As in C, where Java gives NaN for a base of magnitude one. */
    static double pow(double x, double y) {
        return x == 1 || (x == -1 && Double.isInfinite(y)) ? 1 : Math.pow(x, y);
    }

    private enum Problem implements Coded {
        SQRT_NEGATIVE(28714),
        LOG_TYPE(28756),
        LOG_BASE_TYPE(28757),
        LOG_DOMAIN(28758),
        LOG_BASE(28759),
        LOG10_DOMAIN(28761),
        POW_BASE(28762),
        POW_EXPONENT(28763),
        POW_ZERO(28764),
        NOT_NUMBER(28765),
        LN_DOMAIN(28766),
        OUT_OF_BOUNDS(50989),
        ATAN2_FIRST(51044),
        ATAN2_SECOND(51045);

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

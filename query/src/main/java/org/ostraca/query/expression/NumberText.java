package org.ostraca.query.expression;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bson.BsonDecimal128;
import org.bson.BsonDouble;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Decimals;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;

/** Numbers to and from text, in the notation of C. */
final class NumberText {
    private static final Pattern INTEGER = Pattern.compile("[+-]?\\d++");
    private static final Pattern REAL = Pattern.compile("([+-]?(?:\\d++\\.?\\d*+|\\.\\d++))(?:[eE]([+-]?\\d++))?");
    private static final Pattern SPECIAL = Pattern.compile("[+-]?(?:inf|infinity|nan)", Pattern.CASE_INSENSITIVE);
    private static final int MAX_PLAIN_DIGITS = 16;
    private static final int MIN_PLAIN_EXPONENT = -4;
    private static final int MAX_NUMBER_CHARACTERS = 20_000;

    /** Far outside the range of decimals, and far inside that of ints. */
    private static final double MAX_EXPONENT = 100_000;

    private NumberText() {}

    /** The shortest text that reads back as the same number. */
    static String format(BsonValue number) {
        if (number instanceof BsonDecimal128 decimal) {
            return decimal.getValue().isNaN() ? "NaN" : decimal.getValue().toString();
        }
        if (!(number instanceof BsonDouble binary)) {
            return Long.toString(Numbers.truncate(number));
        }
        double value = binary.getValue();
        if (!Double.isFinite(value)) {
            return Double.toString(value);
        }
        BigDecimal exact = new BigDecimal(value);
        int digits = 1;
        while (round(exact, digits).doubleValue() != value) {
            digits++;
        }
        return layOut(value, round(exact, digits), MAX_PLAIN_DIGITS);
    }

    /** Like {@code %g}. */
    static String format(double value, int digits) {
        if (!Double.isFinite(value)) {
            return Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
        }
        return layOut(value, round(new BigDecimal(value), digits), digits);
    }

    private static BigDecimal round(BigDecimal exact, int digits) {
        return exact.round(new MathContext(digits, RoundingMode.HALF_EVEN));
    }

    private static String layOut(double value, BigDecimal rounded, int maxPlainDigits) {
        BigDecimal magnitude = rounded.abs().stripTrailingZeros();
        int exponent = magnitude.precision() - magnitude.scale() - 1;
        String sign = Math.copySign(1, value) < 0 ? "-" : "";
        if (exponent >= MIN_PLAIN_EXPONENT && exponent < maxPlainDigits) {
            return sign + magnitude.toPlainString();
        }
        return String.format(
                Locale.ROOT,
                "%s%se%+03d",
                sign,
                magnitude.scaleByPowerOfTen(-exponent).toPlainString(),
                exponent);
    }

    static BsonValue parseInteger(String text) {
        if (text.length() > MAX_NUMBER_CHARACTERS || !INTEGER.matcher(text).matches()) {
            throw unreadable(text);
        }
        BigInteger number = new BigInteger(text);
        if (number.bitLength() >= Long.SIZE) {
            throw unreadable(text);
        }
        return new BsonInt64(number.longValue());
    }

    static double parseDouble(String text) {
        if (SPECIAL.matcher(text).matches()) {
            return Decimals.toDouble(Decimal128.parse(text.replace("+", "")));
        }
        BigDecimal exact = parseReal(text);
        double value = Double.parseDouble(text);
        if (Double.isInfinite(value) || (exact.signum() != 0 && Math.abs(value) < Double.MIN_NORMAL)) {
            throw unreadable(text);
        }
        return value;
    }

    static Decimal128 parseDecimal(String text) {
        if (SPECIAL.matcher(text).matches()) {
            return Decimal128.parse(text.replace("+", ""));
        }
        BigDecimal exact = parseReal(text);
        Decimal128 value = Decimals.of(exact.round(new MathContext(Decimals.DIGITS, RoundingMode.DOWN)));
        if (!value.isFinite() || (exact.signum() != 0 && Decimals.isZero(value))) {
            throw unreadable(text);
        }
        return Decimals.withSign(value, text.startsWith("-"));
    }

    private static BigDecimal parseReal(String text) {
        Matcher parts = REAL.matcher(text);
        if (text.length() > MAX_NUMBER_CHARACTERS || !parts.matches()) {
            throw unreadable(text);
        }
        double exponent = parts.group(2) == null ? 0 : Double.parseDouble(parts.group(2));
        return new BigDecimal(parts.group(1))
                .scaleByPowerOfTen((int) Math.max(-MAX_EXPONENT, Math.min(MAX_EXPONENT, exponent)));
    }

    private static OstracaException unreadable(String text) {
        return ErrorCode.CONVERSION_FAILURE.error(
                Values.show(new BsonString(text)) + " is not a number of the wanted type");
    }
}

package org.ostraca.query.stage;

import java.math.BigDecimal;
import java.util.Comparator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDecimal128;
import org.bson.BsonDouble;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.Decimals;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.value.Operands;

/** A series of preferred numbers to which {@code $bucketAuto} rounds its boundaries. */
public final class Granularity {
    private static final String POWERS_OF_TWO = "POWERSOF2";

    /** The Renard series of ISO 3. R40, R20, R10 and R5 take every second, fourth, eighth and sixteenth. */
    private static final int[] R80 = {
        100, 103, 106, 109, 112, 115, 118, 122, 125, 128, 132, 136, 140, 145, 150, 155, 160, 165, 170, 175, 180, 185,
        190, 195, 200, 206, 212, 218, 224, 230, 236, 243, 250, 258, 265, 272, 280, 290, 300, 307, 315, 325, 335, 345,
        355, 365, 375, 387, 400, 412, 425, 437, 450, 462, 475, 487, 500, 515, 530, 545, 560, 580, 600, 615, 630, 650,
        670, 690, 710, 730, 750, 775, 800, 825, 850, 875, 900, 925, 950, 975
    };

    /** The series of IEC 60063 up to E24. The longer ones follow a formula. */
    private static final int[] E24 = {
        100, 110, 120, 130, 150, 160, 180, 200, 220, 240, 270, 300, 330, 360, 390, 430, 470, 510, 560, 620, 680, 750,
        820, 910
    };

    /** One decade, from 100 up. Empty for the powers of two. */
    private final int[] decade;

    private Granularity(int... decade) {
        this.decade = decade;
    }

    static Granularity parse(String name) {
        return switch (name) {
            case "R5", "R10", "R20", "R40", "R80" -> thinned(R80, name);
            case "E6", "E12", "E24" -> thinned(E24, name);
            // The standard departs from its own formula in one place.
            case "E48", "E96", "E192" ->
                thinned(
                        IntStream.range(0, 192)
                                .map(i -> (int) Math.round(100 * Math.pow(10, i / 192.0)))
                                .map(number -> number == 919 ? 920 : number)
                                .toArray(),
                        name);
            case "1-2-5" -> new Granularity(100, 200, 500);
            case POWERS_OF_TWO -> new Granularity();
            default ->
                throw Problem.UNKNOWN.error(
                        "There is no granularity '" + name + "': use R5 to R80, E6 to E192, 1-2-5 or " + POWERS_OF_TWO);
        };
    }

    private static Granularity thinned(int[] series, String name) {
        int count = Integer.parseInt(name.substring(1));
        return new Granularity(IntStream.range(0, count)
                .map(i -> series[i * series.length / count])
                .toArray());
    }

    public static void check(BsonValue value) {
        Operands.number(value, Problem.NOT_NUMBER, "With a granularity, each value");
        if (Numbers.isNaN(value)) {
            throw Problem.NAN.error("With a granularity, no value can be NaN");
        }
        if (Numbers.toDouble(value) < 0) {
            throw Problem.NEGATIVE.error("With a granularity, no value can be negative");
        }
    }

    /** The nearest number of the series strictly above or below. Zero and infinity stay as they are. */
    public BsonValue round(BsonValue value, boolean up) {
        double number = Numbers.toDouble(value);
        if (number == 0 || Double.isInfinite(number)) {
            return value;
        }
        if (decade.length == 0) {
            int exponent = Math.getExponent(number);
            double power =
                    Math.scalb(1.0, up ? exponent + 1 : Math.scalb(1.0, exponent) == number ? exponent - 1 : exponent);
            if (value.isDecimal128()) {
                return new BsonDecimal128(Decimals.of(new BigDecimal(power)));
            }
            return Numbers.isLong(new BsonDouble(power)) ? Numbers.narrowest((long) power) : new BsonDouble(power);
        }
        int scale = 2 - (int) Math.floor(Math.log10(number));
        Stream<BigDecimal> near = IntStream.of(scale + 1, scale, scale - 1)
                .boxed()
                .flatMap(places -> IntStream.of(decade).mapToObj(digits -> BigDecimal.valueOf(digits, places)));
        BigDecimal rounded = (up
                        ? near.filter(candidate -> candidate.doubleValue() > number)
                                .findFirst()
                        : near.filter(candidate -> candidate.doubleValue() < number)
                                .max(Comparator.naturalOrder()))
                .orElseThrow();
        return value.isDecimal128() ? new BsonDecimal128(Decimals.of(rounded)) : new BsonDouble(rounded.doubleValue());
    }

    private enum Problem implements Coded {
        UNKNOWN(40257),
        NOT_NUMBER(40258),
        NAN(40259),
        NEGATIVE(40260);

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

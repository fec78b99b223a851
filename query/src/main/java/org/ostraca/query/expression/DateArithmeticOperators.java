package org.ostraca.query.expression;

import java.time.DayOfWeek;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.Values;
import org.ostraca.query.expression.Dates.Zone;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** {@code $dateAdd}, {@code $dateSubtract}, {@code $dateDiff} and {@code $dateTrunc}. */
final class DateArithmeticOperators {
    private static final BsonValue SUNDAY = new BsonString("sunday");
    private static final int ABBREVIATION_LETTERS = 3;

    private DateArithmeticOperators() {}

    static void register(Operators operators) {
        operators.add("$dateAdd", DateArithmeticOperators::add);
        operators.add("$dateSubtract", DateArithmeticOperators::add);
        operators.add("$dateDiff", DateArithmeticOperators::difference);
        operators.add("$dateTrunc", DateArithmeticOperators::truncate);
    }

    private static @Nullable DateUnit unit(@Nullable BsonValue value) {
        String name = Operands.nullableString(value, Problem.UNIT_TYPE, "A unit of time");
        return name == null ? null : DateUnit.parse(name);
    }

    /** A constant unit is checked at once. */
    private static Function<Frame, @Nullable DateUnit> unitArgument(Node node) {
        if (node instanceof Node.Constant constant) {
            DateUnit unit = unit(constant.value());
            return frame -> unit;
        }
        return frame -> unit(node.evaluate(frame));
    }

    /** The argument counts only when the unit is a week. */
    private static @Nullable DayOfWeek startOfWeek(@Nullable DateUnit unit, Node argument, Frame frame) {
        if (unit != DateUnit.WEEK) {
            return DayOfWeek.SUNDAY;
        }
        String name = Operands.nullableString(argument.evaluate(frame), Problem.WEEK_START_TYPE, "'startOfWeek'");
        if (name == null) {
            return null;
        }
        return Stream.of(DayOfWeek.values())
                .filter(day -> name.equalsIgnoreCase(day.name())
                        || name.equalsIgnoreCase(day.name().substring(0, ABBREVIATION_LETTERS)))
                .findFirst()
                .orElseThrow(() -> Problem.WEEK_START_UNKNOWN.error("'" + name + "' is not a day of the week"));
    }

    private static Node add(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(
                name, spec, Problem.ADD_NOT_OBJECT, Problem.ADD_UNKNOWN, "startDate", "unit", "amount", "timezone");
        Node start = parser.parse(arguments.require("startDate", Problem.ADD_INCOMPLETE));
        Node amounts = parser.parse(arguments.require("amount", Problem.ADD_INCOMPLETE));
        Function<Frame, @Nullable DateUnit> units =
                unitArgument(parser.parse(arguments.require("unit", Problem.ADD_INCOMPLETE)));
        Function<Frame, @Nullable Zone> zones = Dates.zoneArgument(arguments, parser);
        boolean subtract = name.equals("$dateSubtract");
        return frame -> {
            BsonValue date = start.evaluate(frame);
            BsonValue amountValue = amounts.evaluate(frame);
            if (Values.isNullish(date) || Values.isNullish(amountValue)) {
                return BsonNull.VALUE;
            }
            DateUnit unit = units.apply(frame);
            Zone zone = zones.apply(frame);
            if (unit == null || zone == null) {
                return BsonNull.VALUE;
            }
            long millis = Dates.millis(date, Problem.ADD_DATE_TYPE);
            long amount = Operands.int64(amountValue, Problem.AMOUNT_TYPE, "The amount");
            if (subtract && amount == Long.MIN_VALUE) {
                throw Problem.AMOUNT_NOT_NEGATABLE.error("The amount is too large to subtract");
            }
            return new BsonDateTime(unit.add(millis, subtract ? -amount : amount, zone));
        };
    }

    private static Node difference(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(
                name,
                spec,
                Problem.DIFF_NOT_OBJECT,
                Problem.DIFF_UNKNOWN,
                "startDate",
                "endDate",
                "unit",
                "timezone",
                "startOfWeek");
        Node starts = parser.parse(arguments.require("startDate", Problem.DIFF_NO_START));
        Node ends = parser.parse(arguments.require("endDate", Problem.DIFF_NO_END));
        Function<Frame, @Nullable DateUnit> units =
                unitArgument(parser.parse(arguments.require("unit", Problem.DIFF_NO_UNIT)));
        Function<Frame, @Nullable Zone> zones = Dates.zoneArgument(arguments, parser);
        Node weekStart = parser.parse(arguments.fields().get("startOfWeek", SUNDAY));
        return frame -> {
            BsonValue start = starts.evaluate(frame);
            BsonValue end = ends.evaluate(frame);
            if (Values.isNullish(start) || Values.isNullish(end)) {
                return BsonNull.VALUE;
            }
            DateUnit unit = units.apply(frame);
            DayOfWeek day = startOfWeek(unit, weekStart, frame);
            Zone zone = zones.apply(frame);
            return unit == null || day == null || zone == null
                    ? BsonNull.VALUE
                    : new BsonInt64(unit.between(
                            Dates.millis(start, Problem.DIFF_DATE_TYPE),
                            Dates.millis(end, Problem.DIFF_DATE_TYPE),
                            zone,
                            day));
        };
    }

    private static Node truncate(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(
                name,
                spec,
                Problem.TRUNC_NOT_OBJECT,
                Problem.TRUNC_UNKNOWN,
                "date",
                "unit",
                "binSize",
                "timezone",
                "startOfWeek");
        Node dates = parser.parse(arguments.require("date", Problem.TRUNC_NO_DATE));
        Function<Frame, @Nullable DateUnit> units =
                unitArgument(parser.parse(arguments.require("unit", Problem.TRUNC_NO_UNIT)));
        Node binSizes = parser.parse(arguments.fields().get("binSize", new BsonInt32(1)));
        Function<Frame, @Nullable Zone> zones = Dates.zoneArgument(arguments, parser);
        Node weekStart = parser.parse(arguments.fields().get("startOfWeek", SUNDAY));
        return frame -> {
            BsonValue date = dates.evaluate(frame);
            BsonValue bin = binSizes.evaluate(frame);
            if (Values.isNullish(date) || Values.isNullish(bin)) {
                return BsonNull.VALUE;
            }
            DateUnit unit = units.apply(frame);
            DayOfWeek day = startOfWeek(unit, weekStart, frame);
            Zone zone = zones.apply(frame);
            if (unit == null || day == null || zone == null) {
                return BsonNull.VALUE;
            }
            long millis = Dates.millis(date, Problem.TRUNC_DATE_TYPE);
            long binSize = Operands.int64(bin, Problem.BIN_TYPE, "'binSize' of $dateTrunc");
            if (binSize <= 0) {
                throw Problem.BIN_NOT_POSITIVE.error("'binSize' of $dateTrunc must be positive");
            }
            return new BsonDateTime(unit.truncate(millis, binSize, zone, day));
        };
    }

    private enum Problem implements Coded {
        DIFF_NOT_OBJECT(5166301),
        DIFF_UNKNOWN(5166302),
        DIFF_NO_START(5166303),
        DIFF_NO_END(5166304),
        DIFF_NO_UNIT(5166305),
        DIFF_DATE_TYPE(5166307),
        ADD_NOT_OBJECT(5166400),
        ADD_UNKNOWN(5166401),
        ADD_INCOMPLETE(5166402),
        ADD_DATE_TYPE(5166403),
        AMOUNT_TYPE(5166405),
        TRUNC_NOT_OBJECT(5439007),
        TRUNC_UNKNOWN(5439008),
        TRUNC_NO_DATE(5439009),
        TRUNC_NO_UNIT(5439010),
        TRUNC_DATE_TYPE(5439012),
        UNIT_TYPE(5439013),
        WEEK_START_TYPE(5439015),
        WEEK_START_UNKNOWN(5439016),
        BIN_TYPE(5439017),
        BIN_NOT_POSITIVE(5439018),
        AMOUNT_NOT_NEGATABLE(6045000);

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

package org.ostraca.query.expression;

import static java.util.Objects.requireNonNull;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.temporal.IsoFields;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Values;
import org.ostraca.query.expression.Dates.Zone;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Operators between dates and their parts or their text. */
final class DateOperators {
    private static final List<String> CALENDAR_PARTS = List.of("year", "month", "day");
    private static final List<String> ISO_PARTS = List.of("isoWeekYear", "isoWeek", "isoDayOfWeek");
    private static final List<String> TIME_PARTS = List.of("hour", "minute", "second", "millisecond");
    private static final int MAX_YEAR = 9999;

    private static final Map<String, ToIntFunction<LocalDateTime>> PARTS = Map.ofEntries(
            Map.entry("year", LocalDateTime::getYear),
            Map.entry("month", LocalDateTime::getMonthValue),
            Map.entry("dayOfMonth", LocalDateTime::getDayOfMonth),
            Map.entry("dayOfYear", LocalDateTime::getDayOfYear),
            Map.entry("dayOfWeek", Dates::dayOfWeek),
            Map.entry("week", Dates::week),
            Map.entry("isoWeekYear", time -> time.get(IsoFields.WEEK_BASED_YEAR)),
            Map.entry("isoWeek", time -> time.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR)),
            Map.entry("isoDayOfWeek", time -> time.getDayOfWeek().getValue()),
            Map.entry("hour", LocalDateTime::getHour),
            Map.entry("minute", LocalDateTime::getMinute),
            Map.entry("second", LocalDateTime::getSecond),
            Map.entry("millisecond", Dates::millisecond));

    private DateOperators() {}

    static void register(Operators operators) {
        PARTS.forEach(
                (part, reader) -> operators.add("$" + part, (name, spec, parser) -> part(name, spec, parser, reader)));
        operators.add("$dateToParts", DateOperators::toParts);
        operators.add("$dateFromParts", DateOperators::fromParts);
        operators.add("$dateToString", DateOperators::toText);
        operators.add("$dateFromString", DateOperators::fromText);
    }

    private static Node part(String name, BsonValue spec, Parser parser, ToIntFunction<LocalDateTime> reader) {
        if (spec instanceof BsonArray array && array.size() != 1) {
            throw Problem.PART_COUNT.error(name + " takes one operand, not " + array.size());
        }
        boolean named = spec instanceof BsonDocument fields
                && (fields.isEmpty() || !fields.getFirstKey().startsWith("$"));
        Arguments arguments = Arguments.of(
                name,
                named ? spec : new BsonDocument("date", spec instanceof BsonArray array ? array.get(0) : spec),
                Problem.PART_UNKNOWN,
                Problem.PART_UNKNOWN,
                "date",
                "timezone");
        Node dates = parser.parse(arguments.require("date", Problem.PART_NO_DATE));
        Function<Frame, @Nullable Zone> zones = Dates.zoneArgument(arguments, parser, Problem.PART_ZONE_TYPE);
        boolean wide = name.equals("$isoWeekYear");
        return frame -> {
            BsonValue date = dates.evaluate(frame);
            Zone zone = Values.isNullish(date) ? null : zones.apply(frame);
            if (zone == null) {
                return BsonNull.VALUE;
            }
            int part = reader.applyAsInt(zone.local(Dates.millis(date)));
            return wide ? new BsonInt64(part) : new BsonInt32(part);
        };
    }

    private static Node toParts(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(
                name, spec, Problem.TO_PARTS_NOT_OBJECT, Problem.TO_PARTS_UNKNOWN, "date", "timezone", "iso8601");
        Node dates = parser.parse(arguments.require("date", Problem.TO_PARTS_NO_DATE));
        Function<Frame, @Nullable Zone> zones = Dates.zoneArgument(arguments, parser);
        Node isoFlag = parser.parse(arguments.fields().get("iso8601", BsonBoolean.FALSE));
        return frame -> {
            BsonValue date = dates.evaluate(frame);
            Zone zone = zones.apply(frame);
            BsonValue flag = isoFlag.evaluate(frame);
            if (zone == null || Values.isNullish(flag)) {
                return BsonNull.VALUE;
            }
            boolean iso = Operands.bool(flag, Problem.ISO_TYPE, "'iso8601' of $dateToParts");
            if (Values.isNullish(date)) {
                return BsonNull.VALUE;
            }
            LocalDateTime time = zone.local(Dates.millis(date));
            BsonDocument parts = new BsonDocument();
            Stream.concat((iso ? ISO_PARTS : CALENDAR_PARTS).stream(), TIME_PARTS.stream())
                    .forEach(part -> parts.put(
                            part,
                            new BsonInt32(requireNonNull(PARTS.get(part.equals("day") ? "dayOfMonth" : part))
                                    .applyAsInt(time))));
            return parts;
        };
    }

    private static Node fromParts(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(
                name,
                spec,
                Problem.FROM_PARTS_NOT_OBJECT,
                Problem.FROM_PARTS_UNKNOWN,
                Stream.of(CALENDAR_PARTS, ISO_PARTS, TIME_PARTS, List.of("timezone"))
                        .flatMap(List::stream)
                        .toArray(String[]::new));
        boolean iso = !arguments.has("year");
        if (iso && !arguments.has("isoWeekYear")) {
            throw Problem.NO_YEAR.error("$dateFromParts needs 'year' or 'isoWeekYear'");
        }
        if ((iso ? CALENDAR_PARTS : ISO_PARTS).stream().anyMatch(arguments::has)) {
            throw (iso ? Problem.CALENDAR_IN_ISO : Problem.ISO_IN_CALENDAR)
                    .error("$dateFromParts takes calendar parts or ISO week parts, not both");
        }
        Map<String, Node> nodes = new LinkedHashMap<>();
        TIME_PARTS.forEach(
                part -> nodes.put(part, parser.parse(arguments.fields().get(part, new BsonInt32(0)))));
        (iso ? ISO_PARTS : CALENDAR_PARTS)
                .forEach(part -> nodes.put(part, parser.parse(arguments.fields().get(part, new BsonInt32(1)))));
        Function<Frame, @Nullable Zone> zones = Dates.zoneArgument(arguments, parser);
        return frame -> {
            Zone zone = zones.apply(frame);
            List<Long> parts = new ArrayList<>();
            for (Map.Entry<String, Node> node : nodes.entrySet()) {
                BsonValue value = node.getValue().evaluate(frame);
                if (zone == null || Values.isNullish(value)) {
                    return BsonNull.VALUE;
                }
                parts.add(checkPart(node.getKey(), value));
            }
            return assemble(parts.iterator(), iso, requireNonNull(zone));
        };
    }

    private static long checkPart(String part, @Nullable BsonValue value) {
        String what = "'" + part + "' of $dateFromParts";
        long number = Operands.int64(value, Problem.PART_TYPE, what);
        boolean year = part.equals("year") || part.equals("isoWeekYear");
        if (year && (number < 1 || number > MAX_YEAR)) {
            throw Operands.mismatch(
                    part.equals("year") ? Problem.YEAR_RANGE : Problem.ISO_YEAR_RANGE,
                    what,
                    "from 1 to " + MAX_YEAR,
                    value);
        }
        if (!part.endsWith("second") && number != (short) number) {
            throw Operands.mismatch(
                    Problem.PART_RANGE, what, "from " + Short.MIN_VALUE + " to " + Short.MAX_VALUE, value);
        }
        return number;
    }

    /** Takes the four parts of the time, then the three of the date. A part beyond its range carries over. */
    private static BsonValue assemble(Iterator<Long> parts, boolean iso, Zone zone) {
        try {
            Duration time = Duration.ofHours(parts.next())
                    .plusMinutes(parts.next())
                    .plusSeconds(parts.next())
                    .plusMillis(parts.next());
            int year = parts.next().intValue();
            LocalDate date = iso
                    ? Dates.isoDate(year, parts.next(), parts.next())
                    : LocalDate.of(year, 1, 1).plusMonths(parts.next() - 1).plusDays(parts.next() - 1);
            return new BsonDateTime(zone.millis(date.atStartOfDay().plus(time)));
        } catch (ArithmeticException | DateTimeException overflow) {
            throw ErrorCode.DURATION_OVERFLOW.error("The parts add up to more than the range of dates");
        }
    }

    private static Node toText(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(
                name,
                spec,
                Problem.TO_TEXT_NOT_OBJECT,
                Problem.TO_TEXT_UNKNOWN,
                "date",
                "format",
                "timezone",
                "onNull");
        Node dates = parser.parse(arguments.require("date", Problem.TO_TEXT_NO_DATE));
        Node formats = parser.parseOptional(arguments.get("format"));
        Node onNull = parser.parse(arguments.fields().get("onNull", BsonNull.VALUE));
        Function<Frame, @Nullable Zone> zones = Dates.zoneArgument(arguments, parser);
        return frame -> {
            BsonValue date = dates.evaluate(frame);
            String format = formats == null
                    ? null
                    : Operands.nullableString(
                            formats.evaluate(frame), Problem.TO_TEXT_FORMAT_TYPE, "The format of $dateToString");
            if (format != null) {
                DateFormat.check(format, DateFormat.SPECIFIERS);
            }
            Zone zone = zones.apply(frame);
            if (Values.isNullish(date)) {
                return onNull.evaluate(frame);
            }
            if (zone == null || (formats != null && format == null)) {
                return BsonNull.VALUE;
            }
            return new BsonString(
                    DateFormat.format(format != null ? format : DateFormat.defaultFor(zone), Dates.millis(date), zone));
        };
    }

    private static Node fromText(String name, BsonValue spec, Parser parser) {
        Arguments arguments = Arguments.of(
                name,
                spec,
                Problem.FROM_TEXT_NOT_OBJECT,
                Problem.FROM_TEXT_UNKNOWN,
                "dateString",
                "format",
                "timezone",
                "onNull",
                "onError");
        Node texts = parser.parse(arguments.require("dateString", Problem.FROM_TEXT_NO_TEXT));
        Node formats = parser.parseOptional(arguments.get("format"));
        Node onNull = parser.parse(arguments.fields().get("onNull", BsonNull.VALUE));
        Node onError = parser.parseOptional(arguments.get("onError"));
        Function<Frame, @Nullable Zone> zones = Dates.zoneArgument(arguments, parser);
        return frame -> {
            BsonValue value = texts.evaluate(frame);
            String format = formats == null
                    ? null
                    : Operands.nullableString(
                            formats.evaluate(frame), Problem.FROM_TEXT_FORMAT_TYPE, "The format of $dateFromString");
            if (format != null) {
                DateFormat.check(format, DateParser.SPECIFIERS);
            }
            Zone zone = zones.apply(frame);
            if (Values.isNullish(value)) {
                return onNull.evaluate(frame);
            }
            return TypeOperators.orOnError(
                    () -> {
                        String text =
                                Operands.string(value, ErrorCode.CONVERSION_FAILURE, "'dateString' of $dateFromString");
                        return zone == null || (formats != null && format == null)
                                ? BsonNull.VALUE
                                : new BsonDateTime(DateParser.parse(text, format, zone));
                    },
                    onError,
                    frame);
        };
    }

    private enum Problem implements Coded {
        TO_TEXT_FORMAT_TYPE(18533),
        TO_TEXT_UNKNOWN(18534),
        TO_TEXT_NO_DATE(18628),
        TO_TEXT_NOT_OBJECT(18629),
        PART_RANGE(31034),
        ISO_YEAR_RANGE(31095),
        ISO_IN_CALENDAR(40489),
        PART_TYPE(40515),
        NO_YEAR(40516),
        FROM_PARTS_UNKNOWN(40518),
        FROM_PARTS_NOT_OBJECT(40519),
        TO_PARTS_UNKNOWN(40520),
        ISO_TYPE(40521),
        TO_PARTS_NO_DATE(40522),
        YEAR_RANGE(40523),
        TO_PARTS_NOT_OBJECT(40524),
        CALENDAR_IN_ISO(40525),
        PART_ZONE_TYPE(40533),
        PART_UNKNOWN(40535),
        PART_COUNT(40536),
        PART_NO_DATE(40539),
        FROM_TEXT_NOT_OBJECT(40540),
        FROM_TEXT_UNKNOWN(40541),
        FROM_TEXT_NO_TEXT(40542),
        FROM_TEXT_FORMAT_TYPE(40684);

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

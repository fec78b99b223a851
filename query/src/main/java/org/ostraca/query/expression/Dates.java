package org.ostraca.query.expression;

import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bson.BsonDateTime;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Reads dates and time zones from operands. */
final class Dates {
    private static final Pattern OFFSET = Pattern.compile("([+-])(\\d\\d)(?::?(\\d\\d))?");
    private static final Set<String> ZONE_NAMES = Set.copyOf(ZoneId.getAvailableZoneIds());

    /** Zones of the IANA database that Java knows only as offsets. */
    private static final Map<String, String> FIXED_ZONES =
            Map.of("EST", "-05", "MST", "-07", "HST", "-10", "GMT+0", "+00", "GMT-0", "+00");

    private Dates() {}

    /** A time zone. MongoDB takes offsets far larger than Java does, so a fixed offset is kept beside the rules. */
    record Zone(ZoneId rules, int shiftSeconds) {
        static final Zone UTC = offset(0);

        static Zone offset(int seconds) {
            return new Zone(ZoneOffset.UTC, seconds);
        }

        boolean isUtc() {
            return equals(UTC) || rules.getId().equals("UTC");
        }

        int offsetSeconds(long millis) {
            return shiftSeconds
                    + rules.getRules().getOffset(Instant.ofEpochMilli(millis)).getTotalSeconds();
        }

        LocalDateTime local(long millis) {
            return LocalDateTime.ofInstant(Instant.ofEpochMilli(millis).plusSeconds(shiftSeconds), rules);
        }

        /** Throws ArithmeticException if the result is no date. */
        long millis(LocalDateTime local) {
            return local.atZone(rules).toInstant().minusSeconds(shiftSeconds).toEpochMilli();
        }
    }

    static long millis(@Nullable BsonValue value, Coded notDate) {
        if (value instanceof BsonDateTime date) {
            return date.getValue();
        }
        if (value instanceof BsonTimestamp timestamp) {
            return TimeUnit.SECONDS.toMillis(Integer.toUnsignedLong(timestamp.getTime()));
        }
        if (value instanceof BsonObjectId id) {
            return TimeUnit.SECONDS.toMillis(id.getValue().getTimestamp());
        }
        throw Operands.mismatch(notDate, "The date", "a date, a timestamp or an ObjectId", value);
    }

    static long millis(@Nullable BsonValue value) {
        return millis(value, Problem.NOT_DATE);
    }

    /** Parses the {@code timezone} argument, UTC by default. It evaluates to null if the argument is null or missing. */
    static Function<Frame, @Nullable Zone> zoneArgument(Arguments arguments, Parser parser) {
        return zoneArgument(arguments, parser, Problem.ZONE_TYPE);
    }

    static Function<Frame, @Nullable Zone> zoneArgument(Arguments arguments, Parser parser, Coded notString) {
        Node node = parser.parseOptional(arguments.get("timezone"));
        if (node == null) {
            return frame -> Zone.UTC;
        }
        if (node instanceof Node.Constant constant && constant.value() instanceof BsonString name) {
            Zone zone = zone(name, notString);
            return frame -> zone;
        }
        return frame -> zone(node.evaluate(frame), notString);
    }

    private static @Nullable Zone zone(@Nullable BsonValue value, Coded notString) {
        String name = Operands.nullableString(value, notString, "A time zone");
        Zone zone = name == null ? null : findZone(name);
        if (name != null && zone == null) {
            throw Problem.UNKNOWN_ZONE.error(
                    "'" + name + "' is not a time zone: use a name such as Europe/Paris, or an offset such as +05:30");
        }
        return zone;
    }

    private static @Nullable Zone findZone(String name) {
        Matcher offset = OFFSET.matcher(FIXED_ZONES.getOrDefault(name, name));
        if (offset.matches()) {
            return offset(offset.group(1), offset.group(2), offset.group(3));
        }
        return ZONE_NAMES.contains(name) ? new Zone(ZoneId.of(name), 0) : null;
    }

    static Zone offset(String sign, String hours, @Nullable String minutes) {
        int seconds = (int) Duration.ofHours(Integer.parseInt(hours))
                .plusMinutes(minutes == null ? 0 : Integer.parseInt(minutes))
                .toSeconds();
        return Zone.offset(sign.equals("-") ? -seconds : seconds);
    }

    static int millisecond(LocalDateTime time) {
        return time.get(ChronoField.MILLI_OF_SECOND);
    }

    /** Counts from 1 on Sunday. */
    static int dayOfWeek(LocalDateTime time) {
        return time.getDayOfWeek().plus(1).getValue();
    }

    /** Weeks start on Sunday, and the days before the year's first Sunday are week 0. */
    static int week(LocalDateTime time) {
        return (time.getDayOfYear() + 7 - dayOfWeek(time)) / 7;
    }

    static LocalDate isoDate(int weekYear, long week, long day) {
        // The fourth of January is always in the first week.
        return LocalDate.of(weekYear, 1, 4)
                .with(DayOfWeek.MONDAY)
                .plusWeeks(week - 1)
                .plusDays(day - 1);
    }

    private enum Problem implements Coded {
        NOT_DATE(16006),
        UNKNOWN_ZONE(40485),
        ZONE_TYPE(40517);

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

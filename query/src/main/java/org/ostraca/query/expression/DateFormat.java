package org.ostraca.query.expression;

import java.time.LocalDateTime;
import java.time.format.TextStyle;
import java.time.temporal.IsoFields;
import java.util.Locale;
import org.bson.BsonTimestamp;
import org.ostraca.base.error.Coded;
import org.ostraca.query.expression.Dates.Zone;

/** Writes dates in formats with percent signs. */
final class DateFormat {
    static final String SPECIFIERS = "%bBdGHjLmMSuUVwYzZ";
    private static final String LOCAL = "%Y-%m-%dT%H:%M:%S.%L";
    private static final int MAX_YEAR = 9999;

    private DateFormat() {}

    static String defaultFor(Zone zone) {
        return zone.isUtc() ? LOCAL + "Z" : LOCAL;
    }

    static String iso(long millis) {
        return format(defaultFor(Zone.UTC), millis, Zone.UTC);
    }

    static String timestamp(BsonTimestamp timestamp) {
        LocalDateTime time = Zone.UTC.local(Dates.millis(timestamp));
        return String.format(
                Locale.US,
                "%tb %2d %tT:%d",
                time,
                time.getDayOfMonth(),
                time,
                Integer.toUnsignedLong(timestamp.getInc()));
    }

    static void check(String format, String specifiers) {
        for (int at = format.indexOf('%'); at >= 0; at = format.indexOf('%', at + 2)) {
            if (at + 1 == format.length()) {
                throw Problem.TRAILING_PERCENT.error("A date format cannot end in a lone '%'");
            }
            if (specifiers.indexOf(format.charAt(at + 1)) < 0) {
                throw Problem.UNKNOWN_SPECIFIER.error(
                        "In this date format, '%' must be followed by one of " + specifiers);
            }
        }
    }

    /** The format has been checked. */
    static String format(String format, long millis, Zone zone) {
        LocalDateTime time = zone.local(millis);
        StringBuilder text = new StringBuilder();
        int at = 0;
        while (at < format.length()) {
            char next = format.charAt(at++);
            if (next == '%') {
                text.append(field(format.charAt(at++), time, zone.offsetSeconds(millis) / 60));
            } else {
                text.append(next);
            }
        }
        return text.toString();
    }

    private static String field(char specifier, LocalDateTime time, int offsetMinutes) {
        return switch (specifier) {
            case 'Y' -> year(time.getYear());
            case 'G' -> year(time.get(IsoFields.WEEK_BASED_YEAR));
            case 'm' -> pad(time.getMonthValue(), 2);
            case 'b' -> time.getMonth().getDisplayName(TextStyle.SHORT, Locale.US);
            case 'B' -> time.getMonth().getDisplayName(TextStyle.FULL, Locale.US);
            case 'd' -> pad(time.getDayOfMonth(), 2);
            case 'j' -> pad(time.getDayOfYear(), 3);
            case 'w' -> pad(Dates.dayOfWeek(time), 1);
            case 'u' -> pad(time.getDayOfWeek().getValue(), 1);
            case 'U' -> pad(Dates.week(time), 2);
            case 'V' -> pad(time.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR), 2);
            case 'H' -> pad(time.getHour(), 2);
            case 'M' -> pad(time.getMinute(), 2);
            case 'S' -> pad(time.getSecond(), 2);
            case 'L' -> pad(Dates.millisecond(time), 3);
            case 'z' ->
                (offsetMinutes < 0 ? "-" : "+")
                        + pad(Math.abs(offsetMinutes / 60), 2)
                        + pad(Math.abs(offsetMinutes % 60), 2);
            case 'Z' -> Integer.toString(offsetMinutes);
            default -> "%";
        };
    }

    private static String year(int year) {
        if (year < 0 || year > MAX_YEAR) {
            throw Problem.YEAR_RANGE.error("Only years from 0 to " + MAX_YEAR + " can be written as text, not " + year);
        }
        return pad(year, 4);
    }

    private static String pad(int number, int width) {
        String digits = Integer.toString(number);
        return "0".repeat(Math.max(0, width - digits.length())) + digits;
    }

    private enum Problem implements Coded {
        TRAILING_PERCENT(18535),
        UNKNOWN_SPECIFIER(18536),
        YEAR_RANGE(18537);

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

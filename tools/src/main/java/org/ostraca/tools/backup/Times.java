package org.ostraca.tools.backup;

import static java.util.Objects.requireNonNullElse;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.ostraca.base.time.HybridClock;

/** Times and durations, as people type them. */
public final class Times {
    /** A capital M alone is left out, since it could mean months. */
    private static final Pattern AMOUNT = Pattern.compile(
            "(?i)\\G,?\\s*(?:and\\s+)?(\\d{1,6}|an?(?=\\s))\\s*(s|secs?|seconds?|(?-i:m)|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(?![a-z])");

    private static final Pattern AGO = Pattern.compile("(?i)(.+?)\\s+ago");
    private static final Pattern MOMENT = Pattern.compile(
            "(?i)(?:(\\d{4}-\\d\\d-\\d\\d|today|yesterday)[T\\s]+)?(\\d\\d?):(\\d\\d(?::\\d\\d(?:[.,]\\d{1,9})?)?)\\s*([^\\s\\[]*)(?:\\[\\S+])?");
    private static final Pattern DAY = Pattern.compile("(\\d{4}-\\d\\d-\\d\\d)(\\s+[A-Za-z]\\S*)?");

    private Times() {}

    static Instant of(long clusterTime) {
        return Instant.ofEpochMilli(HybridClock.toMillis(clusterTime));
    }

    /** Such as {@code 7d}, {@code 90 minutes} or {@code 1h30m}. */
    public static Duration duration(String text) {
        Matcher amount = AMOUNT.matcher(text.strip());
        long seconds = 0;
        int end = -1;
        while (amount.find()) {
            seconds += secondsIn(amount.group(2))
                    * (Character.isDigit(amount.group(1).charAt(0)) ? Long.parseLong(amount.group(1)) : 1);
            end = amount.end();
        }
        if (end != text.strip().length()) {
            throw new IllegalArgumentException("'" + text + "' is no duration: write 7d, 12h or 30m");
        }
        return Duration.ofSeconds(seconds);
    }

    private static long secondsIn(String unit) {
        return switch (Character.toLowerCase(unit.charAt(0))) {
            case 's' -> 1;
            case 'm' -> 60;
            case 'h' -> 3_600;
            case 'd' -> 86_400;
            default -> 7 * 86_400;
        };
    }

    /** In words that {@link #duration} takes. */
    static String describe(Duration duration) {
        List<String> parts = new ArrayList<>();
        long left = duration.toSeconds();
        for (String unit : List.of("day", "hour", "minute", "second")) {
            long count = left / secondsIn(unit);
            left %= secondsIn(unit);
            if (count > 0) {
                parts.add(count + " " + unit + (count == 1 ? "" : "s"));
            }
        }
        return parts.isEmpty() ? "0 seconds" : String.join(" ", parts);
    }

    /** A time without a zone is in that of {@code now}. */
    public static ZonedDateTime moment(String text, ZonedDateTime now) {
        Matcher ago = AGO.matcher(text.strip());
        if (ago.matches()) {
            return now.minus(duration(ago.group(1)));
        }
        Matcher day = DAY.matcher(text.strip());
        Matcher parts = MOMENT.matcher(day.matches() ? day.replaceFirst("$1 00:00$2") : text.strip());
        try {
            if (parts.matches()) {
                String clock = (parts.group(2).length() == 1 ? "0" : "") + parts.group(2) + ":"
                        + parts.group(3).replace(',', '.');
                String named = parts.group(4);
                ZoneId zone = named.isEmpty()
                        ? now.getZone()
                        : ZoneId.of(named.contains("/") ? named : named.toUpperCase(Locale.ROOT));
                LocalDate today = now.withZoneSameInstant(zone).toLocalDate();
                LocalDate date =
                        switch (requireNonNullElse(parts.group(1), "today").toLowerCase(Locale.ROOT)) {
                            case "today" -> today;
                            case "yesterday" -> today.minusDays(1);
                            default -> LocalDate.parse(parts.group(1));
                        };
                LocalDateTime local = date.atTime(LocalTime.parse(clock));
                if (zone.getRules().getValidOffsets(local).size() != 1) {
                    throw new IllegalArgumentException(
                            "The clocks of " + zone + " change at " + local + ": give an offset, such as +01:00");
                }
                return local.atZone(zone);
            }
        } catch (DateTimeException e) {
            throw new IllegalArgumentException("'" + text + "' is no time: " + e.getMessage(), e);
        }
        throw new IllegalArgumentException(
                "'" + text + "' is no time: write 2026-12-29T10:15:00Z, '2026-12-29 11:15 +01:00' or '10 minutes ago'");
    }
}

package org.ostraca.tools.backup;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.ostraca.base.time.HybridClock;

/** Times and durations, as people type them. */
public final class Times {
    private static final Pattern AMOUNT = Pattern.compile(
            "(?i)(\\d{1,6}|an?(?=\\s))\\s*(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)");
    private static final Pattern AGO = Pattern.compile("(?i)(.+?)\\s+ago");
    private static final Pattern MOMENT = Pattern.compile(
            "(?i)(\\d{4}-\\d\\d-\\d\\d)(?:[T\\s]+(\\d\\d?):(\\d\\d(?::\\d\\d(?:[.,]\\d{1,9})?)?))?\\s*(\\S*)");

    private Times() {}

    static Instant of(long clusterTime) {
        return Instant.ofEpochMilli(HybridClock.toMillis(clusterTime));
    }

    /** Such as {@code 7d} or {@code 90 minutes}. */
    public static Duration duration(String text) {
        Matcher amount = AMOUNT.matcher(text.strip());
        if (!amount.matches()) {
            throw new IllegalArgumentException("'" + text + "' is no duration: write 7d, 12h or 30m");
        }
        long seconds =
                switch (Character.toLowerCase(amount.group(2).charAt(0))) {
                    case 's' -> 1;
                    case 'm' -> 60;
                    case 'h' -> 3_600;
                    case 'd' -> 86_400;
                    default -> 7 * 86_400;
                };
        return Duration.ofSeconds(
                seconds * (Character.isDigit(amount.group(1).charAt(0)) ? Long.parseLong(amount.group(1)) : 1));
    }

    /** A time without a zone is in that of {@code now}. */
    public static ZonedDateTime moment(String text, ZonedDateTime now) {
        Matcher ago = AGO.matcher(text.strip());
        if (ago.matches()) {
            return now.minus(duration(ago.group(1)));
        }
        Matcher parts = MOMENT.matcher(text.strip());
        try {
            if (parts.matches()) {
                String clock = parts.group(2) == null
                        ? "00:00"
                        : (parts.group(2).length() == 1 ? "0" : "") + parts.group(2) + ":"
                                + parts.group(3).replace(',', '.');
                String named = parts.group(4);
                ZoneId zone = named.isEmpty()
                        ? now.getZone()
                        : ZoneId.of(named.contains("/") ? named : named.toUpperCase(Locale.ROOT));
                LocalDateTime local = LocalDateTime.parse(parts.group(1) + "T" + clock);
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

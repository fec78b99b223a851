package org.ostraca.router.command;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How often a command has run or failed, and how long it took.
 *
 * @param micros the time of those that the buckets count. Commands that are meant to wait are not among them
 * @param buckets one count for each of the bounds, of the times above the bound before it; and one of all longer times
 */
public record CommandTotals(String command, long total, long failed, long micros, List<Long> buckets) {
    public static final List<Long> BOUNDS_MICROS = List.of(
            100L,
            250L,
            500L,
            1_000L,
            2_500L,
            5_000L,
            10_000L,
            25_000L,
            50_000L,
            100_000L,
            250_000L,
            500_000L,
            1_000_000L,
            2_500_000L,
            5_000_000L,
            10_000_000L,
            30_000_000L,
            60_000_000L);

    public static CommandTotals none(String command) {
        return new CommandTotals(command, 0, 0, 0, Collections.nCopies(BOUNDS_MICROS.size() + 1, 0L));
    }

    public CommandTotals plus(CommandTotals other) {
        return with(other, 1);
    }

    public CommandTotals minus(CommandTotals other) {
        return with(other, -1);
    }

    private CommandTotals with(CommandTotals other, int sign) {
        return new CommandTotals(
                command,
                total + sign * other.total,
                failed + sign * other.failed,
                micros + sign * other.micros,
                IntStream.range(0, buckets.size())
                        .mapToObj(i -> buckets.get(i) + sign * other.buckets.get(i))
                        .toList());
    }

    public long timed() {
        return buckets.stream().mapToLong(Long::longValue).sum();
    }

    /** The lowest bound that this share of the times is within. Null if there are none, or it is past the last bound. */
    public @Nullable Long boundMicros(double share) {
        double wanted = Math.max(1, share * timed());
        long seen = 0;
        for (int i = 0; i < BOUNDS_MICROS.size(); i++) {
            seen += buckets.get(i);
            if (seen >= wanted) {
                return BOUNDS_MICROS.get(i);
            }
        }
        return null;
    }
}

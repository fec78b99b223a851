package org.ostraca.storage.versioned;

import java.util.Comparator;
import org.ostraca.base.time.Timestamps;

/** A place in the change log. The order tells apart the changes that commit at one timestamp. */
public record LogPosition(long timestamp, long order) implements Comparable<LogPosition> {
    private static final Comparator<LogPosition> ORDER =
            Comparator.comparing(LogPosition::timestamp, Timestamps.ORDER).thenComparingLong(LogPosition::order);

    /** Above every change of this timestamp. */
    public static LogPosition endOf(long timestamp) {
        return new LogPosition(timestamp, Long.MAX_VALUE);
    }

    @Override
    public int compareTo(LogPosition other) {
        return ORDER.compare(this, other);
    }
}

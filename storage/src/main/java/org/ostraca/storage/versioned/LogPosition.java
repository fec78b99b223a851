package org.ostraca.storage.versioned;

import java.nio.ByteBuffer;
import java.util.Comparator;
import org.ostraca.base.time.Timestamps;

/** A place in the change log. The order tells apart the changes that commit at one timestamp. */
public record LogPosition(long timestamp, long order) implements Comparable<LogPosition> {
    private static final Comparator<LogPosition> ORDER =
            Comparator.comparing(LogPosition::timestamp, Timestamps.ORDER).thenComparingLong(LogPosition::order);

    static final int KEY_BYTES = 1 + 2 * Long.BYTES;

    static LogPosition ofKey(byte[] key) {
        ByteBuffer numbers = ByteBuffer.wrap(key);
        return new LogPosition(numbers.getLong(1), numbers.getLong(1 + Long.BYTES));
    }

    byte[] keyAfter(byte kind) {
        return ByteBuffer.allocate(KEY_BYTES)
                .put(kind)
                .putLong(timestamp)
                .putLong(order)
                .array();
    }

    /** Above every change of this timestamp. */
    public static LogPosition endOf(long timestamp) {
        return new LogPosition(timestamp, Long.MAX_VALUE);
    }

    @Override
    public int compareTo(LogPosition other) {
        return ORDER.compare(this, other);
    }
}

package org.ostraca.shard.write;

import java.util.concurrent.TimeUnit;

/**
 * Says how long the open batch should wait for more writes. A log entry costs the same whatever it holds, and clients
 * that were just answered often write again at once: without a wait they would each just miss the next entry. A lone
 * client never waits.
 */
final class GroupCommit {
    private static final long MAX_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private int expected;
    private long untilNanos;

    /** A batch was applied that took this long. The clients are those that it answered and those that wait now. */
    void applied(long nowNanos, long tookNanos, int clients) {
        expected = clients;
        untilNanos = nowNanos + Math.min(tookNanos / 2, MAX_WAIT_NANOS);
    }

    /** Zero once a batch with this many writes should go. */
    long nanosLeft(long nowNanos, int writes) {
        return writes >= expected ? 0 : Math.max(0, untilNanos - nowNanos);
    }
}

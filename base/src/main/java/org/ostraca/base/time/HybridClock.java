package org.ostraca.base.time;

import java.util.concurrent.atomic.AtomicLong;
import org.ostraca.base.env.Env;

/**
 * A process's hybrid logical clock. It follows the wall clock where it can, but correctness rests only on this: it
 * never goes back, and it is ahead of every timestamp that it has been shown.
 *
 * <p>A timestamp is also a BSON timestamp: 32 bits of seconds, then 10 of milliseconds and a 22-bit counter.
 * {@link Timestamps} compares them.
 */
public final class HybridClock {
    public static final long ONE_SECOND = 1L << 32;

    private static final int COUNTER_BITS = 22;

    private final Env env;
    private final AtomicLong latest = new AtomicLong();
    private volatile boolean confirmed;

    /** The clock of a process that has no other to compare its own with. */
    public HybridClock(Env env) {
        this.env = env;
        confirm();
    }

    private HybridClock(Env env, boolean confirmed) {
        this.env = env;
        this.confirmed = confirmed;
    }

    /** A clock that only counts until it is told that the {@linkplain Env#millis date} is right. A wrong one would move it for good. */
    public static HybridClock unconfirmed(Env env) {
        return new HybridClock(env, false);
    }

    public Env env() {
        return env;
    }

    public void confirm() {
        confirmed = true;
        observe(wallTime());
    }

    /** Whether the {@linkplain Env#millis date} can be trusted. */
    public boolean isConfirmed() {
        return confirmed;
    }

    /** A timestamp that this process has not used, above all that it has seen. */
    public long next() {
        long wall = confirmed ? wallTime() : 0;
        return latest.updateAndGet(previous -> Timestamps.max(previous + 1, wall));
    }

    /** The highest timestamp made or seen so far. */
    public long latest() {
        return latest.get();
    }

    public void observe(long timestamp) {
        if (Timestamps.isAfter(timestamp, latest.get())) {
            latest.accumulateAndGet(timestamp, Timestamps::max);
        }
    }

    /** The wall time that a timestamp stands for. */
    public static long toMillis(long timestamp) {
        return (timestamp >>> Integer.SIZE) * 1000 + Math.min(999, (timestamp & (ONE_SECOND - 1)) >> COUNTER_BITS);
    }

    /** The last timestamp that stands for this wall time. */
    public static long lastOf(long millis) {
        return ((millis / 1000) << Integer.SIZE)
                + (millis % 1000 == 999 ? ONE_SECOND : (millis % 1000 + 1) << COUNTER_BITS)
                - 1;
    }

    private long wallTime() {
        long millis = env.millis();
        return (millis / 1000) * ONE_SECOND + ((millis % 1000) << COUNTER_BITS);
    }
}

package org.ostraca.base.time;

import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The date as this process knows it. That is its host's, until it is {@linkplain #set set} to the cluster's. From then on
 * it runs on the monotonic clock, so a jump of the host's clock does not reach it.
 */
public final class WallClock {
    private static volatile LongSupplier host = System::currentTimeMillis;

    /** The date at the monotonic clock's zero. */
    private static volatile @Nullable Long origin;

    private WallClock() {}

    public static long millis() {
        Long known = origin;
        return known == null ? hostMillis() : known + monotonicMillis();
    }

    /** What the host's clock shows, right or wrong. */
    public static long hostMillis() {
        return host.getAsLong();
    }

    public static void set(long millis) {
        origin = millis - monotonicMillis();
    }

    /** For a test that makes a host's clock jump: setting the system's takes root, and moves all processes alike. */
    public static void replaceHost(LongSupplier millis) {
        host = millis;
    }

    private static long monotonicMillis() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }
}

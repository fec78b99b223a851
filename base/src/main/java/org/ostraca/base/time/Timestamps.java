package org.ostraca.base.time;

import java.util.Comparator;
import java.util.stream.LongStream;

/**
 * The order of timestamps. They are unsigned, as BSON's are, so from 2038 on they are negative as longs: never compare
 * two with {@code <} or {@link Math#max}. Zero stands for none, and is below all others.
 */
public final class Timestamps {
    /** Above every timestamp that a clock gives. Adding one to it does not wrap. */
    public static final long LAST = -2;

    public static final Comparator<Long> ORDER = Long::compareUnsigned;

    private Timestamps() {}

    public static boolean isBefore(long time, long other) {
        return Long.compareUnsigned(time, other) < 0;
    }

    public static boolean isAfter(long time, long other) {
        return Long.compareUnsigned(time, other) > 0;
    }

    public static long max(long time, long other) {
        return isBefore(time, other) ? other : time;
    }

    public static long min(long time, long other) {
        return isAfter(time, other) ? other : time;
    }

    /** Zero if there are none. */
    public static long max(LongStream times) {
        return times.reduce(0, Timestamps::max);
    }

    /** {@link #LAST} if there are none. */
    public static long min(LongStream times) {
        return times.reduce(LAST, Timestamps::min);
    }

    /** Zero stays zero. */
    public static long justBefore(long time) {
        return time == 0 ? 0 : time - 1;
    }
}

package org.ostraca.storage.versioned;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.stream.IntStream;
import org.ostraca.base.memory.CacheMemory;
import org.ostraca.base.time.Timestamps;

/**
 * Lets a long read find its version of a key in one step, however often the key has been written since. For each key that
 * was written more than once after such a read began, it notes the first of those writes. A note is never needed and
 * never wrong: without it, the read follows the history back from the newest version. Safe on any thread.
 */
final class Shortcuts implements CacheMemory.Cache {
    private static final long STEP_BYTES = 64 * 1024;

    /** A map entry, a buffer and two arrays. */
    private static final int ENTRY_BYTES = 144;

    private static final long[] NONE = {};

    private final CacheMemory memory;

    /** How many long reads there are at each time. */
    private final NavigableMap<Long, Integer> reads = new ConcurrentSkipListMap<>(Timestamps.ORDER);

    /** The times of some writes of each key, in ascending order. */
    private volatile Map<ByteBuffer, long[]> writes = new ConcurrentHashMap<>();

    private long usedBytes;
    private long reservedBytes;

    Shortcuts(CacheMemory memory) {
        this.memory = memory;
    }

    synchronized void open(long time) {
        reads.merge(time, 1, Integer::sum);
    }

    synchronized void close(long time) {
        reads.computeIfPresent(time, (same, count) -> count == 1 ? null : count - 1);
        if (reads.isEmpty()) {
            clear();
        }
    }

    /** Whether a long read may want the version that was written at this time. A shortcut can lead only to a whole one. */
    boolean isRead(long writtenAt) {
        return !reads.isEmpty() && reads.ceilingKey(writtenAt) != null;
    }

    /** To be told the time of each version that is replaced. */
    void replaced(byte[] key, long writtenAt) {
        Long read = reads.isEmpty() ? null : reads.lowerKey(writtenAt);
        if (read != null && firstAfter(key, read) == 0) {
            note(ByteBuffer.wrap(key), writtenAt);
        }
    }

    private synchronized void note(ByteBuffer key, long writtenAt) {
        long[] known = writes.getOrDefault(key, NONE);
        long[] needed = stillNeeded(known);
        long[] all = Arrays.copyOf(needed, needed.length + 1);
        all[needed.length] = writtenAt;
        long more = bytesOf(key, all) - bytesOf(key, known);
        if (usedBytes + more > reservedBytes) {
            if (reads.isEmpty() || !memory.tryReserve(this, more + STEP_BYTES)) {
                return;
            }
            reservedBytes += more + STEP_BYTES;
        }
        usedBytes += more;
        writes.put(key, all);
    }

    /** Those that are the first after some read. */
    private long[] stillNeeded(long[] times) {
        return IntStream.range(0, times.length)
                .filter(i -> {
                    Long read = reads.lowerKey(times[i]);
                    return read != null && (i == 0 || !Timestamps.isBefore(read, times[i - 1]));
                })
                .mapToLong(i -> times[i])
                .toArray();
    }

    private static long bytesOf(ByteBuffer key, long[] times) {
        return times.length == 0 ? 0 : ENTRY_BYTES + key.capacity() + (long) Long.BYTES * times.length;
    }

    /** The earliest noted write of the key after the time, or zero. */
    long firstAfter(byte[] key, long time) {
        for (long written : writes.getOrDefault(ByteBuffer.wrap(key), NONE)) {
            if (Timestamps.isAfter(written, time)) {
                return written;
            }
        }
        return 0;
    }

    /** Drops the keys whose notes all lie below the horizon. */
    synchronized void expire(long horizon) {
        writes.forEach((key, times) -> {
            if (!Timestamps.isAfter(times[times.length - 1], horizon)) {
                usedBytes -= bytesOf(key, times);
                writes.remove(key);
            }
        });
    }

    @Override
    public synchronized void clear() {
        if (reservedBytes > 0) {
            writes = new ConcurrentHashMap<>();
            usedBytes = 0;
            reservedBytes = 0;
            memory.release(this);
        }
    }
}

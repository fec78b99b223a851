package org.ostraca.shard.job;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.ostraca.base.time.HybridClock;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.VersionedStore;

/**
 * How long a shard has run, under all its leaders. What it keeps for a while is aged by this and not by a date, so
 * neither a clock's jump nor an outage ends it early. Now and then it stores its seconds with a timestamp.
 */
final class Uptime {
    private static final long MAX_SECONDS_PER_MARK = 60;
    private static final long SECONDS_PER_PRUNING = 3_600;

    private final VersionedStore store;
    private final ShardWriter writer;
    private final HybridClock clock;
    private final long secondsPerMark;
    private final Duration longestAge;
    private long seconds;

    /** The ages are those that will be asked for. */
    Uptime(VersionedStore store, ShardWriter writer, HybridClock clock, List<Duration> ages) {
        this.store = store;
        this.writer = writer;
        this.clock = clock;
        secondsPerMark =
                Math.max(1, Math.min(MAX_SECONDS_PER_MARK, Collections.min(ages).toSeconds() / 10));
        longestAge = Collections.max(ages);
        try (EngineCursor last = marksUpTo(Long.MAX_VALUE - 1)) {
            seconds = last.next() ? ByteBuffer.wrap(last.key()).getLong(1) : 0;
        }
    }

    /** To be called once a second. */
    void tick() {
        long now = ++seconds;
        if (now % secondsPerMark == 0) {
            long time = clock.next();
            writer.perform(draft -> draft.changes().putPlain(Keys.uptime(now), Keys.int64(time)));
        }
        long unneeded = now - longestAge.toSeconds() - MAX_SECONDS_PER_MARK;
        if (now % SECONDS_PER_PRUNING == 0 && unneeded > 0) {
            writer.perform(draft -> draft.changes().deleteRange(Keys.uptime(0), Keys.uptime(unneeded)));
        }
    }

    /** A time since which the shard has run for at least the age, or zero if it has not run that long. */
    long timeAgo(Duration age) {
        if (seconds < age.toSeconds()) {
            return 0;
        }
        try (EngineCursor mark = marksUpTo(seconds - age.toSeconds())) {
            return mark.next() ? ByteBuffer.wrap(mark.value()).getLong() : 0;
        }
    }

    private EngineCursor marksUpTo(long second) {
        return store.scanPlainBackwards(Keys.uptime(0), Keys.uptime(second + 1));
    }
}

package org.ostraca.storage.versioned;

import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Timestamps;

/** Tells a writer, without a read, of most keys that nobody has written them since a snapshot. One thread uses it. */
public final class RecentWrites {
    private static final int SLOTS = 1 << 16;

    private final long since;

    /** For each hash, a time that is not before the latest write of any key that has it. */
    private long @Nullable [] latest;

    /** It knows nothing of the writes up to this time. */
    public RecentWrites(long since) {
        this.since = since;
    }

    /** The time is that of the writer's clock, which never goes back. */
    public void add(byte[] key, long now) {
        if (latest == null) {
            latest = new long[SLOTS];
        }
        latest[slotOf(key)] = now;
    }

    public boolean isUnchanged(byte[] key, long snapshot) {
        return !Timestamps.isBefore(snapshot, since)
                && (latest == null || Timestamps.isBefore(latest[slotOf(key)], snapshot));
    }

    private static int slotOf(byte[] key) {
        return HashedKey.hashOf(key) & (SLOTS - 1);
    }
}

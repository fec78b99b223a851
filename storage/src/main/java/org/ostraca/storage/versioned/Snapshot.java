package org.ostraca.storage.versioned;

import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Timestamps;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;

/**
 * The store as of a timestamp that is fully applied. It holds no resource. What was read through it is right only if
 * the store's horizon has not passed the timestamp afterwards.
 */
public final class Snapshot implements StoreView {
    private final Engine engine;
    private final DeadSpans deadSpans;
    private final Shortcuts shortcuts;
    private final long timestamp;

    Snapshot(Engine engine, DeadSpans deadSpans, Shortcuts shortcuts, long timestamp) {
        this.engine = engine;
        this.deadSpans = deadSpans;
        this.shortcuts = shortcuts;
        this.timestamp = timestamp;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return Versions.live(rewind(key, engine.get(Space.CURRENT, key)));
    }

    @Override
    public EngineCursor scan(byte[] from, byte[] to, boolean reverse) {
        EngineCursor newest = deadSpans.scan(from, to, reverse, timestamp);
        return new FilteredCursor(newest) {
            @Override
            public boolean next() {
                while (newest.next()) {
                    byte[] key = newest.key();
                    if (offer(key, rewind(key, newest.value()))) {
                        return true;
                    }
                }
                return false;
            }
        };
    }

    private byte @Nullable [] rewind(byte[] key, byte @Nullable [] newest) {
        byte[] version = newest;
        while (version != null && version.length > 0 && Timestamps.isAfter(Versions.timestamp(version), timestamp)) {
            long written = Versions.timestamp(version);
            long noted = shortcuts.firstAfter(key, timestamp);
            // A later note may be of a batch that the engine does not have yet.
            long earliest = noted != 0 && Timestamps.isBefore(noted, written) ? noted : written;
            version = engine.get(Space.HISTORY, Versions.historyKey(Versions.REPLACED, earliest, key));
        }
        return version;
    }
}

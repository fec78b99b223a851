package org.ostraca.storage.versioned;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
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
    private final ColumnCache columns;
    private final long timestamp;
    private final Function<byte[], byte @Nullable []> current;

    Snapshot(Engine engine, DeadSpans deadSpans, Shortcuts shortcuts, ColumnCache columns, long timestamp) {
        this(engine, deadSpans, shortcuts, columns, timestamp, key -> engine.get(Space.CURRENT, key));
    }

    private Snapshot(
            Engine engine,
            DeadSpans deadSpans,
            Shortcuts shortcuts,
            ColumnCache columns,
            long timestamp,
            Function<byte[], byte @Nullable []> current) {
        this.current = current;
        this.columns = columns;
        this.engine = engine;
        this.deadSpans = deadSpans;
        this.shortcuts = shortcuts;
        this.timestamp = timestamp;
    }

    /** The function gives the stored version of a single key. */
    Snapshot withNewest(Function<byte[], byte @Nullable []> reader) {
        return new Snapshot(engine, deadSpans, shortcuts, columns, timestamp, reader);
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return Versions.live(rewind(key, current.apply(key)));
    }

    @Override
    public List<byte @Nullable []> prefetch(List<byte[]> keys) {
        List<byte @Nullable []> values = new ArrayList<>(keys.size());
        for (byte @Nullable [] version : engine.prefetch(Space.CURRENT, keys)) {
            values.add(version == null || isNewer(version) ? null : Versions.live(version));
        }
        return values;
    }

    @Override
    public EngineCursor scan(byte[] from, byte[] to, boolean reverse) {
        return scan(deadSpans.scan(from, to, reverse, timestamp), key -> {});
    }

    /** Also tells of each key in the range that was written after this snapshot. */
    EngineCursor scanForColumn(byte[] from, byte[] to, Consumer<byte[]> newer) {
        return scan(deadSpans.scan(from, to, false, timestamp), newer);
    }

    private EngineCursor scan(EngineCursor newest, Consumer<byte[]> newer) {
        return new FilteredCursor(newest) {
            @Override
            public boolean restart(byte[] from, byte[] to) {
                return newest.restart(from, to);
            }

            @Override
            public boolean next() {
                while (newest.next()) {
                    byte[] key = newest.key();
                    byte[] version = newest.value();
                    if (isNewer(version)) {
                        newer.accept(key);
                        version = rewind(key, version);
                    }
                    if (offer(key, version)) {
                        return true;
                    }
                }
                return false;
            }
        };
    }

    @Override
    public ColumnCursor scan(Column column, byte[] from, byte[] to) {
        return new CachedScan(columns, this, column, from, to);
    }

    private boolean isNewer(byte[] version) {
        return version.length > 0 && Timestamps.isAfter(Versions.timestamp(version), timestamp);
    }

    long timestamp() {
        return timestamp;
    }

    private byte @Nullable [] rewind(byte[] key, byte @Nullable [] newest) {
        if (newest == null || !isNewer(newest)) {
            return newest;
        }
        byte[] version = newest;
        long noted = shortcuts.firstAfter(key, timestamp);
        // A later note may be of a batch that the engine does not have yet.
        if (noted != 0 && Timestamps.isBefore(noted, Versions.timestamp(newest))) {
            byte[] early = replacedAt(noted, key);
            version = early != null && Versions.isUndo(early) ? newest : early;
        }
        while (version != null && isNewer(version)) {
            byte[] replaced = replacedAt(Versions.timestamp(version), key);
            version = replaced == null ? null : Versions.expand(replaced, ByteBuffer.wrap(version));
        }
        return version;
    }

    private byte @Nullable [] replacedAt(long time, byte[] key) {
        return engine.get(Space.HISTORY, Versions.historyKey(Versions.REPLACED, time, key));
    }
}

package org.ostraca.storage.versioned;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.memory.CacheMemory;
import org.ostraca.base.time.Timestamps;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;

/** One replica's data: versions, plain keys, the change log, and how far the replicated log has been applied. */
public final class VersionedStore implements AutoCloseable {
    /** Holds the time, the horizon, the change log's extent and the caller's position. Callers' keys are higher. */
    private static final byte[] PROGRESS_KEY = {0};

    private static final int PROGRESS_BYTES = 4 * Long.BYTES;
    private static final int MAX_DELETIONS_PER_EXPIRY = 20_000;

    private final Engine engine;
    private final DeadSpans deadSpans;
    private final Shortcuts shortcuts;
    private final ColumnCache columns;
    private final ChangeLog log;
    private Watcher watcher = (keys, deleted, time) -> {};
    private boolean salvaging;
    private volatile long time;
    private volatile long horizon;

    public VersionedStore(Engine engine) {
        this(engine, CacheMemory.NONE);
    }

    public VersionedStore(Engine engine, CacheMemory caches) {
        this.shortcuts = new Shortcuts(caches);
        this.columns = new ColumnCache(caches);
        this.engine = engine;
        this.deadSpans = new DeadSpans(engine);
        this.log = new ChangeLog(engine);
        loadProgress();
    }

    /** A store that has lost some keys. The log cannot bring back one that it only changes a little, and deletes it. */
    public static VersionedStore ofSalvaged(Engine engine) {
        VersionedStore store = new VersionedStore(engine);
        store.salvaging = true;
        return store;
    }

    /** Hears of each plain key that an entry changes, before any of the entry can be read. */
    public interface PlainListener {
        void changed(byte[] key, byte @Nullable [] value);
    }

    /** Hears of the versioned keys that an entry writes and the ranges that it deletes, before any of that can be read. */
    public interface Watcher {
        /** No version is later than the time. */
        void changing(List<byte[]> keys, List<KeyRange> deleted, long time);
    }

    /** To be called before anything is applied. */
    public void watch(Watcher only) {
        watcher = only;
    }

    /** The timestamp of the latest write that is fully applied. */
    public long time() {
        return time;
    }

    /** The oldest timestamp that can still be read. */
    public long horizon() {
        return horizon;
    }

    /** What the latest {@link #apply} was given, or null in a new store. */
    public byte @Nullable [] position() {
        byte[] progress = engine.get(Space.CURRENT, PROGRESS_KEY);
        return progress == null ? null : Arrays.copyOfRange(progress, PROGRESS_BYTES, progress.length);
    }

    /** Applies encoded {@link Mutations} and records the position, in one atomic batch. */
    public void apply(ByteBuffer entry, byte[] position, PlainListener listener) {
        Application application = new Application(engine, shortcuts, time, horizon, log, listener);
        application.addAll(entry);
        application.batch.put(
                Space.CURRENT,
                PROGRESS_KEY,
                ByteBuffer.allocate(PROGRESS_BYTES + position.length)
                        .putLong(application.time)
                        .putLong(application.horizon)
                        .putLong(application.log.trimmedUpTo())
                        .putLong(application.log.bytes())
                        .put(position)
                        .array());
        if (application.misfits > 0 && !salvaging) {
            throw new IllegalStateException("The log changes a value that the store does not hold");
        }
        deadSpans.becomingLive(application.liveKeys);
        columns.changing(application.versionedKeys);
        watcher.changing(application.versionedKeys, application.deletedRanges, application.time);
        // Readers check the horizon after reading and take the time before, so neither sees part of this batch.
        horizon = application.horizon;
        log.extendTo(application.log);
        engine.write(application.batch);
        columns.changed();
        application.deletedRanges.forEach(columns::forget);
        time = application.time;
    }

    public Snapshot at(long timestamp) {
        return new Snapshot(engine, deadSpans, shortcuts, columns, timestamp);
    }

    /** Keeps reads at this time from slowing down as keys are written again and again. Returns what ends that, once. */
    public Runnable expectReadsAt(long timestamp) {
        shortcuts.open(timestamp);
        return () -> shortcuts.close(timestamp);
    }

    public PendingView withPending(Iterable<Mutations> newestFirst) {
        return new PendingView(engine, deadSpans, newestFirst);
    }

    public EngineCursor scanPlain(byte[] from, byte[] to) {
        return engine.scan(Space.CURRENT, from, to, false);
    }

    public EngineCursor scanPlainBackwards(byte[] from, byte[] to) {
        return engine.scan(Space.CURRENT, from, to, true);
    }

    public ChangeLog log() {
        return log;
    }

    /** The highest horizon, up to the wanted one, that a single entry of bounded cost can move to. */
    public long reachableHorizon(long wanted) {
        if (!Timestamps.isAfter(wanted, horizon)) {
            return horizon;
        }
        try (EngineCursor deletions = Deletions.scan(engine, horizon, wanted)) {
            for (int count = 0; deletions.next(); ) {
                count += Deletions.keysAt(deletions).size();
                if (count >= MAX_DELETIONS_PER_EXPIRY) {
                    return Versions.timestampOfHistoryKey(deletions.key());
                }
            }
        }
        return wanted;
    }

    public void checkpoint(Path directory) {
        engine.checkpoint(directory);
    }

    public void restore(Path directory) {
        horizon = Timestamps.LAST;
        log.extendTo(new ChangeLog.Extent(Timestamps.LAST, 0));
        engine.restore(directory);
        deadSpans.forgetAll();
        log.chains.clear();
        columns.forgetAll();
        shortcuts.clear();
        loadProgress();
    }

    /** See {@link Engine#tidy}. */
    public void tidy() {
        engine.tidy();
        columns.age();
    }

    /** See {@link Engine#sizeOf}. */
    public OptionalLong sizeOf(byte[] from, byte[] to) {
        return engine.sizeOf(new KeyRange(Space.CURRENT, from, to));
    }

    public long diskBytes() {
        return engine.diskBytes();
    }

    private void loadProgress() {
        byte[] progress = engine.get(Space.CURRENT, PROGRESS_KEY);
        ByteBuffer numbers = ByteBuffer.wrap(progress == null ? new byte[PROGRESS_BYTES] : progress);
        time = numbers.getLong();
        horizon = numbers.getLong();
        log.extendTo(new ChangeLog.Extent(numbers.getLong(), numbers.getLong()));
    }

    @Override
    public void close() {
        columns.forgetAll();
        shortcuts.clear();
        engine.close();
    }
}

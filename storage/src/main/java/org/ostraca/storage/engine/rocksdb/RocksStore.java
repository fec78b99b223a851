package org.ostraca.storage.engine.rocksdb;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.StampedLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.EngineException;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;
import org.ostraca.storage.engine.StoreFiles;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.DBOptions;
import org.rocksdb.MutableColumnFamilyOptions;
import org.rocksdb.Range;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.SizeApproximationFlag;
import org.rocksdb.Slice;
import org.rocksdb.Status;

/** One open database. Using a closed native handle crashes the JVM, so every use goes through {@link #use}. */
final class RocksStore {
    /** Moving large values copies them all, so it waits until one part in this many is gone. */
    private static final int GARBAGE_SHARE_DIVISOR = 10;

    /** What must stay free for writes while large values are moved. */
    private static final long SPARE_BYTES = 64 * 1024 * 1024;

    /** Work with native handles. It must not call {@link #use} again. */
    interface Access<T extends @Nullable Object> {
        T run(RocksDB database) throws RocksDBException;
    }

    private final Path directory;
    private final RocksSettings settings;
    private final RocksDB database;
    private final List<ColumnFamilyHandle> families = new ArrayList<>();
    private final Set<RocksCursor> cursors = ConcurrentHashMap.newKeySet();
    private final StampedLock lock = new StampedLock();
    private final DBOptions options;
    private final RocksWriter writer;
    private final CompactRangeOptions compaction = new CompactRangeOptions()
            .setExclusiveManualCompaction(false)
            .setBottommostLevelCompaction(CompactRangeOptions.BottommostLevelCompaction.kForceOptimized);
    private final AtomicBoolean closing = new AtomicBoolean();
    private final AtomicReference<@Nullable EngineException> failure = new AtomicReference<>();
    private volatile boolean closed;

    RocksStore(Path directory, RocksSettings settings) throws IOException {
        this.directory = Files.createDirectories(directory);
        this.settings = settings;
        // Tables with no description are a damaged store, which creating a new one would erase.
        this.options = settings.database(StoreFiles.list(directory).stream().noneMatch(RocksStore::isTable));
        try {
            this.database = RocksDB.open(options, directory.toString(), settings.families, families);
        } catch (RocksDBException e) {
            options.close();
            compaction.close();
            throw new IOException("it is damaged or in use: " + e.getMessage(), e);
        }
        this.writer = new RocksWriter(database, this::family);
    }

    static boolean isTable(Path file) {
        return file.toString().endsWith(".sst") || file.toString().endsWith(".blob");
    }

    ColumnFamilyHandle family(Space space) {
        return switch (space) {
            case CURRENT -> families.get(0);
            case HISTORY -> families.get(1);
        };
    }

    <T extends @Nullable Object> T use(Access<T> access) {
        return use(access, this::failed);
    }

    /** For work that no read or write depends on. Unless it has met damage, the store is as good after its failure. */
    <T extends @Nullable Object> T maintain(Access<T> access) {
        return use(
                access,
                cause -> isDamage(cause)
                        ? failed(cause)
                        : new EngineException("The upkeep of the store in " + directory + " failed", cause));
    }

    private static boolean isDamage(@Nullable Throwable cause) {
        return cause instanceof RocksDBException rocks
                && rocks.getStatus() != null
                && rocks.getStatus().getCode() == Status.Code.Corruption;
    }

    private <T extends @Nullable Object> T use(
            Access<T> access, Function<RocksDBException, EngineException> onFailure) {
        long stamp = lock.readLock();
        try {
            if (closed) {
                throw new EngineException("The store in " + directory + " was closed or replaced");
            }
            return access.run(database);
        } catch (RocksDBException e) {
            throw onFailure.apply(e);
        } finally {
            lock.unlockRead(stamp);
        }
    }

    private EngineException failed(Exception cause) {
        EngineException failed = new EngineException("The store in " + directory + " failed", cause);
        if (!closing.get()) {
            failure.compareAndSet(null, failed);
        }
        return failed;
    }

    @Nullable
    EngineException failure() {
        return failure.get();
    }

    /** Holds no lock while it reads, so a table may be compacted away meanwhile. */
    void scrub() {
        EngineException earlier = failure.get();
        for (Path table : maintain(open -> RocksFiles.liveTables(open, directory))) {
            try {
                if (!closing.get()) {
                    RocksFiles.verifyTable(table);
                }
            } catch (IOException e) {
                if (maintain(open -> RocksFiles.liveTables(open, directory)).contains(table)) {
                    throw failed(e);
                }
            }
        }
        if (earlier != null && !isDamage(earlier.getCause())) {
            failure.compareAndSet(earlier, null);
        }
    }

    long sizeOf(KeyRange range) {
        return maintain(open -> {
            try (Slice from = new Slice(range.from());
                    Slice to = new Slice(range.to())) {
                return open.getApproximateSizes(
                                family(range.space()),
                                List.of(new Range(from, to)),
                                SizeApproximationFlag.INCLUDE_FILES,
                                SizeApproximationFlag.INCLUDE_MEMTABLES)[0];
            }
        });
    }

    void compact(KeyRange range) {
        maintain(open -> {
            open.compactRange(family(range.space()), range.from(), range.to(), compaction);
            return range;
        });
    }

    /** A file of large values goes with the last of them. If enough of what those files hold is gone, the rest is moved. */
    void collectBlobs(long minBytes) {
        maintain(open -> {
            ColumnFamilyHandle history = family(Space.HISTORY);
            long garbage = open.getLongProperty(history, "rocksdb.live-blob-file-garbage-size");
            long total = open.getLongProperty(history, "rocksdb.live-blob-file-size");
            if (garbage >= Math.max(minBytes, total / GARBAGE_SHARE_DIVISOR)
                    && directory.toFile().getUsableSpace() > total - garbage + SPARE_BYTES) {
                open.setOptions(history, movingBlobs(true));
                try {
                    open.compactRange(history, null, null, compaction);
                } finally {
                    open.setOptions(history, movingBlobs(false));
                }
            }
            return garbage;
        });
    }

    private static MutableColumnFamilyOptions movingBlobs(boolean on) {
        return MutableColumnFamilyOptions.builder()
                .setEnableBlobGarbageCollection(on)
                .setBlobGarbageCollectionAgeCutoff(1)
                .build();
    }

    boolean isClosed() {
        return closed;
    }

    void write(EngineBatch batch) {
        use(open -> {
            writer.write(batch);
            return batch;
        });
    }

    EngineCursor scan(Space space, byte[] from, byte[] to, boolean reverse) {
        return use(open -> {
            RocksCursor cursor =
                    new RocksCursor(this, space, new RocksRange(open, family(space), from, to, 0), reverse);
            cursors.add(cursor);
            return cursor;
        });
    }

    void release(RocksCursor cursor) {
        long stamp = lock.readLock();
        try {
            if (cursors.remove(cursor)) {
                cursor.free();
            }
        } finally {
            lock.unlockRead(stamp);
        }
    }

    void close() {
        if (closing.compareAndSet(false, true)) {
            compaction.setCanceled(true);
        }
        long stamp = lock.writeLock();
        try {
            if (!closed) {
                closed = true;
                flushAndFree();
            }
        } catch (RocksDBException e) {
            throw new EngineException("Cannot save the store in " + directory, e);
        } finally {
            lock.unlockWrite(stamp);
        }
    }

    private void flushAndFree() throws RocksDBException {
        cursors.forEach(RocksCursor::free);
        cursors.clear();
        try (options;
                compaction;
                database;
                writer) {
            database.flush(settings.flushNow, families);
        }
    }
}

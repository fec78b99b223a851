package org.ostraca.storage.engine.rocksdb;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.EngineException;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;
import org.ostraca.storage.engine.StoreFiles;
import org.rocksdb.Checkpoint;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyMetaData;
import org.rocksdb.LevelMetaData;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;

/** The default engine. Its checkpoints share table files with it through hard links, so they cost one flush. */
public final class RocksEngine implements Engine {
    static final String LIVE = "db";

    private static final long WORTH_RECLAIMING_BYTES = 4 * 1024 * 1024;
    private static final long WORTH_FLUSHING_BYTES = 4 * 1024 * 1024;

    /** It is a lull when the write buffer has grown by less than this fraction since the last look. */
    private static final int LULL_DIVISOR = 64;

    /** After a lull of so many looks, more reads than writes are likely to follow. */
    private static final int LONG_LULL_LOOKS = 15;

    private static final int TABLES_WORTH_MERGING = 4;

    private final Path directory;
    private final Path live;
    private final Path incoming;
    private final Path discarded;
    private final RocksSettings settings = RocksSettings.shared();
    private volatile RocksStore store;
    private boolean closed;
    private long bufferedBytes;
    private int quietLooks;

    /** Use {@code EngineKind.open}. */
    public RocksEngine(Path directory) throws IOException {
        this.directory = directory;
        this.live = directory.resolve(LIVE);
        this.incoming = directory.resolve("incoming");
        this.discarded = directory.resolve("discarded");
        this.store = new RocksStore(live, settings);
        deleteLeftovers();
    }

    private void deleteLeftovers() throws IOException {
        StoreFiles.delete(incoming);
        StoreFiles.delete(discarded);
    }

    @Override
    public byte @Nullable [] get(Space space, byte[] key) {
        RocksStore open = store;
        return open.<byte @Nullable []>use(database -> database.get(open.family(space), key));
    }

    @Override
    public List<byte @Nullable []> prefetch(Space space, List<byte[]> keys) {
        RocksStore open = store;
        return open.use(database -> database.multiGetAsList(
                settings.boundedRead, Collections.nCopies(keys.size(), open.family(space)), keys));
    }

    @Override
    public EngineCursor scan(Space space, byte[] from, byte[] to, boolean reverse) {
        return store.scan(space, from, to, reverse);
    }

    @Override
    public void write(EngineBatch batch) {
        store.write(batch);
    }

    @Override
    public void checkpoint(Path target) {
        store.maintain(database -> {
            try (Checkpoint checkpoint = Checkpoint.create(database)) {
                checkpoint.createCheckpoint(target.toString());
                return target;
            }
        });
    }

    @Override
    public synchronized void restore(Path checkpoint) {
        if (closed) {
            throw new EngineException("The store in " + directory + " was closed");
        }
        try {
            deleteLeftovers();
            stage(checkpoint);
            store.close();
            Files.move(live, discarded);
            Files.move(incoming, live);
            AtomicFiles.sync(directory);
            store = new RocksStore(live, settings);
            deleteLeftovers();
        } catch (IOException e) {
            throw new EngineException("Cannot restore the checkpoint " + checkpoint, e);
        }
    }

    /** Copies the checkpoint and proves that it opens, before the live store is given up. */
    private void stage(Path checkpoint) throws IOException {
        RocksFiles.verifyCheckpoint(checkpoint, true);
        Files.createDirectory(incoming);
        boolean canLink = Files.getFileStore(checkpoint).equals(Files.getFileStore(incoming));
        for (Path file : StoreFiles.list(checkpoint)) {
            Path copy = incoming.resolve(file.getFileName());
            // Tables are never changed, so they can be shared.
            AtomicFiles.sync(
                    canLink && RocksStore.isTable(file) ? Files.createLink(copy, file) : Files.copy(file, copy));
        }
        AtomicFiles.sync(incoming);
        new RocksStore(incoming, settings).close();
    }

    /** A table is read about twice as fast as a write buffer, and need not be replayed after a crash. */
    @Override
    public void tidy() {
        RocksStore open = store;
        open.maintain(database -> {
            long before = bufferedBytes;
            bufferedBytes = database.getLongProperty(open.family(Space.CURRENT), "rocksdb.cur-size-active-mem-table");
            boolean lull = Math.abs(bufferedBytes - before) < Math.max(before, WORTH_FLUSHING_BYTES) / LULL_DIVISOR;
            quietLooks = lull ? quietLooks + 1 : 0;
            if (lull && before >= WORTH_FLUSHING_BYTES) {
                database.flush(settings.flushSoon, List.of(open.family(Space.CURRENT), open.family(Space.HISTORY)));
            } else if (quietLooks == LONG_LULL_LOOKS) {
                mergeNewTables(database, open.family(Space.CURRENT));
            }
            return bufferedBytes;
        });
    }

    /** Every seek looks into each table of the first level. Merging them may rewrite all, so they must be a good part of it. */
    private static void mergeNewTables(RocksDB database, ColumnFamilyHandle family) throws RocksDBException {
        ColumnFamilyMetaData all = database.getColumnFamilyMetaData(family);
        LevelMetaData first = all.levels().get(0);
        if (first.files().size() >= TABLES_WORTH_MERGING && first.size() >= all.size() / TABLES_WORTH_MERGING) {
            database.suggestCompactRange(family);
        }
    }

    /** A deletion frees nothing until it is compacted, and with no more writes it never would be. */
    @Override
    public boolean reclaim(List<KeyRange> deleted) {
        RocksStore open = store;
        List<KeyRange> large = deleted.stream()
                .filter(range -> range.space() == Space.HISTORY || open.sizeOf(range) >= WORTH_RECLAIMING_BYTES)
                .toList();
        large.forEach(open::compact);
        if (large.stream().anyMatch(range -> range.space() == Space.HISTORY)) {
            open.collectBlobs(WORTH_RECLAIMING_BYTES);
        }
        return !large.isEmpty();
    }

    @Override
    public OptionalLong sizeOf(KeyRange range) {
        return OptionalLong.of(store.sizeOf(range));
    }

    @Override
    public long obsoleteBytes(Path checkpoint) {
        try {
            return RocksFiles.tablesIn(checkpoint).stream()
                    .filter(table -> !Files.exists(live.resolve(table.getFileName())))
                    .mapToLong(table -> table.toFile().length())
                    .sum();
        } catch (IOException e) {
            throw new EngineException("Cannot list " + checkpoint, e);
        }
    }

    @Override
    public @Nullable EngineException failure() {
        return store.failure();
    }

    @Override
    public void scrub() {
        store.scrub();
    }

    @Override
    public synchronized long diskBytes() {
        return StoreFiles.size(live);
    }

    @Override
    public synchronized void close() {
        closed = true;
        store.close();
    }
}

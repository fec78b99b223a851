package org.ostraca.storage.engine.mapdb;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import org.mapdb.Atomic;
import org.mapdb.BTreeMap;
import org.mapdb.DB;
import org.mapdb.DBMaker;
import org.mapdb.Serializer;
import org.mapdb.StoreDirect;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.Space;

/** One open database. Its user keeps writes apart from reads: a read beside a write can follow a freed record. */
final class MapDbStore implements AutoCloseable {
    static final long MIN_DELETIONS_BEFORE_REBUILD = 50_000;

    private static final int NODE_SIZE = 32;

    private final DB database;
    private final Map<Space, BTreeMap<byte[], byte[]>> trees = new EnumMap<>(Space.class);
    private final Atomic.Long storedInsertions;
    private final Atomic.Long storedDeletions;
    private long insertions;
    private long deletions;

    private MapDbStore(DB database, boolean valuesOutsideNodes) {
        this.database = database;
        for (Space space : Space.values()) {
            DB.TreeMapMaker<byte[], byte[]> tree = database.treeMap(
                            space.name(), Serializer.BYTE_ARRAY, Serializer.BYTE_ARRAY)
                    .maxNodeSize(NODE_SIZE);
            trees.put(space, (valuesOutsideNodes ? tree.valuesOutsideNodesEnable() : tree).createOrOpen());
        }
        storedInsertions = database.atomicLong("insertions").createOrOpen();
        storedDeletions = database.atomicLong("deletions").createOrOpen();
        insertions = storedInsertions.get();
        deletions = storedDeletions.get();
    }

    static MapDbStore onHeap() {
        return new MapDbStore(DBMaker.heapDB().make(), false);
    }

    static MapDbStore inFile(Path file) {
        return new MapDbStore(mapped(file).make(), true);
    }

    static MapDbStore readOnly(Path file) {
        return new MapDbStore(mapped(file).readOnly().make(), true);
    }

    /**
     * The file grows by writing zeros, so a full disk is an exception and not a signal. It is unmapped when it closes,
     * or a replaced file would keep its space until the next garbage collection.
     */
    private static DBMaker.Maker mapped(Path file) {
        return DBMaker.fileDB(file.toFile())
                .fileMmapEnable()
                .cleanerHackEnable()
                .fileLockDisable();
    }

    BTreeMap<byte[], byte[]> tree(Space space) {
        return requireNonNull(trees.get(space));
    }

    void apply(EngineBatch.Operation operation) {
        if (operation instanceof EngineBatch.Put put) {
            put(put.space(), put.key(), put.value());
        } else if (operation instanceof EngineBatch.Delete delete) {
            delete(delete.space(), delete.key());
        } else if (operation instanceof EngineBatch.DeleteRange range) {
            tree(range.space())
                    .keyIterator(range.key(), true, range.to(), false)
                    .forEachRemaining(key -> delete(range.space(), key));
        }
    }

    private void put(Space space, byte[] key, byte[] value) {
        if (tree(space).put(key, value) == null) {
            insertions++;
        }
    }

    private void delete(Space space, byte[] key) {
        if (tree(space).remove(key) != null) {
            deletions++;
        }
    }

    /** MapDB never frees an emptied node, and scans walk them all. Only a copy is rid of them. */
    boolean needsRebuild() {
        return deletions > Math.max(MIN_DELETIONS_BEFORE_REBUILD, insertions - deletions);
    }

    /** The part of the file that holds nothing. MapDB uses it again, but never gives it back. */
    long freeBytes() {
        return database.getStore() instanceof StoreDirect file ? file.getFreeSize() : 0;
    }

    void copyTo(MapDbStore target) {
        trees.forEach((space, tree) ->
                tree.entryIterator().forEachRemaining(entry -> target.put(space, entry.getKey(), entry.getValue())));
    }

    /** Leaves the file as a close would. */
    void flush() {
        if (!database.getStore().isReadOnly()) {
            storedInsertions.set(insertions);
            storedDeletions.set(deletions);
            database.commit();
        }
    }

    @Override
    public void close() {
        try (database) {
            flush();
        }
    }
}

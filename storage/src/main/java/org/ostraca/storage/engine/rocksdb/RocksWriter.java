package org.ostraca.storage.engine.rocksdb;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.Space;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.Status;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** Writes a store's batches, one at a time, through native memory that it uses again for each. */
final class RocksWriter implements AutoCloseable {
    /** Every read pays for every range deletion, so smaller ranges are deleted key by key. */
    static final int MAX_POINT_DELETIONS = 1_000;

    private static final int MAX_SKIPPED_KEYS = 4 * MAX_POINT_DELETIONS;
    private static final int STAGED_KEY_BYTES = 1024;
    private static final int STAGED_VALUE_BYTES = 32 * 1024;
    private static final int MAX_KEPT_BYTES = 4 * 1024 * 1024;

    private static final Comparator<EngineBatch.Operation> KEY_ORDER = (one, other) -> one.space() != other.space()
            ? one.space().compareTo(other.space())
            : Arrays.compareUnsigned(one.key(), other.key());

    private final RocksDB database;
    private final Function<Space, ColumnFamilyHandle> families;
    private final WriteOptions unlogged = new WriteOptions().setDisableWAL(true);
    private final ByteBuffer stagedKey = ByteBuffer.allocateDirect(STAGED_KEY_BYTES);
    private final ByteBuffer stagedValue = ByteBuffer.allocateDirect(STAGED_VALUE_BYTES);
    private WriteBatch out = new WriteBatch();

    RocksWriter(RocksDB database, Function<Space, ColumnFamilyHandle> families) {
        this.database = database;
        this.families = families;
    }

    synchronized void write(EngineBatch batch) throws RocksDBException {
        List<EngineBatch.Operation> operations = new ArrayList<>(batch.operations());
        try {
            if (operations.stream().anyMatch(EngineBatch.DeleteRange.class::isInstance)) {
                addWithRanges(operations);
            } else {
                // A write buffer finds a key's place sooner near the one before. The sort keeps one key's writes in
                // order.
                operations.sort(KEY_ORDER);
                for (EngineBatch.Operation operation : operations) {
                    addPoint(operation);
                }
            }
            database.write(unlogged, out);
        } finally {
            if (out.getDataSize() > MAX_KEPT_BYTES) {
                out.close();
                out = new WriteBatch();
            }
            out.clear();
        }
    }

    private void addPoint(EngineBatch.Operation operation) throws RocksDBException {
        ColumnFamilyHandle family = families.apply(operation.space());
        if (!(operation instanceof EngineBatch.Put put)) {
            out.delete(family, operation.key());
        } else if (put.key().length > STAGED_KEY_BYTES || put.valueBytes() > STAGED_VALUE_BYTES) {
            out.put(family, put.key(), put.value());
        } else {
            out.put(
                    family,
                    stagedKey.clear().put(put.key()).flip(),
                    put.copyValueTo(stagedValue.clear()).flip());
        }
    }

    private void addWithRanges(List<EngineBatch.Operation> operations) throws RocksDBException {
        // The keys that the batch has touched so far, which the database may not show yet.
        Map<Space, NavigableSet<byte[]>> touched = new EnumMap<>(Space.class);
        for (EngineBatch.Operation operation : operations) {
            NavigableSet<byte[]> keys =
                    touched.computeIfAbsent(operation.space(), unused -> new TreeSet<>(Arrays::compareUnsigned));
            if (operation instanceof EngineBatch.DeleteRange range) {
                deleteRange(range, keys);
            } else {
                addPoint(operation);
                keys.add(operation.key());
            }
        }
    }

    private void deleteRange(EngineBatch.DeleteRange range, NavigableSet<byte[]> touched) throws RocksDBException {
        ColumnFamilyHandle family = families.apply(range.space());
        List<byte[]> keys = storedKeysIfFew(family, range);
        if (keys == null) {
            out.deleteRange(family, range.key(), range.to());
            return;
        }
        keys.addAll(touched.subSet(range.key(), range.to()));
        for (byte[] key : keys) {
            out.delete(family, key);
        }
    }

    private @Nullable List<byte[]> storedKeysIfFew(ColumnFamilyHandle family, EngineBatch.DeleteRange range)
            throws RocksDBException {
        List<byte[]> keys = new ArrayList<>();
        try (RocksRange stored = new RocksRange(database, family, range.key(), range.to(), MAX_SKIPPED_KEYS)) {
            for (stored.iterator.seekToFirst(); stored.iterator.isValid(); stored.iterator.next()) {
                if (keys.size() == MAX_POINT_DELETIONS) {
                    return null;
                }
                keys.add(stored.iterator.key());
            }
            stored.iterator.status();
            return keys;
        } catch (RocksDBException e) {
            if (e.getStatus() != null && e.getStatus().getCode() == Status.Code.Incomplete) {
                return null;
            }
            throw e;
        }
    }

    @Override
    public void close() {
        out.close();
        unlogged.close();
    }
}

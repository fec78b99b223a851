package org.ostraca.storage.engine.rocksdb;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import org.rocksdb.AbstractSlice;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.DirectSlice;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;

/** An iterator with the native objects that must outlive it. Its bounds keep it from walking deletions beyond them. */
final class RocksRange implements AutoCloseable {
    static final int MAX_MOVABLE_END_BYTES = 256;

    /** Native memory is slow to allocate, and only the collector frees it. */
    private static final Queue<ByteBuffer> SPARE_ENDS = new ConcurrentLinkedQueue<>();

    final RocksIterator iterator;
    private final @Nullable Slice lower;
    private final AbstractSlice<?> upper;
    private final ReadOptions options = new ReadOptions();
    private final @Nullable ByteBuffer movableEnd;

    /** With a positive {@code maxSkippedKeys}, a step over more deleted keys than that ends as incomplete. */
    RocksRange(RocksDB database, ColumnFamilyHandle family, byte[] from, byte[] to, long maxSkippedKeys) {
        movableEnd = null;
        lower = new Slice(from);
        upper = new Slice(Arrays.compareUnsigned(from, to) < 0 ? to : from);
        iterator = database.newIterator(
                family,
                options.setIterateLowerBound(lower)
                        .setIterateUpperBound(upper)
                        .setMaxSkippableInternalKeys(maxSkippedKeys));
    }

    /** One that is read forwards, from wherever {@link #moveTo} puts it. */
    RocksRange(RocksDB database, ColumnFamilyHandle family) {
        movableEnd = requireNonNullElseGet(SPARE_ENDS.poll(), () -> ByteBuffer.allocateDirect(MAX_MOVABLE_END_BYTES));
        lower = null;
        upper = new DirectSlice(movableEnd, 0);
        iterator = database.newIterator(family, options.setIterateUpperBound(upper));
    }

    boolean isMovable() {
        return movableEnd != null;
    }

    /** The iterator only points to its upper bound, and looks at it anew at each seek. */
    void moveTo(byte[] from, byte[] to) {
        requireNonNull(movableEnd).put(0, to);
        ((DirectSlice) upper).setLength(to.length);
        iterator.seek(from);
    }

    @Override
    public void close() {
        iterator.close();
        options.close();
        upper.close();
        if (lower != null) {
            lower.close();
        }
        if (movableEnd != null) {
            SPARE_ENDS.add(movableEnd);
        }
    }
}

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
    private final AbstractSlice<?> lower;
    private final AbstractSlice<?> upper;
    private final ReadOptions options = new ReadOptions();
    private final @Nullable ByteBuffer movableStart;
    private final @Nullable ByteBuffer movableEnd;

    /** With a positive {@code maxSkippedKeys}, a step over more deleted keys than that ends as incomplete. */
    RocksRange(RocksDB database, ColumnFamilyHandle family, byte[] from, byte[] to, long maxSkippedKeys) {
        movableStart = null;
        movableEnd = null;
        lower = new Slice(from);
        upper = new Slice(Arrays.compareUnsigned(from, to) < 0 ? to : from);
        iterator = database.newIterator(
                family,
                options.setIterateLowerBound(lower)
                        .setIterateUpperBound(upper)
                        .setMaxSkippableInternalKeys(maxSkippedKeys));
    }

    /** One that is read wherever {@link #moveTo} puts it. */
    RocksRange(RocksDB database, ColumnFamilyHandle family) {
        movableStart = spareEnd();
        movableEnd = spareEnd();
        lower = new DirectSlice(movableStart, 0);
        upper = new DirectSlice(movableEnd, 0);
        iterator =
                database.newIterator(family, options.setIterateLowerBound(lower).setIterateUpperBound(upper));
    }

    private static ByteBuffer spareEnd() {
        return requireNonNullElseGet(SPARE_ENDS.poll(), () -> ByteBuffer.allocateDirect(MAX_MOVABLE_END_BYTES));
    }

    boolean isMovable() {
        return movableEnd != null;
    }

    /** The iterator only points to its bounds, and looks at them anew at each seek. */
    void moveTo(byte[] from, byte[] to) {
        byte[] end = Arrays.compareUnsigned(from, to) < 0 ? to : from;
        requireNonNull(movableStart).put(0, from);
        ((DirectSlice) lower).setLength(from.length);
        requireNonNull(movableEnd).put(0, end);
        ((DirectSlice) upper).setLength(end.length);
    }

    @Override
    public void close() {
        iterator.close();
        options.close();
        upper.close();
        lower.close();
        if (movableEnd != null) {
            SPARE_ENDS.add(requireNonNull(movableStart));
            SPARE_ENDS.add(movableEnd);
        }
    }
}

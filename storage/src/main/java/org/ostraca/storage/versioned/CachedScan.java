package org.ostraca.storage.versioned;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** Goes through a column's blocks, and takes the keys that were written since from the snapshot. */
final class CachedScan implements ColumnCursor {
    private final ColumnCache cache;
    private final Snapshot snapshot;
    private final Column column;
    private final byte[] to;

    /** Where the block after this one starts. */
    private byte[] rest;

    private @Nullable ColumnBlock block;
    private Iterator<byte[]> stale = Collections.emptyIterator();
    private byte @Nullable [] nextStale;

    /** The block's entries from {@link #entry} up to this one come before the next stale key. */
    private int runEnd;

    private int entry;
    private int blockEnd;

    private byte @Nullable [] staleKey;
    private byte[] array = Versions.NOTHING;
    private int offset;
    private int valueBytes;

    CachedScan(ColumnCache cache, Snapshot snapshot, Column column, byte[] from, byte[] to) {
        this.cache = cache;
        this.snapshot = snapshot;
        this.column = column;
        this.to = to;
        rest = from;
    }

    @Override
    public boolean next() {
        while (entry >= runEnd) {
            if (nextStale != null) {
                if (takeStale(nextStale)) {
                    return true;
                }
            } else if (Arrays.compareUnsigned(rest, to) < 0) {
                openBlock();
            } else {
                return false;
            }
        }
        ColumnBlock current = requireNonNull(block);
        staleKey = null;
        array = current.excerpts;
        offset = current.offset(entry);
        valueBytes = current.valueBytes(entry++);
        return true;
    }

    private void openBlock() {
        byte[] from = rest;
        ColumnCache.Found found = cache.find(snapshot, column, from, to);
        block = found.block();
        rest = block.to;
        entry = block.rank(from);
        blockEnd = block.rank(to);
        stale = found.stale().stream()
                .filter(key -> Arrays.compareUnsigned(from, key) <= 0 && Arrays.compareUnsigned(key, to) < 0)
                .iterator();
        beginRun(block);
    }

    private void beginRun(ColumnBlock current) {
        nextStale = stale.hasNext() ? stale.next() : null;
        runEnd = nextStale == null ? blockEnd : current.rank(nextStale);
    }

    /** Returns whether the snapshot has the key. */
    private boolean takeStale(byte[] key) {
        ColumnBlock current = requireNonNull(block);
        if (entry < blockEnd && Arrays.equals(current.key(entry), key)) {
            entry++;
        }
        beginRun(current);
        byte[] value = snapshot.get(key);
        if (value != null) {
            staleKey = key;
            array = column.excerpt(value);
            offset = 0;
            valueBytes = value.length - Long.BYTES;
        }
        return value != null;
    }

    @Override
    public byte[] key() {
        return staleKey != null ? staleKey : requireNonNull(block).key(entry - 1);
    }

    @Override
    public byte[] value() {
        return array;
    }

    @Override
    public int offset() {
        return offset;
    }

    @Override
    public int wholeBytes() {
        return valueBytes;
    }

    @Override
    public void close() {
        block = null;
        array = Versions.NOTHING;
    }
}

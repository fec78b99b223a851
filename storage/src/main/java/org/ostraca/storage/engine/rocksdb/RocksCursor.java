package org.ostraca.storage.engine.rocksdb;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;

/**
 * A scan that copies entries out of RocksDB under the store's lock. Once it has proved long, it copies several at a time.
 */
final class RocksCursor implements EngineCursor {
    private static final int SMALL_BYTES = 256;
    private static final int MAX_AHEAD_ENTRIES = 64;
    private static final int MAX_AHEAD_BYTES = 64 * 1024;

    /** What it reads in vain is at most this fraction of what it was asked for. */
    private static final int AHEAD_DIVISOR = 8;

    /** Java makes a small array much faster than native code does, so small keys and values pass through this one. */
    private final byte[] scratch = new byte[SMALL_BYTES];

    private final RocksStore store;
    private final Space space;
    private RocksRange range;
    private final boolean reverse;

    /** Keys and values in turn. */
    private final List<byte[]> ahead = new ArrayList<>();

    private int position;
    private long read;
    private boolean exhausted;
    private boolean freed;
    private int lastValueLength;

    RocksCursor(RocksStore store, Space space, RocksRange range, boolean reverse) {
        this.space = space;
        this.store = store;
        this.range = range;
        this.reverse = reverse;
    }

    @Override
    public boolean next() {
        position += 2;
        if (position < ahead.size() && !store.isClosed()) {
            return true;
        }
        ahead.clear();
        position = 0;
        return store.use(database -> readAhead());
    }

    @Override
    public boolean restart(byte[] from, byte[] to) {
        if (freed || Math.max(from.length, to.length) > RocksRange.MAX_MOVABLE_END_BYTES) {
            return false;
        }
        ahead.clear();
        read = 0;
        exhausted = false;
        return store.use(database -> {
            if (!range.isMovable()) {
                RocksRange fixed = range;
                range = new RocksRange(database, store.family(space));
                fixed.close();
            }
            range.moveTo(from, to);
            return true;
        });
    }

    private boolean readAhead() throws RocksDBException {
        long end = read + Math.min(MAX_AHEAD_ENTRIES, 1 + read / AHEAD_DIVISOR);
        int bytes = 0;
        while (!exhausted && read < end && bytes < MAX_AHEAD_BYTES && step()) {
            RocksIterator iterator = range.iterator;
            int keyLength = iterator.key(scratch);
            ahead.add(keyLength <= SMALL_BYTES ? Arrays.copyOf(scratch, keyLength) : iterator.key());
            int valueLength = lastValueLength <= SMALL_BYTES ? iterator.value(scratch) : lastValueLength;
            byte[] value = valueLength <= SMALL_BYTES ? Arrays.copyOf(scratch, valueLength) : iterator.value();
            ahead.add(value);
            lastValueLength = value.length;
            bytes += keyLength + value.length;
            read++;
        }
        return !ahead.isEmpty();
    }

    private boolean step() throws RocksDBException {
        RocksIterator iterator = range.iterator;
        if (read > 0 && reverse) {
            iterator.prev();
        } else if (read > 0) {
            iterator.next();
        } else if (reverse) {
            iterator.seekToLast();
        } else {
            iterator.seekToFirst();
        }
        exhausted = !iterator.isValid();
        if (exhausted) {
            // A read error also ends the iteration.
            iterator.status();
        }
        return !exhausted;
    }

    @Override
    public byte[] key() {
        checkOnEntry();
        return ahead.get(position);
    }

    @Override
    public byte[] value() {
        checkOnEntry();
        return ahead.get(position + 1);
    }

    private void checkOnEntry() {
        if (position >= ahead.size()) {
            throw new IllegalStateException("The cursor is not on an entry");
        }
    }

    @Override
    public void close() {
        ahead.clear();
        store.release(this);
    }

    void free() {
        freed = true;
        exhausted = true;
        range.close();
    }
}

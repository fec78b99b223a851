package org.ostraca.shard.transaction;

import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.StoreView;

/** A transaction's writes, to lay over its snapshot. One thread writes, and a view stays as it was when it was made. */
final class WriteSet {
    private final NavigableMap<byte[], Version> keys = new ConcurrentSkipListMap<>(Arrays::compareUnsigned);
    private volatile int writes;

    private record Version(
            int number, byte @Nullable [] value, @Nullable Version older) {
        /** Like a stored value, it gets 8 bytes that readers ignore. */
        byte @Nullable [] padded() {
            return value == null ? null : Arrays.copyOf(value, value.length + Long.BYTES);
        }
    }

    /** Null deletes. */
    void put(byte[] key, byte @Nullable [] value) {
        int number = writes + 1;
        keys.put(key, new Version(number, value, keys.get(key)));
        writes = number;
    }

    void putIfAbsent(byte[] key, byte @Nullable [] value) {
        int number = writes + 1;
        keys.putIfAbsent(key, new Version(number, value, null));
        writes = number;
    }

    boolean has(byte[] key) {
        return keys.containsKey(key);
    }

    StoreView over(StoreView snapshot) {
        int upTo = writes;
        return new StoreView() {
            @Override
            public byte @Nullable [] get(byte[] key) {
                Version own = asOf(keys.get(key), upTo);
                return own != null ? own.padded() : snapshot.get(key);
            }

            @Override
            public List<byte[]> uncommitted(byte[] from, byte[] to) {
                return List.copyOf(keys.subMap(from, to).keySet());
            }

            @Override
            public EngineCursor scan(byte[] from, byte[] to, boolean reverse) {
                NavigableMap<byte[], Version> range =
                        keys.subMap(from, true, Arrays.compareUnsigned(from, to) > 0 ? from : to, false);
                return new Merged(
                        snapshot.scan(from, to, reverse), reverse ? range.descendingMap() : range, reverse, upTo);
            }
        };
    }

    private static @Nullable Version asOf(@Nullable Version newest, int upTo) {
        Version version = newest;
        while (version != null && version.number > upTo) {
            version = version.older;
        }
        return version;
    }

    private static final class Merged implements EngineCursor {
        private final EngineCursor stored;
        private final Iterator<Map.Entry<byte[], Version>> own;
        private final int direction;
        private final int upTo;
        private byte @Nullable [] storedKey;
        private boolean storedUsed = true;
        private Map.@Nullable Entry<byte[], Version> ownNext;
        private byte[] key = {};
        private byte[] value = {};

        Merged(EngineCursor stored, NavigableMap<byte[], Version> own, boolean reverse, int upTo) {
            this.stored = stored;
            this.own = own.entrySet().iterator();
            this.direction = reverse ? -1 : 1;
            this.upTo = upTo;
        }

        @Override
        public boolean next() {
            while (true) {
                if (storedUsed) {
                    storedKey = stored.next() ? stored.key() : null;
                    storedUsed = false;
                }
                if (ownNext == null && own.hasNext()) {
                    ownNext = own.next();
                }
                Map.Entry<byte[], Version> mine = ownNext;
                byte[] theirs = storedKey;
                if (mine == null || (theirs != null && direction * Arrays.compareUnsigned(theirs, mine.getKey()) < 0)) {
                    storedUsed = theirs != null;
                    return theirs != null && show(theirs, stored.value());
                }
                ownNext = null;
                Version version = asOf(mine.getValue(), upTo);
                storedUsed = version != null && Arrays.equals(theirs, mine.getKey());
                byte[] written = version == null ? null : version.padded();
                if (written != null) {
                    return show(mine.getKey(), written);
                }
            }
        }

        private boolean show(byte[] foundKey, byte[] foundValue) {
            key = foundKey;
            value = foundValue;
            return true;
        }

        @Override
        public byte[] key() {
            return key;
        }

        @Override
        public byte[] value() {
            return value;
        }

        @Override
        public void close() {
            stored.close();
        }
    }
}

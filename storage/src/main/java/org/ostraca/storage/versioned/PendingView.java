package org.ostraca.storage.versioned;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Timestamps;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;

/** The newest stored state with the batches still in flight laid over it: what a shard's writer decides against. */
public final class PendingView implements StoreView {
    private static final int MAX_REMEMBERED = 64;
    private static final int MAX_REMEMBERED_BYTES = 4_096;

    private final Engine engine;
    private final DeadSpans deadSpans;
    private final Iterable<Mutations> newestFirst;

    /** Stored versions that transactions have read. Each is read again when it is locked, and when it is committed. */
    private final Map<HashedKey, byte[]> remembered = new HashMap<>();

    PendingView(Engine engine, DeadSpans deadSpans, Iterable<Mutations> newestFirst) {
        this.engine = engine;
        this.deadSpans = deadSpans;
        this.newestFirst = newestFirst;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return Versions.live(newest(key));
    }

    public byte @Nullable [] getPlain(byte[] key) {
        byte[] value = newest(key);
        return value == null || value.length == 0 ? null : value;
    }

    /** What one lookup tells a writer about a key. It is fresh if it has no version, not even a deletion. */
    public record Slot(byte @Nullable [] value, boolean fresh) {}

    public Slot slot(byte[] key) {
        byte[] version = newest(key);
        return new Slot(Versions.live(version), version == null);
    }

    /** The same for a key that is known not to be in the store. */
    public Slot pendingSlot(byte[] key) {
        byte[] version = pending(key);
        return new Slot(Versions.live(version), version == null);
    }

    /** When the key was last written or deleted, or zero if no version of it is kept. */
    public long timestamp(byte[] key) {
        byte[] version = newest(key);
        return version == null ? 0 : Versions.timestamp(version);
    }

    private byte @Nullable [] newest(byte[] key) {
        byte[] value = pending(key);
        return value != null ? value : stored(key);
    }

    private byte @Nullable [] stored(byte[] key) {
        byte[] version = remembered.isEmpty() ? null : remembered.get(new HashedKey(key));
        return version != null ? version : engine.get(Space.CURRENT, key);
    }

    /** The same snapshot, for the writer's thread. What is read through it is at hand for the writes that follow. */
    public StoreView remembering(Snapshot snapshot) {
        return snapshot.withNewest(key -> {
            if (pending(key) != null) {
                return engine.get(Space.CURRENT, key);
            }
            byte[] version = stored(key);
            if (version != null && version.length <= MAX_REMEMBERED_BYTES) {
                if (remembered.size() == MAX_REMEMBERED) {
                    remembered.clear();
                }
                remembered.put(new HashedKey(key), version);
            }
            return version;
        });
    }

    /** To be called when a batch is no longer laid over the store. */
    public void forgetStored() {
        remembered.clear();
    }

    private byte @Nullable [] pending(byte[] key) {
        for (Mutations batch : newestFirst) {
            byte[] value = batch.newest(key);
            if (value != null) {
                return value;
            }
        }
        return null;
    }

    /** Whether a batch in flight writes or deletes a key that passes the test. */
    public boolean anyPending(Predicate<byte[]> test) {
        for (Mutations batch : newestFirst) {
            if (batch.touchesAny(test)) {
                return true;
            }
        }
        return false;
    }

    /** Gives the versioned keys that pass the test and that the batches in flight write, with their bare values. Null is a deletion. A key's newest value comes first. */
    public void forEachPending(Predicate<byte[]> test, BiConsumer<byte[], byte @Nullable []> action) {
        for (Mutations batch : newestFirst) {
            batch.forEachTouched((key, version) -> {
                if (test.test(key)) {
                    action.accept(
                            key,
                            Versions.live(version) == null
                                    ? null
                                    : Arrays.copyOf(version, version.length - Long.BYTES));
                }
            });
        }
    }

    /** Whether no snapshot can see an earlier version of the key than its newest, which was written at this time. */
    public boolean hasNoPast(byte[] key, long writtenAt, long horizon) {
        return !Timestamps.isAfter(writtenAt, horizon)
                || (pending(key) == null
                        && engine.get(Space.HISTORY, Versions.historyKey(Versions.REPLACED, writtenAt, key)) == null);
    }

    @Override
    public EngineCursor scan(byte[] from, byte[] to, boolean reverse) {
        NavigableMap<byte[], byte[]> pending = new TreeMap<>(Arrays::compareUnsigned);
        for (Mutations batch : newestFirst) {
            batch.sorted().subMap(from, to).forEach(pending::putIfAbsent);
        }
        EngineCursor stored = deadSpans.scan(from, to, reverse, Timestamps.LAST);
        return new Merged(stored, reverse ? pending.descendingMap() : pending);
    }

    private static final class Merged extends FilteredCursor {
        private final EngineCursor stored;
        private final NavigableMap<byte[], byte[]> pending;
        private boolean storedConsumed = true;
        private byte @Nullable [] storedKey;

        Merged(EngineCursor stored, NavigableMap<byte[], byte[]> pending) {
            super(stored);
            this.stored = stored;
            this.pending = pending;
        }

        @Override
        public boolean next() {
            while (true) {
                if (storedConsumed) {
                    storedKey = stored.next() ? stored.key() : null;
                    storedConsumed = false;
                }
                byte[] key = storedKey;
                boolean found;
                if (!pending.isEmpty() && (key == null || pending.floorKey(key) != null)) {
                    Map.Entry<byte[], byte[]> first = pending.pollFirstEntry();
                    storedConsumed = Arrays.equals(first.getKey(), key);
                    found = offer(first.getKey(), first.getValue());
                } else if (key != null) {
                    storedConsumed = true;
                    found = offer(key, stored.value());
                } else {
                    return false;
                }
                if (found) {
                    return true;
                }
            }
        }
    }
}

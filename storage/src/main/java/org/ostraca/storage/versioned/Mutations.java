package org.ostraca.storage.versioned;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Changes that are decided but not applied: one future log entry. One thread builds and reads it. */
public final class Mutations {
    /** Every read pays for the range deletions that are not yet compacted, so they are for long runs only. */
    private static final int CHANGES_WORTH_A_RANGE = 1_000;

    private final List<Mutation> steps = new ArrayList<>();

    /** The newest bytes of each key that was touched; empty for a deleted plain key. */
    private final Map<HashedKey, byte[]> newest = new HashMap<>();

    /** The same in order, made only when a scan needs it. */
    private @Nullable NavigableMap<byte[], byte[]> sorted;

    private int encodedBytes;
    private int patchedBytes;

    /** How a versioned write relates to what is stored. */
    public record Stamp(long timestamp, boolean fresh) {}

    /** Writes a version. The value is not empty. */
    public void put(byte[] key, byte[] value, int offset, int length, Stamp stamp) {
        byte[] version = Versions.of(value, offset, length, stamp.timestamp);
        touch(new Mutation(Mutation.Kind.VERSION, key, ByteBuffer.wrap(version), stamp.fresh, false));
    }

    /** Writes a version in the place of the key's newest value. Only the difference is logged, if that is small. */
    public void replace(byte[] key, ByteBuffer newest, ByteBuffer value, long timestamp) {
        byte[] version = ByteBuffer.allocate(value.remaining() + Long.BYTES)
                .put(value.duplicate())
                .putLong(timestamp)
                .array();
        byte[] patch = Patch.between(newest, value);
        show(key, version);
        add(
                patch == null
                        ? new Mutation(Mutation.Kind.VERSION, key, version)
                        : new Mutation(Mutation.Kind.PATCH, key, Versions.of(patch, 0, patch.length, timestamp)));
        // What bounds a batch must bound the work of applying it too.
        patchedBytes += patch == null ? 0 : value.remaining() - patch.length;
    }

    public void delete(byte[] key, Stamp stamp) {
        put(key, Versions.NOTHING, 0, 0, stamp);
    }

    /** Deletes a key whose version the caller knows, so that applying need not read it. */
    public void delete(byte[] key, byte[] value, long writtenAt, long timestamp) {
        show(key, Versions.of(Versions.NOTHING, 0, 0, timestamp));
        add(new Mutation(
                Mutation.Kind.DELETE_KNOWN,
                key,
                ByteBuffer.allocate(value.length + 2 * Long.BYTES)
                        .put(value)
                        .putLong(writtenAt)
                        .putLong(timestamp)
                        .array()));
    }

    /** Puts the version that was just written into the change log. */
    public void logLastWrite(LogPosition position, byte[] note) {
        add(new Mutation(Mutation.Kind.LOG, ChangeLog.key(position), ByteBuffer.wrap(note), false, true));
    }

    public void logNote(LogPosition position, byte[] note) {
        add(new Mutation(Mutation.Kind.LOG, ChangeLog.key(position), note));
    }

    public void trimLog(long upTo) {
        add(new Mutation(Mutation.Kind.TRIM, Versions.NOTHING, Versions.of(Versions.NOTHING, 0, 0, upTo)));
    }

    /** Takes changes out of the change log, in which they follow each other with no other between them. */
    public void eraseFromLog(List<LogPosition> run) {
        if (run.size() < CHANGES_WORTH_A_RANGE) {
            run.forEach(change -> add(new Mutation(Mutation.Kind.ERASE, ChangeLog.key(change), Versions.NOTHING)));
        } else {
            byte[] end = Versions.justAfter(ChangeLog.key(run.get(run.size() - 1)));
            add(new Mutation(Mutation.Kind.ERASE, ChangeLog.key(run.get(0)), end));
        }
    }

    /** Writes an unversioned key. The value is not empty. */
    public void putPlain(byte[] key, byte[] value) {
        touch(new Mutation(Mutation.Kind.PUT_PLAIN, key, value));
    }

    public void deletePlain(byte[] key) {
        touch(new Mutation(Mutation.Kind.DELETE_PLAIN, key, Versions.NOTHING));
    }

    /** Removes keys that nobody will read or write again, at every timestamp. */
    public void deleteRange(byte[] from, byte[] to) {
        add(new Mutation(Mutation.Kind.DELETE_RANGE, from, to));
    }

    /** Forgets what only a read below the horizon could see. */
    public void expire(long horizon) {
        byte[] value = Versions.of(Versions.NOTHING, 0, 0, horizon);
        add(new Mutation(Mutation.Kind.EXPIRE, Versions.NOTHING, value));
    }

    /** The size of {@link #encode()}, if patches were whole versions. */
    public int bytes() {
        return encodedBytes + patchedBytes;
    }

    public byte[] encode() {
        ByteBuffer out = ByteBuffer.allocate(encodedBytes);
        for (Mutation step : steps) {
            step.writeTo(out);
        }
        return out.array();
    }

    byte @Nullable [] newest(byte[] key) {
        return newest.get(new HashedKey(key));
    }

    void forEachTouched(BiConsumer<byte[], byte[]> action) {
        newest.forEach((key, value) -> action.accept(key.bytes(), value));
    }

    boolean touchesAny(Predicate<byte[]> test) {
        for (HashedKey key : newest.keySet()) {
            if (test.test(key.bytes())) {
                return true;
            }
        }
        return false;
    }

    NavigableMap<byte[], byte[]> sorted() {
        if (sorted == null) {
            NavigableMap<byte[], byte[]> all = new TreeMap<>(Arrays::compareUnsigned);
            for (Mutation step : steps) {
                byte[] value = newest(step.key());
                if (value != null) {
                    all.put(step.key(), value);
                }
            }
            sorted = all;
        }
        return sorted;
    }

    private void touch(Mutation step) {
        show(step.key(), step.value().array());
        add(step);
    }

    private void show(byte[] key, byte[] value) {
        newest.put(new HashedKey(key), value);
        if (sorted != null) {
            sorted.put(key, value);
        }
    }

    private void add(Mutation step) {
        steps.add(step);
        encodedBytes += step.encodedBytes();
    }
}

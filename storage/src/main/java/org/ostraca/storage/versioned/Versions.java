package org.ostraca.storage.versioned;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The bytes of one version, and the keys of the history. */
final class Versions {
    static final byte REPLACED = 'H';
    static final byte DELETED = 'T';
    static final byte[] NOTHING = {};

    private static final int HISTORY_PREFIX_BYTES = 1 + Long.BYTES;

    private Versions() {}

    static byte[] of(byte[] value, int offset, int length, long timestamp) {
        return ByteBuffer.allocate(length + Long.BYTES)
                .put(value, offset, length)
                .putLong(timestamp)
                .array();
    }

    static long timestamp(byte[] version) {
        return timestamp(ByteBuffer.wrap(version));
    }

    static long timestamp(ByteBuffer version) {
        return version.getLong(version.limit() - Long.BYTES);
    }

    /** The version itself, or null if it is a deletion or there is none. */
    static byte @Nullable [] live(byte @Nullable [] version) {
        return version == null || version.length <= Long.BYTES ? null : version;
    }

    static boolean isDeletion(byte[] version) {
        return version.length == Long.BYTES;
    }

    static boolean isDeletion(ByteBuffer version) {
        return version.remaining() == Long.BYTES;
    }

    /** The value of a version, without its timestamp. */
    static ByteBuffer value(ByteBuffer version) {
        return version.slice(version.position(), version.remaining() - Long.BYTES);
    }

    /** A replaced version as a patch of its successor, its timestamp and 8 zero bytes; or null if that saves little. */
    static byte @Nullable [] asUndo(ByteBuffer replaced, ByteBuffer successor) {
        byte[] patch = Patch.between(value(successor), value(replaced));
        return patch == null
                ? null
                : ByteBuffer.allocate(patch.length + 2 * Long.BYTES)
                        .put(patch)
                        .putLong(timestamp(replaced))
                        .array();
    }

    /** No version that was ever replaced has the timestamp zero. */
    static boolean isUndo(byte[] replaced) {
        return replaced.length > 2 * Long.BYTES && timestamp(replaced) == 0;
    }

    /** The version that an undo stands for. Anything else is returned as it is. */
    static byte[] expand(byte[] replaced, ByteBuffer successor) {
        if (!isUndo(replaced)) {
            return replaced;
        }
        ByteBuffer stamped = value(ByteBuffer.wrap(replaced));
        byte[] version = Patch.apply(value(stamped), value(successor), timestamp(stamped));
        if (version == null) {
            throw new IllegalStateException("An old version does not fit the one that replaced it");
        }
        return version;
    }

    static byte[] justAfter(byte[] key) {
        return Arrays.copyOf(key, key.length + 1);
    }

    static byte[] lower(byte[] key, byte[] other) {
        return Arrays.compareUnsigned(key, other) <= 0 ? key : other;
    }

    static byte[] higher(byte[] key, byte[] other) {
        return Arrays.compareUnsigned(key, other) >= 0 ? key : other;
    }

    static byte[] historyKey(byte kind, long timestamp, byte[] key) {
        return ByteBuffer.allocate(HISTORY_PREFIX_BYTES + key.length)
                .put(kind)
                .putLong(timestamp)
                .put(key)
                .array();
    }

    /** The first history key above all those of this timestamp. */
    static byte[] after(byte kind, long timestamp) {
        return historyKey(kind, timestamp + 1, NOTHING);
    }

    static long timestampOfHistoryKey(byte[] historyKey) {
        return ByteBuffer.wrap(historyKey).getLong(1);
    }

    static byte[] keyOfHistoryKey(byte[] historyKey) {
        return Arrays.copyOfRange(historyKey, HISTORY_PREFIX_BYTES, historyKey.length);
    }
}

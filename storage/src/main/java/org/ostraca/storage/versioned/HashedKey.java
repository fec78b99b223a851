package org.ostraca.storage.versioned;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A key for a hash map. Wrapped in a buffer, it would be hashed a byte at a time. */
final class HashedKey {
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private final byte[] bytes;
    private final int hash;

    HashedKey(byte[] bytes) {
        this.bytes = bytes;
        hash = hashOf(bytes);
    }

    byte[] bytes() {
        return bytes;
    }

    static int hashOf(byte[] key) {
        long hash = key.length;
        int at = 0;
        for (; at + Long.BYTES <= key.length; at += Long.BYTES) {
            hash = mix(hash, (long) LONGS.get(key, at));
        }
        for (; at < key.length; at++) {
            hash = mix(hash, key[at]);
        }
        return (int) mix(hash, 0);
    }

    private static long mix(long hash, long more) {
        return Long.rotateLeft((hash ^ more) * GOLDEN_RATIO, Integer.SIZE);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof HashedKey that && Arrays.equals(bytes, that.bytes);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}

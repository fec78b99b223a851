package org.ostraca.index;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The index entries from {@code from} up to but not including {@code to}, whatever bytes follow the key in an entry.
 *
 * @param point the key, if the range is exactly one whole key
 */
public record KeyRange(byte[] from, byte[] to, byte @Nullable [] point) {
    public KeyRange(byte[] from, byte[] to) {
        this(from, to, null);
    }

    static KeyRange ofKey(byte[] key) {
        return new KeyRange(key, successor(key), key);
    }

    boolean contains(byte[] key) {
        return Arrays.compareUnsigned(from, key) <= 0 && Arrays.compareUnsigned(key, to) < 0;
    }

    /** The least bytes above all that start with the prefix. A key never starts with 0xFF, so there are some. */
    public static byte[] successor(byte[] prefix) {
        int length = prefix.length;
        while (prefix[length - 1] == (byte) 0xFF) {
            length--;
        }
        byte[] next = Arrays.copyOf(prefix, length);
        next[length - 1]++;
        return next;
    }
}

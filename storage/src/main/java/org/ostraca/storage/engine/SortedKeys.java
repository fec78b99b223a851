package org.ostraca.storage.engine;

import java.util.Arrays;
import java.util.function.IntFunction;

/** Searches keys that are in an engine's order, and are made only when they are asked for. */
public final class SortedKeys {
    private SortedKeys() {}

    /** How many of them lie below the key. */
    public static int rank(int size, IntFunction<byte[]> keys, byte[] key) {
        int low = 0;
        int high = size;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (Arrays.compareUnsigned(keys.apply(middle), key) < 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}

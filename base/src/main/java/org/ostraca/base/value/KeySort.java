package org.ostraca.base.value;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * Sorts values by abbreviated keys. Comparing a million whole keys misses the processor's cache at every step, so each is
 * first sorted as a number: the bits after the prefix that all share, and then its position.
 */
public final class KeySort {
    private KeySort() {}

    /** Ascending, with the first of any that are equal. */
    public static List<ValueKey> distinct(List<ValueKey> values) {
        int positionBits = Integer.SIZE - Integer.numberOfLeadingZeros(values.size());
        long positionMask = (1L << positionBits) - 1;
        int shared = sharedBytes(values);
        long[] order = new long[values.size()];
        Arrays.setAll(order, i -> (abbreviated(values.get(i).bytes(), shared) & ~positionMask) | i);
        Arrays.sort(order);

        List<ValueKey> sorted = new ArrayList<>(order.length);
        List<ValueKey> ties = new ArrayList<>();
        for (int i = 0; i < order.length; i++) {
            ties.add(values.get((int) (order[i] & positionMask)));
            if (i + 1 == order.length || (order[i] ^ order[i + 1]) >>> positionBits != 0) {
                moveDistinct(ties, sorted);
            }
        }
        return sorted;
    }

    private static void moveDistinct(List<ValueKey> ties, List<ValueKey> sorted) {
        Collections.sort(ties);
        for (int i = 0; i < ties.size(); i++) {
            if (i == 0 || !ties.get(i).equals(ties.get(i - 1))) {
                sorted.add(ties.get(i));
            }
        }
        ties.clear();
    }

    private static int sharedBytes(List<ValueKey> values) {
        int shared = Integer.MAX_VALUE;
        for (ValueKey value : values) {
            int at = Arrays.mismatch(values.get(0).bytes(), value.bytes());
            shared = Math.min(shared, at < 0 ? value.byteLength() : at);
        }
        return shared;
    }

    /** Eight bytes, as a number whose signed order is theirs. */
    private static long abbreviated(byte[] key, int from) {
        long bits = 0;
        for (int at = from; at < from + Long.BYTES; at++) {
            bits = (bits << Byte.SIZE) | (at < key.length ? key[at] & 0xFF : 0);
        }
        return bits ^ Long.MIN_VALUE;
    }
}

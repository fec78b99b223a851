package org.ostraca.shard.layout;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;

/** Where among the tokens of a ranged key the latest operations were. Its {@link Heat} guards it. */
final class RangeTraffic {
    private static final int KEPT_PLACES = 128;

    /** An insert is compared with the one this many before, since clients that write at once are a little out of order. */
    private static final int INSERTS_APART = 64;

    private static final int MAX_PLACE_BYTES = 256;

    /** So many inserts in a row decide whether the key is one-sided, if no more than one in twenty goes the other way. */
    private static final int SIGNIFICANT_INSERTS = 120;

    private final Deque<byte[]> places = new ArrayDeque<>(0);
    private final Deque<byte[]> inserts = new ArrayDeque<>(0);
    private int rising;
    private int falling;
    private boolean oneSided;

    void count(byte[] place) {
        places.add(shortened(place));
        if (places.size() > KEPT_PLACES) {
            places.remove();
        }
    }

    void countInsert(byte[] place) {
        inserts.add(shortened(place));
        int order = inserts.size() > INSERTS_APART ? Arrays.compareUnsigned(inserts.getLast(), inserts.remove()) : 0;
        rising += order > 0 ? 1 : 0;
        falling += order < 0 ? 1 : 0;
        if (rising + falling == SIGNIFICANT_INSERTS) {
            oneSided = Math.min(rising, falling) <= SIGNIFICANT_INSERTS / 20;
            rising = 0;
            falling = 0;
        }
    }

    private static byte[] shortened(byte[] place) {
        return place.length > MAX_PLACE_BYTES ? Arrays.copyOf(place, MAX_PLACE_BYTES) : place;
    }

    /** Whether the key of the inserts only grows, or only falls. */
    boolean isOneSided() {
        return oneSided;
    }

    List<byte[]> places() {
        return List.copyOf(places);
    }
}

package org.ostraca.shard.scan;

import org.jspecify.annotations.Nullable;

/** Takes a cursor to places further on: by a seek, or where they have proved near by reading on. */
final class Jumps {
    /** A seek costs about as much as reading this many keys in a row. */
    private static final int KEYS_PER_SEEK = 4;

    /** After reading on has not reached a place, so many places are sought at once before it is tried again. */
    private static final int SEEKS_BETWEEN_TRIES = 32;

    private final SegmentCursor cursor;

    /** The place that it is reading on to. */
    private byte @Nullable [] target;

    private int patience;
    private int seeksDue = SEEKS_BETWEEN_TRIES;

    Jumps(SegmentCursor cursor) {
        this.cursor = cursor;
    }

    void to(byte[] place) {
        if (seeksDue > 0) {
            seeksDue--;
            cursor.seek(place);
        } else {
            target = place;
            patience = KEYS_PER_SEEK;
        }
    }

    /** To be told of each key that the cursor meets. Returns whether it lies before the place. */
    boolean passOver(byte[] key) {
        if (target != null && cursor.isBefore(key, target)) {
            if (--patience == 0) {
                seeksDue = SEEKS_BETWEEN_TRIES;
                cursor.seek(target);
            }
            return true;
        }
        target = null;
        return false;
    }
}

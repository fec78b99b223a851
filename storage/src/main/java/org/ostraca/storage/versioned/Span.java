package org.ostraca.storage.versioned;

import static java.util.Arrays.compareUnsigned;

import java.util.ArrayList;
import java.util.List;
import org.ostraca.base.time.Timestamps;

/**
 * A range of keys, none of which is live at any timestamp from {@code since} on.
 *
 * @param to exclusive
 * @param firstDead the lowest deletion that was seen in the span, or in the one that it was cut from
 * @param lastDead the highest of them
 */
record Span(byte[] from, byte[] to, long since, byte[] firstDead, byte[] lastDead) {
    boolean contains(byte[] key) {
        return compareUnsigned(from, key) <= 0 && compareUnsigned(key, to) < 0;
    }

    /** What is left once a key inside is live. A piece beyond all the deletions would save nothing. */
    List<Span> without(byte[] key) {
        List<Span> pieces = new ArrayList<>(2);
        if (compareUnsigned(firstDead, key) < 0 && compareUnsigned(from, key) < 0) {
            pieces.add(new Span(from, key, since, firstDead, lastDead));
        }
        byte[] next = Versions.justAfter(key);
        if (compareUnsigned(key, lastDead) < 0 && compareUnsigned(next, to) < 0) {
            pieces.add(new Span(next, to, since, firstDead, lastDead));
        }
        return pieces;
    }

    /** Otherwise it may be just the gap between two new keys. */
    boolean surelyHoldsDeletions() {
        return contains(firstDead) || contains(lastDead);
    }

    /** The two must touch or overlap, or have nothing live between them. */
    Span join(Span other) {
        return new Span(
                Versions.lower(from, other.from),
                Versions.higher(to, other.to),
                Timestamps.max(since, other.since),
                Versions.lower(firstDead, other.firstDead),
                Versions.higher(lastDead, other.lastDead));
    }
}

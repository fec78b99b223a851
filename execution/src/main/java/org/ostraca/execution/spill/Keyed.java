package org.ostraca.execution.spill;

import java.util.Arrays;
import java.util.Comparator;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Reservation;

/** A document and the bytes by which it is ordered. */
public record Keyed(byte[] key, RawDocument document) {
    static final Comparator<Keyed> ORDER = (left, right) -> Arrays.compareUnsigned(left.key, right.key);

    /** This record, two arrays, and the document with the empty map that it inherits. */
    private static final int OBJECT_BYTES = 160;

    private static final byte[] NO_KEY = {};

    static Keyed unordered(RawDocument document) {
        return new Keyed(NO_KEY, document);
    }

    /** Counts it once more, or with -1 once less. */
    void countIn(Reservation memory, int sign) {
        memory.add(sign * ((long) key.length + OBJECT_BYTES));
        memory.addArray((long) sign * document.byteLength());
    }
}

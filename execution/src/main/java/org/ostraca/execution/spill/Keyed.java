package org.ostraca.execution.spill;

import java.util.Arrays;
import java.util.Comparator;
import org.ostraca.base.bson.RawDocument;

/** A document and the bytes by which it is ordered. */
public record Keyed(byte[] key, RawDocument document) {
    static final Comparator<Keyed> ORDER = (left, right) -> Arrays.compareUnsigned(left.key, right.key);

    /** This record, two arrays, and the document with the empty map that it inherits. */
    private static final int OBJECT_BYTES = 160;

    long heapBytes() {
        return (long) key.length + document.byteLength() + OBJECT_BYTES;
    }
}

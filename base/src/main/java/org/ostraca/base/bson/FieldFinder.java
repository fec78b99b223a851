package org.ostraca.base.bson;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/**
 * Finds several top-level fields in one pass over each of many documents. It expects each to have the types and names
 * of the one before, in the same order, which takes one comparison for each field. One thread at a time.
 */
public final class FieldFinder {
    private static final int MAX_CREDIT = 256;
    private static final int COST_OF_MISS = 4;

    /** The rest of a document is not looked at, so its layout costs no more than this to learn. */
    private static final int MAX_FIELDS = 64;

    private final List<String> names;

    /** The type and the name of each field up to the last that is wanted, and then an end if one is missing. */
    private final List<Head> heads = new ArrayList<>();

    /** For each name, its place among those, or -1. */
    private final int[] places;

    private final int[] valueStarts = new int[MAX_FIELDS + 1];
    private byte[] bytes = {};
    private int credit = MAX_CREDIT;

    /** Most are compared as two numbers, under masks for their length. */
    private record Head(byte[] bytes, long low, long lowMask, long high, long highMask) {
        static Head of(byte[] bytes) {
            byte[] padded = Arrays.copyOf(bytes, 2 * Long.BYTES);
            byte[] mask = new byte[padded.length];
            Arrays.fill(mask, 0, Math.min(mask.length, bytes.length), (byte) -1);
            return new Head(
                    bytes,
                    RawElements.int64(padded, 0),
                    RawElements.int64(mask, 0),
                    RawElements.int64(padded, Long.BYTES),
                    RawElements.int64(mask, Long.BYTES));
        }

        boolean isAt(byte[] array, int at) {
            boolean asNumbers = bytes.length <= 2 * Long.BYTES && at <= array.length - 2 * Long.BYTES;
            return asNumbers
                    ? (RawElements.int64(array, at) & lowMask) == low
                            && (RawElements.int64(array, at + Long.BYTES) & highMask) == high
                    : Arrays.equals(array, at, Math.min(array.length, at + bytes.length), bytes, 0, bytes.length);
        }
    }

    public FieldFinder(List<String> names) {
        this.names = names;
        places = new int[names.size()];
    }

    /** Returns false if documents differ too much for this to pay. */
    public boolean moveTo(RawDocument document) {
        if (credit <= 0) {
            return false;
        }
        bytes = document.array();
        if (!heads.isEmpty() && follows(document)) {
            credit = Math.min(MAX_CREDIT, credit + 1);
            return true;
        }
        credit = learn(document) ? credit - COST_OF_MISS : 0;
        return credit > 0 && follows(document);
    }

    private boolean follows(RawDocument document) {

        int at = document.offset() + Integer.BYTES;
        for (int i = 0; i < heads.size(); i++) {
            Head head = heads.get(i);
            if (!head.isAt(bytes, at)) {
                return false;
            }
            at += head.bytes.length;
            valueStarts[i] = at;
            at += RawElements.valueLength(bytes, head.bytes[0], at);
        }
        return true;
    }

    private boolean learn(RawDocument document) {
        heads.clear();
        Arrays.fill(places, -1);
        int missing = names.size();
        for (int element = document.offset() + Integer.BYTES; missing > 0; element = document.endOf(element)) {
            if (bytes[element] == 0) {
                heads.add(Head.of(new byte[1]));
                return true;
            }
            if (heads.size() == MAX_FIELDS) {
                return false;
            }
            int value = RawElements.valueStart(bytes, element);
            for (int i = 0; i < places.length; i++) {
                if (places[i] < 0 && RawElements.isNamed(bytes, element, value, names.get(i))) {
                    places[i] = heads.size();
                    missing--;
                }
            }
            heads.add(Head.of(Arrays.copyOfRange(bytes, element, value)));
        }
        return true;
    }

    /** Of the name at this position in the list. */
    public @Nullable BsonValue value(int name) {
        int place = places[name];
        return place < 0 ? null : RawElements.value(bytes, heads.get(place).bytes[0], valueStarts[place]);
    }
}

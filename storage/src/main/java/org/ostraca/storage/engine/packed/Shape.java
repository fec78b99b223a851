package org.ostraca.storage.engine.packed;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.bson.BsonType;
import org.ostraca.base.bson.RawDocument;

/**
 * A value with zeros in the places of its numbers. Values are versions: a document, or nothing for a deletion, and then a
 * timestamp of 8 bytes, which is no part of the shape.
 */
final class Shape {
    private static final VarHandle INT32 = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INT64 = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle BIG_INT32 = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);

    private static final int KIND_BITS = 2;
    private static final int KIND_MASK = (1 << KIND_BITS) - 1;
    private static final int LONG = 0;
    private static final int DOUBLE = 1;
    private static final int INT = 2;

    /** The time and the counter of an ObjectId. */
    private static final int BIG_INT = 3;

    final byte[] bytes;

    /** For each number, its offset and then its kind. */
    private final int[] places;

    /** Takes over the array, which is a well-formed document or empty, and clears its numbers. */
    Shape(byte[] document) {
        bytes = document;
        IntStream.Builder found = IntStream.builder();
        if (document.length > 0) {
            findNumbers(0, found);
        }
        places = found.build().toArray();
        for (int i = 0; i < places.length; i++) {
            set(bytes, i, 0);
        }
    }

    private void findNumbers(int start, IntStream.Builder found) {
        for (int element = start + Integer.BYTES;
                bytes[element] != 0;
                element += RawDocument.elementLength(bytes, element)) {
            int value = element + 1;
            while (bytes[value++] != 0) {
                // The name.
            }
            switch (BsonType.findByValue(bytes[element])) {
                case DOUBLE -> found.add(value << KIND_BITS | DOUBLE);
                case INT64, DATE_TIME, TIMESTAMP -> found.add(value << KIND_BITS | LONG);
                case INT32 -> found.add(value << KIND_BITS | INT);
                case OBJECT_ID ->
                    found.add(value << KIND_BITS | BIG_INT).add((value + Long.BYTES) << KIND_BITS | BIG_INT);
                case DOCUMENT, ARRAY -> findNumbers(value, found);
                default -> {}
            }
        }
    }

    int numbers() {
        return places.length;
    }

    /** Numbers at the same place in their documents share a column, if both are doubles or neither is. */
    int columnOf(int number) {
        return 2 * number + ((places[number] & KIND_MASK) == DOUBLE ? 1 : 0);
    }

    static boolean holdsDoubles(int column) {
        return column % 2 == 1;
    }

    /** Whether the version differs from it only in its numbers. */
    boolean fits(byte[] version) {
        if (version.length != bytes.length + Long.BYTES) {
            return false;
        }
        byte[] cleared = Arrays.copyOf(version, bytes.length);
        for (int i = 0; i < places.length; i++) {
            set(cleared, i, 0);
        }
        return Arrays.equals(cleared, bytes);
    }

    /** A double is given as its bits. */
    long get(byte[] version, int number) {
        int at = places[number] >>> KIND_BITS;
        return switch (places[number] & KIND_MASK) {
            case INT -> (int) INT32.get(version, at);
            case BIG_INT -> (int) BIG_INT32.get(version, at);
            default -> (long) INT64.get(version, at);
        };
    }

    void set(byte[] version, int number, long value) {
        int at = places[number] >>> KIND_BITS;
        switch (places[number] & KIND_MASK) {
            case INT -> INT32.set(version, at, (int) value);
            case BIG_INT -> BIG_INT32.set(version, at, (int) value);
            default -> INT64.set(version, at, value);
        }
    }
}

package org.ostraca.base.memory;

import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;

/** Estimates of how large a value is. */
public final class ValueSize {
    /** What any value counts for in {@link #nominal}. */
    public static final int NOMINAL_BYTES = 16;

    /** A number in the heap, and its place in a list that grows. */
    public static final int ELEMENT_BYTES = 32;

    /** The objects around the characters of a string. */
    public static final int STRING_BYTES = 72;

    /** An empty array. */
    public static final int ARRAY_BYTES = 96;

    private static final int DOCUMENT_BYTES = 112;
    private static final int TABLE_BYTES = 80;
    private static final int FIELD_BYTES = 48;

    /** The collector gives whole regions to an array of half a region or more. This is their size in a small heap. */
    private static final long REGION_BYTES = 1024 * 1024;

    private ValueSize() {}

    /** The size that the language's limits are stated in. */
    public static long nominal(@Nullable BsonValue value) {
        long bytes = NOMINAL_BYTES;
        if (value instanceof RawDocument raw) {
            bytes += raw.byteLength();
        } else if (value instanceof BsonDocument document) {
            for (Map.Entry<String, BsonValue> field : document.entrySet()) {
                bytes += field.getKey().length() + nominal(field.getValue());
            }
        } else if (value instanceof BsonArray array) {
            for (BsonValue element : array) {
                bytes += nominal(element);
            }
        } else if (value instanceof BsonString string) {
            bytes += string.getValue().length();
        } else if (value instanceof BsonBinary binary) {
            bytes += binary.getData().length;
        }
        return bytes;
    }

    /** What its objects take. A raw document counts for its own bytes: see {@link Compaction}. */
    public static long inHeap(@Nullable BsonValue value) {
        if (value instanceof RawDocument raw) {
            return DOCUMENT_BYTES + ofBytes(raw.byteLength());
        }
        if (value instanceof BsonDocument document) {
            long bytes = DOCUMENT_BYTES + TABLE_BYTES;
            for (Map.Entry<String, BsonValue> field : document.entrySet()) {
                bytes += FIELD_BYTES + field.getKey().length() + inHeap(field.getValue());
            }
            return bytes;
        }
        if (value instanceof BsonArray array) {
            long bytes = ARRAY_BYTES;
            for (BsonValue element : array) {
                bytes += inHeap(element);
            }
            return bytes;
        }
        if (value instanceof BsonString string) {
            return STRING_BYTES + ofBytes(string.getValue().length());
        }
        return value instanceof BsonBinary binary ? STRING_BYTES + ofBytes(binary.getData().length) : ELEMENT_BYTES;
    }

    /** What an array of this many bytes takes. */
    public static long ofBytes(long length) {
        return length < REGION_BYTES / 2 ? length : (length / REGION_BYTES + 1) * REGION_BYTES;
    }
}

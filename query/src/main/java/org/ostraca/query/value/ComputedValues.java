package org.ostraca.query.value;

import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Workspace;
import org.ostraca.base.value.Values;

/**
 * Bounds what expressions build. Values share their parts, so a few stages could otherwise describe one that is too
 * deep to compare or too large to encode.
 */
public final class ComputedValues {
    private static final long MAX_BYTES = 128L << 20;
    private static final int BYTES_PER_VALUE = 8;

    private long bytes;

    private ComputedValues() {}

    /** Returns the value if it is within the limits where it will stand, below so many documents. */
    public static @Nullable BsonValue checked(@Nullable BsonValue value, int depth) {
        if (value != null && (value.isDocument() || value.isArray())) {
            new ComputedValues().visit(value, BsonLimits.MAX_DEPTH + 1 - depth);
        }
        return value;
    }

    /** The same at the top level, with room for a copy of it and for the buffer in which that grows. */
    public static @Nullable BsonValue checked(@Nullable BsonValue value, Workspace workspace) {
        if (value != null && (value.isDocument() || value.isArray())) {
            ComputedValues measured = new ComputedValues();
            measured.visit(value, BsonLimits.MAX_DEPTH + 1);
            workspace.scratch().growTo(2 * measured.bytes);
        }
        return value;
    }

    private void visit(BsonValue value, int levelsLeft) {
        bytes += BYTES_PER_VALUE;
        if (value instanceof RawDocument raw) {
            bytes += raw.byteLength();
            requireDepth(Values.nestsWithin(raw, levelsLeft));
        } else if (value instanceof BsonDocument document) {
            requireDepth(levelsLeft > 0);
            document.forEach((name, field) -> {
                bytes += name.length();
                visit(field, levelsLeft - 1);
            });
        } else if (value instanceof BsonArray array) {
            requireDepth(levelsLeft > 0);
            array.forEach(element -> visit(element, levelsLeft - 1));
        } else if (value instanceof BsonString text) {
            bytes += text.getValue().length();
        } else if (value instanceof BsonBinary binary) {
            bytes += binary.getData().length;
        }
        if (bytes > MAX_BYTES) {
            throw ErrorCode.BSON_OBJECT_TOO_LARGE.error("A computed value has at most " + MAX_BYTES + " bytes");
        }
    }

    private static void requireDepth(boolean within) {
        if (!within) {
            throw ErrorCode.OVERFLOW.error(
                    "A computed document has at most " + BsonLimits.MAX_DEPTH + " levels of nesting");
        }
    }
}

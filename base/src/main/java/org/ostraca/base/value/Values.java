package org.ostraca.base.value;

import java.util.Objects;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonSymbol;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonValidator;
import org.ostraca.base.bson.RawDocument;

/** Small questions about values that many operators ask. */
public final class Values {
    private static final int MAX_SHOWN_CHARACTERS = 200;

    /** A level of nesting takes a type byte, the end of a name, a length and an end marker. */
    private static final int MIN_BYTES_PER_LEVEL = 7;

    private Values() {}

    /** Whether the value is missing, null or undefined. */
    public static boolean isNullish(@Nullable BsonValue value) {
        return value == null || value.isNull() || value instanceof BsonUndefined;
    }

    /** The value, or BSON's null if it is missing. */
    public static BsonValue orNull(@Nullable BsonValue value) {
        return value == null ? BsonNull.VALUE : value;
    }

    /** Everything is true but false, zero, null, undefined and missing. */
    public static boolean isTruthy(@Nullable BsonValue value) {
        if (value == null || isNullish(value)) {
            return false;
        }
        if (value instanceof BsonBoolean flag) {
            return flag.getValue();
        }
        return !Numbers.isNumber(value) || !Numbers.isZero(value);
    }

    /** Whether both are missing, or have the same bytes: the same types, and fields in the same order. */
    public static boolean identical(@Nullable BsonValue one, @Nullable BsonValue other) {
        if (one instanceof BsonDocument left && other instanceof BsonDocument right) {
            return RawDocument.of(left).sameBytes(RawDocument.of(right));
        }
        if (one instanceof BsonArray left && other instanceof BsonArray right) {
            return left.size() == right.size()
                    && IntStream.range(0, left.size()).allMatch(i -> identical(left.get(i), right.get(i)));
        }
        return Objects.equals(one, other);
    }

    /** The text of a string or a symbol. */
    public static String text(BsonValue value) {
        return value instanceof BsonSymbol symbol
                ? symbol.getSymbol()
                : value.asString().getValue();
    }

    /** The top level of a document as a copy that may be changed. */
    public static BsonDocument shallowCopy(BsonDocument document) {
        if (document instanceof RawDocument raw) {
            return raw.unpack();
        }
        BsonDocument copy = new BsonDocument();
        copy.putAll(document);
        return copy;
    }

    /** Whether the document has at most so many levels of documents and arrays, itself included. */
    public static boolean nestsWithin(RawDocument document, int levels) {
        return document.byteLength() < levels * MIN_BYTES_PER_LEVEL || BsonValidator.depth(document) <= levels;
    }

    /** A short rendering for error messages. */
    public static String show(@Nullable BsonValue value) {
        if (value == null) {
            return "missing";
        }
        String wrapped = new BsonDocument("", value).toJson();
        String json = wrapped.substring("{\"\": ".length(), wrapped.length() - 1);
        return json.length() <= MAX_SHOWN_CHARACTERS ? json : json.substring(0, MAX_SHOWN_CHARACTERS) + "...";
    }
}

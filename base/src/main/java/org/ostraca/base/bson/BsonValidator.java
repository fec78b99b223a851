package org.ostraca.base.bson;

import org.bson.BsonDocument;
import org.bson.BsonType;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/**
 * Checks a client's bytes, without decoding them, so that {@link RawDocument} can trust them. Like MongoDB, it takes
 * any bytes as text and any names in an array.
 */
public final class BsonValidator {
    private static final int EMPTY_DOCUMENT_BYTES = 5;

    private final byte[] bytes;
    private int deepest;

    private BsonValidator(byte[] bytes) {
        this.bytes = bytes;
    }

    /**
     * Views the document at {@code offset}, which must end at or before {@code limit}.
     *
     * @throws OstracaException InvalidBSON, or Overflow past {@link BsonLimits#MAX_DEPTH} levels inside the document
     */
    public static RawDocument validate(byte[] bytes, int offset, int limit) {
        new BsonValidator(bytes).document(offset, limit, 1);
        return new RawDocument(bytes, offset);
    }

    /**
     * The levels of documents and arrays, counting the document itself: 1 if it is flat.
     *
     * @throws OstracaException Overflow, as {@link #validate} does
     */
    public static int depth(RawDocument document) {
        BsonValidator validator = new BsonValidator(document.array());
        validator.document(document.offset(), document.array().length, 1);
        return validator.deepest;
    }

    /** Like {@link RawDocument#unpack}, but refuses a repeated name, since either value could be the one meant. */
    public static BsonDocument unpackCommand(RawDocument command) {
        byte[] bytes = command.array();
        BsonDocument fields = new BsonDocument();
        int element = command.offset() + Integer.BYTES;
        while (bytes[element] != 0) {
            int value = RawElements.valueStart(bytes, element);
            String name = RawElements.name(bytes, element, value);
            if (fields.put(name, RawElements.value(bytes, bytes[element], value)) != null) {
                throw ErrorCode.FAILED_TO_PARSE.error("The command has the field '" + name + "' more than once");
            }
            element = value + RawElements.valueLength(bytes, bytes[element], value);
        }
        return fields;
    }

    // Each method below checks what starts at a position and returns the position after it.

    private int document(int start, int limit, int level) {
        if (level > BsonLimits.MAX_DEPTH + 1) {
            throw ErrorCode.OVERFLOW.error(
                    "Documents and arrays are nested more than " + BsonLimits.MAX_DEPTH + " levels deep");
        }
        deepest = Math.max(deepest, level);
        int terminator = skip(start, length(start, limit, EMPTY_DOCUMENT_BYTES), limit) - 1;
        if (bytes[terminator] != 0) {
            throw invalid(terminator, "a document does not end with a zero byte");
        }
        int at = start + Integer.BYTES;
        while (at < terminator) {
            at = value(typeAt(at), cString(at + 1, terminator), terminator, level);
        }
        return terminator + 1;
    }

    private BsonType typeAt(int at) {
        BsonType type = BsonType.findByValue(bytes[at]);
        if (type == null) {
            throw invalid(at, "there is no type " + Byte.toUnsignedInt(bytes[at]));
        }
        return type;
    }

    private int value(BsonType type, int at, int limit, int level) {
        return switch (type) {
            case END_OF_DOCUMENT -> throw invalid(at, "a document ends before its stated length");
            case NULL, UNDEFINED, MIN_KEY, MAX_KEY -> at;
            case INT32 -> skip(at, 4, limit);
            case DOUBLE, DATE_TIME, TIMESTAMP, INT64 -> skip(at, 8, limit);
            case OBJECT_ID -> skip(at, 12, limit);
            case DECIMAL128 -> skip(at, 16, limit);
            case BOOLEAN -> bool(at, limit);
            case STRING, JAVASCRIPT, SYMBOL -> string(at, limit);
            case DOCUMENT, ARRAY -> document(at, limit, level + 1);
            case BINARY -> skip(skip(at, 5, limit), length(at, limit, 0), limit);
            case REGULAR_EXPRESSION -> cString(cString(at, limit), limit);
            case DB_POINTER -> skip(string(at, limit), 12, limit);
            case JAVASCRIPT_WITH_SCOPE -> codeWithScope(at, limit, level);
        };
    }

    private int bool(int at, int limit) {
        int end = skip(at, 1, limit);
        if (bytes[at] != 0 && bytes[at] != 1) {
            throw invalid(at, "a boolean is neither 0 nor 1");
        }
        return end;
    }

    private int string(int at, int limit) {
        int end = skip(at + Integer.BYTES, length(at, limit, 1), limit);
        if (bytes[end - 1] != 0) {
            throw invalid(at, "a string does not end with a zero byte");
        }
        return end;
    }

    private int codeWithScope(int at, int limit, int level) {
        int end = skip(at, length(at, limit, Integer.BYTES), limit);
        if (document(string(at + Integer.BYTES, end), end, level + 1) != end) {
            throw invalid(at, "code with a scope is shorter than its stated length");
        }
        return end;
    }

    private int cString(int start, int limit) {
        for (int at = start; at < limit; at++) {
            if (bytes[at] == 0) {
                return at + 1;
            }
        }
        throw invalid(start, "a name or pattern does not end with a zero byte");
    }

    /** Reads a length, which unlike the other methods it returns. */
    private int length(int at, int limit, int minimum) {
        skip(at, Integer.BYTES, limit);
        int length = RawElements.int32(bytes, at);
        if (length < minimum) {
            throw invalid(at, "a length of " + length + " is too small");
        }
        return length;
    }

    private static int skip(int at, int count, int limit) {
        if (count > limit - at) {
            throw invalid(at, "a value runs past the end of what contains it");
        }
        return at + count;
    }

    private static OstracaException invalid(int at, String problem) {
        return ErrorCode.INVALID_BSON.error("Malformed BSON at byte " + at + ": " + problem);
    }
}

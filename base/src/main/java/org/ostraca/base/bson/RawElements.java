package org.ostraca.base.bson;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDbPointer;
import org.bson.BsonDecimal128;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonJavaScript;
import org.bson.BsonJavaScriptWithScope;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.bson.BsonNull;
import org.bson.BsonObjectId;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonSymbol;
import org.bson.BsonTimestamp;
import org.bson.BsonType;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;

/** Reads single elements out of well-formed BSON. An element is a type byte, a name ending in 0, and a value. */
final class RawElements {
    private static final VarHandle INT32 = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INT64 = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final int OBJECT_ID_BYTES = 12;

    /** By type byte; -1 where the value says how long it is. */
    private static final int[] FIXED_LENGTHS = IntStream.range(0, 256)
            .map(type -> fixedLength(BsonType.findByValue(type)))
            .toArray();

    private RawElements() {}

    static int int32(byte[] bytes, int at) {
        return (int) INT32.get(bytes, at);
    }

    static long int64(byte[] bytes, int at) {
        return (long) INT64.get(bytes, at);
    }

    static int valueStart(byte[] bytes, int element) {
        return afterCString(bytes, element + 1);
    }

    static String name(byte[] bytes, int element, int valueStart) {
        return new String(bytes, element + 1, valueStart - element - 2, UTF_8);
    }

    /** Compares without decoding or encoding, as long as the element's name is ASCII. */
    static boolean isNamed(byte[] bytes, int element, int valueStart, String name) {
        int length = valueStart - element - 2;
        if (length < name.length()) {
            return false;
        }
        for (int i = 0; i < length; i++) {
            byte next = bytes[element + 1 + i];
            if (next < 0) {
                byte[] wanted = name.getBytes(UTF_8);
                return Arrays.equals(bytes, element + 1, valueStart - 1, wanted, 0, wanted.length);
            }
            if (i == name.length() || next != name.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    /** It is small enough to be inlined into every walk over a document. */
    static int valueLength(byte[] bytes, byte type, int at) {
        int fixed = FIXED_LENGTHS[type & 0xff];
        return fixed >= 0 ? fixed : variableLength(bytes, type, at);
    }

    private static int fixedLength(@Nullable BsonType type) {
        return type == null
                ? -1
                : switch (type) {
                    case NULL, UNDEFINED, MIN_KEY, MAX_KEY, END_OF_DOCUMENT -> 0;
                    case BOOLEAN -> 1;
                    case INT32 -> 4;
                    case DOUBLE, DATE_TIME, TIMESTAMP, INT64 -> 8;
                    case OBJECT_ID -> OBJECT_ID_BYTES;
                    case DECIMAL128 -> 16;
                    default -> -1;
                };
    }

    private static int variableLength(byte[] bytes, byte type, int at) {
        return switch (BsonType.findByValue(type)) {
            case STRING, JAVASCRIPT, SYMBOL -> 4 + int32(bytes, at);
            case DOCUMENT, ARRAY, JAVASCRIPT_WITH_SCOPE -> int32(bytes, at);
            case BINARY -> 5 + int32(bytes, at);
            case DB_POINTER -> 4 + int32(bytes, at) + OBJECT_ID_BYTES;
            case REGULAR_EXPRESSION -> afterCString(bytes, afterCString(bytes, at)) - at;
            default -> throw new IllegalArgumentException("The type " + type + " has a fixed length");
        };
    }

    static BsonValue value(byte[] bytes, byte type, int at) {
        return switch (BsonType.findByValue(type)) {
            case DOUBLE -> new BsonDouble(Double.longBitsToDouble(int64(bytes, at)));
            case STRING -> new BsonString(string(bytes, at));
            case DOCUMENT -> new RawDocument(bytes, at);
            case ARRAY -> array(bytes, at);
            // The old binary subtype keeps its inner length as data, so that it is written back as it came.
            case BINARY -> new BsonBinary(bytes[at + 4], Arrays.copyOfRange(bytes, at + 5, at + 5 + int32(bytes, at)));
            case UNDEFINED -> new BsonUndefined();
            case OBJECT_ID -> new BsonObjectId(objectId(bytes, at));
            case BOOLEAN -> BsonBoolean.valueOf(bytes[at] != 0);
            case DATE_TIME -> new BsonDateTime(int64(bytes, at));
            case NULL -> BsonNull.VALUE;
            case REGULAR_EXPRESSION ->
                new BsonRegularExpression(cString(bytes, at), cString(bytes, afterCString(bytes, at)));
            case DB_POINTER -> new BsonDbPointer(string(bytes, at), objectId(bytes, at + 4 + int32(bytes, at)));
            case JAVASCRIPT -> new BsonJavaScript(string(bytes, at));
            case SYMBOL -> new BsonSymbol(string(bytes, at));
            case JAVASCRIPT_WITH_SCOPE ->
                new BsonJavaScriptWithScope(
                        string(bytes, at + 4), new RawDocument(bytes, at + 8 + int32(bytes, at + 4)));
            case INT32 -> new BsonInt32(int32(bytes, at));
            case TIMESTAMP -> new BsonTimestamp(int64(bytes, at));
            case INT64 -> new BsonInt64(int64(bytes, at));
            case DECIMAL128 ->
                new BsonDecimal128(Decimal128.fromIEEE754BIDEncoding(int64(bytes, at + 8), int64(bytes, at)));
            case MIN_KEY -> new BsonMinKey();
            case MAX_KEY -> new BsonMaxKey();
            case END_OF_DOCUMENT -> throw new IllegalArgumentException("No element at " + at);
        };
    }

    private static BsonArray array(byte[] bytes, int start) {
        BsonArray array = new BsonArray();
        int element = start + Integer.BYTES;
        while (bytes[element] != 0) {
            int value = valueStart(bytes, element);
            array.add(value(bytes, bytes[element], value));
            element = value + valueLength(bytes, bytes[element], value);
        }
        return array;
    }

    private static ObjectId objectId(byte[] bytes, int at) {
        return new ObjectId(ByteBuffer.wrap(bytes, at, OBJECT_ID_BYTES));
    }

    private static String string(byte[] bytes, int at) {
        return new String(bytes, at + 4, int32(bytes, at) - 1, UTF_8);
    }

    private static String cString(byte[] bytes, int at) {
        return new String(bytes, at, afterCString(bytes, at) - at - 1, UTF_8);
    }

    private static int afterCString(byte[] bytes, int start) {
        int at = start;
        while (bytes[at] != 0) {
            at++;
        }
        return at + 1;
    }
}

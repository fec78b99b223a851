package org.ostraca.base.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.ostraca.base.value.KeyEncoding.ABOVE_LONGS;
import static org.ostraca.base.value.KeyEncoding.BELOW_LONGS;
import static org.ostraca.base.value.KeyEncoding.COEFFICIENT_BYTES;
import static org.ostraca.base.value.KeyEncoding.END;
import static org.ostraca.base.value.KeyEncoding.ESCAPE;
import static org.ostraca.base.value.KeyEncoding.MINUS_ONE;
import static org.ostraca.base.value.KeyEncoding.ZERO;

import java.util.Arrays;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.bson.BsonNull;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonType;
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;

/** Reads what {@link KeyEncoding} wrote: where a key ends and, given the type that the key has lost, its value. */
public final class KeyDecoding {
    private static final int OBJECT_ID_BYTES = 12;

    private KeyDecoding() {}

    /** Whether {@link #decode} gives exactly this value back from its key and its type. */
    public static boolean isLossless(BsonValue value, Collation collation) {
        return switch (value.getBsonType()) {
            case MIN_KEY, UNDEFINED, NULL, INT32, INT64, BINARY, OBJECT_ID, BOOLEAN, DATE_TIME, TIMESTAMP, MAX_KEY ->
                true;
            case DOUBLE ->
                !Numbers.isNaN(value) && Double.compare(value.asDouble().getValue(), -0.0) != 0;
            case STRING -> collation.isSimple();
            default -> false;
        };
    }

    /** The position just after the key that starts at {@code at}. */
    public static int end(byte[] key, int at, boolean inverted) {
        return end(key, at, inverted ? 0xFF : 0);
    }

    /** The cases are the ranks of {@link BsonOrder#rankOf}. */
    private static int end(byte[] key, int at, int flip) {
        int tag = unit(key, at, flip);
        int body = at + 1;
        if (tag > BELOW_LONGS && tag < ABOVE_LONGS) {
            int mark = body + floorBytes(tag);
            return unit(key, mark, flip) == END ? mark + 1 : tailEnd(key, mark + 1, flip);
        }
        return switch (tag) {
            case BELOW_LONGS, ABOVE_LONGS -> tailEnd(key, body, flip);
            case 0x40, 0x90 -> textEnd(key, body, flip);
            case 0x48, 0x50 -> membersEnd(key, body, flip, tag == 0x48);
            case 0x58 -> body + Integer.BYTES + 1 + (int) bigEndian(key, body, Integer.BYTES, flip, 0);
            case 0x60 -> body + OBJECT_ID_BYTES;
            case 0x68 -> body + 1;
            case 0x70, 0x78 -> body + Long.BYTES;
            case 0x80 -> textEnd(key, textEnd(key, body, flip), flip);
            case 0x88 -> body + Integer.BYTES + (int) bigEndian(key, body, Integer.BYTES, flip, 0) + OBJECT_ID_BYTES;
            case 0x98 -> end(key, textEnd(key, body, flip), flip);
            default -> body;
        };
    }

    private static int membersEnd(byte[] key, int from, int flip, boolean named) {
        int at = from;
        while (unit(key, at, flip) != END) {
            at = end(key, named ? textEnd(key, at + 1, flip) : at, flip);
        }
        return at + 1;
    }

    private static int tailEnd(byte[] key, int at, int flip) {
        int mark = at + Long.BYTES;
        return unit(key, mark, flip) == END ? mark + 1 : mark + 1 + Short.BYTES + COEFFICIENT_BYTES;
    }

    private static int textEnd(byte[] key, int from, int flip) {
        int at = from;
        while (unit(key, at, flip) != END) {
            at++;
        }
        return at + 1;
    }

    /** The value of the key at {@code at}, which was {@link #isLossless} and of this type. */
    public static BsonValue decode(byte[] key, int at, boolean inverted, BsonType type) {
        int flip = inverted ? 0xFF : 0;
        int body = at + 1;
        return switch (type) {
            case MIN_KEY -> new BsonMinKey();
            case UNDEFINED -> new BsonUndefined();
            case NULL -> BsonNull.VALUE;
            case INT32 -> new BsonInt32((int) floor(key, at, flip));
            case INT64 -> new BsonInt64(floor(key, at, flip));
            case DOUBLE -> new BsonDouble(binaryNumber(key, at, flip));
            case STRING -> new BsonString(text(key, body, flip));
            case BINARY ->
                new BsonBinary(
                        (byte) unit(key, body + Integer.BYTES, flip),
                        copy(key, body + Integer.BYTES + 1, end(key, at, flip), flip));
            case OBJECT_ID -> new BsonObjectId(new ObjectId(copy(key, body, body + OBJECT_ID_BYTES, flip)));
            case BOOLEAN -> BsonBoolean.valueOf(unit(key, body, flip) != 0);
            case DATE_TIME -> new BsonDateTime(bigEndian(key, body, Long.BYTES, flip, 0) ^ Long.MIN_VALUE);
            case TIMESTAMP -> new BsonTimestamp(bigEndian(key, body, Long.BYTES, flip, 0));
            case MAX_KEY -> new BsonMaxKey();
            default -> throw new IllegalArgumentException("A key does not hold all of a " + type);
        };
    }

    /** A value that has this key under the simple collation. Null for those that {@link #decode} cannot make. */
    public static @Nullable BsonValue anyValue(byte[] key) {
        int tag = unit(key, 0, 0);
        return Stream.of(
                        BsonType.MIN_KEY,
                        BsonType.NULL,
                        BsonType.INT64,
                        BsonType.DOUBLE,
                        BsonType.STRING,
                        BsonType.BINARY,
                        BsonType.OBJECT_ID,
                        BsonType.BOOLEAN,
                        BsonType.DATE_TIME,
                        BsonType.TIMESTAMP,
                        BsonType.MAX_KEY)
                .filter(type -> switch (type) {
                    case INT64 -> tag > BELOW_LONGS && tag < ABOVE_LONGS;
                    case DOUBLE -> tag >= BELOW_LONGS && tag <= ABOVE_LONGS;
                    default -> tag == BsonOrder.rankOf(type);
                })
                .map(type -> decode(key, 0, false, type))
                .filter(value -> Arrays.equals(KeyEncoding.encode(value, Collation.SIMPLE), key))
                .findFirst()
                .orElse(null);
    }

    private static double binaryNumber(byte[] key, int at, int flip) {
        int tag = unit(key, at, flip);
        int tail = at + 1;
        if (tag != BELOW_LONGS && tag != ABOVE_LONGS) {
            tail += floorBytes(tag);
            if (unit(key, tail++, flip) == END) {
                return (double) floor(key, at, flip);
            }
        }
        long bits = bigEndian(key, tail, Long.BYTES, flip, 0);
        return Double.longBitsToDouble(bits < 0 ? bits ^ Long.MIN_VALUE : ~bits);
    }

    private static long floor(byte[] key, int at, int flip) {
        int tag = unit(key, at, flip);
        return bigEndian(key, at + 1, floorBytes(tag), flip, tag < ZERO ? -1 : 0);
    }

    private static int floorBytes(int tag) {
        return tag < ZERO ? MINUS_ONE - tag : tag - ZERO;
    }

    private static String text(byte[] key, int from, int flip) {
        byte[] utf8 = copy(key, from, textEnd(key, from, flip) - 1, flip);
        int length = 0;
        int at = 0;
        while (at < utf8.length) {
            byte unit = utf8[at++];
            utf8[length++] = unit == ESCAPE ? (byte) (utf8[at++] - 1) : unit;
        }
        return new String(utf8, 0, length, UTF_8);
    }

    private static byte[] copy(byte[] key, int from, int to, int flip) {
        byte[] bytes = Arrays.copyOfRange(key, from, to);
        return flip == 0 ? bytes : KeyEncoding.invert(bytes);
    }

    private static long bigEndian(byte[] key, int at, int length, int flip, long higherBits) {
        long number = higherBits;
        for (int i = 0; i < length; i++) {
            number = number << Byte.SIZE | unit(key, at + i, flip);
        }
        return number;
    }

    private static int unit(byte[] key, int at, int flip) {
        return (key[at] ^ flip) & 0xFF;
    }
}

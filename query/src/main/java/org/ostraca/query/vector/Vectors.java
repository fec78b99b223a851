package org.ostraca.query.vector;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonNumber;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.value.Operands;

/** Reads vectors: arrays of numbers, or binary data of subtype 9. Their elements count as 32-bit floats. */
public final class Vectors {
    public static final int MAX_DIMENSIONS = 8_192;

    private static final byte SUBTYPE = 9;
    private static final byte FLOAT32 = 0x27;
    private static final byte INT8 = 0x03;
    private static final byte BITS = 0x10;
    /** The type of the elements, and how many bits of the last byte are unused. */
    private static final int HEADER_BYTES = 2;

    private Vectors() {}

    /** Throws unless the value is a vector of finite numbers. {@code what} names it for the error. */
    public static float[] parse(BsonValue value, String what) {
        float[] vector;
        if (value instanceof BsonArray array) {
            vector = new float[checkLength(array.size(), what)];
            for (int i = 0; i < vector.length; i++) {
                if (!(array.get(i) instanceof BsonNumber number)) {
                    throw Operands.mismatch(
                            ErrorCode.BAD_VALUE, "Element " + i + " of " + what, "a number", array.get(i));
                }
                vector[i] = (float) Numbers.toDouble(number);
            }
        } else if (value instanceof BsonBinary binary && binary.getType() == SUBTYPE) {
            vector = unpack(binary.getData(), what);
        } else {
            throw Operands.mismatch(
                    ErrorCode.BAD_VALUE, "The value of " + what, "an array of numbers or a binary vector", value);
        }
        for (int i = 0; i < vector.length; i++) {
            if (!Float.isFinite(vector[i])) {
                throw ErrorCode.BAD_VALUE.error(
                        "Element " + i + " of " + what + " is NaN, or beyond the range of a 32-bit float");
            }
        }
        return vector;
    }

    private static int checkLength(long dimensions, String what) {
        if (dimensions > MAX_DIMENSIONS) {
            throw ErrorCode.BAD_VALUE.error(
                    "A vector has at most " + MAX_DIMENSIONS + " dimensions, and " + what + " has " + dimensions);
        }
        return (int) dimensions;
    }

    private static float[] unpack(byte[] data, String what) {
        int length = data.length - HEADER_BYTES;
        int type = length < 0 ? 0 : data[0];
        int padding = length < 0 ? 0 : data[1];
        float[] vector;
        if (type == FLOAT32 && padding == 0 && length % Float.BYTES == 0) {
            vector = new float[checkLength(length / Float.BYTES, what)];
            ByteBuffer.wrap(data, HEADER_BYTES, length)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .asFloatBuffer()
                    .get(vector);
        } else if (type == INT8 && padding == 0) {
            vector = new float[checkLength(length, what)];
            for (int i = 0; i < vector.length; i++) {
                vector[i] = data[HEADER_BYTES + i];
            }
        } else if (type == BITS && padding >= 0 && padding < Byte.SIZE && (length > 0 || padding == 0)) {
            vector = new float[checkLength((long) length * Byte.SIZE - padding, what)];
            for (int i = 0; i < vector.length; i++) {
                vector[i] = (data[HEADER_BYTES + i / Byte.SIZE] >> (Byte.SIZE - 1 - i % Byte.SIZE)) & 1;
            }
        } else {
            throw ErrorCode.BAD_VALUE.error(
                    "The binary value of " + what + " is no well-formed vector of float32, int8 or bits");
        }
        return vector;
    }

    /**
     * The usual case of {@link #parse}, without an object for each element: a field with exactly so many finite doubles.
     * Null for any other.
     */
    static float @Nullable [] ofDoubles(RawDocument parent, String name, int dimensions) {
        byte[] bytes = parent.array();
        int at = parent.find(name);
        if (at < 0 || bytes[at] != BsonType.ARRAY.getValue()) {
            return null;
        }
        ByteBuffer numbers = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        float[] vector = new float[dimensions];
        at = valueOf(bytes, at) + Integer.BYTES;
        for (int i = 0; i < dimensions; i++) {
            if (bytes[at] != BsonType.DOUBLE.getValue()) {
                return null;
            }
            at = valueOf(bytes, at);
            vector[i] = (float) numbers.getDouble(at);
            at += Double.BYTES;
            if (!Float.isFinite(vector[i])) {
                return null;
            }
        }
        return bytes[at] == 0 ? vector : null;
    }

    private static int valueOf(byte[] bytes, int element) {
        int at = element + 1;
        while (bytes[at] != 0) {
            at++;
        }
        return at + 1;
    }

    public static BsonBinary toBinary(float[] vector) {
        ByteBuffer data =
                ByteBuffer.allocate(HEADER_BYTES + vector.length * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        data.put(FLOAT32).put((byte) 0).asFloatBuffer().put(vector);
        return new BsonBinary(SUBTYPE, data.array());
    }
}

package org.ostraca.base.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Map;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/**
 * Values as bytes whose unsigned order is {@link BsonOrder}. No key is a prefix of another, and none starts with 0x00
 * or 0xFF. This is a stored format: {@code docs/key-encoding.md} specifies it.
 */
public final class KeyEncoding {
    static final int END = 0x00;
    static final int ESCAPE = 0x01;
    private static final int MORE = 0x01;

    private static final int NAN = 0x20;
    static final int BELOW_LONGS = 0x21;
    static final int MINUS_ONE = 0x2A;
    static final int ZERO = 0x2B;
    static final int ABOVE_LONGS = 0x34;

    private static final double TWO_TO_THE_63 = 0x1p63;
    private static final int EXPONENT_BIAS = 0x4000;
    static final int COEFFICIENT_BYTES = 15;

    private final Collation collation;
    private byte[] bytes = new byte[24];
    private int size;

    private KeyEncoding(Collation collation) {
        this.collation = collation;
    }

    public static byte[] encode(BsonValue value, Collation collation) {
        KeyEncoding key = new KeyEncoding(collation);
        key.value(value);
        return Arrays.copyOf(key.bytes, key.size);
    }

    /** The bytes that start the key of every string with this prefix, under the simple collation. */
    public static byte[] stringPrefix(String prefix) {
        byte[] whole = encode(new BsonString(prefix), Collation.SIMPLE);
        return Arrays.copyOf(whole, whole.length - 1);
    }

    /** A copy with every bit flipped, which reverses the order of keys. */
    public static byte[] invert(byte[] key) {
        byte[] inverted = new byte[key.length];
        for (int i = 0; i < key.length; i++) {
            inverted[i] = (byte) ~key[i];
        }
        return inverted;
    }

    public static byte[] concat(byte[] first, byte[] second) {
        byte[] both = Arrays.copyOf(first, first.length + second.length);
        System.arraycopy(second, 0, both, first.length, second.length);
        return both;
    }

    private void value(BsonValue value) {
        if (!Numbers.isNumber(value)) {
            put(BsonOrder.rank(value));
        }
        switch (value.getBsonType()) {
            case INT32, INT64 -> whole(value.asNumber().longValue());
            case DOUBLE -> binaryNumber(value.asDouble().getValue());
            case DECIMAL128 -> decimalNumber(value.asDecimal128().getValue());
            case STRING, SYMBOL -> collated(Values.text(value));
            case DOCUMENT -> document(value.asDocument());
            case ARRAY -> {
                value.asArray().forEach(this::value);
                put(END);
            }
            case BINARY -> {
                bigEndian(value.asBinary().getData().length, Integer.BYTES);
                put(value.asBinary().getType());
                putAll(value.asBinary().getData());
            }
            case OBJECT_ID -> putAll(value.asObjectId().getValue().toByteArray());
            case BOOLEAN -> put(value.asBoolean().getValue() ? 1 : 0);
            case DATE_TIME -> bigEndian(value.asDateTime().getValue() ^ Long.MIN_VALUE, Long.BYTES);
            case TIMESTAMP -> bigEndian(value.asTimestamp().getValue(), Long.BYTES);
            case REGULAR_EXPRESSION -> {
                text(value.asRegularExpression().getPattern());
                text(value.asRegularExpression().getOptions());
            }
            case DB_POINTER -> {
                byte[] namespace = value.asDBPointer().getNamespace().getBytes(UTF_8);
                bigEndian(namespace.length, Integer.BYTES);
                putAll(namespace);
                putAll(value.asDBPointer().getId().toByteArray());
            }
            case JAVASCRIPT -> text(value.asJavaScript().getCode());
            case JAVASCRIPT_WITH_SCOPE -> {
                text(value.asJavaScriptWithScope().getCode());
                putAll(encode(value.asJavaScriptWithScope().getScope(), Collation.SIMPLE));
            }
            case MIN_KEY, UNDEFINED, NULL, MAX_KEY, END_OF_DOCUMENT -> {}
        }
    }

    private void document(BsonDocument document) {
        for (Map.Entry<String, BsonValue> field : document.entrySet()) {
            put(BsonOrder.rank(field.getValue()));
            text(field.getKey());
            value(field.getValue());
        }
        put(END);
    }

    private void collated(String text) {
        byte[] sortKey = collation.sortKey(text);
        if (sortKey == null) {
            text(text);
        } else {
            putAll(sortKey);
        }
    }

    private void text(String text) {
        byte[] utf8 = text.getBytes(UTF_8);
        reserve(utf8.length + 1);
        int from = 0;
        for (int at = 0; at < utf8.length; at++) {
            if (utf8[at] == END || utf8[at] == ESCAPE) {
                putAll(utf8, from, at);
                put(ESCAPE);
                put(utf8[at] + 1);
                from = at + 1;
            }
        }
        putAll(utf8, from, utf8.length);
        put(END);
    }

    private void whole(long number) {
        floor(number);
        put(END);
    }

    private void floor(long number) {
        long magnitude = number < 0 ? ~number : number;
        int length = (Long.SIZE - Long.numberOfLeadingZeros(magnitude) + Byte.SIZE - 1) / Byte.SIZE;
        put(number < 0 ? MINUS_ONE - length : ZERO + length);
        bigEndian(number, length);
    }

    private void binaryNumber(double number) {
        if (Double.isNaN(number)) {
            put(NAN);
        } else if (number < -TWO_TO_THE_63 || number >= TWO_TO_THE_63) {
            put(number < 0 ? BELOW_LONGS : ABOVE_LONGS);
            doubleBits(number);
            put(END);
        } else if (number == Math.rint(number)) {
            whole((long) number);
        } else {
            floor((long) Math.floor(number));
            put(MORE);
            doubleBits(number);
            put(END);
        }
    }

    private void decimalNumber(Decimal128 decimal) {
        if (!decimal.isFinite()) {
            binaryNumber(Decimals.toDouble(decimal));
            return;
        }
        BigDecimal number = Decimals.toBigDecimal(decimal);
        BigDecimal floor = number.setScale(0, RoundingMode.FLOOR);
        if (floor.toBigInteger().bitLength() >= Long.SIZE) {
            put(number.signum() < 0 ? BELOW_LONGS : ABOVE_LONGS);
        } else if (floor.compareTo(number) == 0) {
            whole(floor.longValue());
            return;
        } else {
            floor(floor.longValue());
            put(MORE);
        }
        BsonValue exact = new BsonDecimal128(decimal);
        double below = Decimals.toDouble(decimal);
        int order = Numbers.compare(new BsonDouble(below), exact);
        doubleBits(order > 0 ? Math.nextDown(below) : below);
        if (order == 0) {
            put(END);
        } else {
            put(MORE);
            decimalDigits(number);
        }
    }

    private void decimalDigits(BigDecimal number) {
        BigInteger coefficient =
                number.unscaledValue().abs().multiply(BigInteger.TEN.pow(Decimals.DIGITS - number.precision()));
        long flip = number.signum() < 0 ? -1 : 0;
        bigEndian(flip ^ (number.precision() - number.scale() - 1 + EXPONENT_BIAS), Short.BYTES);
        bigEndian(flip ^ coefficient.shiftRight(Long.SIZE).longValue(), COEFFICIENT_BYTES - Long.BYTES);
        bigEndian(flip ^ coefficient.longValue(), Long.BYTES);
    }

    private void doubleBits(double number) {
        long bits = Double.doubleToLongBits(number);
        bigEndian(bits < 0 ? ~bits : bits ^ Long.MIN_VALUE, Long.BYTES);
    }

    private void bigEndian(long number, int length) {
        reserve(length);
        for (int i = length - 1; i >= 0; i--) {
            bytes[size++] = (byte) (number >>> (i * Byte.SIZE));
        }
    }

    private void put(int unit) {
        reserve(1);
        bytes[size++] = (byte) unit;
    }

    private void putAll(byte[] units) {
        putAll(units, 0, units.length);
    }

    private void putAll(byte[] units, int from, int to) {
        reserve(to - from);
        System.arraycopy(units, from, bytes, size, to - from);
        size += to - from;
    }

    private void reserve(int length) {
        if (size + length > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(size + length, 2 * bytes.length));
        }
    }
}

package org.ostraca.router.series;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonJavaScript;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.TypeNames;

/** The values of one scalar field in a compressed column: literals, each followed by differences from it. */
final class DeltaStream {
    /** By the high half of a control byte, less 8. Zero takes a double's bits as they are. */
    private static final double[] SCALES = {0, 1, 10, 100, 10_000, 100_000_000};

    /** The bytes of an ObjectId that change, from the lowest byte of its number up. */
    private static final int[] OBJECT_ID_BYTES = {11, 3, 10, 2, 9, 1, 0};

    private static final int WIDE_BYTES = 16;
    private static final BigInteger WIDE_MASK =
            BigInteger.ONE.shiftLeft(WIDE_BYTES * Byte.SIZE).subtract(BigInteger.ONE);

    private final Simple8b differences = new Simple8b();
    private @Nullable BsonValue last;

    /** The last value as a number. */
    private BigInteger number = BigInteger.ZERO;

    /** Of the types that store the difference between differences. */
    private BigInteger step = BigInteger.ZERO;

    private double scale;

    static boolean startsDifferences(byte control) {
        int kind = (control & 0xFF) >> 4;
        return kind >= 8 && kind < 8 + SCALES.length;
    }

    /** Without a value, only gaps can follow. */
    void startFrom(@Nullable BsonValue literal) {
        last = literal;
        number = literal == null ? BigInteger.ZERO : numberOf(literal);
        step = BigInteger.ZERO;
        differences.restart();
    }

    void feed(byte control, ByteBuffer words) {
        differences.feed(words);
        if (last instanceof BsonDouble real) {
            scale = SCALES[((control & 0xFF) >> 4) - 8];
            double scaled = real.getValue() * scale;
            number = BigInteger.valueOf(
                    scale == 0
                            ? Double.doubleToRawLongBits(real.getValue())
                            : (long) Math.signum(scaled) * Math.round(Math.abs(scaled)));
        }
    }

    boolean hasNext() {
        return differences.hasNext();
    }

    /** Null for a gap. */
    @Nullable
    BsonValue next() {
        BigInteger difference = differences.next();
        if (difference == null) {
            return null;
        }
        if (last == null) {
            throw Buckets.damaged("a difference follows no value");
        }
        step = last.isDateTime() || last.isTimestamp() || last.isObjectId() ? step.add(difference) : difference;
        if (step.signum() != 0) {
            number = number.add(step).and(WIDE_MASK);
            last = valueLike(last);
        }
        return last;
    }

    private static BigInteger numberOf(BsonValue value) {
        return switch (value.getBsonType()) {
            case INT32, INT64 -> BigInteger.valueOf(value.asNumber().longValue());
            case BOOLEAN -> value.asBoolean().getValue() ? BigInteger.ONE : BigInteger.ZERO;
            case DATE_TIME -> BigInteger.valueOf(value.asDateTime().getValue());
            case TIMESTAMP -> BigInteger.valueOf(value.asTimestamp().getValue());
            case OBJECT_ID -> {
                byte[] id = value.asObjectId().getValue().toByteArray();
                long packed = 0;
                for (int i = 0; i < OBJECT_ID_BYTES.length; i++) {
                    packed |= (id[OBJECT_ID_BYTES[i]] & 0xFFL) << (i * Byte.SIZE);
                }
                yield BigInteger.valueOf(packed);
            }
            case DECIMAL128 -> {
                Decimal128 decimal = value.asDecimal128().getValue();
                yield new BigInteger(
                        1,
                        ByteBuffer.allocate(WIDE_BYTES)
                                .putLong(decimal.getHigh())
                                .putLong(decimal.getLow())
                                .array());
            }
            case STRING -> numberOfText(value.asString().getValue());
            case JAVASCRIPT -> numberOfText(value.asJavaScript().getCode());
            case BINARY -> {
                byte[] data = value.asBinary().getData();
                yield data.length > WIDE_BYTES ? BigInteger.ZERO : new BigInteger(1, reversed(data));
            }
            default -> BigInteger.ZERO;
        };
    }

    /** A text that has no number counts as zero. */
    private static BigInteger numberOfText(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        return bytes.length > WIDE_BYTES || text.startsWith("\0") ? BigInteger.ZERO : new BigInteger(1, bytes);
    }

    private BsonValue valueLike(BsonValue model) {
        long low = number.longValue();
        return switch (model.getBsonType()) {
            case INT32 -> new BsonInt32((int) low);
            case INT64 -> new BsonInt64(low);
            case BOOLEAN -> BsonBoolean.valueOf(low != 0);
            case DOUBLE -> new BsonDouble(scale == 0 ? Double.longBitsToDouble(low) : low / scale);
            case DATE_TIME -> new BsonDateTime(low);
            case TIMESTAMP -> new BsonTimestamp(low);
            case OBJECT_ID -> {
                byte[] id = model.asObjectId().getValue().toByteArray();
                for (int i = 0; i < OBJECT_ID_BYTES.length; i++) {
                    id[OBJECT_ID_BYTES[i]] = (byte) (low >>> (i * Byte.SIZE));
                }
                yield new BsonObjectId(new ObjectId(id));
            }
            case DECIMAL128 ->
                new BsonDecimal128(Decimal128.fromIEEE754BIDEncoding(
                        number.shiftRight(Long.SIZE).longValue(), low));
            case STRING -> new BsonString(text());
            case JAVASCRIPT -> new BsonJavaScript(text());
            case BINARY ->
                new BsonBinary(
                        model.asBinary().getType(), lowBytes(model.asBinary().getData().length));
            default -> throw Buckets.damaged("a value of type " + TypeNames.of(model) + " has a difference");
        };
    }

    private String text() {
        return new String(reversed(lowBytes((number.bitLength() + Byte.SIZE - 1) / Byte.SIZE)), UTF_8);
    }

    /** Lowest first. */
    private byte[] lowBytes(int count) {
        return Arrays.copyOf(reversed(number.toByteArray()), count);
    }

    private static byte[] reversed(byte[] bytes) {
        byte[] reversed = new byte[bytes.length];
        for (int i = 0; i < bytes.length; i++) {
            reversed[bytes.length - 1 - i] = bytes[i];
        }
        return reversed;
    }
}

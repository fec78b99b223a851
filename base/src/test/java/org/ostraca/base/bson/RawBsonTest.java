package org.ostraca.base.bson;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDbPointer;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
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
import org.bson.BsonUndefined;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

class RawBsonTest {
    private static final long SEED = 7;

    private final Random random = new Random(SEED);

    private static byte[] driverBytes(BsonDocument document) {
        RawBsonDocument raw = new RawBsonDocument(document, new BsonDocumentCodec());
        byte[] bytes = new byte[raw.getByteBuffer().remaining()];
        raw.getByteBuffer().get(bytes);
        return bytes;
    }

    private String text() {
        String[] pieces = {"", "a", "b", ".", "$", "é", "漢", "😀"};
        return pieces[random.nextInt(pieces.length)] + pieces[random.nextInt(pieces.length)];
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    private BsonDocument document(int levels) {
        BsonDocument document = new BsonDocument();
        for (int i = random.nextInt(6); i > 0; i--) {
            document.put(text(), value(levels));
        }
        return document;
    }

    private BsonValue value(int levels) {
        return switch (random.nextInt(levels == 0 ? 18 : 21)) {
            case 0 -> new BsonDouble(random.nextGaussian());
            case 1 -> new BsonString(text() + "\0" + text());
            case 2 -> new BsonBinary((byte) 0x80, bytes(random.nextInt(9)));
            case 3 -> new BsonUndefined();
            case 4 -> new BsonObjectId(new ObjectId(bytes(12)));
            case 5 -> BsonBoolean.valueOf(random.nextBoolean());
            case 6 -> new BsonDateTime(random.nextLong());
            case 7 -> BsonNull.VALUE;
            case 8 -> new BsonRegularExpression(text(), "im");
            case 9 -> new BsonDbPointer(text(), new ObjectId(bytes(12)));
            case 10 -> new BsonJavaScript(text());
            case 11 -> new BsonSymbol(text());
            case 12 -> new BsonInt32(random.nextInt());
            case 13 -> new BsonTimestamp(random.nextLong());
            case 14 -> new BsonInt64(random.nextLong());
            case 15 -> new BsonDecimal128(new Decimal128(BigDecimal.valueOf(random.nextLong(), random.nextInt(40))));
            case 16 -> new BsonMinKey();
            case 17 -> new BsonMaxKey();
            case 18 -> document(levels - 1);
            case 19 -> new BsonArray(List.copyOf(document(levels - 1).values()));
            default -> new BsonJavaScriptWithScope(text(), document(levels - 1));
        };
    }

    @Test
    void readsAndWritesAsTheDriverDoes() {
        for (int i = 0; i < 2_000; i++) {
            BsonDocument document = document(3);
            byte[] expected = driverBytes(document);
            assertThat(BsonOutput.encode(document)).as("seed %d", SEED).isEqualTo(expected);

            byte[] padded = new byte[expected.length + 6];
            System.arraycopy(expected, 0, padded, 3, expected.length);
            RawDocument raw = BsonValidator.validate(padded, 3, padded.length);
            assertThat(raw.toBytes()).isEqualTo(expected);
            assertThat(BsonOutput.encode(raw.unpack())).isEqualTo(expected);
            assertThat(raw.equals(document) && document.equals(raw)).isTrue();
            assertThat(raw.hashCode()).isEqualTo(document.hashCode());
            assertThat(raw.get("absent")).isNull();
            document.forEach((name, value) -> assertThat(raw.get(name)).isEqualTo(value));
        }
    }

    @Test
    void whateverPassesValidationCanBeRead() {
        int refused = 0;
        for (int i = 0; i < 20_000; i++) {
            byte[] bytes = driverBytes(document(3));
            bytes[random.nextInt(bytes.length)] = (byte) (random.nextBoolean() ? random.nextInt(20) : random.nextInt());
            try {
                RawDocument raw = BsonValidator.validate(bytes, 0, bytes.length);
                assertThat(raw.clone().keySet()).as("seed %d", SEED).isEqualTo(raw.keySet());
            } catch (OstracaException e) {
                assertThat(e.is(ErrorCode.INVALID_BSON)).isTrue();
                refused++;
            }
        }
        assertThat(refused).isBetween(1_000, 19_000);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "04000000",
                "0500000001",
                "0600000000",
                "060000000000",
                "090000000861000200",
                "0800000055610000",
                "0c0000000261000000000000",
                "0d000000026100010000006100",
                "0d000000056100ffffffff0000",
                "0d000000056100ffffff7f0000",
                "0c0000000361000500000000",
                "0a0000000b6100610000"
            })
    void refusesMalformedBytes(String hex) {
        byte[] bytes = HexFormat.of().parseHex(hex);
        assertThatThrownBy(() -> BsonValidator.validate(bytes, 0, bytes.length)).hasMessageContaining("Malformed BSON");
    }

    @Test
    void depthCountsDocumentsAndArrays() {
        assertThat(BsonValidator.depth(RawDocument.EMPTY)).isEqualTo(1);
        assertThat(BsonValidator.depth(RawDocument.of(BsonDocument.parse("{a: [{b: 1}], c: {}}"))))
                .isEqualTo(3);
    }
}

package org.ostraca.router.series;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.BsonBinary;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonObjectId;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.Workspace;
import org.ostraca.cluster.catalog.Bucketing;
import org.ostraca.cluster.catalog.TimeSeries;

/** The bucket is one that MongoDB 8.0 compressed, less the bounds in its {@code control}. */
class BucketsTest {
    private static final TimeSeries SERIES = new TimeSeries("at", "m", Bucketing.of(new BsonDocument()));

    private final BsonDocument bucket;

    BucketsTest() throws IOException {
        try (InputStream in = requireNonNull(getClass().getResourceAsStream("/compressed-bucket.json"))) {
            bucket = BsonDocument.parse(new String(in.readAllBytes(), UTF_8));
        }
    }

    /** What was inserted to make it. */
    private static BsonDocument measurement(int i) {
        return Doc.doc()
                .add(
                        "_id",
                        new BsonObjectId(new ObjectId("%08x0102030405%06x".formatted(1_700_000_000 + i / 50, i * 3))))
                .add("at", new BsonDateTime(1_700_000_040_000L + i * 1_000L))
                .add("m", "a")
                .add("real", i < 280 ? i % 17 / 100.0 : i / 7.0)
                .add("same", true)
                .add("shifted", (long) (i % 9) << 20)
                .add("text", "t" + i / 3)
                .add("decimal", new BsonDecimal128(Decimal128.parse(i / 40 + "E-2")))
                .add("bytes", new BsonBinary(new byte[] {(byte) (i / 100), 7}))
                .add(
                        "nested",
                        BsonDocument.parse(
                                i == 150 ? "{b: 1}" : "{a: %d, list: [%d, 'x'], none: {}}".formatted(i / 10, i / 100)))
                .add("rare", i % 100 == 1 ? new BsonInt32(i) : null)
                .build();
    }

    private static List<RawDocument> unpack(BsonDocument bucket) {
        try (Reservation memory = new Reservation("The test", Workspace.UNSHARED)) {
            return Buckets.unpack(SERIES, RawDocument.of(bucket), memory);
        }
    }

    @Test
    void aCompressedBucketGivesWhatWasInserted() {
        assertThat(unpack(bucket))
                .isEqualTo(IntStream.range(0, 300)
                        .mapToObj(BucketsTest::measurement)
                        .toList());
    }

    @Test
    void damageIsRefusedOrReadAsOtherValues() {
        Random random = new Random(20);
        List<String> fields = List.copyOf(bucket.getDocument("data").keySet());
        int refused = 0;
        for (int round = 0; round < 300; round++) {
            BsonDocument damaged = bucket.clone();
            String field = fields.get(random.nextInt(fields.size()));
            byte[] bytes = damaged.getDocument("data").getBinary(field).getData();
            bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
            damaged.getDocument("data")
                    .put(
                            field,
                            new BsonBinary(
                                    CompressedColumn.SUBTYPE,
                                    round % 5 == 0 ? Arrays.copyOf(bytes, random.nextInt(bytes.length)) : bytes));
            try {
                assertThat(unpack(damaged)).hasSize(300);
            } catch (OstracaException e) {
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(50);
    }

    @Test
    void aFewBytesCannotStandForEndlessMeasurements() {
        ByteBuffer column = ByteBuffer.allocate(1_024)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put((byte) 9)
                .put((byte) 0)
                .putLong(0);
        IntStream.range(0, 100).forEach(word -> column.put((byte) 0x80).putLong(0xFF));
        bucket.put("data", new BsonDocument("at", new BsonBinary(CompressedColumn.SUBTYPE, column.array())));
        assertThatThrownBy(() -> unpack(bucket)).hasMessageContaining("more than 100000 measurements");
    }
}

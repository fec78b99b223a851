package org.ostraca.storage.engine.packed;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Date;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonObjectId;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.storage.EngineKind;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;

/** Whatever is packed, and whenever, the engine shows what a sorted map would. */
class PackedEngineTest {
    private static final byte[] REGION = {'d', 7};
    private static final byte[] ALL = {'a'};
    private static final byte[] END = {-1, -1, -1, -1, -1};

    @TempDir
    private Path directory;

    private final NavigableMap<byte[], byte[]> model = new ConcurrentSkipListMap<>(Arrays::compareUnsigned);
    private final Random random = new Random(20);

    private static byte[] key(int region, int run, long time) {
        return ByteBuffer.allocate(19)
                .put((byte) 'd')
                .put((byte) region)
                .put((byte) run)
                .putLong(time * 1_000)
                .putLong(time * 31)
                .array();
    }

    private byte[] anyKey() {
        return key(random.nextInt(10) == 0 ? random.nextInt(6, 9) : 7, random.nextInt(4), random.nextInt(1_500));
    }

    private static byte[] version(BsonDocument document, long timestamp) {
        byte[] bytes = RawDocument.of(document).toBytes();
        return ByteBuffer.allocate(bytes.length + Long.BYTES)
                .put(bytes)
                .putLong(timestamp)
                .array();
    }

    private byte[] anyVersion(int oddity) {
        if (random.nextInt(50) == 0) {
            return ByteBuffer.allocate(Long.BYTES).putLong(random.nextLong()).array();
        }
        Doc document = Doc.doc()
                .add("_id", new BsonObjectId(new ObjectId(new Date(0), random.nextInt(1 << 24))))
                .add("a", random.nextInt(-500, 500) / 100.0);
        for (int i = 0; i < oddity; i++) {
            document.add(
                    "f" + random.nextInt(3),
                    switch (random.nextInt(9)) {
                        case 0 -> new BsonDouble(Double.longBitsToDouble(random.nextLong()));
                        case 1 ->
                            new BsonDouble(List.of(-0.0, Double.NaN, 1e300, 0x1p63, Double.NEGATIVE_INFINITY)
                                    .get(random.nextInt(5)));
                        case 2 -> new BsonInt64(random.nextLong() >> random.nextInt(64));
                        case 3 -> new BsonInt32(random.nextInt());
                        case 4 -> new BsonString("x".repeat(random.nextInt(200) == 0 ? 40_000 : random.nextInt(5)));
                        case 5 ->
                            new BsonArray(List.of(
                                    new BsonDateTime(random.nextLong()),
                                    new BsonDocument("", new BsonDouble(random.nextInt()))));
                        case 6 -> new BsonTimestamp(random.nextLong());
                        case 7 -> new BsonInt64(random.nextBoolean() ? Long.MIN_VALUE : Long.MAX_VALUE);
                        default -> BsonNull.VALUE;
                    });
        }
        return version(document.build(), random.nextLong());
    }

    private void write(Engine engine, int count, int oddity) {
        EngineBatch batch = new EngineBatch();
        for (int i = 0; i < count; i++) {
            byte[] key = anyKey();
            if (random.nextInt(5) == 0) {
                batch.delete(Space.CURRENT, key);
                model.remove(key);
            } else {
                model.put(key, anyVersion(oddity));
                batch.put(Space.CURRENT, key, model.get(key));
            }
        }
        engine.write(batch);
    }

    private static void assertShows(EngineCursor cursor, Map<byte[], byte[]> expected) {
        for (Map.Entry<byte[], byte[]> entry : expected.entrySet()) {
            assertThat(cursor.next()
                            && Arrays.equals(cursor.key(), entry.getKey())
                            && Arrays.equals(cursor.value(), entry.getValue()))
                    .as(() -> HexFormat.of().formatHex(entry.getKey()))
                    .isTrue();
        }
        assertThat(cursor.next()).isFalse();
    }

    private void assertAgrees(Engine engine) {
        for (boolean reverse : new boolean[] {false, true}) {
            try (EngineCursor cursor = engine.scan(Space.CURRENT, ALL, END, reverse)) {
                assertShows(cursor, reverse ? model.descendingMap() : model);
                for (int i = 0; i < 10; i++) {
                    List<byte[]> ends = Stream.of(anyKey(), anyKey())
                            .sorted(Arrays::compareUnsigned)
                            .toList();
                    NavigableMap<byte[], byte[]> part = model.subMap(ends.get(0), true, ends.get(1), false);
                    assertThat(cursor.restart(ends.get(0), ends.get(1))).isTrue();
                    assertShows(cursor, reverse ? part.descendingMap() : part);
                }
            }
        }
        for (int i = 0; i < 100; i++) {
            byte[] key = anyKey();
            assertThat(engine.get(Space.CURRENT, key)).isEqualTo(model.get(key));
        }
    }

    @Test
    void packingChangesNothingThatIsRead() {
        for (int opening = 0; opening < 3; opening++) {
            try (Engine engine = EngineKind.ROCKSDB.open(directory)) {
                assertAgrees(engine);
                for (int round = 0; round < 4; round++) {
                    write(engine, round % 2 == 0 ? 2_500 : 40, opening * 2);
                    assertAgrees(engine);
                    assertThat(engine.pack(REGION, true)).isTrue();
                    assertAgrees(engine);
                }
                write(engine, 100, 1);
            }
        }
    }

    @Test
    void aDeletedRegionLeavesNoPack() {
        try (Engine engine = EngineKind.ROCKSDB.open(directory.resolve("store"))) {
            write(engine, 3_000, 0);
            engine.pack(REGION, true);
            write(engine, 100, 0);
            engine.checkpoint(directory.resolve("copy"));
            try (EngineCursor open = engine.scan(Space.CURRENT, ALL, END, false)) {
                engine.write(new EngineBatch().deleteRange(Space.CURRENT, REGION, new byte[] {'d', 8}));
                assertShows(open, model);
            }
            try (EngineCursor packs = ((PackedEngine) engine).inner.scan(Space.CURRENT, new byte[] {-1}, END, false)) {
                assertThat(packs.next()).isFalse();
            }
            engine.restore(directory.resolve("copy"));
            assertAgrees(engine);
        }
    }

    @Test
    void writesAndReadsBesideThePackerLoseNothing() {
        try (Engine engine = EngineKind.ROCKSDB.open(directory)) {
            AtomicBoolean done = new AtomicBoolean();
            CompletableFuture<Void> packer = CompletableFuture.runAsync(
                    () -> {
                        while (!done.get()) {
                            engine.pack(REGION, true);
                        }
                    },
                    task -> new Thread(task).start());
            try {
                for (int round = 0; round < 60; round++) {
                    write(engine, 300, 1);
                    try (EngineCursor cursor = engine.scan(Space.CURRENT, ALL, END, round % 2 == 0)) {
                        assertShows(cursor, round % 2 == 0 ? model.descendingMap() : model);
                    }
                }
            } finally {
                done.set(true);
                packer.join();
            }
            assertAgrees(engine);
        }
    }

    @Test
    void aNumberWithTwoDecimalsTakesAboutAByte() {
        List<Pack.Row> rows = IntStream.range(0, 256)
                .mapToObj(time -> {
                    Doc document = Doc.doc().add("at", new BsonDateTime(time * 1_000L));
                    IntStream.range(0, 10)
                            .forEach(field -> document.add("field" + field, random.nextInt(2_000, 2_200) / 100.0));
                    return new Pack.Row(key(7, 0, time), version(document.build(), time * 31L));
                })
                .toList();
        assertThat(Pack.encode(rows).length).isLessThan(256 * 13);
    }

    @Test
    void aPackThatIsSplitWhileAReverseScanOpensIsReadOnce() {
        try (Engine engine = EngineKind.ROCKSDB.open(directory)) {
            writeEveryOther(engine, 0);
            engine.pack(REGION, true);
            writeEveryOther(engine, 1);
            Engine inner = ((PackedEngine) engine).inner;
            Engine interrupted = (Engine) Proxy.newProxyInstance(
                    getClass().getClassLoader(), new Class<?>[] {Engine.class}, (proxy, scan, arguments) -> {
                        if (Arrays.asList(arguments).contains(true)) {
                            engine.pack(REGION, true);
                        }
                        return scan.invoke(inner, arguments);
                    });
            try (PackCursor cursor = new PackCursor(interrupted, true)) {
                cursor.start(ALL, key(7, 0, 300));
                for (int time = 298; time >= 0; time -= 2) {
                    assertThat(cursor.key()).isEqualTo(key(7, 0, time));
                    cursor.advance();
                }
                assertThat(cursor.key()).isNull();
            }
        }
    }

    private void writeEveryOther(Engine engine, int first) {
        EngineBatch batch = new EngineBatch();
        for (int time = first; time < 400; time += 2) {
            batch.put(Space.CURRENT, key(7, 0, time), anyVersion(0));
        }
        engine.write(batch);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aScanThatOpensWhileItsRegionIsDeletedShowsAllOfItOrNone(boolean reverse) {
        Engine inner = ((PackedEngine) EngineKind.ROCKSDB.open(directory)).inner;
        AtomicReference<Runnable> afterOpening = new AtomicReference<>(() -> {});
        try (Engine engine = new PackedEngine((Engine) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Engine.class}, (proxy, method, arguments) -> {
                    Object result = method.invoke(inner, arguments);
                    if (method.getName().equals("scan")) {
                        afterOpening.getAndSet(() -> {}).run();
                    }
                    return result;
                }))) {
            writeEveryOther(engine, 0);
            engine.pack(REGION, true);
            writeEveryOther(engine, 1);
            engine.write(new EngineBatch().delete(Space.CURRENT, key(7, 0, 0)));
            try (EngineCursor earlier = engine.scan(Space.CURRENT, ALL, END, reverse)) {
                afterOpening.set(
                        () -> engine.write(new EngineBatch().deleteRange(Space.CURRENT, REGION, new byte[] {'d', 8})));
                try (EngineCursor cursor = engine.scan(Space.CURRENT, ALL, END, reverse)) {
                    assertShows(cursor, Map.of());
                }
                assertThat(earlier.restart(ALL, END)).isFalse();
            }
        }
    }
}

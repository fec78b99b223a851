package org.ostraca.storage.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.ostraca.storage.EngineKind;

class EngineTest {
    private static final long SEED = 20_261;
    private static final HexFormat HEX = HexFormat.of();
    private static final byte[] FIRST = {};
    private static final byte[] END = {-1, -1, -1, -1, -1};

    @TempDir
    Path directory;

    private static byte[] key(int number) {
        return ByteBuffer.allocate(Integer.BYTES).putInt(number).array();
    }

    private static List<String> scan(Engine engine, Space space, byte[] from, byte[] to, boolean reverse) {
        List<String> entries = new ArrayList<>();
        try (EngineCursor cursor = engine.scan(space, from, to, reverse)) {
            while (cursor.next()) {
                entries.add(HEX.formatHex(cursor.key()) + "=" + HEX.formatHex(cursor.value()));
            }
            assertThat(cursor.next()).isFalse();
        }
        return entries;
    }

    private static List<String> all(Engine engine, Space space) {
        return scan(engine, space, FIRST, END, false);
    }

    private static EngineBatch numbered(Space space, int from, int to) {
        EngineBatch batch = new EngineBatch();
        IntStream.range(from, to).forEach(number -> batch.put(space, key(number), key(number)));
        return batch;
    }

    /** Short keys from few bytes on both sides of the sign bit, so that they collide and prefix each other. */
    private static byte[] randomKey(Random random) {
        byte[] alphabet = {0, 1, 2, 127, -128, -127, -2, -1};
        byte[] key = new byte[random.nextInt(5)];
        for (int i = 0; i < key.length; i++) {
            key[i] = alphabet[random.nextInt(alphabet.length)];
        }
        return key;
    }

    @Test
    void aRestartedScanKeepsToItsNewRange() {
        Random random = new Random(SEED);
        try (Engine engine = EngineKind.ROCKSDB.open(directory.resolve("store"))) {
            engine.write(numbered(Space.CURRENT, 0, 5_000));
            engine.checkpoint(directory.resolve("flushed"));
            engine.write(numbered(Space.CURRENT, 4_000, 6_000).deleteRange(Space.CURRENT, key(1_000), key(3_000)));
            try (EngineCursor cursor = engine.scan(Space.CURRENT, key(10), key(20), false)) {
                for (int round = 0; round < 300; round++) {
                    int from = random.nextInt(6_100);
                    int to = from + 1 + random.nextInt(400);
                    int taken = random.nextBoolean() ? 3 : 500;
                    assertThat(cursor.restart(key(from), key(to))).isTrue();
                    List<Integer> found = new ArrayList<>();
                    while (found.size() < taken && cursor.next()) {
                        found.add(ByteBuffer.wrap(cursor.key()).getInt());
                    }
                    assertThat(found)
                            .isEqualTo(IntStream.range(from, Math.min(to, 6_000))
                                    .filter(number -> number < 1_000 || number >= 3_000)
                                    .limit(taken)
                                    .boxed()
                                    .toList());
                }
            }
        }
    }

    @Test
    void aPrefetchStopsAtItsBound() {
        try (Engine engine = EngineKind.ROCKSDB.open(directory.resolve("store"))) {
            EngineBatch batch = numbered(Space.CURRENT, 0, 3);
            IntStream.range(10, 20).forEach(number -> batch.put(Space.CURRENT, key(number), new byte[400_000]));
            engine.write(batch);
            for (String stage : List.of("buffered", "flushed")) {
                assertThat(engine.prefetch(Space.CURRENT, List.of(key(2), key(5), key(0), key(2))))
                        .containsExactly(key(2), null, key(0), key(2));
                assertThat(
                                engine
                                        .prefetch(
                                                Space.CURRENT,
                                                IntStream.range(10, 20)
                                                        .mapToObj(EngineTest::key)
                                                        .toList())
                                        .stream()
                                        .filter(Objects::nonNull)
                                        .count())
                        .isBetween(1L, 3L);
                engine.checkpoint(directory.resolve(stage));
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void behavesLikeASortedMap(EngineKind kind) {
        Random random = new Random(SEED);
        Map<Space, TreeMap<String, String>> model =
                Map.of(Space.CURRENT, new TreeMap<>(), Space.HISTORY, new TreeMap<>());
        try (Engine engine = kind.open(directory)) {
            for (int round = 0; round < 400; round++) {
                Space space = Space.values()[random.nextInt(2)];
                TreeMap<String, String> expected = model.get(space);
                engine.write(randomBatch(random, space, expected));
                for (int probe = 0; probe < 5; probe++) {
                    byte[] from = randomKey(random);
                    byte[] to = randomKey(random);
                    List<String> entries = new ArrayList<>();
                    range(expected, from, to).forEach((key, value) -> entries.add(key + "=" + value));
                    assertThat(scan(engine, space, from, to, false))
                            .as("seed %d", SEED)
                            .isEqualTo(entries);
                    Collections.reverse(entries);
                    assertThat(scan(engine, space, from, to, true))
                            .as("seed %d", SEED)
                            .isEqualTo(entries);
                    byte[] value = engine.get(space, from);
                    assertThat(value == null ? null : HEX.formatHex(value))
                            .isEqualTo(expected.get(HEX.formatHex(from)));
                }
            }
        }
    }

    private static EngineBatch randomBatch(Random random, Space space, TreeMap<String, String> model) {
        EngineBatch batch = new EngineBatch();
        for (int i = random.nextInt(100); i > 0; i--) {
            byte[] key = randomKey(random);
            byte[] other = randomKey(random);
            int choice = random.nextInt(200);
            if (choice == 0) {
                batch.deleteRange(space, key, other);
                range(model, key, other).clear();
            } else if (choice < 30) {
                batch.delete(space, key);
                model.remove(HEX.formatHex(key));
            } else {
                batch.put(space, key, other);
                model.put(HEX.formatHex(key), HEX.formatHex(other));
            }
        }
        return batch;
    }

    private static Map<String, String> range(TreeMap<String, String> model, byte[] from, byte[] to) {
        return Arrays.compareUnsigned(from, to) < 0
                ? model.subMap(HEX.formatHex(from), HEX.formatHex(to))
                : new TreeMap<>();
    }

    @ParameterizedTest
    @EnumSource
    void aQueueKeepsItsTailAndReusesItsSpace(EngineKind kind) {
        try (Engine engine = kind.open(directory)) {
            engine.write(numbered(Space.CURRENT, 0, 10));
            EngineCursor survivor = engine.scan(Space.CURRENT, FIRST, END, false);
            for (int start = 0, step = 500; start < 120_000; start += step, step = step == 500 ? 2_500 : 500) {
                engine.write(numbered(Space.HISTORY, start, start + step));
                engine.write(new EngineBatch().deleteRange(Space.HISTORY, FIRST, key(start + step - 3)));
                assertThat(scan(engine, Space.HISTORY, FIRST, END, true)).hasSize(3);
            }
            assertThat(survivor.next()).isTrue();
            assertThat(all(engine, Space.CURRENT)).hasSize(10);
            assertThat(engine.diskBytes()).isLessThan(8 * 1024 * 1024);
        }
    }

    @ParameterizedTest
    @EnumSource
    void entriesOfMixedSizesComeBackWholeFromACheckpoint(EngineKind kind) {
        Random random = new Random(SEED);
        EngineBatch batch = new EngineBatch();
        List<String> expected = new ArrayList<>();
        for (int i = 0; i < 2_000; i++) {
            byte[] key = Arrays.copyOf(key(i), 250 + random.nextInt(12));
            byte[] value = new byte[List.of(1, 255, 256, 257, 511, 512, 3_000).get(random.nextInt(7))];
            random.nextBytes(value);
            batch.put(Space.HISTORY, key, value);
            expected.add(HEX.formatHex(key) + "=" + HEX.formatHex(value));
        }
        try (Engine source = kind.open(directory.resolve("source"));
                Engine target = kind.open(directory.resolve("target"))) {
            source.write(batch);
            source.checkpoint(directory.resolve("checkpoint"));
            target.restore(directory.resolve("checkpoint"));
            assertThat(all(target, Space.HISTORY)).isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aValueIsItsPartsInOrderAtEverySize(EngineKind kind) {
        Random random = new Random(SEED);
        try (Engine engine = kind.open(directory)) {
            for (int keyBytes : List.of(4, 1_024, 1_025)) {
                for (int valueBytes : List.of(2, 32_768, 32_769, 5_000_000, 3)) {
                    byte[] key = Arrays.copyOf(key(valueBytes), keyBytes);
                    byte[] value = new byte[valueBytes];
                    random.nextBytes(value);
                    ByteBuffer whole = ByteBuffer.wrap(value).asReadOnlyBuffer();
                    List<ByteBuffer> parts =
                            List.of(whole.slice(0, 1), whole.slice(1, 0), whole.slice(1, valueBytes - 1));
                    engine.write(
                            new EngineBatch().put(Space.CURRENT, key, parts).put(Space.HISTORY, key, parts));

                    assertThat(engine.get(Space.CURRENT, key)).isEqualTo(value);
                    assertThat(engine.get(Space.HISTORY, key)).isEqualTo(value);
                }
            }
        }
    }

    @Test
    void rocksDbGivesBackTheSpaceOfExpiredHistory() throws IOException {
        byte[] value = new byte[4_096];
        new Random(SEED).nextBytes(value);
        try (Engine engine = EngineKind.ROCKSDB.open(directory.resolve("store"))) {
            for (int round = 0; round < 16; round++) {
                EngineBatch batch = new EngineBatch().deleteRange(Space.HISTORY, FIRST, key(round * 1_024));
                IntStream.range(round * 1_024, (round + 1) * 1_024)
                        .forEach(i -> batch.put(Space.HISTORY, key(i), value));
                engine.write(batch);
                engine.checkpoint(directory.resolve("checkpoint"));
                StoreFiles.deleteTree(directory.resolve("checkpoint"));
            }
            await().until(() -> engine.diskBytes() < 24 * 1024 * 1024);
        }
    }

    @Test
    void rocksDbFlushesInALull() {
        try (Engine engine = EngineKind.ROCKSDB.open(directory)) {
            byte[] value = new byte[8 * 1024 * 1024];
            new Random(SEED).nextBytes(value);
            engine.write(new EngineBatch().put(Space.CURRENT, key(1), value));
            engine.tidy();
            engine.tidy();
            await().until(() -> engine.diskBytes() > value.length);
        }
    }

    @ParameterizedTest
    @EnumSource
    void holdsVeryLargeKeysAndValues(EngineKind kind) {
        byte[] large = new byte[20 * 1024 * 1024];
        new Random(SEED).nextBytes(large);
        try (Engine engine = kind.open(directory.resolve("store"))) {
            engine.write(new EngineBatch().put(Space.CURRENT, key(1), large).put(Space.HISTORY, large, key(2)));
            engine.checkpoint(directory.resolve("checkpoint"));
            assertThat(Arrays.equals(engine.get(Space.CURRENT, key(1)), large)).isTrue();
            assertThat(engine.get(Space.HISTORY, large)).isEqualTo(key(2));
        }
    }

    @ParameterizedTest
    @EnumSource
    void aCheckpointTakenBesideTheWriterHoldsWholeBatches(EngineKind kind) throws IOException {
        Path checkpoint = directory.resolve("checkpoint");
        try (Engine source = kind.open(directory.resolve("source"))) {
            source.write(numbered(Space.CURRENT, 0, 1).put(Space.HISTORY, key(0), key(0)));
            CompletableFuture<Void> taken = CompletableFuture.runAsync(() -> source.checkpoint(checkpoint));
            for (int i = 1; !taken.isDone() && i < 50_000; i++) {
                source.write(numbered(Space.CURRENT, i, i + 1).put(Space.HISTORY, key(i), key(i)));
            }
            taken.join();
        }
        Map<Path, String> before = contents(checkpoint);
        try (Engine target = kind.open(directory.resolve("target"))) {
            target.write(numbered(Space.CURRENT, 900_000, 900_001));
            target.restore(checkpoint);
            assertThat(all(target, Space.CURRENT)).isNotEmpty().isEqualTo(all(target, Space.HISTORY));
            target.write(numbered(Space.CURRENT, 0, 100));
        }
        assertThat(contents(checkpoint)).isEqualTo(before);
    }

    @ParameterizedTest
    @EnumSource
    void aBadCheckpointLeavesTheStoreAsItWas(EngineKind kind) throws IOException {
        try (Engine engine = kind.open(directory.resolve("store"))) {
            engine.write(numbered(Space.CURRENT, 0, 5));
            Path checkpoint = directory.resolve("checkpoint");
            engine.checkpoint(checkpoint);
            damage(checkpoint);

            assertThatThrownBy(() -> engine.restore(checkpoint)).hasMessageContaining("damaged");
            assertThat(all(engine, Space.CURRENT)).hasSize(5);
        }
    }

    @ParameterizedTest
    @EnumSource
    void readersFailCleanlyAtARestoreOrClose(EngineKind kind) {
        Engine engine = kind.open(directory.resolve("store"));
        engine.write(numbered(Space.CURRENT, 0, 1_000));
        engine.checkpoint(directory.resolve("checkpoint"));
        EngineCursor cursor = engine.scan(Space.CURRENT, FIRST, END, false);
        cursor.next();
        engine.restore(directory.resolve("checkpoint"));
        assertThatThrownBy(cursor::next).isInstanceOf(EngineException.class);
        cursor.close();

        CompletableFuture<Void> reading = new CompletableFuture<>();
        CompletableFuture<Void> reader = CompletableFuture.runAsync(() -> {
            while (all(engine, Space.CURRENT).size() == 1_000) {
                reading.complete(null);
            }
        });
        CompletableFuture.anyOf(reading, reader).join();
        engine.close();
        engine.close();
        assertThatThrownBy(reader::join).hasCauseInstanceOf(EngineException.class);
        assertThatThrownBy(() -> engine.get(Space.CURRENT, key(1))).isInstanceOf(EngineException.class);
    }

    @ParameterizedTest
    @EnumSource(names = {"ROCKSDB", "MAPDB"})
    void keepsEverythingAtACloseAndWholeBatchesAtACrash(EngineKind kind) throws IOException {
        Path store = directory.resolve("store");
        Path crashed = directory.resolve("crashed");
        try (Engine engine = kind.open(store)) {
            engine.write(numbered(Space.CURRENT, 0, 1).put(Space.HISTORY, key(0), key(0)));
        }
        try (Engine engine = kind.open(store);
                Stream<Path> files = Files.walk(store)) {
            assertThat(all(engine, Space.HISTORY)).hasSize(1);
            assertThatThrownBy(() -> kind.open(store)).hasMessageContaining("in use");
            engine.write(numbered(Space.CURRENT, 1, 2).put(Space.HISTORY, key(1), key(1)));
            for (Path file : files.toList()) {
                Files.copy(file, crashed.resolve(store.relativize(file)));
            }
        }
        try (Engine engine = kind.open(crashed)) {
            assertThat(all(engine, Space.CURRENT))
                    .hasSize(kind == EngineKind.MAPDB ? 0 : 1)
                    .isEqualTo(all(engine, Space.HISTORY));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ROCKSDB", "MAPDB"})
    void refusesADamagedOrForeignStoreAndLeavesItUntouched(EngineKind kind) throws IOException {
        try (Engine engine = kind.open(directory)) {
            engine.write(numbered(Space.CURRENT, 0, 100));
        }
        damage(directory);
        Map<Path, String> before = contents(directory);
        EngineKind other = kind == EngineKind.MAPDB ? EngineKind.ROCKSDB : EngineKind.MAPDB;

        assertThatThrownBy(() -> kind.open(directory)).hasMessageContaining("damaged");
        assertThatThrownBy(() -> other.open(directory)).hasMessageContaining("it holds");
        assertThat(contents(directory)).isEqualTo(before);
    }

    @ParameterizedTest
    @EnumSource(names = {"ROCKSDB", "MAPDB"})
    void aCheckpointThatCannotBeWrittenIsNoFailureOfTheStore(EngineKind kind) throws IOException {
        try (Engine engine = kind.open(directory.resolve("store"))) {
            engine.write(numbered(Space.CURRENT, 0, 100));
            Path blocked = Files.createFile(directory.resolve("file")).resolve("checkpoint");

            assertThatThrownBy(() -> engine.checkpoint(blocked)).isInstanceOf(EngineException.class);
            assertThat(engine.failure()).isNull();
            engine.checkpoint(directory.resolve("checkpoint"));
        }
    }

    @Test
    void aFailureToReadEndsWhenTheFilesProveIntact() throws IOException {
        Path store = directory.resolve("store");
        try (Engine engine = EngineKind.ROCKSDB.open(store)) {
            engine.write(numbered(Space.CURRENT, 0, 100));
            engine.checkpoint(directory.resolve("checkpoint"));
            Path table = contents(store).keySet().stream()
                    .filter(file -> file.toString().endsWith(".sst"))
                    .findFirst()
                    .orElseThrow();
            Path away = Files.move(table, directory.resolve("away"));
            assertThatThrownBy(engine::scrub).isInstanceOf(EngineException.class);
            assertThat(engine.failure()).isNotNull();

            Files.move(away, table);
            engine.scrub();
            assertThat(engine.failure()).isNull();
        }
    }

    /** Cuts the data files short, without writing through a hard link. */
    private static void damage(Path root) throws IOException {
        for (Path file : contents(root).keySet()) {
            if (file.toString().matches(".*\\.(sst|mapdb)")) {
                byte[] bytes = Files.readAllBytes(file);
                Files.delete(file);
                Files.write(file, Arrays.copyOf(bytes, bytes.length / 2));
            }
        }
    }

    private static Map<Path, String> contents(Path root) throws IOException {
        Map<Path, String> contents = new TreeMap<>();
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                contents.put(
                        file, UUID.nameUUIDFromBytes(Files.readAllBytes(file)).toString());
            }
        }
        return contents;
    }
}

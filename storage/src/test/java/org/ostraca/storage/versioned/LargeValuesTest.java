package org.ostraca.storage.versioned;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.storage.EngineKind;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;

/** Patches and columns only save work: the store with them is compared with a map that is copied at every timestamp. */
class LargeValuesTest {
    private static final byte[] PREFIX = {'k'};
    private static final int KEYS = 5_000;

    private final Random random = new Random(31);
    private final NavigableMap<Long, NavigableMap<Integer, byte[]>> model = new TreeMap<>(Map.of(0L, new TreeMap<>()));
    private final List<byte[][]> logged = new ArrayList<>();
    private final AtomicInteger excerpts = new AtomicInteger();
    private final Engine engine = EngineKind.MEMORY.open(Path.of("unused"));

    @AutoClose
    private final VersionedStore store =
            new VersionedStore(engine, MemoryTree.of(() -> null).caches());

    private final Column firstBytes = new Column() {
        @Override
        public byte[] prefix() {
            return PREFIX;
        }

        @Override
        public byte[] excerpt(byte[] value) {
            excerpts.incrementAndGet();
            return Arrays.copyOf(value, Long.BYTES);
        }
    };

    @Test
    void snapshotsColumnsAndTheChangeLogShowEveryVersion() {
        write(IntStream.range(0, KEYS));
        for (int round = 0; round < 40; round++) {
            Runnable longRead = round % 3 == 0 ? store.expectReadsAt(store.time() - random.nextInt(2)) : () -> {};
            for (int batch = 0; batch < 3; batch++) {
                write(IntStream.concat(random.ints(12, 0, 6), random.ints(random.nextInt(40), 0, KEYS)));
            }
            for (long at = Math.max(1, store.time() - 4); at <= store.time(); at++) {
                long time = round % 2 == 0 ? at : Math.max(1, 2 * store.time() - 4 - at);
                int from = random.nextBoolean() ? 0 : random.nextInt(KEYS);
                int to = random.nextBoolean() ? KEYS : random.nextInt(from, KEYS);
                assertThat(column(time, from, to))
                        .isEqualTo(model.get(time).subMap(from, to).entrySet().stream()
                                .map(entry -> List.of(
                                        entry.getKey(),
                                        ByteBuffer.wrap(entry.getValue()).getLong(),
                                        entry.getValue().length))
                                .toList());
                for (int key = 0; key < 6; key++) {
                    assertThat(valueOf(store.at(time).get(key(key))))
                            .isEqualTo(model.get(time).get(key));
                }
            }
            longRead.run();
        }
        Iterator<byte[][]> expected = logged.iterator();
        store.log().read(LogPosition.endOf(0), store.time(), change -> {
            assertThat(Arrays.deepEquals(
                            new byte[][] {valueOf(change.before()), valueOf(change.after())}, expected.next()))
                    .isTrue();
            return true;
        });
        assertThat(expected).isExhausted();
    }

    @Test
    void aSecondScanReadsOnlyWhatWasWrittenSince() {
        write(IntStream.range(0, KEYS));
        column(store.time(), 0, KEYS);
        write(IntStream.of(1, 4_000));
        excerpts.set(0);
        column(store.time(), 0, KEYS);
        assertThat(excerpts).hasValueLessThanOrEqualTo(2);

        Mutations drop = new Mutations();
        drop.deleteRange(PREFIX, key(KEYS));
        apply(store, drop);
        assertThat(column(store.time(), 0, KEYS)).isEmpty();
    }

    @Test
    void aSmallChangeIsLoggedAsOneAndNeedsItsBase() {
        byte[] before = bytes(100_000);
        byte[] after = before.clone();
        after[50_000]++;
        Mutations batch = new Mutations();
        batch.replace(key(1), ByteBuffer.wrap(before), ByteBuffer.wrap(after), 2);
        assertThat(batch.encode()).hasSizeLessThan(100);
        assertThatIllegalStateException().isThrownBy(() -> apply(store, batch));

        VersionedStore salvaged = VersionedStore.ofSalvaged(engine);
        apply(salvaged, batch);
        assertThat(salvaged.at(2).get(key(1))).isNull();
    }

    @Test
    void theLogHoldsFewCopiesOfALargeValueAndEachChangeOutlivesTheTrimmingOfEarlierOnes() {
        byte[] value = bytes(100_000);
        Mutations insert = new Mutations();
        insert.put(key(1), value, 0, value.length, new Mutations.Stamp(1, true));
        apply(store, insert);
        NavigableMap<Long, byte[]> versions = new TreeMap<>();
        for (long tenths = 1; tenths <= 400; tenths++) {
            long time = tenths * HybridClock.ONE_SECOND / 10;
            byte[] after = changed(value);
            Mutations batch = new Mutations();
            batch.replace(key(1), ByteBuffer.wrap(value), ByteBuffer.wrap(after), time);
            batch.logLastWrite(new LogPosition(time, 0), new byte[] {'u'});
            apply(store, batch);
            versions.put(time, after);
            value = after;
        }
        assertThat(store.log().extent().bytes()).isLessThan(400 * 100_000 / 10);

        while (!versions.isEmpty()) {
            long upTo = versions.keySet().stream()
                    .skip(random.nextInt(90))
                    .findFirst()
                    .orElse(versions.lastKey());
            Mutations trim = new Mutations();
            trim.trimLog(upTo);
            trim.expire(upTo);
            apply(store, trim);
            versions.headMap(upTo, true).clear();
            versions.forEach((time, expected) -> assertThat(Arrays.equals(
                            valueOf(store.log().get(new LogPosition(time, 0)).after()), expected))
                    .isTrue());
        }
        try (EngineCursor history = engine.scan(Space.HISTORY, new byte[] {0}, new byte[] {-1}, false)) {
            assertThat(history.next()).isFalse();
        }
    }

    @Test
    void erasedChangesTakeTheirLinksAlong() {
        for (int round = 0; round < 8; round++) {
            write(IntStream.of(3, 4, 5));
        }
        assertThat(store.log().chains.hasLinks()).isTrue();
        List<LogPosition> all = new ArrayList<>();
        store.log().read(LogPosition.endOf(0), store.time(), change -> all.add(change.position()));
        Mutations erase = new Mutations();
        erase.eraseFromLog(all);
        apply(store, erase);
        assertThat(store.log().chains.hasLinks()).isFalse();
    }

    /** All at one timestamp, as a transaction's are. */
    private void write(IntStream keys) {
        long time = model.lastKey() + 1;
        NavigableMap<Integer, byte[]> values = new TreeMap<>(model.lastEntry().getValue());
        Mutations batch = new Mutations();
        keys.forEach(key -> {
            byte[] before = values.get(key);
            byte[] after = before == null
                    ? bytes(key < 3 ? 2_000 : key < 6 ? 6_000 : 20)
                    : random.nextInt(12) == 0 ? null : changed(before);
            if (after == null) {
                batch.delete(key(key), new Mutations.Stamp(time, false));
            } else if (before == null) {
                batch.put(key(key), after, 0, after.length, new Mutations.Stamp(time, false));
            } else {
                batch.replace(key(key), ByteBuffer.wrap(before), ByteBuffer.wrap(after), time);
            }
            values.compute(key, (same, old) -> after);
            batch.logLastWrite(new LogPosition(time, logged.size()), new byte[] {'u'});
            logged.add(new byte[][] {before, after});
        });
        apply(store, batch);
        model.put(time, values);
    }

    /** Another first byte, and one stretch replaced by another, which may be as long, or at the end. */
    private byte[] changed(byte[] value) {
        int at = random.nextInt(4) == 0 ? value.length : random.nextInt(Long.BYTES, value.length + 1);
        int removed = Math.min(value.length - at, random.nextInt(60));
        byte[] added = bytes(random.nextBoolean() ? removed : random.nextInt(60));
        byte[] changed = ByteBuffer.allocate(value.length - removed + added.length)
                .put(value, 0, at)
                .put(added)
                .put(value, at + removed, value.length - at - removed)
                .array();
        changed[0]++;
        return changed;
    }

    private List<List<? extends Number>> column(long time, int from, int to) {
        List<List<? extends Number>> found = new ArrayList<>();
        for (ColumnCursor cursor = store.at(time).scan(firstBytes, key(from), key(to)); cursor.next(); ) {
            found.add(List.of(
                    ByteBuffer.wrap(cursor.key()).getInt(1),
                    ByteBuffer.wrap(cursor.value()).getLong(cursor.offset()),
                    cursor.wholeBytes()));
        }
        return found;
    }

    private byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }

    private static byte[] valueOf(byte[] version) {
        return version == null ? null : Arrays.copyOf(version, version.length - Long.BYTES);
    }

    private static byte[] key(int number) {
        return ByteBuffer.allocate(1 + Integer.BYTES).put(PREFIX).putInt(number).array();
    }

    private static void apply(VersionedStore target, Mutations batch) {
        target.apply(ByteBuffer.wrap(batch.encode()), new byte[] {1}, (key, value) -> {});
    }
}

package org.ostraca.storage.versioned;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.storage.EngineKind;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.Space;

/** Compares the store with a plain map that is copied at every timestamp. */
class VersionedStoreTest {
    private static final long SEED = 20_240_611;
    private static final byte[] FROM = {'k'};
    private static final byte[] TO = {'l'};

    private final NavigableMap<Long, NavigableMap<Integer, Integer>> model = new TreeMap<>(Map.of(0L, new TreeMap<>()));
    private final Random random = new Random(SEED);
    private long time;

    @ParameterizedTest
    @EnumSource(EngineKind.class)
    void everySnapshotAboveTheHorizonStaysAsItWas(EngineKind kind, @TempDir Path folder) {
        try (VersionedStore store =
                new VersionedStore(kind.open(folder), MemoryTree.of(() -> null).caches())) {
            Deque<Runnable> longReads = new ArrayDeque<>();
            for (int round = 0; round < 60; round++) {
                longReads.add(store.expectReadsAt(store.time()));
                while (longReads.size() > random.nextInt(5)) {
                    longReads.remove().run();
                }
                Deque<Mutations> pending = new ArrayDeque<>();
                PendingView view = store.withPending(pending);
                for (int batch = 0; batch < 2; batch++) {
                    pending.addFirst(new Mutations());
                    write(pending.getFirst(), view);
                }
                assertShows(view, time);
                assertShows(view.remembering(store.at(store.horizon())), store.horizon());
                assertShows(view, time);
                if (round % 7 == 6) {
                    pending.getFirst().expire(store.reachableHorizon(store.time() - 20));
                }
                pending.descendingIterator().forEachRemaining(batch -> apply(store, batch));
                for (long at = store.horizon(); at <= time; at += 3) {
                    assertShows(store.at(at), at);
                }
            }
            assertThat(store.horizon()).isGreaterThan(time / 2);
        }
    }

    @ParameterizedTest
    @EnumSource(EngineKind.class)
    void expiryLeavesNothingOfDeletedKeys(EngineKind kind, @TempDir Path folder) {
        Engine engine = kind.open(folder);
        try (VersionedStore store = new VersionedStore(engine)) {
            Mutations batch = new Mutations();
            batch.put(key(1), new byte[] {7}, 0, 1, new Mutations.Stamp(1, true));
            batch.logLastWrite(new LogPosition(1, 0), new byte[] {'a'});
            batch.delete(key(1), new Mutations.Stamp(2, false));
            batch.logLastWrite(new LogPosition(2, 0), new byte[] {'b'});
            apply(store, batch);
            List<Change> log = new ArrayList<>();
            store.log().read(LogPosition.endOf(0), 2, log::add);
            assertThat(log).extracting(change -> change.position().timestamp()).containsExactly(1L, 2L);
            assertThat(log.get(0).before()).isNull();
            assertThat(log.get(0).after()).startsWith(7);
            assertThat(log.get(1).before()).startsWith(7);
            assertThat(log.get(1).after()).isNull();
            assertThat(log.get(1).note()).containsExactly('b');

            Mutations expiry = new Mutations();
            expiry.expire(2);
            expiry.trimLog(2);
            apply(store, expiry);
            assertThat(engine.get(Space.CURRENT, key(1))).isNull();
            try (EngineCursor history = engine.scan(Space.HISTORY, new byte[] {0}, new byte[] {(byte) 0xFF}, false)) {
                assertThat(history.next()).isFalse();
            }
        }
    }

    @Test
    void aLongReadTakesOneStepBackHoweverOftenAKeyIsWritten() {
        Engine engine = EngineKind.MEMORY.open(Path.of("unused"));
        AtomicInteger gets = new AtomicInteger();
        Engine counting = (Engine) Proxy.newProxyInstance(
                Engine.class.getClassLoader(), new Class<?>[] {Engine.class}, (proxy, method, arguments) -> {
                    gets.addAndGet(method.getName().equals("get") ? 1 : 0);
                    return method.invoke(engine, arguments);
                });
        MemoryTree memory = MemoryTree.of(() -> null);
        try (VersionedStore store = new VersionedStore(counting, memory.caches())) {
            List<Runnable> longReads = new ArrayList<>();
            for (int at = 1; at <= 3_000; at++) {
                Mutations batch = new Mutations();
                batch.put(key(1), new byte[] {(byte) (at % 101)}, 0, 1, new Mutations.Stamp(at, at == 1));
                apply(store, batch);
                if (at % 1_000 == 500) {
                    longReads.add(store.expectReadsAt(at));
                }
            }
            for (int at : List.of(500, 1_500, 2_500)) {
                gets.set(0);
                assertThat(store.at(at).get(key(1))).startsWith(at % 101);
                assertThat(gets).hasValue(2);
            }
            longReads.forEach(Runnable::run);
            assertThat(memory.describe().build().getInt64("reservedBytes").getValue())
                    .isZero();
        }
    }

    private void write(Mutations batch, PendingView view) {
        for (int i = 0; i < 5; i++) {
            NavigableMap<Integer, Integer> next =
                    new TreeMap<>(model.lastEntry().getValue());
            int key = random.nextInt(12);
            Mutations.Stamp stamp =
                    new Mutations.Stamp(++time, view.slot(key(key)).fresh());
            if (next.containsKey(key) && random.nextBoolean()) {
                next.remove(key);
                batch.delete(key(key), stamp);
            } else {
                next.put(key, random.nextInt(100));
                batch.put(key(key), new byte[] {next.get(key).byteValue()}, 0, 1, stamp);
            }
            model.put(time, next);
        }
    }

    private void assertShows(StoreView view, long at) {
        NavigableMap<Integer, Integer> expected = model.get(at);
        assertThat(scan(view, false)).as("seed %d at %d", SEED, at).containsExactlyElementsOf(expected.entrySet());
        assertThat(scan(view, true))
                .containsExactlyElementsOf(expected.descendingMap().entrySet());
        byte[] value = view.get(key(3));
        assertThat(value == null ? null : Integer.valueOf(value[0])).isEqualTo(expected.get(3));
    }

    private static List<Map.Entry<Integer, Integer>> scan(StoreView view, boolean reverse) {
        List<Map.Entry<Integer, Integer>> entries = new ArrayList<>();
        try (EngineCursor cursor = view.scan(FROM, TO, reverse)) {
            while (cursor.next()) {
                entries.add(Map.entry((int) cursor.key()[1], (int) cursor.value()[0]));
            }
        }
        return entries;
    }

    private static void apply(VersionedStore store, Mutations batch) {
        store.apply(ByteBuffer.wrap(batch.encode()), new byte[] {1}, (key, value) -> {});
    }

    private static byte[] key(int number) {
        return new byte[] {'k', (byte) number};
    }

    @Test
    void whatAWriterRemembersNeverHidesALaterVersion() {
        try (VersionedStore store = new VersionedStore(EngineKind.MEMORY.open(Path.of("unused")))) {
            byte[] key = {'k'};
            Deque<Mutations> pending = new ArrayDeque<>();
            PendingView view = store.withPending(pending);
            for (byte at = 1; at <= 3; at++) {
                pending.add(new Mutations());
                pending.getFirst().put(key, new byte[] {at}, 0, 1, new Mutations.Stamp(at, at == 1));
                apply(store, pending.getFirst());
                assertThat(view.remembering(store.at(at)).get(key)).startsWith(at);
                pending.clear();
                view.forgetStored();
                assertThat(view.timestamp(key)).isEqualTo(at);
                assertThat(view.remembering(store.at(1)).get(key)).startsWith(1);
            }
        }
    }
}

package org.ostraca.storage.versioned;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Random;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.storage.EngineKind;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineBatch;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.engine.EngineException;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;

/** Scans jump over deleted keys, and never over a live one. */
class DeadSpansTest {
    private static final long SEED = 7_301;
    private static final int END = Integer.MAX_VALUE;

    private final CountingEngine engine = new CountingEngine();

    @AutoClose
    private final VersionedStore store = new VersionedStore(engine);

    private final Random random = new Random(SEED);
    private long time;

    @ParameterizedTest
    @CsvSource({
        "ascending, false, 1", "ascending, true, 1", "ascending, false, 50", "ascending, true, 50",
        "descending, false, 50", "random, false, 1", "random, true, 1", "random, false, 50"
    })
    void takingFromAQueueCostsTheSameHoweverManyJobsWentBefore(String order, boolean reverse, int burst) {
        IntUnaryOperator position =
                switch (order) {
                    case "ascending" -> job -> job;
                    case "descending" -> job -> END - 1 - job;
                    default -> job -> (job * 0x9E3779B1) & END;
                };
        int jobs = 6_000;
        for (int first = 0; first < jobs; first += burst) {
            if (first == jobs - 1_000) {
                engine.work = 0;
            }
            IntStream.range(first, first + burst).map(position).forEach(key -> write(key, true));
            for (int taken = 0; taken < burst; taken++) {
                write(read(store.withPending(List.of()), 0, END, reverse, 1).get(0), false);
            }
            assertThat(read(store.at(time), 0, END, reverse, 1)).isEmpty();
        }
        assertThat(engine.work / 1_000).as("seeks and steps for each job").isLessThan(60);
    }

    @Test
    void aReaderWhoIsAMomentBehindStillJumps() {
        for (int job = 0; job < 6_000; job++) {
            write(job, true);
            write(job, false);
            read(store.at(time), 0, END, false, 1);
        }
        engine.work = 0;
        assertThat(read(store.at(time - 101), 0, END, false, 1)).containsExactly(5_949);
        assertThat(engine.work).isLessThan(2_000);
    }

    @Test
    void everyScanAgreesWithAModel() {
        NavigableMap<Long, NavigableSet<Integer>> model = new TreeMap<>();
        NavigableSet<Integer> live = new TreeSet<>();
        for (int round = 0; round < 6_000; round++) {
            int key = random.nextInt(400);
            boolean put = live.size() < random.nextInt(12);
            Integer victim = put ? null : live.ceiling(key);
            key = victim == null ? key : victim;
            write(key, put);
            live.remove(key);
            if (put) {
                live.add(key);
            }
            model.put(time, new TreeSet<>(live));
            if (round % 500 == 499) {
                Mutations expiry = new Mutations();
                expiry.expire(time - 300);
                apply(expiry);
            }
            long at = Math.max(store.horizon() + 1, time - (random.nextBoolean() ? 0 : random.nextInt(300)));
            int from = random.nextInt(200);
            int to = from + random.nextInt(300);
            boolean reverse = random.nextBoolean();
            NavigableSet<Integer> expected = model.get(at).subSet(from, true, to, false);
            assertThat(read(store.at(at), from, to, reverse, END))
                    .as("round %d of seed %d", round, SEED)
                    .containsExactlyElementsOf(reverse ? expected.descendingSet() : expected);
        }
    }

    @Test
    void aKeyWrittenWhileItsStretchIsCheckedIsNotLost() {
        bury(100);
        // The first cursor to end is the scan's, and the second that of the check.
        engine.atEnd = () -> engine.atEnd = () -> write(50, true);
        assertThat(read(store.at(time), 0, END, false, END)).isEmpty();
        assertThat(read(store.at(time), 0, END, false, END)).containsExactly(50);
    }

    @Test
    void aKeyOnItsWayToTheEngineIsNotLost() {
        bury(100);
        engine.beforeWrite = () -> read(store.at(store.time()), 0, END, false, END);
        write(50, true);
        assertThat(read(store.at(time), 0, END, false, END)).containsExactly(50);
    }

    @Test
    void moreSpansThanFitLoseNoKey() {
        int keys = 4 * SpanSet.MAX_SPANS;
        bury(keys);
        read(store.at(time), 0, END, false, END);
        List<Integer> revived =
                IntStream.range(0, keys / 2).map(i -> 2 * i).boxed().toList();
        revived.forEach(key -> write(key, true));
        assertThat(read(store.at(time), 0, END, false, END)).isEqualTo(revived);
    }

    @Test
    void aRestoreForgetsTheSpans(@TempDir Path folder) {
        write(50, true);
        store.checkpoint(folder.resolve("checkpoint"));
        bury(100);
        assertThat(read(store.at(time), 0, END, false, END)).isEmpty();
        store.restore(folder.resolve("checkpoint"));
        assertThat(read(store.withPending(List.of()), 0, END, false, END)).containsExactly(50);
    }

    private void bury(int keys) {
        IntStream.range(0, keys).forEach(key -> write(key, false));
    }

    private void write(int key, boolean live) {
        Mutations batch = new Mutations();
        batch.put(key(key), new byte[] {1}, 0, live ? 1 : 0, new Mutations.Stamp(++time, false));
        apply(batch);
    }

    private void apply(Mutations batch) {
        store.apply(ByteBuffer.wrap(batch.encode()), new byte[] {1}, (key, value) -> {});
    }

    private static List<Integer> read(StoreView view, int from, int to, boolean reverse, int limit) {
        List<Integer> keys = new ArrayList<>();
        try (EngineCursor cursor = view.scan(key(from), key(to), reverse)) {
            while (keys.size() < limit && cursor.next()) {
                keys.add(ByteBuffer.wrap(cursor.key()).getInt(1));
            }
        }
        return keys;
    }

    private static byte[] key(int number) {
        return ByteBuffer.allocate(5).put((byte) 'k').putInt(number).array();
    }

    /** Counts seeks and steps, and runs a test's action once at a chosen moment. */
    private static final class CountingEngine implements Engine {
        private final Engine engine = EngineKind.MEMORY.open(Path.of("unused"));
        long work;
        Runnable atEnd = () -> {};
        Runnable beforeWrite = () -> {};

        @Override
        public EngineCursor scan(Space space, byte[] from, byte[] to, boolean reverse) {
            work++;
            EngineCursor cursor = engine.scan(space, from, to, reverse);
            return new EngineCursor() {
                @Override
                public boolean next() {
                    work++;
                    if (cursor.next()) {
                        return true;
                    }
                    Runnable action = atEnd;
                    atEnd = () -> {};
                    action.run();
                    return false;
                }

                @Override
                public byte[] key() {
                    return cursor.key();
                }

                @Override
                public byte[] value() {
                    return cursor.value();
                }

                @Override
                public void close() {
                    cursor.close();
                }
            };
        }

        @Override
        public void write(EngineBatch batch) {
            beforeWrite.run();
            engine.write(batch);
        }

        @Override
        public byte[] get(Space space, byte[] key) {
            return engine.get(space, key);
        }

        @Override
        public void checkpoint(Path directory) {
            engine.checkpoint(directory);
        }

        @Override
        public void restore(Path directory) {
            engine.restore(directory);
        }

        @Override
        public boolean reclaim(List<KeyRange> deleted) {
            return engine.reclaim(deleted);
        }

        @Override
        public long obsoleteBytes(Path checkpoint) {
            return engine.obsoleteBytes(checkpoint);
        }

        @Override
        public EngineException failure() {
            return engine.failure();
        }

        @Override
        public long diskBytes() {
            return engine.diskBytes();
        }

        @Override
        public void close() {
            engine.close();
        }
    }
}

package org.ostraca.shard.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.placement.Token;
import org.ostraca.link.Done;
import org.ostraca.replication.Leadership;
import org.ostraca.replication.LeadershipLostException;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.read.ReadPoints;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.storage.EngineKind;
import org.ostraca.storage.versioned.Mutations;
import org.ostraca.storage.versioned.VersionedStore;

/** The writer against a log whose entries commit only when the test says so. */
class ShardWriterTest {
    private static final byte[] KEY = {'x'};

    private final VersionedStore store = new VersionedStore(EngineKind.MEMORY.open(Path.of("unused")));
    private final ManualLog log = new ManualLog();
    private final HybridClock clock = new HybridClock(SystemEnv.INSTANCE);
    private final ShardWriter writer = new ShardWriter(
            "test",
            log,
            new Draft(
                    store,
                    new AppliedState(SystemEnv.INSTANCE),
                    new TransactionTable(
                            SystemEnv.INSTANCE, 1, MemoryTree.of(() -> null).transactions()),
                    clock,
                    MemoryTree.of(() -> null).newWriter(SystemEnv.INSTANCE)),
            clock);

    @AfterEach
    void stop() {
        writer.close();
    }

    @Test
    void waitingWritesSeeTheBatchInFlightAndShareTheNextEntry() throws Exception {
        CompletableFuture<Integer> first = writer.submit(ShardWriterTest::increment);
        Entry inFlight = log.next();
        List<CompletableFuture<Integer>> later = Stream.generate(() -> writer.submit(ShardWriterTest::increment))
                .limit(3)
                .toList();
        awaitDecided();
        assertThat(first).isNotDone();

        commit(inFlight);
        assertThat(first.get()).isEqualTo(1);
        Entry shared = log.next();
        assertThat(later).noneMatch(CompletableFuture::isDone);
        commit(shared);
        assertThat(Futures.all(later).get()).containsExactly(2, 3, 4);
        assertThat(log.entries).isEmpty();
    }

    @Test
    void anErrorThatSawAnUncommittedWriteIsNeverRevealedIfThatWriteIsLost() throws Exception {
        CompletableFuture<Integer> write = writer.submit(ShardWriterTest::increment);
        Entry inFlight = log.next();
        CompletableFuture<Integer> refused = writer.submit(draft -> {
            throw ErrorCode.DUPLICATE_KEY.error("saw the write in flight");
        });
        awaitDecided();
        assertThat(refused).isNotDone();

        inFlight.applied.completeExceptionally(new LeadershipLostException("deposed"));
        assertThat(codeOf(write)).isEqualTo(ErrorCode.PRIMARY_STEPPED_DOWN.code());
        assertThat(codeOf(refused)).isEqualTo(ErrorCode.NOT_WRITABLE_PRIMARY.code());
        assertThat(codeOf(writer.submit(ShardWriterTest::increment))).isEqualTo(ErrorCode.NOT_WRITABLE_PRIMARY.code());
        assertThat(log.entries).isEmpty();
    }

    @Test
    void aReadAtATimeWaitsForTheWritesInFlightAndLaterOnesComeAboveIt() throws Exception {
        writer.submit(ShardWriterTest::increment);
        Entry inFlight = log.next();
        long time = clock.next() + 60 * HybridClock.ONE_SECOND;
        CompletableFuture<Void> read = new ReadPoints(
                        log,
                        store,
                        new AppliedState(SystemEnv.INSTANCE),
                        writer,
                        new TransactionTable(
                                SystemEnv.INSTANCE, 1, MemoryTree.of(() -> null).transactions()),
                        clock)
                .close(time);
        CompletableFuture<Long> later = writer.submit(Draft::nextTimestamp);
        awaitDecided();
        assertThat(log.entries)
                .as("lease renewals that would let the read go ahead")
                .isEmpty();

        commit(inFlight);
        assertThat(read).as("It still needs a lease up to its time").isNotDone();
        while (!read.isDone() || !later.isDone()) {
            Entry renewal = log.entries.poll(10, TimeUnit.MILLISECONDS);
            if (renewal != null) {
                renewal.applied.complete(null);
            }
        }
        read.get();
        assertThat(later.get()).isGreaterThan(time);
    }

    @Test
    void aDecisionThatChangesNothingWaitsForWhatItReadAndNotForLaterWrites() throws Exception {
        writer.submit(ShardWriterTest::increment);
        Entry inFlight = log.next();
        CompletableFuture<Integer> read =
                writer.submit(draft -> (int) draft.view().getPlain(KEY)[0]);
        CompletableFuture<Integer> later = writer.submit(ShardWriterTest::increment);
        awaitDecided();
        assertThat(log.entries).isEmpty();
        commit(inFlight);
        Entry renewal = Stream.of(log.next(), log.next())
                .filter(entry -> entry.bytes.length == 0)
                .findAny()
                .orElseThrow();
        assertThat(read).isNotDone();
        renewal.applied.complete(null);
        assertThat(read.get()).isEqualTo(1);
        assertThat(later).isNotDone();
    }

    @Test
    void aResultOfCommittedStateNeedsOnlyTheLeaseUnlessItWrote() throws Exception {
        CompletableFuture<Integer> write = writer.submit(ShardWriterTest::increment, result -> true);
        assertThat(log.next().bytes).isNotEmpty();
        CompletableFuture<String> buffered = writer.submit(draft -> "buffered", result -> true);
        Entry renewal = log.next();
        assertThat(buffered).isNotDone();
        renewal.applied.complete(null);
        assertThat(buffered.get()).isEqualTo("buffered");
        assertThat(write).isNotDone();
    }

    @Test
    void aReaderOfSomeLogicalShardsWaitsOnlyForChangesToThem() throws Exception {
        Token written = Token.firstIn(1);
        byte[] document = Keys.concat(Keys.prefix(7, Keys.DOCUMENTS), written.followedBy(KEY));
        writer.perform(
                draft -> draft.changes().put(document, KEY, 0, 1, new Mutations.Stamp(draft.nextTimestamp(), true)));
        Entry inFlight = log.next();
        log.leased = true;

        CompletableFuture<?> same = writer.applied(7, () -> written::equals);
        writer.applied(7, () -> Token.firstIn(2)::equals).get();
        writer.applied(8, () -> written::equals).get();
        assertThat(same).isNotDone();

        writer.perform(draft -> draft.purge(8));
        CompletableFuture<?> redefined = writer.applied(8, () -> token -> false);
        commit(inFlight);
        same.get();
        Entry drop = log.next();
        assertThat(redefined).isNotDone();
        commit(drop);
        redefined.get();
    }

    @Test
    void betweenRegionsAWriteIsProposedWhileOthersAreInFlight() throws Exception {
        log.distance = 8;
        List<CompletableFuture<Integer>> writes = new ArrayList<>();
        List<Entry> inFlight = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            writes.add(writer.submit(ShardWriterTest::increment));
            inFlight.add(log.next());
        }
        writes.add(writer.submit(ShardWriterTest::increment));
        awaitDecided();
        assertThat(log.entries).isEmpty();
        assertThat(writes).noneMatch(CompletableFuture::isDone);

        inFlight.forEach(this::commit);
        commit(log.next());
        assertThat(Futures.all(writes).get()).containsExactly(1, 2, 3, 4, 5, 6, 7, 8, 9);
    }

    @Test
    void aDecisionThatChangesNothingNeedsTheLease() throws Exception {
        CompletableFuture<String> read = writer.submit(draft -> "unchanged");
        Entry renewal = log.next();
        assertThat(read).isNotDone();
        renewal.applied.complete(null);
        assertThat(read.get()).isEqualTo("unchanged");
    }

    @Test
    void aDecisionThatFailsHalfwayIsNeverProposed() {
        CompletableFuture<Integer> broken = writer.submit(draft -> {
            increment(draft);
            throw new IllegalStateException("a bug");
        });
        assertThat(codeOf(broken)).isEqualTo(ErrorCode.NOT_WRITABLE_PRIMARY.code());
        assertThat(log.abandoned).isTrue();
        assertThat(log.entries).isEmpty();
    }

    private static int increment(Draft draft) {
        byte[] value = draft.view().getPlain(KEY);
        int next = value == null ? 1 : value[0] + 1;
        draft.changes().putPlain(KEY, new byte[] {(byte) next});
        return next;
    }

    private void awaitDecided() throws InterruptedException {
        CountDownLatch reached = new CountDownLatch(1);
        writer.submit(draft -> {
            reached.countDown();
            return Done.DONE;
        });
        reached.await();
    }

    private void commit(Entry entry) {
        store.apply(ByteBuffer.wrap(entry.bytes), new byte[] {1}, (key, value) -> {});
        entry.applied.complete(null);
    }

    private static int codeOf(CompletableFuture<?> reply) {
        return reply.handle((value, failure) ->
                        failure == null ? 0 : OstracaException.from(failure).code())
                .join();
    }

    private record Entry(byte[] bytes, CompletableFuture<Void> applied) {}

    private static final class ManualLog implements Leadership {
        final BlockingQueue<Entry> entries = new LinkedBlockingQueue<>();
        volatile boolean abandoned;
        volatile boolean leased;
        volatile long distance;

        Entry next() throws InterruptedException {
            return entries.take();
        }

        @Override
        public long term() {
            return 1;
        }

        @Override
        public long floor() {
            return 0;
        }

        @Override
        public CompletableFuture<Void> propose(byte[] entry, long highestTimestamp) {
            Entry proposed = new Entry(entry, new CompletableFuture<>());
            entries.add(proposed);
            return proposed.applied;
        }

        @Override
        public boolean holdsLease(long timestamp) {
            return leased;
        }

        @Override
        public long distanceNanos() {
            return distance;
        }

        @Override
        public CompletableFuture<Void> renewLease(long timestamp) {
            return propose(new byte[0], timestamp);
        }

        @Override
        public void abandon() {
            abandoned = true;
        }
    }
}

package org.ostraca.replication.lease;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.bson.BsonObjectId;
import org.junit.jupiter.api.Test;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.env.Threads;
import org.ostraca.base.time.HybridClock;
import org.ostraca.replication.DistantLeadership;
import org.ostraca.replication.Leadership;

/** A leadership over a log whose commits take a set time, on a clock that the test moves. */
class DistanceTest implements LeasedLeadership.Log {
    private final ManualEnv env = new ManualEnv();
    private final HybridClock clock = new HybridClock(env);
    private final LeasedLeadership leased = new LeasedLeadership(1, 0, HybridClock.ONE_SECOND, this, env::nanoTime);
    private long commitMillis;
    private int entries;

    @Test
    void anIdleLeaderWithDistantFollowersAlwaysHoldsALeaseForThePresent() {
        commitMillis = 250;
        Leadership leadership = DistantLeadership.over(leased, clock);
        for (int i = 0; i < 100; i++) {
            env.advance(3_017);
            assertThat(leadership.holdsLease(clock.next())).isTrue();
        }
        assertThat(leadership.distanceNanos()).isEqualTo(250_000_000);
    }

    @Test
    void nearbyReplicasAreLeftIdleThoughTheFirstCommitWasSlow() {
        commitMillis = 100;
        Leadership leadership = DistantLeadership.over(leased, clock);
        commitMillis = 3;
        env.advance(60_000);
        assertThat(entries).isEqualTo(2);
        assertThat(leadership.distanceNanos()).isZero();
    }

    @Test
    void followersThatMoveAwayAreNoticedAndAnEndStopsTheRenewals() {
        commitMillis = 3;
        Leadership leadership = DistantLeadership.over(leased, clock);
        commitMillis = 40;
        for (int minute = 0; minute < 2; minute++) {
            env.advance(60_000);
            leadership.propose(new byte[1], clock.next());
        }
        env.advance(10_000);
        assertThat(leadership.holdsLease(clock.next())).isTrue();

        leadership.abandon();
        env.advance(1_000);
        assertThat(env.timers).isEmpty();
    }

    @Override
    public void append(LeasedLeadership source, List<Fragment> batch) {
        entries++;
        env.delay(commitMillis).thenRun(() -> source.applied(batch.get(0).sequence()));
    }

    @Override
    public void flush() {}

    @Override
    public void flushSoon() {}

    @Override
    public void ended(LeasedLeadership source) {
        source.failPending();
    }

    private static final class ManualEnv extends Env {
        private record Timer(long due, Runnable task) {}

        private final PriorityQueue<Timer> timers = new PriorityQueue<>(Comparator.comparingLong(Timer::due));
        private long now;

        void advance(long millis) {
            long end = now + millis;
            while (!timers.isEmpty() && timers.element().due <= end) {
                now = timers.element().due;
                timers.remove().task.run();
            }
            now = end;
        }

        @Override
        public long nanoTime() {
            return TimeUnit.MILLISECONDS.toNanos(now);
        }

        @Override
        public long hostMillis() {
            return now;
        }

        @Override
        public <T> CompletableFuture<T> completeOnTimeout(CompletableFuture<T> future, T value, long millis) {
            timers.add(new Timer(now + millis, () -> future.complete(value)));
            return future;
        }

        @Override
        public Random random() {
            throw new UnsupportedOperationException();
        }

        @Override
        public UUID newUuid() {
            throw new UnsupportedOperationException();
        }

        @Override
        public BsonObjectId newObjectId() {
            throw new UnsupportedOperationException();
        }

        @Override
        public SerialThread newThread(String name) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Threads newThreads(String name) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void block(CompletableFuture<?> future, long millis) {
            throw new UnsupportedOperationException();
        }
    }
}

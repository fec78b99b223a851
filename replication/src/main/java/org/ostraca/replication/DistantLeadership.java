package org.ostraca.replication;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.ostraca.base.env.Env;
import org.ostraca.base.time.HybridClock;

/**
 * A leadership whose followers may be in other regions. It times its commits, and while even the quickest is slow, it
 * renews the lease unasked, so that no read waits for a round trip. Nearby replicas are left to be idle.
 */
public final class DistantLeadership implements Leadership {
    /** Within one region, the quickest commit takes a few milliseconds. */
    private static final int DISTANT_MILLIS = 10;

    /** Long enough for a busy group to have had one commit that waited for nothing else. */
    private static final long WINDOW_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** Of a lease's 750 ms, this leaves 300 for the commit. */
    private static final long RENEWAL_MILLIS = 450;

    private static final byte[] NOTHING = {};

    private final Leadership leadership;
    private final HybridClock clock;
    private final Env env;
    private final long distantNanos;
    private long windowStart;
    private long quickest = Long.MAX_VALUE;
    private long quickestBefore = Long.MAX_VALUE;
    private boolean keeping;
    private volatile long distance;
    private volatile long lastProposed;

    private DistantLeadership(Leadership leadership, HybridClock clock) {
        this.leadership = leadership;
        this.clock = clock;
        env = clock.env();
        distantNanos = TimeUnit.MILLISECONDS.toNanos(env.stepSize(DISTANT_MILLIS));
        windowStart = env.nanoTime();
    }

    /** Begins with an empty entry, to learn the distance. */
    public static Leadership over(Leadership leadership, HybridClock clock) {
        Leadership timed = new DistantLeadership(leadership, clock);
        timed.propose(NOTHING, clock.next());
        return timed;
    }

    @Override
    public long distanceNanos() {
        return distance;
    }

    @Override
    public CompletableFuture<Void> propose(byte[] entry, long highestTimestamp) {
        return timed(() -> leadership.propose(entry, highestTimestamp));
    }

    @Override
    public CompletableFuture<Void> proposeBlocking(byte[] entry, long highestTimestamp) {
        return timed(() -> leadership.proposeBlocking(entry, highestTimestamp));
    }

    private CompletableFuture<Void> timed(Supplier<CompletableFuture<Void>> proposal) {
        long proposed = env.nanoTime();
        CompletableFuture<Void> applied = proposal.get();
        lastProposed = proposed;
        applied.thenRun(() -> committed(proposed));
        return applied;
    }

    private synchronized void committed(long proposed) {
        long now = env.nanoTime();
        if (now - windowStart > WINDOW_NANOS) {
            windowStart = now;
            quickestBefore = quickest;
            quickest = Long.MAX_VALUE;
        }
        quickest = Math.min(quickest, now - proposed);
        long least = Math.min(quickest, quickestBefore);
        distance = least < distantNanos ? 0 : least;
        if (distance != 0 && !keeping) {
            keeping = true;
            env.delay(Math.max(1, millisToRenewal())).thenRun(this::keepLease);
        }
    }

    /** The renewal's commit brings the next call. If it fails, the leadership has ended. */
    private void keepLease() {
        long wait = millisToRenewal();
        if (wait > 0) {
            env.delay(wait).thenRun(this::keepLease);
            return;
        }
        synchronized (this) {
            keeping = false;
        }
        propose(NOTHING, clock.next());
    }

    private long millisToRenewal() {
        return RENEWAL_MILLIS - TimeUnit.NANOSECONDS.toMillis(env.nanoTime() - lastProposed);
    }

    @Override
    public long term() {
        return leadership.term();
    }

    @Override
    public long floor() {
        return leadership.floor();
    }

    @Override
    public boolean holdsLease(long timestamp) {
        return leadership.holdsLease(timestamp);
    }

    @Override
    public CompletableFuture<Void> renewLease(long timestamp) {
        return leadership.renewLease(timestamp);
    }

    @Override
    public void abandon() {
        leadership.abandon();
    }
}

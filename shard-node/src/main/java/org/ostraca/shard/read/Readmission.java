package org.ostraca.shard.read;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.ostraca.base.async.Futures;

/**
 * Says when a replica that has just opened may serve reads as a secondary. After a crash its store is as old as its last
 * flush, and it cannot apply its log until a leader has told it what is committed.
 */
final class Readmission {
    /** With no leader and nothing applied for so long, it is as recent as it can get. */
    static final long STRANDED_MILLIS = 10_000;

    private static final long NOWHERE = Long.MIN_VALUE;

    private final LongSupplier nanoClock;
    private final LongSupplier applied;
    private final Supplier<CompletableFuture<Long>> leadersIndex;
    private final LongFunction<CompletableFuture<Void>> reach;
    private final AtomicBoolean trying = new AtomicBoolean();

    /** When it was last seen to have a leader or to apply an entry. */
    private volatile long quietSince;

    private volatile long quietAt = NOWHERE;
    private volatile long strandedAt = NOWHERE;
    private volatile boolean caughtUp;

    /** @param reach fails unless the replica soon applies the log up to the index */
    Readmission(
            LongSupplier nanoClock,
            LongSupplier applied,
            Supplier<CompletableFuture<Long>> leadersIndex,
            LongFunction<CompletableFuture<Void>> reach) {
        this.applied = applied;
        this.leadersIndex = leadersIndex;
        this.reach = reach;
        this.nanoClock = nanoClock;
    }

    boolean admits() {
        return caughtUp || strandedAt == applied.getAsLong();
    }

    /** It stays so, whatever becomes of the leader. */
    void caughtUp() {
        caughtUp = true;
    }

    /** Compares the replica with its leader, unless that is needless or under way. */
    void attempt() {
        if (caughtUp || !trying.compareAndSet(false, true)) {
            return;
        }
        noteProgress();
        Futures.attempt(leadersIndex)
                .whenComplete((index, failure) -> {
                    if (failure == null) {
                        quietSince = nanoClock.getAsLong();
                    }
                    noteProgress();
                    strandedAt = TimeUnit.NANOSECONDS.toMillis(nanoClock.getAsLong() - quietSince) >= STRANDED_MILLIS
                            ? quietAt
                            : NOWHERE;
                })
                .thenCompose(reach::apply)
                .thenRun(this::caughtUp)
                .whenComplete((done, failure) -> trying.set(false));
    }

    private void noteProgress() {
        long now = applied.getAsLong();
        if (now != quietAt) {
            quietAt = now;
            quietSince = nanoClock.getAsLong();
        }
    }
}

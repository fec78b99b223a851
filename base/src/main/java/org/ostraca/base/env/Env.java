package org.ostraca.base.env;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.bson.BsonObjectId;
import org.bson.BsonTimestamp;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.OstracaException;

/** What one process has of time, timers, threads and randomness. Safe on any thread. */
public abstract class Env {
    /** A limit for {@link #block} that never passes. */
    protected static final long FOREVER = Long.MAX_VALUE;

    /** A worker that waits for longer than this is not merely making a call. */
    private static final long SHORT_WAIT_MILLIS = 100;

    private final AtomicLong lastTimestamp = new AtomicLong();

    /** The date at the monotonic clock's zero. */
    private volatile @Nullable Long origin;

    /** The monotonic clock. */
    public abstract long nanoTime();

    /** The date that the host's clock shows, right or wrong. */
    public abstract long hostMillis();

    /** For the calling thread to use at once. It is no source of secrets. */
    public abstract Random random();

    public abstract UUID newUuid();

    public abstract BsonObjectId newObjectId();

    /** Gives the future this value unless it is done in time, and returns it. What depends on it must not block. */
    public abstract <T> CompletableFuture<T> completeOnTimeout(
            CompletableFuture<T> future, @Nullable T value, long millis);

    public abstract SerialThread newThread(String name);

    /** As many threads as there are tasks. A {@link WorkerPool} bounds them. */
    public abstract Threads newThreads(String name);

    /** Returns when the future is done or the time is up. Throws {@code ShutdownInProgress} on an interrupted thread. */
    protected abstract void block(CompletableFuture<?> future, long millis);

    /** How many threads can compute at once. */
    public int cores() {
        return 1;
    }

    /** A size that bounds one step of some work, and changes no result. The simulator also tries small ones, down to 1. */
    public int stepSize(int usual) {
        return usual;
    }

    /** Lets the simulator count how often its runs come this way. */
    public void reached(RarePath path) {}

    /** The date: the host's until it is {@linkplain #setMillis set}, and from then on untouched by jumps of that. */
    public final long millis() {
        Long known = origin;
        return known == null ? hostMillis() : known + TimeUnit.NANOSECONDS.toMillis(nanoTime());
    }

    public final void setMillis(long millis) {
        origin = millis - TimeUnit.NANOSECONDS.toMillis(nanoTime());
    }

    /** The current second with a counter, greater than any that this process gave before. */
    public final BsonTimestamp newTimestamp() {
        long now = TimeUnit.MILLISECONDS.toSeconds(millis()) << Integer.SIZE;
        return new BsonTimestamp(
                lastTimestamp.updateAndGet(last -> (Long.compareUnsigned(last, now) < 0 ? now : last) + 1));
    }

    public final CompletableFuture<Void> delay(long millis) {
        return completeOnTimeout(new CompletableFuture<>(), null, millis);
    }

    /** A future like the given one, which fails with the error unless that is done in time. The work itself goes on. */
    public final <T> CompletableFuture<T> within(
            long millis, CompletableFuture<T> work, Supplier<OstracaException> error) {
        return work.isDone()
                ? work
                : completeOnTimeout(work.handle((result, failure) -> true), false, millis)
                        .thenCompose(done -> done ? work : failedFuture(error.get()));
    }

    /** Blocks for the result. Never call this on an event loop or a timer, or with a monitor held. */
    public final <T> T await(CompletableFuture<T> future) {
        WorkerPool pool = WorkerPool.current();
        block(future, pool == null ? FOREVER : SHORT_WAIT_MILLIS);
        if (pool != null && !future.isDone()) {
            pool.aside(() -> block(future, FOREVER));
        }
        try {
            return future.join();
        } catch (CompletionException | CancellationException e) {
            throw OstracaException.from(e);
        }
    }

    public final void sleep(long millis) {
        await(delay(millis));
    }
}

package org.ostraca.shard;

import java.util.Queue;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.bson.BsonObjectId;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.env.Threads;

/** Real threads, with a monotonic clock and timers that move only when they are told to. */
public final class ManualEnv extends Env {
    private final Queue<Runnable> timers = new ConcurrentLinkedQueue<>();
    private final AtomicLong nanos = new AtomicLong();
    private int cores = 1;

    public void setCores(int count) {
        cores = count;
    }

    @Override
    public int cores() {
        return cores;
    }

    public void advance(long millis) {
        nanos.addAndGet(TimeUnit.MILLISECONDS.toNanos(millis));
    }

    /** Lets the whole time of the oldest timer pass. */
    public void fireTimer() {
        timers.remove().run();
    }

    @Override
    public long nanoTime() {
        return nanos.get();
    }

    @Override
    public <T> CompletableFuture<T> completeOnTimeout(CompletableFuture<T> future, T value, long millis) {
        timers.add(() -> {
            advance(millis);
            future.complete(value);
        });
        return future;
    }

    @Override
    public Threads newThreads(String name) {
        return SystemEnv.INSTANCE.newThreads(name);
    }

    @Override
    public long hostMillis() {
        throw new UnsupportedOperationException();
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
    protected void block(CompletableFuture<?> future, long millis) {
        throw new UnsupportedOperationException();
    }
}

package org.ostraca.wire.async;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.wire.error.ErrorCode;

/**
 * Bounded threads for work that may block or run long. Idle threads end. Work goes to the thread that was busy last, whose
 * caches are warm: a fixed pool would take all its threads in turn.
 */
public final class WorkerPool implements AutoCloseable {
    private static final int MAX_QUEUED_TASKS = 10_000;

    private final int size;
    private final ExecutorService threads;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private int running;

    public WorkerPool(String name, int size) {
        this.size = size;
        threads = Executors.newCachedThreadPool(new DefaultThreadFactory(name, true));
    }

    public <T> CompletableFuture<T> submit(Supplier<T> work) {
        try {
            return CompletableFuture.supplyAsync(work, this::execute);
        } catch (RejectedExecutionException e) {
            return failedFuture(
                    threads.isShutdown()
                            ? ErrorCode.SHUTDOWN_IN_PROGRESS.error("The server is stopping")
                            : ErrorCode.EXCEEDED_TIME_LIMIT.error("The server is overloaded: try again later"));
        }
    }

    private void execute(Runnable task) {
        if (!startsNow(task)) {
            return;
        }
        try {
            threads.execute(() -> {
                for (Runnable next = task; next != null; next = nextWaiting()) {
                    next.run();
                }
            });
        } catch (RuntimeException | Error noThread) {
            synchronized (this) {
                running--;
            }
            throw noThread;
        }
    }

    private synchronized boolean startsNow(Runnable task) {
        if (threads.isShutdown() || waiting.size() == MAX_QUEUED_TASKS) {
            throw new RejectedExecutionException();
        }
        if (running == size) {
            waiting.add(task);
            return false;
        }
        running++;
        return true;
    }

    private synchronized @Nullable Runnable nextWaiting() {
        if (waiting.isEmpty() || threads.isShutdown()) {
            running--;
            return null;
        }
        return waiting.remove();
    }

    /** The tasks that are running or waiting. */
    public synchronized int load() {
        return running + waiting.size();
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}

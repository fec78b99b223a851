package org.ostraca.base.async;

import static java.util.concurrent.CompletableFuture.failedFuture;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/**
 * Bounded threads for work that may block or run long. Idle threads end. Work goes to the thread that was busy last, whose
 * caches are warm: a fixed pool would take all its threads in turn. A task that has waited for a while in
 * {@link Futures#await} gives its place to the next one.
 */
public final class WorkerPool implements AutoCloseable {
    private static final int MAX_QUEUED_TASKS = 10_000;

    /** Past this many, a task fails rather than wait on, since each still has a thread's stack. */
    private static final int MAX_SET_ASIDE = 2_000;

    private static final ThreadLocal<@Nullable WorkerPool> CURRENT = new ThreadLocal<>();

    private final int size;
    private final ExecutorService threads;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private int running;
    private int setAside;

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
                            : overloaded());
        }
    }

    private void execute(Runnable task) {
        if (startsNow(task)) {
            start(task);
        }
    }

    private void start(Runnable task) {
        try {
            threads.execute(() -> {
                CURRENT.set(this);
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
        if (running >= size) {
            waiting.add(task);
            return false;
        }
        running++;
        return true;
    }

    private synchronized @Nullable Runnable nextWaiting() {
        if (waiting.isEmpty() || running > size || threads.isShutdown()) {
            running--;
            return null;
        }
        return waiting.remove();
    }

    /** The pool that this thread works for. */
    static @Nullable WorkerPool current() {
        return CURRENT.get();
    }

    /** Blocks the calling task until the future is done, while other tasks have its place. */
    <T> T awaitAside(Future<T> future) throws ExecutionException, InterruptedException {
        synchronized (this) {
            if (setAside == MAX_SET_ASIDE) {
                throw overloaded();
            }
            setAside++;
        }
        try {
            Runnable next = nextWaiting();
            if (next != null) {
                start(next);
            }
            return future.get();
        } catch (RejectedExecutionException stopping) {
            throw new InterruptedException();
        } finally {
            synchronized (this) {
                setAside--;
                running++;
            }
        }
    }

    private static OstracaException overloaded() {
        return ErrorCode.EXCEEDED_TIME_LIMIT.error("The server is overloaded: try again later");
    }

    /** The tasks that are running or waiting. */
    public synchronized int load() {
        return running + setAside + waiting.size();
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}

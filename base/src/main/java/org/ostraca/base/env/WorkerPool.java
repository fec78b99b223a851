package org.ostraca.base.env;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/**
 * Bounded threads for work that may block or run long. Idle threads end. Work goes to the thread that was busy last, whose
 * caches are warm: a fixed pool would take all its threads in turn. A task that has waited for a while in
 * {@link Env#await} gives its place to the next one.
 */
public final class WorkerPool implements Executor, AutoCloseable {
    private static final int MAX_QUEUED_TASKS = 10_000;

    /** Past this many, a task fails rather than wait on, since each still has a thread's stack. */
    private static final int MAX_SET_ASIDE = 2_000;

    private static final ThreadLocal<@Nullable WorkerPool> CURRENT = new ThreadLocal<>();

    private final int size;
    private final Env env;
    private final Threads threads;
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private int running;
    private int setAside;
    private volatile boolean closed;

    public WorkerPool(Env env, String name, int size) {
        this.env = env;
        this.size = size;
        threads = env.newThreads(name);
    }

    public Env env() {
        return env;
    }

    public boolean isClosed() {
        return closed;
    }

    public <T> CompletableFuture<T> submit(Supplier<T> work) {
        try {
            return CompletableFuture.supplyAsync(work, this);
        } catch (OstracaException refusal) {
            return failedFuture(refusal);
        }
    }

    /** Throws a client's error if it is closed or overloaded. The task must not throw. */
    @Override
    public void execute(Runnable task) {
        try {
            if (startsNow(task)) {
                start(task);
            }
        } catch (RejectedExecutionException e) {
            throw closed ? stopping() : overloaded();
        }
    }

    private void start(Runnable task) {
        try {
            threads.execute(() -> {
                CURRENT.set(this);
                try {
                    for (Runnable next = task; next != null; next = nextWaiting()) {
                        next.run();
                    }
                } finally {
                    CURRENT.remove();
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
        if (closed || waiting.size() == MAX_QUEUED_TASKS) {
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
        if (waiting.isEmpty() || running > size || closed) {
            running--;
            return null;
        }
        return waiting.remove();
    }

    /** The pool that this thread works for. */
    public static @Nullable WorkerPool current() {
        return CURRENT.get();
    }

    /** Runs a wait of the calling task, while other tasks have its place. */
    void aside(Runnable wait) {
        Runnable rejoin = stepAside();
        try {
            wait.run();
        } finally {
            rejoin.run();
        }
    }

    /** Gives the calling task's place to other tasks, until it runs what this returns. */
    public Runnable stepAside() {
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
            return this::rejoin;
        } catch (RuntimeException | Error e) {
            rejoin();
            if (e instanceof RejectedExecutionException) {
                throw stopping();
            }
            throw e;
        }
    }

    private synchronized void rejoin() {
        setAside--;
        running++;
    }

    static OstracaException stopping() {
        return ErrorCode.SHUTDOWN_IN_PROGRESS.error("The server is stopping");
    }

    public static OstracaException overloaded() {
        return ErrorCode.EXCEEDED_TIME_LIMIT.error("The server is overloaded: try again later");
    }

    /** The tasks that are running or waiting. */
    public synchronized int load() {
        return running + setAside + waiting.size();
    }

    @Override
    public void close() {
        closed = true;
        threads.interrupt();
    }
}

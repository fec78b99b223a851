package org.ostraca.shard.write;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.WorkerPool;

/**
 * The threads that run one shard's scripts. They are not the node's, on which scripts wait for searches.
 *
 * <p>Most scripts take little longer than a switch of threads. So they queue for a few <b>lanes</b>, where they run back to back
 * with warm caches, and share log entries. A lane whose script waits or runs long gives its place to a new one.
 */
final class ScriptWorkers {
    private static final int THREADS = 32;
    private static final int MAX_WAITING = 10_000;

    /** A task keeps its place for this long. */
    private static final long TURN_MILLIS = 2;

    private static final ThreadLocal<@Nullable Lane> CURRENT = new ThreadLocal<>();

    private final Env env;
    private final WorkerPool pool;

    /** For scripts that others set off, which must not queue behind those. */
    private final WorkerPool nested;

    private final int places;
    private final Queue<Task<?>> waiting = new ArrayDeque<>();
    private final List<Lane> lanes = new ArrayList<>();
    private @Nullable Runnable deferred;
    private boolean watching;

    private record Task<T>(Supplier<T> work, CompletableFuture<T> result) {
        void run() {
            result.completeAsync(work, Runnable::run);
        }
    }

    private static final class Lane {
        long placeUntilNanos;
    }

    ScriptWorkers(Env env, String shard) {
        this.env = env;
        pool = new WorkerPool(env, "script-" + shard, THREADS);
        nested = new WorkerPool(env, "nested-script-" + shard, THREADS);
        // A busy lane keeps its thread, so some must be left for the work that does not queue here.
        places = Math.max(1, Math.min(env.cores(), THREADS) / 2);
    }

    /** Whether the calling thread is one of them. */
    boolean isCurrent() {
        return WorkerPool.current() == pool || WorkerPool.current() == nested;
    }

    /** For the work of a script that waits for it, and may have used up half of its own thread's stack. */
    <T> CompletableFuture<T> runNested(Supplier<T> work) {
        return nested.submit(work);
    }

    /** For work that holds a snapshot or locks already: on this thread if it is one of them, or else on another. */
    <T> CompletableFuture<T> runNow(Supplier<T> work) {
        return isCurrent() ? CompletableFuture.supplyAsync(work, Runnable::run) : pool.submit(work);
    }

    <T> CompletableFuture<T> enqueue(Supplier<T> work) {
        Task<T> task = new Task<>(work, new CompletableFuture<>());
        synchronized (this) {
            if (waiting.size() == MAX_WAITING) {
                return CompletableFuture.failedFuture(WorkerPool.overloaded());
            }
            waiting.add(task);
        }
        spread();
        return task.result;
    }

    /**
     * If tasks are waiting, runs the action once they are done, or within a turn. Otherwise it returns false, and the caller acts
     * itself. Either way an action that was put off before is dropped.
     */
    synchronized boolean defer(Runnable action) {
        deferred = waiting.isEmpty() ? null : action;
        watch();
        return deferred != null;
    }

    /** The calling task is about to wait. */
    void giveWay() {
        Lane lane = CURRENT.get();
        if (lane != null) {
            synchronized (this) {
                lanes.remove(lane);
            }
            spread();
        }
    }

    /** Starts a lane for each place that is free. */
    private void spread() {
        while (true) {
            Lane lane = new Lane();
            Task<?> first = take(lane);
            if (first == null) {
                return;
            }
            try {
                pool.execute(() -> work(lane, first));
            } catch (RuntimeException | Error noThread) {
                first.result.completeExceptionally(noThread);
            }
        }
    }

    private void work(Lane lane, Task<?> first) {
        CURRENT.set(lane);
        try {
            for (Task<?> next = first; next != null; next = take(lane)) {
                next.run();
            }
        } finally {
            CURRENT.remove();
            runDeferred();
        }
    }

    /** Null ends the lane. */
    private synchronized @Nullable Task<?> take(Lane lane) {
        long now = env.nanoTime();
        lanes.removeIf(other -> other.equals(lane) || other.placeUntilNanos - now <= 0);
        if (waiting.isEmpty() || lanes.size() >= places) {
            watch();
            return null;
        }
        lane.placeUntilNanos = now + TimeUnit.MILLISECONDS.toNanos(TURN_MILLIS);
        lanes.add(lane);
        return waiting.remove();
    }

    private synchronized void watch() {
        if (!waiting.isEmpty() && !watching) {
            watching = true;
            env.delay(TURN_MILLIS).thenRun(this::endTurn);
        }
    }

    private void endTurn() {
        synchronized (this) {
            watching = false;
        }
        runDeferred();
        spread();
    }

    private void runDeferred() {
        Runnable action;
        synchronized (this) {
            action = deferred;
            deferred = null;
        }
        if (action != null) {
            action.run();
        }
    }
}

package org.ostraca.base.async;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/** What {@link CompletableFuture} lacks on Java 17. */
public final class Futures {
    /** A worker that waits for longer than this is not merely making a call. */
    private static final long SHORT_WAIT_MILLIS = 100;

    private Futures() {}

    /** Starts work whose first part may throw, so that the caller has one place to look for failure. */
    public static <T> CompletableFuture<T> attempt(Supplier<CompletableFuture<T>> work) {
        try {
            return work.get();
        } catch (RuntimeException | StackOverflowError e) {
            return failedFuture(e);
        }
    }

    /** Runs the step until it yields false, in constant stack. */
    public static CompletableFuture<Void> repeat(Supplier<CompletableFuture<Boolean>> step) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        repeat(step, done);
        return done;
    }

    private static void repeat(Supplier<CompletableFuture<Boolean>> step, CompletableFuture<Void> done) {
        CompletableFuture<Boolean> again = attempt(step);
        while (again.isDone() && !again.isCompletedExceptionally() && again.join()) {
            again = attempt(step);
        }
        again.whenComplete((more, failure) -> {
            if (failure != null) {
                done.completeExceptionally(failure);
            } else if (more) {
                repeat(step, done);
            } else {
                done.complete(null);
            }
        });
    }

    /** Completes when all have, with their results in order or with one of their failures. */
    public static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
    }

    public static CompletableFuture<Void> delay(long millis) {
        return CompletableFuture.runAsync(
                () -> {}, CompletableFuture.delayedExecutor(millis, TimeUnit.MILLISECONDS, Runnable::run));
    }

    private static <T> T awaitAsWorker(CompletableFuture<T> future, WorkerPool pool)
            throws ExecutionException, InterruptedException {
        try {
            return future.get(SHORT_WAIT_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException stillWaiting) {
            return pool.awaitAside(future);
        }
    }

    /** A future like the given one, which fails with the error unless that is done in time. The work itself goes on. */
    public static <T> CompletableFuture<T> within(
            long millis, CompletableFuture<T> work, Supplier<OstracaException> error) {
        return work.isDone()
                ? work
                : work.copy()
                        .orTimeout(millis, TimeUnit.MILLISECONDS)
                        .exceptionallyCompose(
                                failure -> failedFuture(failure instanceof TimeoutException ? error.get() : failure));
    }

    /** Blocks for the result. Never call this on an event loop. */
    public static <T> T await(CompletableFuture<T> future) {
        WorkerPool pool = WorkerPool.current();
        try {
            return pool == null ? future.get() : awaitAsWorker(future, pool);
        } catch (ExecutionException e) {
            throw OstracaException.from(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ErrorCode.SHUTDOWN_IN_PROGRESS.error("The server is stopping");
        }
    }
}

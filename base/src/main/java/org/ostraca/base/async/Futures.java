package org.ostraca.base.async;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** What {@link CompletableFuture} lacks on Java 17. */
public final class Futures {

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
}

package org.ostraca.router.monitor;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.time.Deadline;

/** A value that all who ask within a while share, so that the cluster's work does not grow with their number. */
final class Shared<T> {
    private final long freshMillis;
    private final Supplier<T> source;
    private final Deadline age;
    private final Env env;
    private @Nullable CompletableFuture<T> latest;

    Shared(Env env, long freshMillis, Supplier<T> source) {
        this.env = env;
        this.freshMillis = freshMillis;
        this.source = source;
        age = new Deadline(env, 0);
    }

    T get() {
        CompletableFuture<T> mine = new CompletableFuture<>();
        CompletableFuture<T> theirs = claim(mine);
        if (theirs == null) {
            try {
                T value = source.get();
                age.restart(0);
                mine.complete(value);
            } catch (RuntimeException | Error e) {
                mine.completeExceptionally(e);
            }
        }
        return env.await(theirs == null ? mine : theirs);
    }

    /** Null if it is for the caller to get the value. */
    private synchronized @Nullable CompletableFuture<T> claim(CompletableFuture<T> mine) {
        if (latest == null
                || latest.isCompletedExceptionally()
                || (latest.isDone() && age.elapsedMillis() > freshMillis)) {
            latest = mine;
            return null;
        }
        return latest;
    }
}

package org.ostraca.base.async;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.OstracaException;

/** The pauses of one retry loop: short at first, then steady, until its patience is spent. */
public final class Backoff {
    private static final long LONGEST_PAUSE_MILLIS = 50;

    private final Env env;
    private final long giveUpNanos;
    private volatile long pauseMillis;

    public Backoff(Env env, Duration patience) {
        this.env = env;
        giveUpNanos = env.nanoTime() + patience.toNanos();
    }

    public boolean exhausted() {
        return env.nanoTime() - giveUpNanos > 0;
    }

    public CompletableFuture<Void> pause() {
        long millis = pauseMillis;
        pauseMillis = Math.min(LONGEST_PAUSE_MILLIS, millis * 2 + 1);
        return env.delay(millis);
    }

    /** Runs the work, and after a pause again, for as long as it fails with an error that passes and patience lasts. */
    public <T> CompletableFuture<T> retry(Supplier<CompletableFuture<T>> work, Predicate<OstracaException> passing) {
        return work.get().exceptionallyCompose(failure -> {
            OstracaException error = OstracaException.from(failure);
            return passing.test(error) && !exhausted()
                    ? pause().thenCompose(later -> retry(work, passing))
                    : failedFuture(error);
        });
    }
}

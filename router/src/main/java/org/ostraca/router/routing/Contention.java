package org.ostraca.router.routing;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.ostraca.base.env.Env;
import org.ostraca.link.Done;

/**
 * Has the ordered writes of one router take turns at a collection for a while after they have conflicted. Transactions
 * on several shards would otherwise keep aborting each other. A turn is only a hint: nobody waits long for one.
 */
public final class Contention {
    private static final long LASTS_MILLIS = 2_000;
    private static final long PATIENCE_MILLIS = 200;

    private final Env env;

    /** For each contended collection, the end of the last turn that was asked for. */
    private final Map<Long, CompletableFuture<?>> lastTurns = new ConcurrentHashMap<>();

    Contention(Env env) {
        this.env = env;
    }

    public void note(long collection) {
        if (lastTurns.putIfAbsent(collection, completedFuture(null)) == null) {
            env.delay(LASTS_MILLIS).thenRun(() -> lastTurns.remove(collection));
        }
    }

    public boolean isContended(long collection) {
        return lastTurns.containsKey(collection);
    }

    public <T> CompletableFuture<T> inTurn(long collection, Supplier<CompletableFuture<T>> work) {
        CompletableFuture<Done> ended = new CompletableFuture<>();
        CompletableFuture<?> before = lastTurns.replace(collection, ended);
        if (before == null) {
            return work.get();
        }
        return env.completeOnTimeout(before.thenApply(done -> Done.DONE), Done.DONE, PATIENCE_MILLIS)
                .thenCompose(turn -> work.get())
                .whenComplete((result, failure) -> ended.complete(Done.DONE));
    }
}

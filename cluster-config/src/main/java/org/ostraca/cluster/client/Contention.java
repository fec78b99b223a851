package org.ostraca.cluster.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.ostraca.base.env.Env;
import org.ostraca.link.Done;

/** Has transactions take turns at something, such as a collection, for a while after they have conflicted there. They would otherwise keep aborting each other.
 * A turn is only a hint: nobody waits long for one. */
public final class Contention {
    private static final long LASTS_MILLIS = 2_000;
    private static final long PATIENCE_MILLIS = 200;

    private final Env env;

    /** For each contended place, the end of the last turn that was asked for. */
    private final Map<Long, CompletableFuture<?>> lastTurns = new ConcurrentHashMap<>();

    public Contention(Env env) {
        this.env = env;
    }

    public void note(long place) {
        if (lastTurns.putIfAbsent(place, completedFuture(null)) == null) {
            env.delay(LASTS_MILLIS).thenRun(() -> lastTurns.remove(place));
        }
    }

    public boolean isContended(long place) {
        return lastTurns.containsKey(place);
    }

    public <T> CompletableFuture<T> inTurn(long place, Supplier<CompletableFuture<T>> work) {
        CompletableFuture<Done> ended = new CompletableFuture<>();
        CompletableFuture<?> before = lastTurns.replace(place, ended);
        if (before == null) {
            return work.get();
        }
        return env.completeOnTimeout(before.thenApply(done -> Done.DONE), Done.DONE, PATIENCE_MILLIS)
                .thenCompose(turn -> work.get())
                .whenComplete((result, failure) -> ended.complete(Done.DONE));
    }
}

package org.ostraca.router.routing;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.client.GroupClient;

/** Waits out the refusals that one operation meets while a definition changes. */
public final class Refusals {
    /** A definition that has not reached its shards after this long will not soon. */
    private static final Duration STALE_PATIENCE = Duration.ofSeconds(30);

    private final Cluster cluster;
    private final Namespace namespace;
    private final Operation operation;
    private volatile @Nullable Backoff backoff;

    public Refusals(Cluster cluster, Namespace namespace, Operation operation) {
        this.cluster = cluster;
        this.namespace = namespace;
        this.operation = operation;
    }

    /** Completes when it is time to try again. A fence is waited for as long as the client allows. */
    public CompletableFuture<Void> waitOut(OstracaException refusal) {
        operation.deadline().check();
        Backoff current = backoff;
        boolean stale = refusal.is(ErrorCode.STALE_CONFIG);
        if (current == null || (!stale && current.exhausted())) {
            current = new Backoff(cluster.env(), STALE_PATIENCE);
            backoff = current;
        }
        if (stale) {
            if (current.exhausted()) {
                throw ErrorCode.EXCEEDED_TIME_LIMIT.error(
                        "A change to " + namespace + " has not reached all its shards: is one down?");
            }
            cluster.forget(namespace);
        }
        return operation.cost().heldBack(cluster.env(), refusal, current.pause());
    }

    /** The operation got somewhere, so its patience starts anew. */
    public void progressed() {
        backoff = null;
    }

    /** Runs the work with the collection's route, or with none if it does not exist, until no shard refuses. */
    public <T> CompletableFuture<T> routed(Function<Optional<Route>, CompletableFuture<T>> work) {
        return retried(() -> cluster.route(namespace, operation).thenCompose(work));
    }

    /** Runs the work until no shard refuses. */
    public <T> CompletableFuture<T> retried(Supplier<CompletableFuture<T>> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        attempt(work, result);
        return result;
    }

    private <T> void attempt(Supplier<CompletableFuture<T>> work, CompletableFuture<T> result) {
        Futures.attempt(work).whenComplete((value, failure) -> {
            if (failure == null) {
                result.complete(value);
                return;
            }
            OstracaException error = OstracaException.from(failure);
            Futures.attempt(() -> GroupClient.isRefusal(error) ? waitOut(error) : failedFuture(error))
                    .whenComplete((waited, fatal) -> {
                        if (fatal == null) {
                            attempt(work, result);
                        } else {
                            result.completeExceptionally(fatal);
                        }
                    });
        });
    }
}

package org.ostraca.router.routing;

import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Function;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.cluster.catalog.TransactionId;

/**
 * Sessions of the router's own, for writes that it makes retryable because drivers do not. A shard keeps records of each
 * session's latest command, so they are used again.
 */
public final class SpareSessions {
    private final Env env;
    private final Deque<TransactionId> idle = new ConcurrentLinkedDeque<>();

    SpareSessions(Env env) {
        this.env = env;
    }

    public <T> CompletableFuture<T> use(Function<TransactionId, CompletableFuture<T>> write) {
        TransactionId last = idle.poll();
        TransactionId next = last == null
                ? new TransactionId(env.newUuid(), 1)
                : new TransactionId(last.session(), last.txnNumber() + 1);
        return Futures.attempt(() -> write.apply(next)).whenComplete((result, failure) -> idle.push(next));
    }
}

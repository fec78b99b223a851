package org.ostraca.shard;

import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.storage.engine.EngineException;

/**
 * What a replica's own state means for a request that has failed on it.
 *
 * @param damage why its store has failed, if it has
 * @param lone whether its group has no other replica
 */
record ReplicaCondition(String group, @Nullable EngineException damage, boolean closed, boolean lone) {
    /** A request that meets a failed store goes to another replica, as if this one had lost its lead or its node. */
    RuntimeException explain(Throwable failure) {
        Throwable thrown =
                failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
        boolean uncoded = !(thrown instanceof OstracaException coded)
                || coded.is(ErrorCode.INTERNAL_ERROR)
                || (closed && coded.is(ErrorCode.INTERRUPTED));
        if (!uncoded || (damage == null && !closed)) {
            return failure instanceof CompletionException wrapped ? wrapped : new CompletionException(failure);
        }
        String reason = damage == null ? "it is closed" : Replicas.reasonOf(damage);
        return damage != null && lone && !closed
                ? ErrorCode.INTERNAL_ERROR.error("The only replica of " + group + " cannot read its files. " + reason)
                : ErrorCode.PRIMARY_STEPPED_DOWN.error("This replica of " + group + " is out of service: " + reason);
    }
}

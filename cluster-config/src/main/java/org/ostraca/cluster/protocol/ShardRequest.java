package org.ostraca.cluster.protocol;

import java.util.concurrent.CompletableFuture;

/** A request that a replica of a shard answers. */
public sealed interface ShardRequest<R extends Record> extends ClusterRequest<R>
        permits ReadRequest, WriteRequest, TransactionRequest, JobRequest, ChangeRequest, InsightRequest {
    CompletableFuture<R> dispatch(Handlers handlers);

    @Override
    default CompletableFuture<R> deliver(String group, Receiver receiver) {
        return receiver.shard(group, this);
    }

    /** A replica that does not lead throws for all but the reads. */
    interface Handlers {
        ReadRequest.Handler reads();

        WriteRequest.Handler writes();

        TransactionRequest.Handler transactions();

        JobRequest.Handler jobs();

        ChangeRequest.Handler changes();

        InsightRequest.Handler insights();
    }
}

package org.ostraca.cluster.protocol;

import java.util.concurrent.CompletableFuture;
import org.ostraca.link.Request;

/** Anything that a shard node can be asked. Each family has a handler with one method for each of its requests. */
public sealed interface ClusterRequest<R extends Record> extends Request<R>
        permits NodeRequest, CatalogRequest, ShardRequest, DiagnosisRequest {
    CompletableFuture<R> deliver(String group, Receiver receiver);

    interface Receiver {
        NodeRequest.Handler node(String group);

        CatalogRequest.Handler catalog();

        DiagnosisRequest.Handler diagnosis();

        <R extends Record> CompletableFuture<R> shard(String group, ShardRequest<R> request);
    }
}

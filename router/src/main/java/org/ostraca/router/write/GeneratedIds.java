package org.ostraca.router.write;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.router.routing.Cluster;

/** The ids for documents that a client inserts without one. A retry gets the same, since an id can be a shard key. */
public final class GeneratedIds {
    private static final String IDS = "ids";

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private GeneratedIds() {}

    public static CompletableFuture<Supplier<BsonValue>> of(
            Cluster cluster, @Nullable TransactionId retry, List<BsonDocument> documents) {
        long missing = retry == null
                ? 0
                : documents.stream()
                        .filter(document -> !document.containsKey("_id"))
                        .count();
        if (retry == null || missing == 0) {
            return completedFuture(cluster.env()::newObjectId);
        }
        Doc ids = Doc.doc()
                .addArray(
                        IDS,
                        Stream.generate(cluster.env()::newObjectId)
                                .limit(missing)
                                .toList());
        WriteRequest.Choose choose = new WriteRequest.Choose(retry, 0, 0, RawDocument.of(ids.build()));
        return choose(cluster, choose).thenApply(chosen -> {
            Iterator<BsonValue> agreed = chosen.choice().getArray(IDS).iterator();
            return () -> agreed.hasNext() ? agreed.next() : cluster.env().newObjectId();
        });
    }

    /** The session's bucket may be on the move. */
    private static CompletableFuture<WriteRequest.Chosen> choose(Cluster cluster, WriteRequest.Choose request) {
        Token home = Token.of(request.retry().session());
        return new Backoff(cluster.env(), PATIENCE)
                .retry(
                        () -> cluster.topology()
                                .thenCompose(topology ->
                                        cluster.ask(topology.buckets().owner(home), request)),
                        GroupClient::isRefusal);
    }
}

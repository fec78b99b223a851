package org.ostraca.cluster.client;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.Records;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.link.Done;

/** The collections that a client's transaction has made. They are {@link Provisional} until it ends. */
public final class Creations {
    private final ClusterClient cluster;
    private final TransactionId transaction;

    /** Also those whose request got no answer. */
    private final Set<Namespace> attempted = ConcurrentHashMap.newKeySet();

    private final Set<Namespace> created = ConcurrentHashMap.newKeySet();
    private final Set<Namespace> written = ConcurrentHashMap.newKeySet();

    Creations(ClusterClient cluster, TransactionId transaction) {
        this.cluster = cluster;
        this.transaction = transaction;
    }

    /** Creates a collection or its indexes, and returns the fields of the reply. */
    public CompletableFuture<BsonDocument> create(Ddl creation) {
        Namespace namespace = creation.namespace();
        attempted.add(namespace);
        return run(cluster.env().newUuid(), new Ddl.InTransaction(transaction, creation, written.contains(namespace)))
                .thenApply(fields -> {
                    BsonDocument reply = Doc.doc().addAll(fields).build();
                    if (reply.remove(Ddl.InTransaction.PROVISIONAL) != null) {
                        created.add(namespace);
                    }
                    return reply;
                });
    }

    public void noteWrite(Namespace namespace) {
        if (created.contains(namespace)) {
            written.add(namespace);
        }
    }

    List<Namespace> created() {
        return List.copyOf(created);
    }

    boolean isEmpty() {
        return created.isEmpty();
    }

    /** Fails with WriteConflict if one has been taken from it. Sent again, it gives the same answer. */
    CompletableFuture<?> beginCommit(@Nullable String decisionShard) {
        return created.isEmpty()
                ? completedFuture(Done.DONE)
                : run(
                        UUID.nameUUIDFromBytes(Records.toBytes(transaction)),
                        new Ddl.BeginCommit(transaction, created(), decisionShard));
    }

    /** Has them kept or dropped, by the transaction's end. If this fails, the coordinator does it unasked. */
    CompletableFuture<?> settle() {
        return Futures.all(attempted.stream()
                        .map(name -> run(cluster.env().newUuid(), new Ddl.Settle(name, transaction)))
                        .toList())
                .handle((settled, failure) -> Done.DONE);
    }

    private CompletableFuture<BsonDocument> run(UUID job, Ddl ddl) {
        return cluster.ask(ReplicaGroup.CATALOG, new CatalogRequest.RunJob(job, ddl))
                .thenApply(Outcome::orThrow);
    }
}

package org.ostraca.router.write;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.Collation;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.link.Request;
import org.ostraca.query.QueryContext;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Route;

/** What holds for every statement of a write command. */
public record WriteOptions(
        Namespace namespace,
        Operation operation,
        boolean ordered,
        boolean bypassValidation,
        @Nullable TransactionId retry) {

    /** Has one shard run statements, in the command's transaction if there is one. */
    CompletableFuture<List<Result>> send(Cluster cluster, Route route, String shard, List<Statement> statements) {
        WriteRequest.Write request = request(route, statements);
        Transaction transaction = operation.transaction();
        if (transaction != null) {
            transaction.creations().noteWrite(namespace);
        }
        CompletableFuture<WriteRequest.Results> reply = transaction == null
                ? ask(cluster, shard, request)
                : transaction
                        .write(shard, request, route.topology().buckets())
                        .thenApply(written -> WriteRequest.Results.of(written.results().stream()
                                        .map(result -> written.refused().getOrDefault(result.id(), result))
                                        .toList())
                                .plus(written.effort()));
        return reply.thenApply(results -> {
            operation.cost().add(shard, results.units(), results.effort());
            return results.results();
        });
    }

    WriteRequest.Write request(Route route, List<Statement> statements) {
        CollectionDefinition collection = route.collection();
        return new WriteRequest.Write(
                collection.id(),
                collection.version(),
                statements,
                ordered,
                bypassValidation,
                retry,
                null,
                operation.id(),
                WriteRequest.Author.CLIENT);
    }

    /** Asks a shard within the command's time limit, and notes it as one that the write concern is about. */
    <R extends Record> CompletableFuture<R> ask(Cluster cluster, String shard, Request<R> request) {
        operation.deadline().check();
        operation.cost().add(shard, 0);
        return cluster.client().ask(shard, request, operation.deadline());
    }

    CompletableFuture<?> createCollection(Cluster cluster) {
        return cluster.create(new Ddl.Create(namespace, RawDocument.EMPTY, true), operation);
    }

    /**
     * Ends statements that found nothing to change, with no shard to record that for them. Every shard does, since a
     * delayed try asks only the one that holds its document by then. Where another try has applied already, this
     * returns its result.
     */
    CompletableFuture<List<Result>> forgo(Cluster cluster, Topology topology, List<Integer> statements) {
        TransactionId named = retry;
        if (named == null) {
            return completedFuture(
                    statements.stream().map(id -> Result.counted(id, 0, 0)).toList());
        }
        return Futures.all(topology.buckets().divide(Scope.ALL_BUCKETS).entrySet().stream()
                        .map(owner -> ask(
                                cluster, owner.getKey(), new WriteRequest.Forgo(named, statements, owner.getValue())))
                        .toList())
                .thenApply(replies -> IntStream.range(0, statements.size())
                        .mapToObj(i -> replies.stream()
                                .map(reply -> reply.results().get(i))
                                .max(Comparator.comparingLong(Result::matched))
                                .orElseThrow())
                        .toList());
    }

    CompletableFuture<Result> forgo(Cluster cluster, Topology topology, int statement) {
        return forgo(cluster, topology, List.of(statement)).thenApply(results -> results.get(0));
    }

    QueryContext context(@Nullable Route route, Statement.Modification modification) {
        return modification
                .evaluation()
                .context(
                        operation.env(),
                        route == null ? Collation.SIMPLE : route.collation(),
                        operation.deadline()::check);
    }

    /** Whether an error ends the whole command, and not just the statement that met it. */
    boolean endsCommand(OstracaException error) {
        return error.is(ErrorCode.TRANSACTION_TOO_OLD)
                || error.is(ErrorCode.MAX_TIME_MS_EXPIRED)
                || error.is(ErrorCode.INTERRUPTED)
                || (operation.transaction() != null
                        && (Transaction.isTransient(error) || error.is(ErrorCode.TRANSACTION_TOO_LARGE)))
                || (retry != null && GroupClient.isTransient(error));
    }
}

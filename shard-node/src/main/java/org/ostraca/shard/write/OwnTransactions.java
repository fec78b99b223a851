package org.ostraca.shard.write;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.client.Contention;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;

/** Runs a write that no client's transaction covers, but that reaches other shards, in a transaction of its own. */
public record OwnTransactions(String shard, ClusterClient cluster, HybridClock clock, Contention contention) {
    /** After this the write goes back to its router, which keeps its time limit and sends it again. */
    private static final Duration PATIENCE = Duration.ofSeconds(1);

    private static final int LONGEST_PAUSE_MILLIS = 20;

    /** The results of the statements that were done or failed. There may be none, and the rest had no effect. */
    public CompletableFuture<WriteRequest.Results> write(WriteRequest.Write request) {
        long began = cluster.env().nanoTime();
        return attempt(request, new Backoff(cluster.env(), PATIENCE), 1, began);
    }

    private CompletableFuture<WriteRequest.Results> attempt(
            WriteRequest.Write request, Backoff patience, int tries, long began) {
        Supplier<CompletableFuture<Supplier<CompletableFuture<WriteRequest.Results>>>> once =
                () -> tryOnce(request, patience, tries, began);
        if (tries > 1 && request.statements().get(0) instanceof Statement.Call call) {
            // A script is too dear to run again and again, so the calls that have conflicted in a logical shard take
            // turns.
            long place = request.collection()
                    ^ Arrays.hashCode(RawDocument.of(call.key()).toBytes());
            contention.note(place);
            return contention.inTurn(place, once).thenCompose(Supplier::get);
        }
        return once.get().thenCompose(Supplier::get);
    }

    /** Yields what follows once its transaction has ended. */
    private CompletableFuture<Supplier<CompletableFuture<WriteRequest.Results>>> tryOnce(
            WriteRequest.Write request, Backoff patience, int tries, long began) {
        Effort waited = tries == 1 ? Effort.NONE : Effort.waiting(cluster.env().nanoTime() - began);
        Transaction transaction =
                new Transaction(cluster, new TransactionId(cluster.env().newUuid(), 0), clock.next(), true);
        return cluster.knownTopology()
                .thenCompose(topology -> transaction.write(shard, request, topology.buckets()))
                .thenCompose(written -> (written.refused().isEmpty() ? transaction.commit() : transaction.abort())
                        .thenApply(ended -> written))
                .handle((written, failure) -> () -> {
                    if (failure != null) {
                        return transaction
                                .abort()
                                .thenCompose(aborted -> afterFailure(
                                        OstracaException.from(failure), transaction, request, patience, tries, began));
                    }
                    return written.refused().isEmpty()
                            ? completedFuture(WriteRequest.Results.of(written.results().stream()
                                            .map(result -> result.at(transaction.commitTime()))
                                            .toList())
                                    .plus(waited.plus(written.effort())))
                            : afterRefusal(request, written);
                });
    }

    private CompletableFuture<WriteRequest.Results> afterFailure(
            OstracaException error,
            Transaction transaction,
            WriteRequest.Write request,
            Backoff patience,
            int tries,
            long began) {
        List<Statement> statements = request.statements();
        boolean smallerMayFit = error.is(ErrorCode.TRANSACTION_TOO_LARGE) && statements.size() > 1;
        if (transaction.state() != Transaction.State.ABORTED || !(Transaction.isTransient(error) || smallerMayFit)) {
            throw error;
        }
        if (patience.exhausted() && !smallerMayFit) {
            return GroupClient.isTransient(error)
                    ? failedFuture(error)
                    : completedFuture(WriteRequest.Results.of(List.of())
                            .plus(Effort.waiting(cluster.env().nanoTime() - began)));
        }
        // Two writes that stop each other pause for different times, and come back smaller.
        return cluster.env()
                .delay(cluster.env().random().nextInt(Math.min(2 * tries, LONGEST_PAUSE_MILLIS)))
                .thenCompose(later -> attempt(
                        request.with(statements.subList(0, (statements.size() + 1) / 2)), patience, tries + 1, began));
    }

    /** A refusal counts only if no earlier statement of the aborted transaction can have caused it. */
    private CompletableFuture<WriteRequest.Results> afterRefusal(
            WriteRequest.Write request, Transaction.Written written) {
        List<Result> certain = new ArrayList<>();
        for (Statement statement : request.statements()) {
            Result refusal = written.refused().get(statement.id());
            boolean independent = !request.ordered()
                    && statement instanceof Statement.Insert
                    && !written.entangled().contains(statement.id());
            if (refusal != null
                    && (independent
                            || statement.id() == request.statements().get(0).id())) {
                certain.add(refusal);
            }
        }
        return certain.isEmpty()
                ? write(request.with(request.statements().stream()
                        .takeWhile(statement -> !written.refused().containsKey(statement.id()))
                        .toList()))
                : completedFuture(WriteRequest.Results.of(certain).plus(written.effort()));
    }
}

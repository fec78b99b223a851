package org.ostraca.shard.write;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.client.Contention;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.read.ReadPoints;
import org.ostraca.shard.transaction.LocalTransaction;

/** Runs a write that no client's transaction covers, but that has a script or reaches other shards, in a transaction of its own. */
public record OwnTransactions(
        Transaction.Home home, ClusterClient cluster, ReadPoints points, ShardWriter writer, Contention contention) {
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
        Token token = runsRoutine(request) ? LogicalShard.tokenOf(request, points.state()) : null;
        TransactionId id = new TransactionId(cluster.env().newUuid(), 0);
        if (token == null) {
            return tryOnce(request, id, null, () -> {}, patience, tries, began);
        }
        // A script is too dear to run again and again, so writes take turns in a logical shard where they keep
        // conflicting.
        long place = Arrays.hashCode(token.toBytes());
        if (tries > 2) {
            contention.note(place);
        }
        return contention
                .inTurn(place, () -> {
                    // The next try can begin as soon as it can see what this one wrote.
                    CompletableFuture<Void> turn = new CompletableFuture<>();
                    Runnable endTurn = () -> turn.complete(null);
                    CompletableFuture<WriteRequest.Results> outcome = writer.scripts()
                            .enqueue(() -> {
                                checkTimeLimit(request, began);
                                LocalTransaction ahead = writer.await(
                                                writer.submit(draft -> draft.beginAhead(id, token), begun -> true))
                                        .orElse(null);
                                if (ahead != null) {
                                    ahead.ended().thenRun(endTurn);
                                }
                                return tryOnce(request, id, ahead, endTurn, patience, tries, began);
                            })
                            .thenCompose(Function.identity())
                            .whenComplete((results, failure) -> endTurn.run());
                    return turn.thenApply(over -> outcome);
                })
                .thenCompose(Function.identity());
    }

    /** A try's own limit counts from when it runs. Its client may have been told long before that the time is up. */
    private void checkTimeLimit(WriteRequest.Write request, long began) {
        Statement statement = request.statements().get(0);
        long limit = statement instanceof Statement.Call call
                ? call.evaluation().timeLimitMillis()
                : statement instanceof Statement.Modify modify
                        ? modify.modification().evaluation().timeLimitMillis()
                        : 0;
        if (limit != 0 && TimeUnit.NANOSECONDS.toMillis(cluster.env().nanoTime() - began) >= limit) {
            throw Deadline.expired();
        }
    }

    private boolean runsRoutine(WriteRequest.Write request) {
        Statement first = request.statements().get(0);
        LocalCollection collection = points.state().collection(request.collection());
        return first instanceof Statement.Call || (collection != null && Triggers.mayFire(request, collection, first));
    }

    private CompletableFuture<WriteRequest.Results> tryOnce(
            WriteRequest.Write request,
            TransactionId id,
            @Nullable LocalTransaction ahead,
            Runnable onEnd,
            Backoff patience,
            int tries,
            long began) {
        Effort waited = tries == 1 ? Effort.NONE : Effort.waiting(cluster.env().nanoTime() - began);
        Transaction transaction = ahead == null
                ? new Transaction(cluster, id, points.clock().next(), true)
                : Transaction.begunAt(home, cluster, ahead.ref());
        CompletableFuture<Transaction.Written> ended = cluster.knownTopology()
                .thenCompose(topology -> transaction.write(home.name(), request, topology.buckets()))
                .thenCompose(written -> written.refused().isEmpty()
                        ? transaction.commit().thenApply(committed -> written)
                        : completedFuture(written))
                .exceptionallyCompose(
                        failure -> abort(transaction, ahead).thenCompose(aborted -> failedFuture(failure)))
                .thenCompose(written -> abort(transaction, ahead).thenApply(aborted -> written));
        return ended.handle((written, failure) -> {
                    onEnd.run();
                    if (failure != null) {
                        return afterFailure(
                                OstracaException.from(failure), transaction, request, patience, tries, began);
                    }
                    return written.refused().isEmpty()
                            ? completedFuture(WriteRequest.Results.of(written.results().stream()
                                            .map(result -> result.at(transaction.commitTime()))
                                            .toList())
                                    .plus(waited.plus(written.effort())))
                            : afterRefusal(request, written);
                })
                .thenCompose(Function.identity());
    }

    /** Aborts it unless its commit has begun. A commit waits for the batches that the transaction has read, and so must an error. */
    private CompletableFuture<?> abort(Transaction transaction, @Nullable LocalTransaction ahead) {
        CompletableFuture<Void> aborted = transaction.abort();
        return ahead == null || transaction.state() != Transaction.State.ABORTED
                ? aborted
                : aborted.thenCompose(ended -> writer.perform(draft -> {}));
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

package org.ostraca.router.write;

import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.bson.BsonValue;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Route;

/**
 * Saves an ordered command the round trip that each change of shard would cost. A window of its statements runs on all
 * their shards at once, in one transaction, which commits only if every one of them succeeds. Otherwise nothing was
 * written, and the statement that stood in the way runs in its turn. So what is stored is always a prefix of the command.
 */
final class OrderedWindows {
    private static final int MAX_STATEMENTS = 2_000;

    /** A commit takes about as long as three writes in a row. */
    private static final int MIN_CHANGES_OF_SHARD = 4;

    private final Cluster cluster;
    private final WriteOptions options;

    /** Halved by a failure, so that little is done in vain. Zero for the rest of the command. */
    private int size;

    /** The statement that made the latest window fail. */
    private int obstacle = -1;

    OrderedWindows(Cluster cluster, WriteOptions options) {
        this.cluster = cluster;
        this.options = options;
        size = options.ordered() && options.operation().transaction() == null
                ? options.operation().env().stepSize(MAX_STATEMENTS)
                : 0;
    }

    /** Whether a window that has so many statements can take this one too. */
    boolean takes(int count, Statement statement) {
        return count < size
                && statement.id() != obstacle
                && !(statement instanceof Statement.Modify modify && mayInsertAnyId(modify.modification()));
    }

    /** No lock would keep another client from upserting the same document meanwhile. */
    private static boolean mayInsertAnyId(Statement.Modification modification) {
        BsonValue id = modification.filter().get("_id");
        return modification.upsert() && (id == null || id.isDocument() || id.isRegularExpression());
    }

    boolean isWorthIt(int changesOfShard) {
        if (changesOfShard < MIN_CHANGES_OF_SHARD && size > 0) {
            size = Math.min(options.operation().env().stepSize(MAX_STATEMENTS), size + 1);
        }
        return changesOfShard >= MIN_CHANGES_OF_SHARD;
    }

    /** The results of all the statements, or none if they are to be sent again. Fails only if nobody can tell which. */
    CompletableFuture<List<Result>> run(Route route, Map<String, List<Statement>> groups) {
        long collection = route.collection().id();
        boolean inTurn = cluster.contention().isContended(collection);
        return cluster.contention().inTurn(collection, () -> attempt(route, groups, inTurn));
    }

    private CompletableFuture<List<Result>> attempt(Route route, Map<String, List<Statement>> groups, boolean inTurn) {
        Transaction transaction = Transaction.ofBatch(cluster.client());
        List<Statement> statements =
                groups.values().stream().flatMap(List::stream).toList();
        CompletableFuture<List<Transaction.Written>> buffered = Futures.all(groups.entrySet().stream()
                .map(group -> transaction.write(
                        group.getKey(),
                        options.request(route, group.getValue()),
                        route.topology().buckets()))
                .toList());
        return options.operation()
                .deadline()
                .bound(buffered)
                .thenCompose(written -> {
                    if (!succeeded(statements, written)) {
                        return transaction.abort().thenApply(aborted -> List.<Result>of());
                    }
                    List<String> shards = List.copyOf(groups.keySet());
                    for (int i = 0; i < shards.size(); i++) {
                        options.operation()
                                .cost()
                                .add(
                                        shards.get(i),
                                        WriteRequest.Results.of(written.get(i).results())
                                                .units(),
                                        written.get(i).effort());
                    }
                    return options.operation()
                            .deadline()
                            .bound(transaction.commit())
                            .thenApply(committed -> {
                                size = Math.min(options.operation().env().stepSize(MAX_STATEMENTS), 2 * size);
                                return written.stream()
                                        .flatMap(part -> part.results().stream())
                                        .map(result -> result.at(transaction.commitTime()))
                                        .toList();
                            });
                })
                .exceptionallyCompose(failure -> transaction.abort().thenApply(aborted -> {
                    OstracaException error = OstracaException.from(failure);
                    // Retry records let a retryable command be sent again whatever became of the commit.
                    if (transaction.state() != Transaction.State.ABORTED && options.retry() == null) {
                        throw error;
                    }
                    // A statement on its own waits out a refusal, and brings the route up to date.
                    if (GroupClient.isRefusal(error)) {
                        obstacle = statements.stream()
                                .mapToInt(Statement::id)
                                .min()
                                .orElseThrow();
                    }
                    if (error.is(ErrorCode.WRITE_CONFLICT) && !inTurn) {
                        cluster.contention().note(route.collection().id());
                        return List.<Result>of();
                    }
                    size = error.is(ErrorCode.WRITE_CONFLICT) || GroupClient.isRefusal(error)
                            ? Math.max(1, statements.size() / 2)
                            : 0;
                    return List.of();
                }));
    }

    private boolean succeeded(List<Statement> statements, List<Transaction.Written> written) {
        // Through guards or a change of shard key, statements on different shards can depend on each other's order.
        if (written.stream().anyMatch(Transaction.Written::followed)
                && !statements.stream().allMatch(Statement.Insert.class::isInstance)) {
            size = 0;
            return false;
        }
        NavigableSet<Integer> unfinished =
                statements.stream().map(Statement::id).collect(Collectors.toCollection(TreeSet::new));
        for (Transaction.Written part : written) {
            part.results().stream()
                    .filter(result -> result.error() == null
                            && !result.missed()
                            && !part.refused().containsKey(result.id()))
                    .forEach(result -> unfinished.remove(result.id()));
        }
        if (!unfinished.isEmpty()) {
            obstacle = unfinished.first();
            size = Math.max(1, statements.size() / 2);
        }
        return unfinished.isEmpty();
    }
}

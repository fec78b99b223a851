package org.ostraca.router.write;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.link.Done;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Refusals;
import org.ostraca.router.routing.Route;

/** Changes every match, on every shard that can hold one. A shard's part is done once or not at all. */
final class BroadcastWrite {
    private final Cluster cluster;
    private final WriteOptions options;
    private final Statement.Modify statement;

    BroadcastWrite(Cluster cluster, WriteOptions options, Statement.Modify statement) {
        this.cluster = cluster;
        this.options = options;
        this.statement = statement;
    }

    CompletableFuture<Result> run() {
        return new Refusals(cluster, options.namespace(), options.operation()).routed(route -> admit(route.orElse(null))
                .thenCompose(admitted -> scatter(route.orElse(null), List.of())));
    }

    /** Over its budget, the write must fail before any shard has done its part. After this, it waits instead. */
    private CompletableFuture<?> admit(@Nullable Route route) {
        if (route == null || route.collection().quota().throughput() == 0) {
            return completedFuture(Done.DONE);
        }
        Statement.Modification modification = statement.modification();
        return Futures.all(route.targets(modification.filter(), options.context(route, modification)).keySet().stream()
                .map(shard -> cluster.ask(
                        shard, new ReadRequest.Admit(route.collection().id())))
                .toList());
    }

    private static List<Result> waitForBudget(Throwable failure) {
        OstracaException error = OstracaException.from(failure);
        throw error.is(ErrorCode.REQUEST_RATE_TOO_LARGE)
                ? ErrorCode.TEMPORARILY_UNAVAILABLE.error(requireNonNullElse(error.getMessage(), ""))
                : error;
    }

    /** If every shard refuses, so does this: nothing is done yet, and the whole is planned anew. */
    private CompletableFuture<Result> scatter(@Nullable Route route, List<Statement.Remainder> remainders) {
        Result nothing = Result.counted(statement.id(), 0, 0);
        if (route == null) {
            return completedFuture(nothing);
        }
        Statement.Modification modification = statement.modification();
        List<CompletableFuture<Attempt>> attempts = new ArrayList<>();
        route.targets(modification.filter(), options.context(route, modification))
                .forEach((shard, scope) -> {
                    Statement.Reach reach = new Statement.Reach(scope, 0, null, false, remainders);
                    attempts.add(send(route, shard, reach)
                            .handle((result, failure) -> new Attempt(
                                    shard,
                                    reach,
                                    failure == null
                                            ? result
                                            : Result.failed(statement.id(), OstracaException.from(failure)),
                                    failure != null && GroupClient.isRefusal(OstracaException.from(failure)))));
                });
        return Futures.all(attempts)
                .thenCompose(all -> {
                    if (all.stream().allMatch(Attempt::refused)) {
                        throw OstracaException.fromDocument(
                                requireNonNull(all.get(0).result.error()));
                    }
                    return Futures.all(all.stream()
                            .map(attempt -> attempt.refused
                                    ? part(route, attempt.shard, attempt.reach)
                                    : completedFuture(attempt.result))
                            .toList());
                })
                .thenApply(results -> results.stream().reduce(nothing, Result::plus));
    }

    private record Attempt(String shard, Statement.Reach reach, Result result, boolean refused) {}

    private CompletableFuture<Result> send(Route route, String shard, Statement.Reach reach) {
        return Futures.attempt(() -> options.send(
                        cluster,
                        route,
                        shard,
                        List.of(new Statement.Modify(statement.id(), statement.modification(), reach))))
                .exceptionally(BroadcastWrite::waitForBudget)
                .thenApply(results -> results.get(0));
    }

    /** If the collection is placed anew before the shard takes its part, that part is looked for in the new places. */
    private CompletableFuture<Result> part(Route planned, String shard, Statement.Reach reach) {

        return new Refusals(cluster, options.namespace(), options.operation())
                .routed(route -> {
                    if (route.isPresent() && isPlacedAlike(route.get(), planned)) {
                        return send(route.get(), shard, reach);
                    }
                    List<Statement.Remainder> remainders = new ArrayList<>(reach.remainders());
                    remainders.add(new Statement.Remainder(planned.collection().placement(), reach.scope()));
                    return scatter(route.orElse(null), remainders);
                })
                .exceptionally(failure -> Result.failed(statement.id(), OstracaException.from(failure)));
    }

    private static boolean isPlacedAlike(Route one, Route other) {
        return one.collection().id() == other.collection().id()
                && one.collection().ranges().equals(other.collection().ranges())
                && one.topology().buckets().equals(other.topology().buckets());
    }
}

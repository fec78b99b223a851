package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.ostraca.cluster.catalog.Namespace;
import org.ostraca.cluster.client.ReadPreference;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.find.PreparedQuery;
import org.ostraca.router.insight.ConfigCollections;
import org.ostraca.router.insight.SourceStages;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Refusals;
import org.ostraca.router.routing.Route;
import org.ostraca.wire.async.Futures;
import org.ostraca.wire.async.WorkerPool;

/** Opens reads on the shards that their plans name. */
public final class Reads {
    /** A merge may need more of one shard's documents than the client takes, and a second request costs more. */
    private static final int MIN_FIRST_BATCH_OF_MERGE = 101;

    private final Cluster cluster;
    private final WorkerPool pool;
    private final ShardCursors cursors;
    private final ConfigCollections config;
    private final SourceStages sources;

    public Reads(
            Cluster cluster, WorkerPool pool, ShardCursors cursors, ConfigCollections config, SourceStages sources) {
        this.sources = sources;
        this.cluster = cluster;
        this.pool = pool;
        this.cursors = cursors;
        this.config = config;
    }

    public Cluster cluster() {
        return cluster;
    }

    public WorkerPool pool() {
        return pool;
    }

    SourceStages sources() {
        return sources;
    }

    /** How many documents the caller takes first, and whether it stops there. */
    public record FirstBatch(int size, boolean only) {
        /** For a caller who reads everything. */
        public static final FirstBatch STREAM = new FirstBatch(ShardCursor.MERGE_BATCH, false);
    }

    public CompletableFuture<Results> open(
            Namespace namespace, Operation operation, ReadPlan.Planner planner, FirstBatch first) {
        if (namespace.isConfig() || namespace.listsViews()) {
            return Futures.attempt(() -> completedFuture(local(operation, planner, () -> config.read(namespace))));
        }
        return new Refusals(cluster, namespace, operation.deadline())
                .routed(route -> route.isEmpty()
                        ? completedFuture(local(operation, planner, List::of))
                        : onShards(route.get(), operation, planner, first));
    }

    /** Reads documents that the router makes itself. The supplier runs on the pool. */
    private Results local(Operation operation, ReadPlan.Planner planner, Supplier<List<BsonDocument>> documents) {
        QueryContext context = operation.context(null);
        ReadPlan plan = planner.plan(null, context);
        PreparedQuery query = plan.query() == null ? null : new PreparedQuery(plan.query(), context);
        ReadPlan.Merge merge = plan.merge() == null ? MergedStream::unordered : plan.merge();
        return new StreamResults(
                pool,
                () -> merge.of(query == null ? List.of() : List.of(query.run(DocumentStream.of(documents.get())))),
                plan.limit(),
                List.of());
    }

    /** A list that the router holds, whose cursor ends with its last document. */
    public Results of(List<BsonDocument> documents) {
        return new StreamResults(pool, () -> DocumentStream.of(documents), documents.size(), List.of());
    }

    /** Reads everything, for the commands whose reply is one document. */
    public <T> CompletableFuture<T> readAll(
            Namespace namespace, Operation operation, ReadPlan.Planner planner, Function<DocumentStream, T> reader) {
        return open(namespace, operation, planner, FirstBatch.STREAM).thenCompose(results -> pool.submit(() -> {
                    try (DocumentStream stream = results.stream()) {
                        return reader.apply(stream);
                    }
                })
                .whenComplete((value, failure) -> results.close()));
    }

    private CompletableFuture<Results> onShards(
            Route route, Operation operation, ReadPlan.Planner planner, FirstBatch first) {
        if (route.collection().isView()) {
            return new ViewRead(this, route, operation, planner).open();
        }
        return RoutedPlan.of(cluster, route, operation, planner)
                .thenCompose(routed -> start(route, operation, routed, first));
    }

    private CompletableFuture<Results> start(Route route, Operation operation, RoutedPlan routed, FirstBatch first) {
        ReadPlan plan = routed.plan();
        ReadPlan.Merge merge = plan.merge();
        FirstBatch each = merge == null || first.size == 0
                ? first
                : new FirstBatch(Math.max(first.size, MIN_FIRST_BATCH_OF_MERGE), false);
        // Only a shard's leader keeps the account of a throughput budget.
        ReadPreference preference =
                route.collection().quota().throughput() != 0 ? ReadPreference.PRIMARY : operation.preference();
        List<CompletableFuture<ShardCursor>> opening = new ArrayList<>();
        plan.shards()
                .forEach((shard, scope) -> opening.add(cursors.open(
                        shard,
                        new ReadRequest.Read(
                                Target.of(route.collection(), scope),
                                requireNonNull(plan.query()),
                                operation.evaluation(),
                                operation.at(),
                                operation.transactionOn(shard),
                                routed.expected(),
                                each.size,
                                merge == null ? 0 : cursors.bytesEach(),
                                each.only),
                        preference,
                        operation)));
        if (merge == null) {
            return opening.get(0).thenApply(Function.identity());
        }
        return Futures.all(opening)
                .whenComplete((all, failure) -> {
                    if (failure != null) {
                        opening.forEach(cursor -> cursor.thenAccept(ShardCursor::close));
                    }
                })
                .thenApply(all -> new StreamResults(
                        pool,
                        () -> merge.of(all.stream().map(ShardCursor::stream).toList()),
                        plan.limit(),
                        all));
    }
}

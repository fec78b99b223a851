package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.async.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.catalog.Namespace;
import org.ostraca.cluster.client.ReadPreference;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.execution.PreparedQuery;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.router.insight.ConfigCollections;
import org.ostraca.router.insight.SourceStages;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.QuerySnapshot;
import org.ostraca.router.routing.Refusals;
import org.ostraca.router.routing.Route;

/** Opens reads on the shards that their plans name. */
public final class Reads {
    /** A merge may need more of one shard's documents than the client takes, and a second request costs more. */
    private static final int MIN_FIRST_BATCH_OF_MERGE = 101;

    private final Cluster cluster;
    private final WorkerPool pool;
    private final ShardCursors cursors;
    private final Snapshots snapshots;
    private final ConfigCollections config;
    private final SourceStages sources;

    public Reads(
            Cluster cluster, WorkerPool pool, ShardCursors cursors, ConfigCollections config, SourceStages sources) {
        this.sources = sources;
        this.cluster = cluster;
        this.pool = pool;
        this.cursors = cursors;
        snapshots = new Snapshots(cluster);
        this.config = config;
    }

    public Cluster cluster() {
        return cluster;
    }

    public WorkerPool pool() {
        return pool;
    }

    public Snapshots snapshots() {
        return snapshots;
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
        Refusals refusals = new Refusals(cluster, namespace, operation);
        if (namespace.isConfig() || namespace.listsViews()) {
            return refusals.retried(
                    () -> onRouter(operation, () -> local(operation, planner, () -> config.read(namespace))));
        }
        Function<Optional<Route>, CompletableFuture<Results>> read = route -> route.isEmpty()
                ? onRouter(operation, () -> local(operation, planner, List::of))
                : onShards(route.get(), operation, planner, first);
        QuerySnapshot.Taken taken = operation.snapshot().taken();
        return taken != null && taken.routes().containsKey(namespace)
                ? refusals.retried(
                        () -> read.apply(requireNonNull(taken.routes().get(namespace))))
                : refusals.routed(read);
    }

    /** Opens results that begin on no shard. Their stages may still read other collections. */
    CompletableFuture<Results> onRouter(Operation operation, Supplier<Results> open) {
        Results results = open.get();
        return takesSnapshot(operation)
                ? snapshots.read(List.of(), operation, operation.preference()).thenApply(taken -> results)
                : completedFuture(results);
    }

    private static boolean takesSnapshot(Operation operation) {
        return operation.at() == 0 && operation.snapshot().isDue();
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

    /** Runs a query up to its first results, and again if a collection that its stages read was replaced under it. */
    public <T> CompletableFuture<T> restarting(Operation operation, Supplier<CompletableFuture<T>> query) {
        return query.get()
                .exceptionallyCompose(failure -> OstracaException.from(failure).is(ErrorCode.QUERY_PLAN_KILLED)
                                && operation.snapshot().discard()
                        ? query.get()
                        : failedFuture(failure));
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
        List<ShardRead> reads = new ArrayList<>();
        plan.shards()
                .forEach((shard, scope) -> reads.add(new ShardRead(time -> cursors.open(
                        shard,
                        new ReadRequest.Read(
                                Target.of(route.collection(), scope),
                                requireNonNull(plan.query()),
                                operation.evaluation(),
                                time,
                                operation.transactionOn(shard),
                                routed.expected(),
                                each.size,
                                merge == null ? 0 : cursors.bytesEach(),
                                each.only),
                        preference,
                        operation))));
        return read(reads, route, operation, preference).handle((read, failure) -> {
            if (failure != null) {
                reads.forEach(ShardRead::close);
                throw OstracaException.from(failure);
            }
            if (merge == null) {
                return reads.get(0).cursor();
            }
            List<ShardCursor> all = reads.stream().map(ShardRead::cursor).toList();
            return new StreamResults(
                    pool, () -> merge.of(all.stream().map(ShardCursor::stream).toList()), plan.limit(), all);
        });
    }

    private CompletableFuture<?> read(
            List<ShardRead> reads, Route route, Operation operation, ReadPreference preference) {
        ReadTime known = knownTime(route, operation);
        if (known == null && (reads.size() > 1 || takesSnapshot(operation))) {
            return snapshots.read(reads, operation, preference);
        }
        ReadTime time = requireNonNullElse(known, ReadTime.LATEST);
        return reads.size() == 1
                ? reads.get(0).readAt(time)
                : Futures.all(reads.stream().map(read -> read.readAt(time)).toList());
    }

    /** Null if it is for the shards to say. */
    private static @Nullable ReadTime knownTime(Route route, Operation operation) {
        QuerySnapshot.Taken taken = operation.snapshot().taken();
        if (taken == null) {
            return operation.at() == 0 ? null : ReadTime.of(ReadTime.Kind.EXACT, operation.at());
        }
        CollectionDefinition collection = route.collection();
        return taken.routes().containsKey(collection.namespace())
                ? new ReadTime(
                        ReadTime.Kind.PINNED,
                        taken.time(),
                        collection.indexes().stream()
                                .filter(IndexDefinition::ready)
                                .map(IndexDefinition::id)
                                .toList())
                : ReadTime.of(ReadTime.Kind.EXACT, taken.time());
    }
}

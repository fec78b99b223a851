package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.client.ReadPreference;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.execution.operator.Environment;
import org.ostraca.execution.operator.Pipeline;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.planner.Query;
import org.ostraca.planner.plan.Split;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.router.insight.ConfigCollections;
import org.ostraca.router.insight.SourceStages;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.QuerySnapshot;
import org.ostraca.router.routing.Refusals;
import org.ostraca.router.routing.Route;
import org.ostraca.router.routing.Trace;
import org.ostraca.router.series.BucketStream;

/** Opens reads on the shards that their plans name. */
public final class Reads {
    /** A merge may need more of one shard's documents than the client takes, and a second request costs more. */
    private static final int MIN_FIRST_BATCH_OF_MERGE = 101;

    /** Merging so little takes less time than handing it to another thread. */
    private static final int MAX_MERGED_IN_PLACE_BYTES = 128 * 1024;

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

    /** How many documents the caller takes first, whether it stops there, and whether it reads them itself. */
    public record FirstBatch(int size, boolean only, boolean streamed) {
        /** For a caller who reads everything. */
        public static final FirstBatch STREAM = new FirstBatch(ShardCursor.MERGE_BATCH, false, true);

        public FirstBatch(int size, boolean only) {
            this(size, only, false);
        }
    }

    public CompletableFuture<Results> open(Namespace namespace, Operation operation, ReadSpec spec, FirstBatch first) {
        Refusals refusals = new Refusals(cluster, namespace, operation);
        if (namespace.showsBuckets()) {
            return onBuckets(namespace, operation, spec);
        }
        if (namespace.isConfig() || namespace.listsViews()) {
            return refusals.retried(
                    () -> onRouter(operation, () -> local(namespace, operation, spec, () -> config.read(namespace))));
        }
        Function<Optional<Route>, CompletableFuture<Results>> read = route -> route.isEmpty()
                ? onRouter(operation, () -> local(namespace, operation, spec, List::of))
                : onShards(route.get(), operation, spec, first);
        QuerySnapshot.Taken taken = operation.snapshot().taken();
        return taken != null && taken.routes().containsKey(namespace)
                ? refusals.retried(
                        () -> read.apply(requireNonNull(taken.routes().get(namespace))))
                : refusals.routed(read);
    }

    /** The router packs a time series into buckets, and runs the whole query on those. */
    private CompletableFuture<Results> onBuckets(Namespace namespace, Operation operation, ReadSpec spec) {
        return cluster.lookup(namespace.backing()).thenCompose(route -> {
            if (route.isEmpty() || !(route.get().collection().kind() instanceof TimeSeries series)) {
                return onRouter(operation, () -> local(namespace, operation, spec, List::of));
            }
            return open(
                            namespace.backing(),
                            operation,
                            ReadSpec.of(Query.matching(RawDocument.EMPTY)),
                            FirstBatch.STREAM)
                    .thenApply(measurements -> {
                        try {
                            // An explanation tells of the scan that the shards make, which this plan must not replace.
                            return local(
                                    namespace,
                                    operation.trace() == null ? operation : operation.tracedBy(new Trace()),
                                    spec,
                                    () -> new BucketStream(series, route.get().collation(), measurements.stream()),
                                    List.of(measurements));
                        } catch (OstracaException badQuery) {
                            measurements.close();
                            throw badQuery;
                        }
                    });
        });
    }

    /** Opens results that begin on no shard. Their stages may still read other collections. */
    private CompletableFuture<Results> onRouter(Operation operation, Supplier<Results> open) {
        Results results = open.get();
        return takesSnapshot(operation)
                ? snapshots.read(List.of(), operation, operation.preference()).thenApply(taken -> results)
                : completedFuture(results);
    }

    private static boolean takesSnapshot(Operation operation) {
        return operation.at() == 0 && operation.snapshot().isDue();
    }

    /** Reads documents that the router makes itself. The supplier runs on the pool. */
    private Results local(
            Namespace namespace, Operation operation, ReadSpec spec, Supplier<List<BsonDocument>> documents) {
        return local(namespace, operation, spec, () -> DocumentStream.of(documents.get()), List.of());
    }

    private Results local(
            Namespace namespace,
            Operation operation,
            ReadSpec spec,
            Supplier<DocumentStream> documents,
            List<Results> inputs) {
        ReadPlan plan = ReadPlan.of(spec, null, operation);
        Split split = plan.split();
        PreparedQuery query = split == null
                ? null
                : new PreparedQuery(split.shards(), plan.parsed().context());
        Pipeline rest = routerPart(namespace, null, operation, spec, plan);
        return new StreamResults(
                pool,
                operation,
                () -> rest.run(query == null ? () -> null : query.run(documents.get())),
                plan.limit(),
                inputs);
    }

    private Pipeline routerPart(
            Namespace namespace, @Nullable Route route, Operation operation, ReadSpec spec, ReadPlan plan) {
        Environment environment = new RouterEnvironment(this, namespace, operation, spec.bypassValidation());
        Trace trace = operation.trace();
        if (trace == null) {
            return new Pipeline(plan.routerStages(), plan.parsed(), environment);
        }
        Pipeline profiled = Pipeline.profiled(plan.routerStages(), plan.parsed(), environment);
        trace.plan(new Trace.Planned(route, plan.split(), profiled));
        return profiled;
    }

    /** A list that the router holds, whose cursor ends with its last document. */
    public Results of(List<BsonDocument> documents, Operation operation) {
        new Reservation("The list", operation.workspace())
                .require(documents.stream().mapToLong(ValueSize::inHeap).sum());
        return new StreamResults(pool, operation, () -> DocumentStream.of(documents), documents.size(), List.of());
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
            Namespace namespace, Operation operation, ReadSpec spec, Function<DocumentStream, T> reader) {
        return open(namespace, operation, spec, FirstBatch.STREAM).thenCompose(results -> pool.submit(() -> {
                    try (DocumentStream stream = results.stream()) {
                        return reader.apply(stream);
                    }
                })
                .whenComplete((value, failure) -> results.close()));
    }

    private CompletableFuture<Results> onShards(Route route, Operation operation, ReadSpec spec, FirstBatch first) {
        if (route.collection().kind() instanceof CollectionKind.View view) {
            return onView(route, view, operation, spec, first);
        }
        return RoutedPlan.of(cluster, route, operation, spec).thenCompose(routed -> {
            ReadPlan plan = routed.plan();
            if (first.size > 0 && LatePage.suits(plan, route, operation)) {
                return latePage(route, operation, spec, plan, first);
            }
            Supplier<CompletableFuture<Results>> asPlanned = () -> start(
                    route,
                    operation,
                    spec,
                    routed,
                    shard -> requireNonNull(plan.split()).shards(),
                    first);
            List<Stage.Lookup> joins = takesSnapshot(operation) && !plan.query().hasWindow()
                    ? ShardJoins.candidates(plan.query(), route, plan.parsed())
                    : List.of();
            return joins.isEmpty()
                    ? asPlanned.get()
                    : anyLiesWith(route, joins)
                            .thenCompose(colocated ->
                                    colocated ? snapshotFirst(route, operation, spec, first) : asPlanned.get());
        });
    }

    private CompletableFuture<Boolean> anyLiesWith(Route route, List<Stage.Lookup> joins) {
        return Futures.all(joins.stream()
                        .map(join -> cluster.route(ShardJoins.otherSide(join, route))
                                .thenApply(other -> other.filter(found -> ShardJoins.liesWith(join, found))
                                        .isPresent()))
                        .toList())
                .thenApply(each -> each.contains(true));
    }

    /** Takes the snapshot before any read, and plans again by its routes. */
    private CompletableFuture<Results> snapshotFirst(
            Route route, Operation operation, ReadSpec spec, FirstBatch first) {
        Namespace namespace = route.collection().namespace();
        operation.snapshot().cover(namespace);
        return snapshots
                .read(List.of(), operation, operation.preference())
                .thenCompose(taken -> open(namespace, operation, spec, first));
    }

    private CompletableFuture<Results> onView(
            Route route, CollectionKind.View kind, Operation given, ReadSpec spec, FirstBatch first) {
        CollectionDefinition view = route.collection();
        QueryContext context = given.context(route);
        if (!context.collation().equals(route.collation())) {
            throw ErrorCode.OPTION_NOT_SUPPORTED_ON_VIEW.error(
                    "The view " + view.namespace() + " can only be read with its own collation");
        }
        Operation operation = given.within(context);
        if (!spec.parser().apply(new ParseCache(context)).readsCollection()) {
            // A $rankFusion reads the view's collection several times.
            if (operation.snapshot().wanted().contains(view.namespace())) {
                operation.snapshot().cover(kind.source());
            }
            return onRouter(operation, () -> local(view.namespace(), operation, spec, List::of));
        }
        operation.snapshot().cover(kind.source(), kind.pipeline());
        return open(kind.source(), operation, Views.inline(kind, spec), first);
    }

    private CompletableFuture<Results> latePage(
            Route route, Operation operation, ReadSpec spec, ReadPlan plan, FirstBatch first) {
        operation.snapshot().cover(route.collection().namespace());
        Query keys = LatePage.keysOfSkipped(plan.query());
        ReadPlan rest = LatePage.afterSkip(plan);
        Query each = requireNonNull(rest.split()).shards();
        return ask(route, operation, new RoutedPlan(plan, null), shard -> keys, shard -> FirstBatch.STREAM)
                .thenCompose(all -> pool.submit(() -> LatePage.shares(plan, streamsOf(all)))
                        .whenComplete((shares, failure) -> all.forEach(ShardCursor::close)))
                .thenCompose(shares -> start(
                        route,
                        operation,
                        spec,
                        new RoutedPlan(rest, null),
                        shard -> each.window(shares[shard], each.limit()),
                        first));
    }

    /** The function gives each shard's query, by its place in the plan. */
    private CompletableFuture<Results> start(
            Route route,
            Operation operation,
            ReadSpec spec,
            RoutedPlan routed,
            IntFunction<Query> queries,
            FirstBatch first) {
        ReadPlan plan = routed.plan();
        if (plan.passesThrough() && operation.trace() == null) {
            return ask(route, operation, routed, queries, shard -> first).thenApply(all -> all.get(0));
        }
        Pipeline rest = routerPart(route.collection().namespace(), route, operation, spec, plan);
        FirstBatch each =
                first.size == 0 ? first : new FirstBatch(Math.max(first.size, MIN_FIRST_BATCH_OF_MERGE), false);
        // Shards are read in turn if the sort follows the key: all but the first only take the snapshot now.
        List<byte[]> floors = plan.floors(route);
        int leading = floors.isEmpty() ? 0 : floors.indexOf(Collections.min(floors, Arrays::compareUnsigned));
        IntFunction<FirstBatch> batches =
                shard -> floors.isEmpty() || shard == leading ? each : new FirstBatch(0, false);
        return operation
                .workspace()
                .admission(operation.deadline())
                .thenCompose(admitted -> ask(route, operation, routed, queries, batches))
                .thenApply(all -> new StreamResults(
                                pool,
                                operation,
                                () -> rest.run(plan.merge(
                                        floors.isEmpty()
                                                ? streamsOf(all)
                                                : all.stream()
                                                        .map(ShardCursor::stream)
                                                        .toList(),
                                        floors)),
                                plan.limit(),
                                all)
                        .inPlaceIf(plan.onlyMerges()
                                && all.stream()
                                                .mapToLong(ShardCursor::bytesIfComplete)
                                                .sum()
                                        <= MAX_MERGED_IN_PLACE_BYTES));
    }

    private static List<DocumentStream> streamsOf(List<ShardCursor> cursors) {
        return cursors.stream().map(cursor -> cursor.streamAmong(cursors)).toList();
    }

    private CompletableFuture<List<ShardCursor>> ask(
            Route route,
            Operation operation,
            RoutedPlan routed,
            IntFunction<Query> queries,
            IntFunction<FirstBatch> batches) {
        // Only a shard's leader keeps the account of a throughput budget.
        ReadPreference preference =
                route.collection().quota().throughput() != 0 ? ReadPreference.PRIMARY : operation.preference();
        int maxBytes = routed.plan().passesThrough() && !batches.apply(0).streamed
                ? 0
                : cursors.bytesEach(routed.plan().shards().size());
        List<ShardRead> reads = new ArrayList<>();
        routed.plan().shards().forEach((shard, scope) -> {
            Query query = queries.apply(reads.size());
            FirstBatch first = batches.apply(reads.size());
            reads.add(new ShardRead(time -> cursors.open(
                    shard,
                    new ReadRequest.Read(
                            Target.of(route.collection(), scope),
                            query,
                            operation.evaluation().joining(routed.plan().joins().collections()),
                            time,
                            operation.transactionOn(shard),
                            routed.expected(),
                            first.size,
                            maxBytes,
                            first.only),
                    preference,
                    operation)));
        });
        return read(reads, route, operation, preference).handle((read, failure) -> {
            if (failure != null) {
                reads.forEach(ShardRead::close);
                throw OstracaException.from(failure);
            }
            return reads.size() == 1
                    ? List.of(reads.get(0).cursor())
                    : reads.stream().map(ShardRead::cursor).toList();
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
                ? new ReadTime(ReadTime.Kind.PINNED, taken.time(), collection.readyIndexIds())
                : ReadTime.of(ReadTime.Kind.EXACT, taken.time());
    }
}

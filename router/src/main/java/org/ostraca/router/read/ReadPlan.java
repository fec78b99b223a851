package org.ostraca.router.read;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.execution.operator.MergedStream;
import org.ostraca.execution.operator.Streams;
import org.ostraca.planner.Query;
import org.ostraca.planner.plan.Optimizer;
import org.ostraca.planner.plan.SeriesEnds;
import org.ostraca.planner.plan.Split;
import org.ostraca.planner.plan.Splitter;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.value.PathSet;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Route;

/**
 * How a read is divided between the shards and the router.
 *
 * @param query as the rules have left it
 * @param split absent when the read does not touch its collection
 */
record ReadPlan(
        Query query, Map<String, Scope> shards, @Nullable Split split, ShardJoins joins, ParseCache parsed) {

    /** Without a route, the router holds the documents, if there are any. */
    static ReadPlan of(ReadSpec spec, @Nullable Route route, Operation operation) {
        QueryContext context = operation.context(route);
        ParseCache parsed = new ParseCache(route == null ? context : context.withIndexes(route::indexes));
        Query written = spec.parser().apply(parsed);
        if (route == null && written.stages().stream().anyMatch(Stage.GeoNear.class::isInstance)) {
            throw ErrorCode.NAMESPACE_NOT_FOUND.error(
                    "$geoNear needs a geospatial index, and the collection does not exist");
        }
        if (route != null && route.collection().kind() instanceof TimeSeries series) {
            written = new SeriesEnds(series.metaField(), series.timeField(), parsed).rewrite(written);
        }
        Query query = Optimizer.optimize(written, parsed);
        if (!query.readsCollection()) {
            return new ReadPlan(query, Map.of(), null, ShardJoins.NONE, parsed);
        }
        return routed(
                query,
                route,
                route == null
                        ? ShardJoins.NONE
                        : ShardJoins.of(
                                query, route, parsed, operation.snapshot().taken()),
                parsed);
    }

    static ReadPlan routed(Query query, @Nullable Route route, ShardJoins joins, ParseCache parsed) {
        Map<String, Scope> shards = route == null ? Map.of() : route.targets(query.filter(), parsed.context());
        return new ReadPlan(
                query,
                shards,
                shards.size() > 1
                        ? Splitter.forShards(query, joins.stages(), parsed)
                        : Splitter.forOneShard(query, joins.stages(), parsed),
                joins,
                parsed);
    }

    List<Stage> routerStages() {
        return split == null ? query.stages() : split.router();
    }

    /** Whether one shard's results are the answer. */
    boolean passesThrough() {
        return shards.size() == 1 && routerStages().isEmpty();
    }

    /** Whether the router does no more than put the shards' documents together and take a part of them. */
    boolean onlyMerges() {
        return routerStages().stream().allMatch(Stage.Limit.class::isInstance);
    }

    /** The most documents that the answer can have, or zero if that is not known. */
    long limit() {
        return query.stages().isEmpty() && query.output() == Query.Output.DOCUMENTS ? query.limit() : 0;
    }

    /** If the sort follows a ranged key, the least sort key that each shard can give. Otherwise none. */
    List<byte[]> floors(Route route) {
        BsonDocument sort = query.sort();
        if (sort == null
                || sort.isEmpty()
                || sort.containsKey("$natural")
                || shards.size() < 2
                || !(route.collection().placement() instanceof ShardKey key)
                || !parsed.context().collation().isSimple()) {
            return List.of();
        }
        List<SortOrder.Field> fields = SortOrder.parse(sort, parsed.context()).fields();
        boolean descending = fields.get(0).descending();
        int shared = Math.min(fields.size(), key.orderedPaths().size());
        // A bound with more fields than the sort has is a floor all the same, but one whose fields it sorts otherwise
        // is not.
        boolean follows = shared > 0
                && (shared == fields.size() || shared == key.paths().size())
                && IntStream.range(0, shared)
                        .allMatch(i -> fields.get(i)
                                        .path()
                                        .toString()
                                        .equals(key.paths().get(i))
                                && fields.get(i).descending() == descending);
        return !follows
                ? List.of()
                : shards.values().stream()
                        .map(scope -> floorOf(scope, descending))
                        .toList();
    }

    /** Tokens end with a byte that sort keys lack. */
    private static byte[] floorOf(Scope scope, boolean descending) {
        if (scope.tokens().isEmpty()) {
            return descending
                    ? KeyEncoding.invert(
                            scope.ranges().get(scope.ranges().size() - 1).to())
                    : scope.ranges().get(0).from();
        }
        return scope.tokens().stream()
                .map(Token::toBytes)
                .map(token -> Arrays.copyOf(token, token.length - 1))
                .map(values -> descending ? KeyEncoding.invert(values) : values)
                .min(Arrays::compareUnsigned)
                .orElseThrow();
    }

    DocumentStream merge(List<DocumentStream> streams, List<byte[]> floors) {
        if (split == null) {
            return () -> null;
        }
        DocumentStream merged = MergedStream.of(streams, split, floors, parsed.context());
        return split.router().isEmpty() ? merged : Streams.examined(merged, () -> PathSet.ALL, parsed.context());
    }
}

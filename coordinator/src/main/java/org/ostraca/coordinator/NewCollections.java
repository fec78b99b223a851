package org.ostraca.coordinator;

import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Mutex;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.catalog.Quota;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.placement.Unsharded;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.index.IndexSpec;

/** Defines new collections, and puts each unsharded one on the least loaded shard. */
final class NewCollections {
    /** A collection is expected to grow, so an empty one counts as this much. */
    private static final long BYTES_PER_COLLECTION = 1024 * 1024;

    private static final long LOAD_MAX_AGE_MILLIS = 1_000;
    private static final long LOAD_WAIT_MILLIS = 500;

    private final CatalogLeader catalogLeader;
    private final Mutex claiming = new Mutex();
    private final Map<String, Long> loads = new TreeMap<>();
    private final Deadline loadAge;

    NewCollections(CatalogLeader catalogLeader) {
        this.catalogLeader = catalogLeader;
        loadAge = new Deadline(catalogLeader.env, 0);
    }

    CollectionDefinition unsharded(Namespace namespace, BsonDocument options) {
        namespace.checkCreatable();
        return placed(namespace, placeOn(null), options);
    }

    /** A place on the shard, or on the least loaded one. */
    Unsharded placeOn(@Nullable String shard) {
        Topology topology = catalogLeader.catalog.topology();
        List<BucketRange> ranges = topology.buckets().rangesOf(shard != null ? shard : claimLeastLoaded(topology));
        if (ranges.isEmpty()) {
            throw ErrorCode.ILLEGAL_OPERATION.error(
                    shard + " has no buckets yet: try again once the balancer has given it some");
        }
        Random random = catalogLeader.env.random();
        BucketRange range = ranges.get(random.nextInt(ranges.size()));
        return new Unsharded(Token.firstIn(random.nextInt(range.from(), range.to())));
    }

    /** The definition has a placement like any other, but no shard is told of it. */
    CollectionDefinition view(Namespace namespace, BsonDocument options) {
        CollectionDefinition view = placed(namespace, new Unsharded(Token.firstIn(0)), options);
        if (!namespace.isDraft()) {
            ViewGraph.check(view, catalogLeader.catalog);
        }
        return view;
    }

    void checkDatabaseCase(Namespace namespace) {
        List<String> alike = catalogLeader.catalog.firstOfEachDatabase().stream()
                .map(first -> first.namespace().database())
                .filter(namespace.database()::equalsIgnoreCase)
                .toList();
        if (!alike.isEmpty() && !alike.contains(namespace.database())) {
            throw ErrorCode.DATABASE_DIFFER_CASE.error("The database '" + alike.get(0) + "' exists, and '"
                    + namespace.database() + "' would differ from it only in case");
        }
    }

    CollectionDefinition placed(Namespace namespace, Placement placement, BsonDocument options) {
        namespace.checkCreatable();
        checkDatabaseCase(namespace);
        CollectionKind kind = CollectionKind.of(namespace, options);
        TimeSeriesRules.checkPlacement(kind, placement);
        IndexSpec order = kind instanceof TimeSeries series && series.metaField() != null ? series.order() : null;
        List<IndexDefinition> indexes = order == null
                ? List.of()
                : List.of(new IndexDefinition(catalogLeader.nextIndexId(), order.toDocument(), true));
        long id = catalogLeader.nextNumber();
        return new CollectionDefinition(
                id,
                id,
                catalogLeader.env.newUuid(),
                namespace,
                placement,
                options,
                indexes,
                Quota.NONE,
                null,
                0,
                RangeMap.NONE,
                List.of());
    }

    String claimLeastLoaded(Topology topology) {
        Runnable unlock = claiming.lock(catalogLeader.env);
        try {
            return claim(topology);
        } finally {
            unlock.run();
        }
    }

    private String claim(Topology topology) {
        List<String> candidates = topology.shardNames().stream()
                .filter(shard -> topology.buckets().countOf(shard) > 0)
                .toList();
        if (!loads.keySet().containsAll(candidates) || loadAge.elapsedMillis() > LOAD_MAX_AGE_MILLIS) {
            measure();
        }
        String shard = Collections.min(
                candidates,
                Comparator.<String, Boolean>comparing(topology.reshaping().draining()::contains)
                        .thenComparingLong(name -> loads.getOrDefault(name, 0L)));
        loads.merge(shard, BYTES_PER_COLLECTION, Long::sum);
        return shard;
    }

    /** A shard that does not answer at once counts as full. */
    private void measure() {
        long silent = Long.MAX_VALUE / 2;
        Map<String, CompletableFuture<Long>> answers = new HashMap<>();
        for (ReplicaGroup shard : catalogLeader.catalog.topology().shards()) {
            answers.put(
                    shard.name(),
                    catalogLeader.env.completeOnTimeout(
                            catalogLeader
                                    .groups
                                    .call(shard.name(), new ReadRequest.Measure(List.of()))
                                    .thenApply(sizes ->
                                            sizes.totalBytes() + sizes.totalCollections() * BYTES_PER_COLLECTION)
                                    .exceptionally(failure -> silent),
                            silent,
                            LOAD_WAIT_MILLIS));
        }
        loads.clear();
        answers.forEach((shard, load) -> loads.put(shard, catalogLeader.env.await(load)));
        loadAge.restart(0);
    }
}

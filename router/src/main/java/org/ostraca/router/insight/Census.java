package org.ostraca.router.insight;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Route;

/** What the shards hold of some collections, counted when it was taken. Sizes are in bytes before compression, but for what a time series takes as it is stored. */
public record Census(
        Topology topology, List<Part> parts, Map<String, ReadRequest.Sizes> shards, List<CollectionDefinition> views) {

    /** What one shard owns of one collection, and what a move has brought or left there besides. */
    public record Part(String shard, CollectionDefinition collection, Tally tally, Tally orphans, long storedBytes) {
        long indexCount() {
            return (collection.kind().hasIdIndex() ? 1 : 0)
                    + collection.indexes().stream()
                            .filter(IndexDefinition::ready)
                            .count();
        }
    }

    /** The collections that each shard holds a part of. */
    public static Map<String, List<CollectionDefinition>> held(
            Topology topology, List<CollectionDefinition> collections) {
        Map<String, List<CollectionDefinition>> held = new TreeMap<>();
        for (CollectionDefinition collection : collections) {
            topology.owners(collection).keySet().forEach(shard -> held.computeIfAbsent(shard, name -> new ArrayList<>())
                    .add(collection));
        }
        return held;
    }

    public static Census take(Cluster cluster, Topology topology, List<CollectionDefinition> collections) {
        List<Part> parts = new ArrayList<>();
        Map<String, ReadRequest.Sizes> shards = new TreeMap<>();
        held(topology, collections).forEach((shard, its) -> {
            ReadRequest.Sizes sizes = cluster.env()
                    .await(cluster.ask(
                            shard,
                            new ReadRequest.Measure(
                                    its.stream().map(CollectionDefinition::id).toList())));
            shards.put(shard, sizes);
            for (int i = 0; i < its.size(); i++) {
                parts.add(new Part(
                        shard,
                        its.get(i),
                        sizes.withFiles().get(i),
                        sizes.orphans().get(i),
                        sizes.storedBytes().get(i)));
            }
        });
        return new Census(
                topology,
                parts,
                shards,
                collections.stream()
                        .filter(each -> each.kind() instanceof CollectionKind.View)
                        .toList());
    }

    /** Of one database, or of all. */
    public static Census ofDatabase(Cluster cluster, @Nullable String database) {
        CatalogRequest.Listing listing = cluster.env().await(cluster.list(database));
        return take(cluster, listing.topology(), listing.collections());
    }

    public static Census ofCollection(Cluster cluster, Namespace namespace) {
        Route route = cluster.env().await(cluster.behind(namespace).thenCompose(cluster::existing));
        return take(cluster, route.topology(), List.of(route.collection().stored()));
    }

    public Map<String, List<Part>> by(Function<Part, String> key) {
        return parts.stream().collect(Collectors.groupingBy(key, TreeMap::new, Collectors.toList()));
    }

    public static long storedBytes(List<Part> parts) {
        return parts.stream().mapToLong(Part::storedBytes).sum();
    }

    public static long sum(List<Part> parts, ToLongFunction<Tally> measure) {
        return parts.stream().map(Part::tally).mapToLong(measure).sum();
    }

    public static long totalBytes(List<Part> parts) {
        return storedBytes(parts) + sum(parts, Tally::indexBytes);
    }
}

package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.ostraca.base.async.Futures;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.catalog.Recovery;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.guard.Guards;
import org.ostraca.cluster.placement.Bound;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.CollectionRange;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.Slice;
import org.ostraca.cluster.protocol.JobRequest;

/** Makes the shards agree with the catalog after a recovery, while no job runs. */
record ShardAlignment(CatalogLeader catalogLeader) {
    /** Each shard takes its buckets, ranges and definitions, and deletes all else. */
    void align(Map<String, JobRequest.Inventory> inventories) {
        Topology topology = catalogLeader.catalog.topology();
        List<CollectionDefinition> collections = catalogLeader.catalog.collections(null);
        Map<Long, CollectionDefinition> outdated = new TreeMap<>();
        inventories.forEach((shard, inventory) -> {
            Map<Long, JobRequest.Kept> unclaimed = new TreeMap<>();
            inventory.collections().stream()
                    .filter(kept -> kept.phase() != Phase.RETIRED)
                    .forEach(kept -> unclaimed.put(kept.definition().id(), kept));
            List<CollectionDefinition> arriving = new ArrayList<>();
            for (CollectionDefinition collection : collections.stream()
                    .filter(each -> topology.holders(each).contains(shard))
                    .toList()) {
                JobRequest.Kept kept = unclaimed.remove(collection.id());
                if (kept == null) {
                    arriving.add(collection);
                }
                if (kept == null
                        || kept.phase() != Phase.OPEN
                        || kept.definition().version() != collection.version()
                        || !kept.ranges().equals(collection.ranges().rangesOf(shard))) {
                    outdated.put(collection.id(), collection);
                }
            }
            JobRequest.Transit transit = inventory.transit();
            catalogLeader.own(shard, transit == null ? BucketRange.ALL : transit.slice(), null, arriving);
            unclaimed
                    .values()
                    .forEach(stray -> catalogLeader.ask(
                            shard,
                            new JobRequest.Define(
                                    catalogLeader.nextEpoch(), stray.definition(), Phase.RETIRED, List.of())));
        });
        outdated.values().forEach(collection -> catalogLeader.define(collection, Phase.OPEN));
        inventories.keySet().forEach(shard -> sweep(shard, foreignTo(shard, topology, collections)));
    }

    private static List<Slice> foreignTo(String shard, Topology topology, List<CollectionDefinition> collections) {
        List<Slice> slices = new ArrayList<>();
        int from = 0;
        for (BucketRange own : topology.buckets().rangesOf(shard)) {
            if (from < own.from()) {
                slices.add(new BucketRange(from, own.from()));
            }
            from = own.to();
        }
        if (from < BucketRange.BUCKETS) {
            slices.add(new BucketRange(from, BucketRange.BUCKETS));
        }
        for (CollectionDefinition collection : collections) {
            Bound start = null;
            for (RangeMap.Chunk chunk : topology.holders(collection).contains(shard)
                    ? collection.ranges().chunks()
                    : List.<RangeMap.Chunk>of()) {
                if (chunk.shard().equals(shard)) {
                    start = null;
                    continue;
                }
                if (start == null) {
                    start = chunk.min();
                } else {
                    slices.remove(slices.size() - 1);
                }
                slices.add(new CollectionRange(collection.namespace(), collection.id(), start, chunk.max()));
            }
        }
        return slices;
    }

    private void sweep(String shard, List<Slice> slices) {
        for (Slice slice : slices) {
            catalogLeader.own(shard, slice, JobRequest.Side.SWEEPING, List.of());
            new ShardScans(catalogLeader, ShardScans.fromStart(List.of(shard)))
                    .runToEnd(
                            (name, position) -> new JobRequest.Sweep(catalogLeader.nextEpoch(), position),
                            ShardScans.IGNORE);
        }
        catalogLeader.own(shard, BucketRange.ALL, null, List.of());
    }

    /** Writes the collection's guards anew from its documents, behind a fence, and adds each key that two of them have to the findings. */
    Recovery rewriteGuards(CollectionDefinition collection, Recovery before) {
        Guards guards = new Guards(collection);
        if (guards.indexes().isEmpty()) {
            return before;
        }
        Topology topology = catalogLeader.catalog.topology();
        catalogLeader.define(collection, Phase.FENCED);
        catalogLeader.askEach(
                topology.holders(collection),
                shard -> new JobRequest.WriteGuards(catalogLeader.nextEpoch(), collection.id(), List.of()));
        long time = catalogLeader.nextNumber();
        AtomicReference<Recovery> found = new AtomicReference<>(before);
        new ShardScans(
                        catalogLeader,
                        ShardScans.fromStart(topology.owners(collection).keySet()))
                .runToEnd(
                        (shard, position) -> new JobRequest.ReadPage(
                                new JobRequest.Selection(collection.id(), null), time, null, position),
                        items -> {
                            JobRequest.Epoch epoch = catalogLeader.nextEpoch();
                            return Futures.all(items.stream()
                                            .flatMap(item -> guards.changes(0, null, item.document()).stream())
                                            .collect(Collectors.groupingBy(
                                                    guard -> topology.owner(collection, guard.token())))
                                            .entrySet()
                                            .stream()
                                            .map(shard -> catalogLeader.groups.call(
                                                    shard.getKey(),
                                                    new JobRequest.WriteGuards(
                                                            epoch, collection.id(), shard.getValue())))
                                            .toList())
                                    .thenAccept(replies -> replies.stream()
                                            .flatMap(reply -> reply.guards().stream())
                                            .forEach(guard -> found.updateAndGet(recovery ->
                                                    recovery.finding("Several documents have one unique key. "
                                                            + guards.duplicate(guard)
                                                                    .getMessage()))));
                        });
        catalogLeader.define(collection, Phase.OPEN);
        return requireNonNull(found.get());
    }
}

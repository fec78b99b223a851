package org.ostraca.coordinator;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.Bound;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.TokenRange;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Tally;

/** Finds bounds that cut a collection's documents into equal parts, from a sample of their keys. */
record RangeCutter(CatalogLeader catalogLeader) {
    /** A collection with no more documents than this is cut exactly. */
    private static final int SAMPLED_KEYS = 20_000;

    /**
     * The ranges that a collection gets with a key: in each zone, and in the rest, an equal part of the source for each shard.
     * With nothing to cut, that is one range, on the given shard if it may be there.
     */
    RangeMap firstRanges(
            @Nullable CollectionDefinition source,
            ShardKey key,
            List<RangeMap.Zone> zones,
            Supplier<String> leastLoaded) {
        if (!key.isRanged()) {
            return RangeMap.NONE;
        }
        Topology topology = catalogLeader.catalog.topology();
        long now = catalogLeader.nextNumber();
        RangeMap zoned = RangeMap.whole(key, leastLoaded.get(), now);
        for (RangeMap.Zone zone : zones) {
            zoned = zoned.withZone(zone, now);
        }
        List<InsightRequest.SampledKey> keys = source == null
                ? List.of()
                : sample(source, topology.owners(source).keySet(), key, null);
        RangeMap ranges = zoned;
        int turn = 0;
        for (RangeMap.Chunk chunk : zoned.chunks()) {
            String zone = zoned.zoneOf(chunk);
            List<String> shards = new ArrayList<>(topology.takers(zone));
            if (shards.isEmpty() && zone != null) {
                throw ErrorCode.ZONE_NOT_FOUND.error(
                        "The zone '" + zone + "' has no shard: add one with addShardToZone");
            }
            // The parts of small chunks must not all fall to the first shards.
            Collections.rotate(shards, keys.isEmpty() ? -Math.max(0, shards.indexOf(chunk.shard())) : -turn++);
            List<Bound> starts = new ArrayList<>(List.of(chunk.min()));
            starts.addAll(cuts(
                    keys.isEmpty() && key.orderedPaths().isEmpty() ? evenHashes(key) : keys,
                    chunk.tokens(),
                    shards.size()));
            for (int i = 0; i < Math.min(starts.size(), shards.size()); i++) {
                ranges = ranges.reassign(starts.get(i), chunk.max(), shards.get(i), now);
            }
        }
        return ranges;
    }

    /** Where a key begins with a hash, it is known without any documents how they will fall. */
    private static List<InsightRequest.SampledKey> evenHashes(ShardKey key) {
        return IntStream.range(Short.MIN_VALUE / 16, Short.MAX_VALUE / 16 + 1)
                .mapToObj(step -> key.boundFrom(new BsonDocument(key.paths().get(0), new BsonInt64((long) step << 52))))
                .map(bound -> new InsightRequest.SampledKey(bound, 1, 0, null))
                .toList();
    }

    /** Null if the chunk has fewer than two logical shards. */
    @Nullable
    Bound middleOf(CollectionDefinition collection, RangeMap.Chunk chunk) {
        List<Bound> cuts = cuts(
                sample(collection, List.of(chunk.shard()), (ShardKey) collection.placement(), chunk.tokens()),
                chunk.tokens(),
                2);
        return cuts.isEmpty() ? null : cuts.get(0);
    }

    /** The bounds between up to so many parts of the range, none of them empty.  */
    static List<Bound> cuts(List<InsightRequest.SampledKey> keys, TokenRange range, int parts) {
        NavigableMap<Bound, Long> sizes = new TreeMap<>();
        keys.stream()
                .filter(key -> range.contains(key.bound().place()))
                .forEach(key -> sizes.merge(key.bound(), key.bytes(), Long::sum));
        double left = sizes.values().stream().mapToLong(Long::longValue).sum();
        List<Bound> cuts = new ArrayList<>();
        long part = 0;
        for (Map.Entry<Bound, Long> next : sizes.entrySet()) {
            if (part > 0 && cuts.size() < parts - 1 && part + next.getValue() / 2.0 > left / (parts - cuts.size())) {
                cuts.add(next.getKey());
                left -= (double) part;
                part = 0;
            }
            part += next.getValue();
        }
        return cuts;
    }

    private List<InsightRequest.SampledKey> sample(
            CollectionDefinition collection, Collection<String> shards, ShardKey key, @Nullable TokenRange range) {
        List<Tally> tallies =
                catalogLeader
                        .askEach(shards, shard -> new ReadRequest.Measure(List.of(collection.id())))
                        .values()
                        .stream()
                        .map(sizes -> sizes.tallies().get(0))
                        .toList();
        long everyBytes =
                Math.max(1, tallies.stream().mapToLong(Tally::bytes).sum() / catalogLeader.env.stepSize(SAMPLED_KEYS));
        List<InsightRequest.SampledKey> keys = new ArrayList<>();
        Map<String, byte @Nullable []> positions = new TreeMap<>();
        shards.forEach(shard -> positions.put(shard, null));
        while (!positions.isEmpty()) {
            catalogLeader
                    .askEach(
                            positions.keySet(),
                            shard -> new InsightRequest.SampleKeys(
                                    collection.id(), key, range, everyBytes, positions.get(shard)))
                    .forEach((shard, page) -> {
                        keys.addAll(page.keys());
                        positions.compute(shard, (name, old) -> page.next());
                    });
        }
        return keys;
    }
}

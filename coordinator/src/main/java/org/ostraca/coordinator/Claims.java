package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.placement.Bound;
import org.ostraca.cluster.placement.BucketMap;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.CollectionRange;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Slice;
import org.ostraca.cluster.placement.TokenRange;
import org.ostraca.cluster.protocol.JobRequest;

/**
 * Who owns what, by the shards' own logs. The latest claim wins, so what a recovered shard never received goes back to the
 * one that still has it. What nobody claims goes to the shard that is receiving it, or else stays as the catalog has it.
 */
record Claims(Map<String, JobRequest.Inventory> inventories) {
    private static final Comparator<JobRequest.Epoch> EARLIER_FIRST =
            Comparator.comparingLong(JobRequest.Epoch::term).thenComparingLong(JobRequest.Epoch::step);

    boolean coverAllBuckets() {
        return buckets(BucketMap.even(List.of(""))).countOf("") == 0;
    }

    BucketMap buckets(BucketMap recorded) {
        BucketMap map = recorded;
        for (Map.Entry<String, JobRequest.Inventory> shard : inventories.entrySet()) {
            if (receiving(shard.getValue()) instanceof BucketRange buckets) {
                map = map.reassign(buckets, shard.getKey());
            }
        }
        for (String shard : inventories.keySet().stream()
                .sorted(Comparator.comparing(name -> inventory(name).epoch(), EARLIER_FIRST))
                .toList()) {
            for (BucketRange buckets : inventory(shard).buckets()) {
                map = map.reassign(buckets, shard);
            }
        }
        return map;
    }

    RangeMap ranges(long collection, ShardKey key, RangeMap recorded, long now) {
        RangeMap map = recorded;
        Map<String, JobRequest.Kept> parts = new TreeMap<>();
        for (Map.Entry<String, JobRequest.Inventory> shard : inventories.entrySet()) {
            if (receiving(shard.getValue()) instanceof CollectionRange range && range.collection() == collection) {
                map = map.reassign(range.min(), range.max(), shard.getKey(), now);
            }
            shard.getValue().collections().stream()
                    .filter(kept -> kept.definition().id() == collection)
                    .forEach(kept -> parts.put(shard.getKey(), kept));
        }
        for (Map.Entry<String, JobRequest.Kept> part : parts.entrySet().stream()
                .sorted(Comparator.comparing(each -> each.getValue().epoch(), EARLIER_FIRST))
                .toList()) {
            for (TokenRange range : part.getValue().ranges()) {
                if (!map.divide(Scope.ofRanges(List.of(range))).keySet().equals(Set.of(part.getKey()))) {
                    map = map.reassign(Bound.at(range.from(), key), Bound.at(range.to(), key), part.getKey(), now);
                }
            }
        }
        return map;
    }

    private JobRequest.Inventory inventory(String shard) {
        return requireNonNull(inventories.get(shard));
    }

    private static @Nullable Slice receiving(JobRequest.Inventory shard) {
        JobRequest.Transit transit = shard.transit();
        return transit != null && transit.side() == JobRequest.Side.RECEIVING ? transit.slice() : null;
    }
}

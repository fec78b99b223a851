package org.ostraca.coordinator;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.JobRequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The balancer's work on collections with ranged keys. Only its thread calls this. */
final class RangeBalancer {
    private static final Logger LOG = LoggerFactory.getLogger(RangeBalancer.class);
    private static final int LEAST_MOVED_BYTES = 2 * 1024 * 1024;

    /** A shard gives away traffic once it has been the busiest for so long. Its rate is then of the time since the last move. */
    private static final long BUSY_MILLIS = 5_000;

    /** Chunks that were split by hand are left alone for so long. */
    private static final int MERGE_AFTER_MILLIS = 300_000;

    private final CatalogLeader catalogLeader;
    private final Coordinator coordinator;

    /** By collection. */
    private final Map<Long, Busy> busy = new HashMap<>();

    private record Busy(String shard, Deadline since) {}

    RangeBalancer(CatalogLeader catalogLeader, Coordinator coordinator) {
        this.catalogLeader = catalogLeader;
        this.coordinator = coordinator;
    }

    /** Asks the shards, unless no collection has a ranged key. */
    List<RangeShares> survey(Topology topology) {
        List<CollectionDefinition> ranged = catalogLeader.catalog.collections(null).stream()
                .filter(collection -> collection.placement().isRanged())
                .toList();
        Map<Long, Map<String, JobRequest.RangeLoad>> loads = new HashMap<>();
        catalogLeader
                .askEach(ranged.isEmpty() ? List.of() : topology.shardNames(), shard -> new JobRequest.SurveyRanges())
                .forEach((shard, its) -> its.collections()
                        .forEach(load -> loads.computeIfAbsent(load.collection(), id -> new TreeMap<>())
                                .put(shard, load)));
        busy.keySet().retainAll(loads.keySet());
        long least =
                Math.min(catalogLeader.env.stepSize(LEAST_MOVED_BYTES), topology.setting(Setting.MAX_SHARD_BYTES) / 16);
        return ranged.stream()
                .map(collection -> new RangeShares(
                        topology, collection, loads.getOrDefault(collection.id(), Map.of()), least, catalogLeader::ask))
                .toList();
    }

    /** Each of these returns whether it changed anything. */
    boolean relocate(List<RangeShares> all) {
        return all.stream().anyMatch(shares -> move(shares, shares.relocation(), "it may not stay there"));
    }

    boolean balance(List<RangeShares> all) {
        return all.stream()
                        .anyMatch(shares -> move(shares, relief(shares), "that shard is busy")
                                || move(shares, shares.evening(), "that evens out the data"))
                || all.stream().anyMatch(this::merge);
    }

    private Job.@Nullable Move relief(RangeShares shares) {
        String busiest = shares.busiest();
        Busy known = busy.compute(shares.collection().id(), (id, before) -> {
            if (busiest == null) {
                return null;
            }
            return before != null && before.shard.equals(busiest)
                    ? before
                    : new Busy(busiest, new Deadline(catalogLeader.env, 0));
        });
        return known != null && known.since.elapsedMillis() >= BUSY_MILLIS ? shares.relief(known.shard) : null;
    }

    private boolean move(RangeShares shares, Job.@Nullable Move move, String reason) {
        if (move == null || shares.collection().ranges().chunks().size() + 2 > RangeMap.MAX_CHUNKS) {
            return false;
        }
        LOG.info(
                "Moving a range of {} from {} to {}: {}",
                shares.collection().namespace(),
                move.donor(),
                move.recipient(),
                reason);
        catalogLeader.env.reached(RarePath.RANGE_BALANCED);
        busy.remove(shares.collection().id());
        run(shares, () -> Copier.begin(catalogLeader.env, move));
        return true;
    }

    private boolean merge(RangeShares shares) {
        RangeMap ranges = shares.collection().ranges();
        long now = catalogLeader.nextNumber();
        long rest =
                ranges.chunks().size() + 2 > RangeMap.MAX_CHUNKS ? 0 : catalogLeader.env.stepSize(MERGE_AFTER_MILLIS);
        RangeMap merged =
                ranges.merge(chunk -> HybridClock.toMillis(now) - HybridClock.toMillis(chunk.changed()) >= rest, now);
        if (merged.chunks().size() == ranges.chunks().size()) {
            return false;
        }
        catalogLeader.env.reached(RarePath.RANGES_MERGED);
        run(shares, () -> RangePlanner.store(shares.collection(), merged));
        return true;
    }

    private void run(RangeShares shares, Supplier<Transition> first) {
        CollectionDefinition planned = shares.collection();
        coordinator.runAlone(shares.topology(), List.of(planned.namespace().toString(), Ddl.MOVES), () -> {
            CollectionDefinition current = catalogLeader.catalog.collection(planned.namespace());
            if (current == null
                    || current.version() != planned.version()
                    || !current.ranges().equals(planned.ranges())) {
                throw ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS.error(planned.namespace() + " has changed meanwhile");
            }
            return first.get();
        });
    }

    /** Whether a shard is past its limit with ranges that could go elsewhere, and no other has room for them. */
    static boolean needsAnotherShard(Topology topology, List<RangeShares> all, Map<String, Long> bytes) {
        long max = topology.setting(Setting.MAX_SHARD_BYTES);
        List<String> staying = topology.stayingShards();
        return staying.stream().allMatch(shard -> bytes.getOrDefault(shard, 0L) > max / 2)
                && staying.stream()
                        .anyMatch(shard -> bytes.getOrDefault(shard, 0L) > max
                                && all.stream().anyMatch(shares -> shares.canShed(shard, max / 2)));
    }
}

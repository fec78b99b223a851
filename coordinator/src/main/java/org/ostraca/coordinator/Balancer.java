package org.ostraca.coordinator;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Reshaping;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.Unsharded;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Tally;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The thread that drains, splits and balances shards, one job at a time, and lets removed shards go. */
final class Balancer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Balancer.class);
    private static final long POLL_MILLIS = 250;

    /** How often it looks at the shards' sizes while nothing changes. */
    private static final long IDLE_MILLIS = 5_000;

    /** A removed shard may be asked how a transaction ended for as long as a session lasts. */
    private static final long KEEP_RETIRED_MILLIS = TimeUnit.HOURS.toMillis(1);

    private static final List<String> EVERYTHING = List.of(NamespaceLocks.ALL);

    private final CatalogLeader catalogLeader;
    private final RangeBalancer ranges;
    private final Coordinator coordinator;
    private final SerialThread thread;
    private final AtomicLong rounds = new AtomicLong();

    /** By name. A new leader of the catalog starts these times anew, which can only keep a shard for longer. */
    private final Map<String, Deadline> retirements = new HashMap<>();

    /** The version of the latest topology in which it found nothing to do. */
    private volatile long balancedAt;

    Balancer(CatalogLeader catalogLeader, Coordinator coordinator) {
        this.catalogLeader = catalogLeader;
        this.coordinator = coordinator;
        ranges = new RangeBalancer(catalogLeader, coordinator);
        thread = catalogLeader.env.newThread("balancer");
    }

    void start() {
        thread.execute(this::run);
    }

    long rounds() {
        return rounds.get();
    }

    boolean isBalanced() {
        return balancedAt == catalogLeader.catalog.topology().version();
    }

    private void run() {
        Deadline sinceRound = new Deadline(catalogLeader.env, 0);
        long seen = 0;
        while (!catalogLeader.hasEnded()) {
            Topology topology = catalogLeader.catalog.topologyIfFormed();
            // Waiting in line behind a long job would keep all other changes of definitions waiting too.
            boolean free = catalogLeader.catalog.jobs().stream().allMatch(job -> job.work() instanceof Job.Publish);
            if (topology != null && free && (topology.version() != seen || sinceRound.elapsedMillis() > IDLE_MILLIS)) {
                seen = attempt(topology) ? 0 : topology.version();
                sinceRound.restart(0);
            } else {
                catalogLeader.env.sleep(POLL_MILLIS);
            }
        }
    }

    /** Returns whether it should go on at once. */
    private boolean attempt(Topology topology) {
        try {
            topology.reshaping().retired().forEach(this::dropIfVacant);
            return topology.setting(Setting.BALANCER) != 0 && round(topology);
        } catch (RuntimeException e) {
            if (!catalogLeader.hasEnded()) {
                LOG.info(
                        "The balancer will try again: {}",
                        OstracaException.from(e).getMessage());
            }
            return false;
        }
    }

    private boolean round(Topology topology) {
        ClusterPlanner planner = new ClusterPlanner(catalogLeader);
        if (topology.shards().size() < Topology.MAX_SHARDS
                && planner.needingMoreThan(topology.stayingShards().size()) != null) {
            coordinator.runAlone(topology, EVERYTHING, () -> planner.add(null));
            return true;
        }
        Map<String, Long> bytes = new HashMap<>();
        catalogLeader
                .askEach(topology.shardNames(), shard -> new ReadRequest.Measure(List.of(), true))
                .forEach((shard, sizes) -> bytes.put(shard, sizes.totalBytes()));
        List<RangeShares> ranged = ranges.survey(topology);
        if (ranges.relocate(ranged)) {
            return counted();
        }
        if (shareBuckets(topology, lessRanges(bytes, ranged))) {
            return true;
        }
        if (ranges.balance(ranged)) {
            return counted();
        }
        if (topology.shards().size() < Topology.MAX_SHARDS
                && RangeBalancer.needsAnotherShard(topology, ranged, bytes)) {
            LOG.info("Adding a shard, since ranges have filled the others");
            coordinator.runAlone(topology, EVERYTHING, () -> planner.add(null));
            return true;
        }
        balancedAt = topology.version();
        return false;
    }

    private boolean counted() {
        balancedAt = 0;
        rounds.incrementAndGet();
        return true;
    }

    /** Ranges do not move with the buckets. */
    private static Map<String, Long> lessRanges(Map<String, Long> bytes, List<RangeShares> ranged) {
        Map<String, Long> rest = new HashMap<>(bytes);
        ranged.forEach(shares -> shares.loads()
                .forEach((shard, load) -> rest.computeIfPresent(
                        shard, (name, all) -> Math.max(0, all - load.bytes() - load.indexBytes()))));
        return rest;
    }

    private boolean hasRanges(String shard) {
        return catalogLeader.catalog.collections(null).stream()
                .anyMatch(collection -> !collection.ranges().rangesOf(shard).isEmpty());
    }

    /** Returns whether there was anything to do. */
    private boolean shareBuckets(Topology topology, Map<String, Long> bytes) {
        ClusterPlanner planner = new ClusterPlanner(catalogLeader);
        Shares.Action action = new Shares(topology, bytes, (shard, buckets, limit) -> catalogLeader
                        .ask(shard, new JobRequest.Weigh(buckets, limit))
                        .bytes())
                .next();
        balancedAt = action == null ? balancedAt : 0;
        if (action instanceof Shares.Shift shift) {
            move(topology, shift);
            rounds.incrementAndGet();
        } else if (action instanceof Shares.BeginSplit split) {
            LOG.info("Splitting {}, which holds {} bytes", split.shard(), bytes.get(split.shard()));
            coordinator.runAlone(topology, EVERYTHING, () -> planner.add(split.shard()));
        } else if (action instanceof Shares.EndSplit) {
            catalogLeader.changeTopology(current -> current.withReshaping(reshaping -> reshaping.withSplit(null)));
        } else if (action instanceof Shares.Retire retire) {
            LOG.info("Removing {}, which is drained", retire.shard());
            catalogLeader.changeTopology(current -> current.withRetired(retire.shard(), catalogLeader.nextNumber()));
        }
        return action != null;
    }

    /** A large unsharded collection goes ahead of its bucket, in a job that locks nothing else. */
    private void move(Topology topology, Shares.Shift shift) {
        Job.Move move = shift.move();
        BucketRange buckets = shift.buckets();
        if (shift.bytes() > 2 * Shares.SLICE_BYTES && topology.buckets().countOf(move.recipient()) > 0) {
            List<CollectionDefinition> whole = catalogLeader.catalog.listed(null).stream()
                    .filter(collection -> collection.kind().isStored()
                            && collection.placement() instanceof Unsharded place
                            && buckets.contains(place.token().bucket()))
                    .toList();
            List<Tally> sizes = catalogLeader
                    .ask(
                            move.donor(),
                            new ReadRequest.Measure(
                                    whole.stream().map(CollectionDefinition::id).toList()))
                    .tallies();
            for (int i = 0; i < whole.size(); i++) {
                if (sizes.get(i).bytes() > Shares.SLICE_BYTES) {
                    catalogLeader
                            .env
                            .await(coordinator.run(
                                    catalogLeader.env.newUuid(),
                                    new Ddl.Gather(whole.get(i).namespace(), move.recipient(), false)))
                            .orThrow();
                    return;
                }
            }
        }
        coordinator.runAlone(
                topology,
                EVERYTHING,
                () -> Copier.begin(catalogLeader.env, keepingABucketForRanges(topology, move, buckets)));
    }

    /** A shard with ranges keeps a bucket, and with it all definitions. */
    private Job.Move keepingABucketForRanges(Topology topology, Job.Move move, BucketRange buckets) {
        if (topology.buckets().countOf(move.donor()) > buckets.size() || !hasRanges(move.donor())) {
            return move;
        }
        if (buckets.size() == 1) {
            throw ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS.error(
                    move.donor() + " still has ranges that no other shard may take");
        }
        return new Job.Move(new BucketRange(buckets.from() + 1, buckets.to()), move.donor(), move.recipient());
    }

    private void dropIfVacant(Reshaping.Retired shard) {
        String name = shard.group().name();
        if (retirements
                        .computeIfAbsent(name, first -> new Deadline(catalogLeader.env, 0))
                        .elapsedMillis()
                > KEEP_RETIRED_MILLIS) {
            // Its node may have been switched off, and that must hold nothing else up.
            JobRequest.Remains unknown = new JobRequest.Remains(true, 0);
            JobRequest.Remains remains = catalogLeader.env.await(catalogLeader.env.completeOnTimeout(
                    catalogLeader
                            .groups
                            .call(name, new JobRequest.InspectRemains())
                            .exceptionally(failure -> unknown),
                    unknown,
                    POLL_MILLIS));
            if (!remains.any()) {
                catalogLeader.changeTopology(topology ->
                        topology.withReshaping(reshaping -> reshaping.withoutRetired(name, remains.logTrimmedUpTo())));
            }
        }
    }

    @Override
    public void close() {
        thread.interrupt();
    }
}

package org.ostraca.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Reshaping;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.BucketRange;

/** Plays the balancer's decisions on buckets of known sizes. */
class SharesTest {
    private static final long GB = 1L << 30;

    private final long[] bytes = new long[BucketRange.BUCKETS];
    private Topology topology;
    private long movedBuckets;

    private void form(int shards) {
        topology = Topology.formed(
                UUID.randomUUID(),
                1,
                group(ReplicaGroup.CATALOG),
                IntStream.rangeClosed(1, shards)
                        .mapToObj(i -> group(Topology.shardName(i)))
                        .toList());
    }

    private static ReplicaGroup group(String name) {
        return new ReplicaGroup(name, List.of());
    }

    private long weigh(BucketRange range) {
        return Arrays.stream(bytes, range.from(), range.to()).sum();
    }

    private Map<String, Long> sizes() {
        return topology.shardNames().stream()
                .collect(Collectors.toMap(Function.identity(), shard -> topology.buckets().rangesOf(shard).stream()
                        .mapToLong(this::weigh)
                        .sum()));
    }

    private List<Integer> counts() {
        return topology.shardNames().stream().map(topology.buckets()::countOf).toList();
    }

    private void settle() {
        for (int round = 0; round < 2_000; round++) {
            Shares.Action action = new Shares(topology, sizes(), (shard, range, limit) -> weigh(range)).next();
            if (action == null) {
                return;
            }
            if (action instanceof Shares.Shift shift) {
                assertThat(topology.buckets().rangesOf(shift.move().donor()))
                        .anyMatch(range -> range.contains(shift.buckets()));
                topology = topology.withBuckets(topology.buckets()
                        .reassign(shift.buckets(), shift.move().recipient()));
                movedBuckets += shift.buckets().size();
            } else if (action instanceof Shares.BeginSplit split) {
                String name = topology.nextShardName();
                topology = topology.withShard(group(name))
                        .withReshaping(reshaping -> reshaping.withSplit(new Reshaping.Split(split.shard(), name)));
            } else {
                topology = action instanceof Shares.Retire retire
                        ? topology.withRetired(retire.shard(), 1)
                        : topology.withReshaping(reshaping -> reshaping.withSplit(null));
            }
        }
        throw new AssertionError("The balancer does not come to rest: " + sizes() + counts());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 7})
    void oneMoreShardMovesOnlyItsShare(int shards) {
        Arrays.fill(bytes, 10_000);
        form(shards);
        topology = topology.withShard(group(topology.nextShardName()));
        settle();
        int share = BucketRange.BUCKETS / (shards + 1);
        assertThat(counts()).allSatisfy(count -> assertThat(count).isBetween(share, share + 1));
        assertThat(movedBuckets).isBetween((long) share, share + 2L);
    }

    @Test
    void aDrainMovesOnlyTheLeavingShardsBuckets() {
        Arrays.fill(bytes, 10_000);
        form(4);
        topology = topology.withReshaping(reshaping -> reshaping.withDraining("shard-2"));
        settle();
        assertThat(counts()).containsOnly(21_845, 21_846).hasSize(3);
        assertThat(movedBuckets).isEqualTo(16_384);
    }

    @Test
    void aSplitOfDenseBucketsHalvesTheBytesAndIsNotUndone() {
        Arrays.fill(bytes, 100, 164, 20L << 20);
        form(2);
        topology = topology.withSetting(Setting.MAX_SHARD_BYTES, GB);
        settle();
        assertThat(topology.shards()).hasSize(3);
        assertThat(sizes().values()).allSatisfy(size -> assertThat(size).isLessThan(GB * 3 / 4));
    }

    @Test
    void aBucketPastTheLimitEndsAloneOnItsShard() {
        Arrays.fill(bytes, 1_000);
        bytes[20_000] = 3 * GB;
        form(2);
        topology = topology.withSetting(Setting.MAX_SHARD_BYTES, GB);
        settle();
        assertThat(topology.buckets().countOf(topology.buckets().owner(20_000))).isOne();
        assertThat(topology.shards()).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3, 4, 5, 6})
    void skewedDataComesToRestWithNoShardOverfull(long seed) {
        Random random = new Random(seed);
        for (int lump = 0; lump < 12; lump++) {
            int from = random.nextInt(BucketRange.BUCKETS - 64);
            Arrays.fill(bytes, from, from + 1 + random.nextInt(64), random.nextInt(12 << 20));
        }
        form(1 + random.nextInt(3));
        topology = topology.withSetting(Setting.MAX_SHARD_BYTES, GB / 2);
        settle();
        assertThat(sizes().values()).allSatisfy(size -> assertThat(size).isLessThanOrEqualTo(GB / 2));
        assertThat(topology.shards().size())
                .isLessThanOrEqualTo(Math.max(3, (int) (Arrays.stream(bytes).sum() / (GB / 5))));
    }
}

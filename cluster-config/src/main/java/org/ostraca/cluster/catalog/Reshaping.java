package org.ostraca.cluster.catalog;

import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Timestamps;

/**
 * The shards and the nodes that are on their way into or out of the cluster.
 *
 * @param shardsCreated numbers new shards, so that no name is used twice
 * @param logsLostUpTo removed shards that are gone for good had changes up to this time
 * @param drainedNodes give up their replicas, and get no more
 */
public record Reshaping(
        int shardsCreated,
        List<String> draining,
        @Nullable Split split,
        List<Retired> retired,
        long logsLostUpTo,
        List<Node> drainedNodes) {
    /** The recipient was made to take half of the donor's data. */
    public record Split(String donor, String recipient) {}

    /** A removed shard. It has had no bucket since this time, and stays only for its change log and its cursors. */
    public record Retired(ReplicaGroup group, long since) {}

    static Reshaping none(int shards) {
        return new Reshaping(shards, List.of(), null, List.of(), 0, List.of());
    }

    public boolean isRetired(String shard) {
        return retired.stream().anyMatch(old -> old.group.name().equals(shard));
    }

    Reshaping withShardCreated() {
        return withShardsCreated(shardsCreated + 1);
    }

    Reshaping withShardsCreated(int count) {
        return new Reshaping(count, draining, split, retired, logsLostUpTo, drainedNodes);
    }

    public Reshaping withSplit(@Nullable Split other) {
        return new Reshaping(shardsCreated, draining, other, retired, logsLostUpTo, drainedNodes);
    }

    /** Removing either side of a split ends the split. */
    public Reshaping withDraining(String shard) {
        boolean splitGoesOn = split != null && !split.donor.equals(shard) && !split.recipient.equals(shard);
        return new Reshaping(
                shardsCreated,
                Stream.concat(draining.stream(), Stream.of(shard)).toList(),
                splitGoesOn ? split : null,
                retired,
                logsLostUpTo,
                drainedNodes);
    }

    Reshaping withRetired(Retired shard) {
        return new Reshaping(
                shardsCreated,
                draining.stream()
                        .filter(name -> !name.equals(shard.group.name()))
                        .toList(),
                split,
                Stream.concat(retired.stream(), Stream.of(shard)).toList(),
                logsLostUpTo,
                drainedNodes);
    }

    public Reshaping withoutRetired(String shard, long lastChange) {
        return new Reshaping(
                shardsCreated,
                draining,
                split,
                retired.stream().filter(old -> !old.group.name().equals(shard)).toList(),
                Timestamps.max(logsLostUpTo, lastChange),
                drainedNodes);
    }

    Reshaping relabelled(UnaryOperator<Node> current) {
        return new Reshaping(
                shardsCreated,
                draining,
                split,
                retired,
                logsLostUpTo,
                drainedNodes.stream().map(current).toList());
    }

    Reshaping withGroups(UnaryOperator<ReplicaGroup> change) {
        return new Reshaping(
                shardsCreated,
                draining,
                split,
                retired.stream()
                        .map(old -> new Retired(change.apply(old.group), old.since))
                        .toList(),
                logsLostUpTo,
                drainedNodes);
    }

    public Reshaping withDrained(Node node, boolean drained) {
        Stream<Node> others = drainedNodes.stream().filter(other -> !other.is(node));
        return new Reshaping(
                shardsCreated,
                draining,
                split,
                retired,
                logsLostUpTo,
                (drained ? Stream.concat(others, Stream.of(node)) : others).toList());
    }
}

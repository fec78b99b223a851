package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.protocol.NodeRequest;

/**
 * Decides which nodes hold a group's replicas, and which leads it. Leaders go to their zones first. Then come surplus replicas, repairs and drains, and missing replicas; then spreading each
 * group over zones, then equal numbers of replicas, and last equal numbers of leaders.
 */
record NodeChoice(ClusterView cluster) {
    /** A leader takes no writes while its successor catches up, so that must be at most this many entries behind. */
    private static final long MAX_SUCCESSOR_LAG = 1_000;

    sealed interface Action {}

    /** See {@link ReplicaGroup.Move}. */
    record Relocate(
            ReplicaGroup group,
            @Nullable Node from,
            @Nullable Node to,
            String reason) implements Action {}

    /** A relocation that keeps the number of replicas. */
    private record Swap(ReplicaGroup group, Node from, Node to, String reason) {
        Relocate action() {
            return new Relocate(group, from, to, reason);
        }
    }

    record HandOver(ReplicaGroup group, Node to) implements Action {}

    /** The shards of a new cluster. Each starts its list with another node, as far as zones and equal loads allow. */
    static List<ReplicaGroup> forNewCluster(List<Node> nodes, int shardCount, int replicas) {
        List<ReplicaGroup> shards = new ArrayList<>();
        for (int shard = 0; shard < shardCount; shard++) {
            List<Node> order = new ArrayList<>(nodes);
            Collections.rotate(order, -shard);
            List<Node> chosen = pick(order, replicas, shards, Comparator.comparingInt(node -> 0));
            chosen.sort(Comparator.comparingLong(node -> shards.stream()
                    .filter(earlier -> earlier.nodes().get(0).is(node))
                    .count()));
            shards.add(new ReplicaGroup(Topology.shardName(shard + 1), chosen));
        }
        return shards;
    }

    /** As many nodes as the other shards have. Those that are down, full or draining come last. */
    List<Node> forNewShard() {
        return pick(
                cluster.nodes(),
                Math.min(
                        cluster.nodes().size(),
                        cluster.topology()
                                .settingValue(Setting.REPLICAS)
                                .asNumber()
                                .intValue()),
                shards(),
                Comparator.<Node, Boolean>comparing(cluster::isDraining)
                        .thenComparing(node -> cluster.report(node) == null)
                        .thenComparing(node -> !cluster.accepts(node)));
    }

    private static List<Node> pick(List<Node> nodes, int count, List<ReplicaGroup> shards, Comparator<Node> first) {
        List<Node> chosen = new ArrayList<>();
        while (chosen.size() < count) {
            chosen.add(nodes.stream()
                    .filter(node -> !node.isAmong(chosen))
                    .min(first.thenComparing(bestBeside(chosen, shards)))
                    .orElseThrow());
        }
        return chosen;
    }

    private static Comparator<Node> bestBeside(List<Node> others, List<ReplicaGroup> shards) {
        return Comparator.<Node>comparingLong(node -> zoneMates(node, others))
                .thenComparingLong(node -> load(node, shards));
    }

    private static long zoneMates(Node node, List<Node> others) {
        return node.zone().isEmpty()
                ? 0
                : others.stream()
                        .filter(other -> other.zone().equals(node.zone()))
                        .count();
    }

    /** The catalog and removed shards are small, and do not count. */
    private static long load(Node node, List<ReplicaGroup> shards) {
        return shards.stream().filter(shard -> node.isAmong(shard.nodes())).count();
    }

    /** Null when there is nothing to do, or nothing that can be done now. */
    @Nullable
    Action next() {
        // A group without a leader cannot change, and must not hold up the others.
        List<ReplicaGroup> led = cluster.topology().groups().stream()
                .filter(group -> cluster.leader(group) != null)
                .toList();
        Optional<HandOver> homeward = toLeaderZone(led);
        if (homeward.isPresent() || led.stream().anyMatch(group -> group.move() != null)) {
            return homeward.orElse(null);
        }
        Optional<? extends Action> action = led.stream()
                .flatMap(group -> surplus(group).stream())
                .findFirst()
                .or(() -> best(led, this::repair, Comparator.comparing(move -> cluster.report(move.from) != null)))
                .or(() -> shortfall(led));
        if (action.isEmpty() && cluster.topology().setting(Setting.BALANCER) != 0 && isCalm()) {
            action = best(
                    led,
                    this::improvement,
                    Comparator.comparingLong(this::crowding)
                            .thenComparingLong(move -> -relief(move))
                            .thenComparingLong(move -> -leads(move.from))
                            .thenComparing(move -> !move.from.is(requireNonNull(cluster.leader(move.group)))));
            action = action.isPresent() ? action : handOver();
        }
        return action.orElse(null);
    }

    /** Nothing moves for the sake of balance while a node is down or catching up. */
    private boolean isCalm() {
        return cluster.topology().groups().stream()
                .allMatch(group -> cluster.leader(group) != null
                        && group.nodes().stream().allMatch(node -> {
                            NodeRequest.Held held = cluster.held(node, group);
                            return held != null && held.joined() && held.trouble() == null;
                        }));
    }

    private static Optional<Relocate> best(
            List<ReplicaGroup> groups, BiFunction<ReplicaGroup, Node, Optional<Swap>> option, Comparator<Swap> order) {
        return groups.stream()
                .flatMap(group -> group.nodes().stream().flatMap(node -> option.apply(group, node).stream()))
                .min(order)
                .map(Swap::action);
    }

    /** A shard has no more replicas than its zones have nodes. */
    private Optional<Relocate> surplus(ReplicaGroup group) {
        boolean tooMany = group.nodes().size() > cluster.topology().wantedReplicas(group);
        boolean spare = group.nodes().size() > cluster.neededReplicas(group);
        Predicate<Node> unwanted = node -> (!cluster.isEligible(node, group) || (spare && cluster.isDraining(node)))
                && cluster.eligible(group).stream()
                        .allMatch(other -> other.isAmong(group.nodes()) || cluster.isDraining(other))
                && group.nodes().stream()
                        .anyMatch(other -> cluster.isEligible(other, group) && !cluster.isDraining(other));
        return group.nodes().stream()
                .filter(node -> (tooMany || unwanted.test(node)) && cluster.canSpare(node, group))
                .min(Comparator.<Node, Boolean>comparing(node -> cluster.isSound(node, group))
                        .thenComparing(node -> cluster.isEligible(node, group) && !cluster.isDraining(node))
                        .thenComparingLong(node -> -zoneMates(node, without(group, node)))
                        .thenComparingInt(node -> -rank(node))
                        .thenComparingLong(node -> -load(node, shards()))
                        .thenComparing(node -> node.is(leader(group))))
                .map(node -> new Relocate(group, node, null, tooMany ? "fewer are wanted" : "no node is left for it"));
    }

    /** An even number of replicas outlives no more failures than one fewer, so such a group goes first. */
    private Optional<Relocate> shortfall(List<ReplicaGroup> led) {
        return led.stream()
                .filter(group -> group.nodes().size() < cluster.topology().wantedReplicas(group))
                .sorted(Comparator.comparingInt(group -> group.nodes().size() % 2))
                .flatMap(group ->
                        target(group, group.nodes())
                                .map(to -> new Relocate(group, null, to, "more are wanted"))
                                .stream())
                .findFirst();
    }

    private Optional<Swap> repair(ReplicaGroup group, Node from) {
        List<Node> others = without(group, from);
        // A stranger at a silent replica's address is that node with an empty disk.
        Optional<Node> successor = cluster.running().stream()
                .filter(node -> node.linkAddress().equals(from.linkAddress()) && !node.isAmong(group.nodes()))
                .findFirst();
        if (successor.isPresent() && cluster.report(from) == null) {
            return successor
                    .filter(node -> canTake(node, group))
                    .or(() -> target(group, others))
                    .map(to -> new Swap(group, from, to, "it came back empty"));
        }
        String reason;
        if (cluster.lost().contains(from.id())) {
            reason = "it is gone";
        } else if (cluster.isDraining(from)) {
            reason = "it is draining";
        } else if (!cluster.isEligible(from, group)) {
            reason = "it is outside the shard's zones";
        } else {
            return Optional.empty();
        }
        return target(group, others).map(to -> new Swap(group, from, to, reason));
    }

    private Optional<Swap> improvement(ReplicaGroup group, Node from) {
        return target(group, without(group, from))
                .map(to -> new Swap(group, from, to, "that spreads the replicas"))
                .filter(move ->
                        crowding(move) < 0 || (crowding(move) == 0 && relief(move) > 1 && shards().contains(group)));
    }

    private Optional<Node> target(ReplicaGroup group, List<Node> others) {
        return cluster.running().stream().filter(node -> canTake(node, group)).min(bestBeside(others, shards()));
    }

    /** Whether the group is short of a replica, and only this node's old one keeps it from getting another. */
    boolean waitsFor(Node node, ReplicaGroup group) {
        return group.nodes().stream()
                                .filter(member -> !cluster.lost().contains(member.id()))
                                .count()
                        < cluster.topology().wantedReplicas(group)
                && cluster.accepts(node)
                && cluster.isEligible(node, group)
                && target(group, group.nodes()).isEmpty();
    }

    /** A node that still has an old replica of the group must delete it first. */
    private boolean canTake(Node node, ReplicaGroup group) {
        return cluster.accepts(node)
                && !node.isAmong(group.nodes())
                && cluster.held(node, group) == null
                && cluster.isEligible(node, group);
    }

    private static List<Node> without(ReplicaGroup group, Node leaving) {
        return group.nodes().stream().filter(node -> !node.is(leaving)).toList();
    }

    /** How many more pairs of the group's replicas share a zone after the move. */
    private long crowding(Swap move) {
        List<Node> others = without(move.group, move.from);
        return zoneMates(move.to, others) - zoneMates(move.from, others);
    }

    private long relief(Swap move) {
        return load(move.from, shards()) - load(move.to, shards());
    }

    /** The catalog goes last, since its next leader begins anew. */
    private Optional<HandOver> toLeaderZone(List<ReplicaGroup> led) {
        return led.stream()
                .filter(group -> group.move() == null)
                .flatMap(group -> successors(group).filter(change -> rank(change.to) < rank(leader(group))))
                .min(Comparator.<HandOver, Boolean>comparing(
                                change -> change.group.name().equals(ReplicaGroup.CATALOG))
                        .thenComparingInt(change -> rank(change.to))
                        .thenComparingLong(change -> leads(change.to)));
    }

    private Optional<HandOver> handOver() {
        return shards().stream()
                .flatMap(shard -> successors(shard)
                        .filter(change ->
                                rank(change.to) == rank(leader(shard)) && leads(leader(shard)) - leads(change.to) > 1))
                .min(Comparator.comparingLong(change -> leads(change.to)));
    }

    /** The members that are up to date, and may be given a lead. */
    private Stream<HandOver> successors(ReplicaGroup group) {
        long applied = requireNonNull(cluster.held(leader(group), group)).applied();
        return group.nodes().stream()
                .filter(node -> {
                    NodeRequest.Held held = cluster.held(node, group);
                    return held != null
                            && held.joined()
                            && held.trouble() == null
                            && cluster.accepts(node)
                            && applied - held.applied() <= MAX_SUCCESSOR_LAG;
                })
                .map(node -> new HandOver(group, node));
    }

    /** The place of the node's zone among those for leaders. Lower is better. */
    private int rank(Node node) {
        return (int) cluster.topology().leaderZones().stream()
                .takeWhile(zone -> !node.isIn(zone))
                .count();
    }

    private Node leader(ReplicaGroup group) {
        return requireNonNull(cluster.leader(group));
    }

    private long leads(Node node) {
        return shards().stream()
                .map(shard -> cluster.held(node, shard))
                .filter(held -> held != null && held.leading())
                .count();
    }

    private List<ReplicaGroup> shards() {
        return cluster.topology().shards();
    }
}

package org.ostraca.cluster.catalog;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Peer;

/**
 * A physical shard, or the catalog, with the nodes that hold its replicas.
 *
 * @param move while there is one, the group's log may name either of its nodes as a member, or both
 * @param zones those that the shard was added to
 * @param generation rises when the group is recovered from a minority. Replicas of an earlier one are void
 */
public record ReplicaGroup(
        String name, List<Node> nodes, @Nullable Move move, List<String> zones, long generation) {
    public static final String CATALOG = "config";
    public static final int MAX_REPLICAS = 7;

    /** A replica on its way to another node. One more replica comes from nowhere, and one fewer goes nowhere. */
    public record Move(@Nullable Node from, @Nullable Node to) {}

    public ReplicaGroup(String name, List<Node> nodes) {
        this(name, nodes, null, List.of(), 0);
    }

    /** Its nodes, and the one that a replica is moving to. */
    public List<Node> holders() {
        return move == null || move.to == null
                ? nodes
                : Stream.concat(nodes.stream(), Stream.of(move.to)).toList();
    }

    public ReplicaGroup withMove(@Nullable Move other) {
        return new ReplicaGroup(name, nodes, other, zones, generation);
    }

    public ReplicaGroup withNodes(List<Node> others) {
        return new ReplicaGroup(name, others, move, zones, generation);
    }

    public ReplicaGroup withZones(List<String> others) {
        return new ReplicaGroup(name, nodes, move, others, generation);
    }

    /** The group as its leader has it. */
    public ReplicaGroup foundOn(List<Node> members, long itsGeneration) {
        return new ReplicaGroup(name, members, null, zones, itsGeneration);
    }

    /** The group as it is after its move. */
    public ReplicaGroup moved() {
        Move done = requireNonNull(move);
        List<Node> after = new ArrayList<>(nodes);
        int leaving = done.from == null
                ? nodes.size()
                : nodes.stream().map(Node::id).toList().indexOf(done.from.id());
        if (done.from != null) {
            after.remove(leaving);
        }
        if (done.to != null) {
            after.add(leaving, done.to);
        }
        return new ReplicaGroup(name, List.copyOf(after), null, zones, generation);
    }

    /** With each node, also those of its move, as the function describes it. */
    ReplicaGroup relabelled(UnaryOperator<Node> current) {
        return withNodes(nodes.stream().map(current).toList())
                .withMove(
                        move == null
                                ? null
                                : new Move(
                                        move.from == null ? null : current.apply(move.from),
                                        move.to == null ? null : current.apply(move.to)));
    }

    public List<Peer> peers() {
        return nodes.stream().map(Node::peer).toList();
    }

    /** MongoDB's form of a replica set's address. */
    public String host() {
        return name + "/" + nodes.stream().map(Node::linkAddress).collect(Collectors.joining(","));
    }
}

package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.NodeRequest;

/**
 * The nodes at one moment.
 *
 * @param topology as it was after they had answered
 * @param reports of the nodes that answered
 * @param lost the ids of those that have been gone for longer than the grace period
 */
record ClusterView(Topology topology, List<NodeRequest.Report> reports, Set<String> lost) {
    NodeRequest.@Nullable Report report(Node node) {
        return reports.stream()
                .filter(report -> report.node().is(node))
                .findFirst()
                .orElse(null);
    }

    NodeRequest.@Nullable Held held(Node node, ReplicaGroup group) {
        NodeRequest.Report report = report(node);
        return report == null ? null : report.held(group.name());
    }

    @Nullable
    Node leader(ReplicaGroup group) {
        return group.holders().stream()
                .filter(node -> {
                    NodeRequest.Held held = held(node, group);
                    return held != null && held.leading();
                })
                .findFirst()
                .orElse(null);
    }

    boolean isDamaged(Node node, ReplicaGroup group) {
        NodeRequest.Held held = held(node, group);
        return held != null && held.damaged();
    }

    /** The holders that the group's leader counts as members. None if it has no leader. */
    List<Node> members(ReplicaGroup group) {
        Node leader = leader(group);
        List<String> ids =
                leader == null ? List.of() : requireNonNull(held(leader, group)).members();
        return group.holders().stream().filter(node -> ids.contains(node.id())).toList();
    }

    /** Those of the nodes that can be members now. One that was taken out to be rebuilt can be added only while it runs. */
    List<Node> ableMembers(ReplicaGroup group, List<Node> wanted) {
        List<Node> members = members(group);
        return wanted.stream()
                .filter(node -> !isDamaged(node, group) && (node.isAmong(members) || held(node, group) != null))
                .toList();
    }

    /** Whether its replica votes, and nothing is known against it. */
    boolean isSound(Node node, ReplicaGroup group) {
        NodeRequest.Held held = held(node, group);
        return held != null && held.joined() && held.trouble() == null && node.isAmong(members(group));
    }

    /** Whether the group's other replicas would be a majority among themselves. */
    boolean canSpare(Node leaving, ReplicaGroup group) {
        return group.nodes().stream()
                        .filter(node -> !node.is(leaving) && isSound(node, group))
                        .count()
                > (group.nodes().size() - 1) / 2;
    }

    /** The nodes that may hold the group: those in its zones, or all if there are none such. */
    List<Node> eligible(ReplicaGroup group) {
        List<Node> all = nodes();
        List<Node> inZone = all.stream()
                .filter(node -> group.zones().stream().anyMatch(node::isIn))
                .toList();
        return inZone.isEmpty() ? all : inZone;
    }

    /** How many replicas a drain must leave. A second one that nobody asked for is no reason to keep a node. */
    int neededReplicas(ReplicaGroup group) {
        return group.nodes().size() == 2 && !topology.isSet(Setting.REPLICAS)
                ? 1
                : Math.min(group.nodes().size(), topology.wantedReplicas(group));
    }

    boolean isEligible(Node node, ReplicaGroup group) {
        return group.zones().isEmpty() || node.isAmong(eligible(group));
    }

    /** The node as it is running now. It may have restarted under another name, in another zone or at another address. */
    Node current(Node recorded) {
        List<Node> running = running();
        return running.contains(recorded)
                ? recorded
                : running.stream().filter(recorded::is).findFirst().orElse(recorded);
    }

    boolean isDraining(Node node) {
        return node.isAmong(topology.reshaping().drainedNodes());
    }

    /** Whether the node may be given a replica or a lead. */
    boolean accepts(Node node) {
        NodeRequest.Report report = report(node);
        return report != null && report.accepting() && !isDraining(node);
    }

    List<Node> running() {
        return reports.stream().map(NodeRequest.Report::node).toList();
    }

    /** The running nodes, then the others that have a replica. */
    List<Node> nodes() {
        Map<String, Node> byId = new LinkedHashMap<>();
        Stream.concat(running().stream(), topology.groups().stream().flatMap(group -> group.holders().stream()))
                .forEach(node -> byId.putIfAbsent(node.id(), node));
        return List.copyOf(byId.values());
    }

    CatalogRequest.NodeStatus status(Node node) {
        return new CatalogRequest.NodeStatus(
                node,
                isDraining(node),
                groups(group -> node.isAmong(group.nodes())),
                groups(group -> node.isAmong(group.holders()) && !node.isAmong(group.nodes())),
                groups(group -> {
                    Node leader = leader(group);
                    return leader != null && leader.is(node);
                }),
                report(node));
    }

    private List<String> groups(Predicate<ReplicaGroup> wanted) {
        return topology.groups().stream().filter(wanted).map(ReplicaGroup::name).toList();
    }
}

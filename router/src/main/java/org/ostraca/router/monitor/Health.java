package org.ostraca.router.monitor;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.router.insight.NodeReports;

/** Which nodes are up, and so how many replicas each group has in service. */
public record Health(List<CatalogRequest.NodeStatus> statuses, List<BsonDocument> nodes, List<Group> groups) {
    /** A shard or the catalog. */
    public record Group(String name, int replicas, int up) {}

    /** By how many entries of the log a replica is behind its leader. */
    public record Lag(String group, String node, long entries) {}

    /** As the catalog's leader sees it. */
    static Health of(Topology topology, List<CatalogRequest.NodeStatus> statuses) {
        return new Health(
                statuses,
                statuses.stream().map(NodeReports::describe).toList(),
                groups(topology, (node, group) -> statuses.stream().anyMatch(status -> {
                    NodeRequest.Report report = status.report();
                    NodeRequest.Held held = report == null ? null : report.held(group);
                    return status.node().is(node) && held != null && !held.damaged();
                })));
    }

    /** From the nodes' own answers, while the catalog gives none. Nobody says who leads. */
    static Health probed(Topology topology, List<Node> all, List<Node> answering) {
        return new Health(
                List.of(),
                all.stream()
                        .sorted(Comparator.comparing(Node::name))
                        .map(node -> Doc.doc()
                                .add("name", node.name())
                                .add("zone", node.zone())
                                .add("state", node.isAmong(answering) ? "up" : "down")
                                .add(
                                        "replicas",
                                        Doc.strings(topology.groups().stream()
                                                .filter(group -> node.isAmong(group.nodes()))
                                                .map(ReplicaGroup::name)
                                                .toList()))
                                .addArray("arriving", List.of())
                                .addArray("leads", List.of())
                                .addArray("troubles", List.of())
                                .build())
                        .toList(),
                groups(topology, (node, group) -> node.isAmong(answering)));
    }

    private static List<Group> groups(Topology topology, BiPredicate<Node, String> serves) {
        return topology.groups().stream()
                .map(group -> new Group(group.name(), group.nodes().size(), (int) group.nodes().stream()
                        .filter(node -> serves.test(node, group.name()))
                        .count()))
                .toList();
    }

    /** The nodes answer at slightly different times, so a few entries may be none. */
    public List<Lag> lags() {
        record Placed(String node, NodeRequest.Held replica) {}
        List<Placed> all = statuses.stream()
                .flatMap(status -> Stream.ofNullable(status.report())
                        .flatMap(report -> report.replicas().stream())
                        .filter(held -> status.replicas().contains(held.group()) && !held.damaged())
                        .map(held -> new Placed(status.node().name(), held)))
                .toList();
        Map<String, Long> leaders = all.stream()
                .map(Placed::replica)
                .filter(NodeRequest.Held::leading)
                .collect(Collectors.toMap(NodeRequest.Held::group, NodeRequest.Held::applied, Math::max));
        return all.stream()
                .flatMap(placed -> Stream.ofNullable(leaders.get(placed.replica.group()))
                        .map(applied -> new Lag(
                                placed.replica.group(), placed.node, Math.max(0, applied - placed.replica.applied()))))
                .toList();
    }
}

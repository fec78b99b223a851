package org.ostraca.coordinator;

import java.util.List;
import java.util.Set;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.Recovery;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.replication.Generations;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a group's members from its own leader, where that knows better: after the group or the catalog was recovered. */
record GroupFinder(CatalogLeader catalogLeader, ClusterView cluster) {
    private static final Logger LOG = LoggerFactory.getLogger(GroupFinder.class);

    /** Returns whether it changed the catalog. */
    boolean adopt() {
        List<NodeRequest.Held> replicas = cluster.reports().stream()
                .flatMap(report -> report.replicas().stream())
                .toList();
        if (replicas.stream()
                .anyMatch(held -> isCatalog(held) && held.generation() > Generations.of(catalogLeader.term()))) {
            throw ErrorCode.NOT_WRITABLE_PRIMARY.error("The catalog was recovered without this node");
        }
        return replicas.stream()
                .filter(held -> held.leading() && (isCatalog(held) || !catalogLeader.isUnnoticed()))
                .anyMatch(this::adopt);
    }

    private static boolean isCatalog(NodeRequest.Held held) {
        return held.group().equals(ReplicaGroup.CATALOG);
    }

    private boolean adopt(NodeRequest.Held leader) {
        ReplicaGroup recorded =
                cluster.topology().findGroup(leader.group()).orElse(new ReplicaGroup(leader.group(), List.of()));
        if (leader.generation() < recorded.generation()
                || (leader.generation() == recorded.generation() && !catalogLeader.isInDoubt())) {
            return false;
        }
        List<Node> members = cluster.nodes().stream()
                .filter(node -> leader.members().contains(node.id()))
                .toList();
        boolean recovered = leader.generation() > recorded.generation();
        if (members.isEmpty()
                || (!recovered
                        && recorded.move() == null
                        && Set.copyOf(members).equals(Set.copyOf(recorded.nodes())))) {
            return false;
        }
        LOG.warn(
                "{} {} on {}",
                leader.group(),
                recovered ? "was recovered" : "is found",
                members.stream().map(Node::name).toList());
        catalogLeader.changeTopology(
                topology -> topology.findGroup(leader.group())
                        .map(group -> topology.withGroup(group.foundOn(members, leader.generation())))
                        .orElseGet(() -> topology.withFoundShard(recorded.foundOn(members, leader.generation()))),
                recovered
                        ? List.of(new CatalogChange.NoteRecovered(
                                new Recovery.Group(leader.group(), catalogLeader.nextNumber())))
                        : List.of());
        return true;
    }
}

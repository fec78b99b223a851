package org.ostraca.coordinator;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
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
        if (replicas().anyMatch(held -> isCatalog(held) && held.generation() > Generations.of(catalogLeader.term()))) {
            throw ErrorCode.NOT_WRITABLE_PRIMARY.error("The catalog was recovered without this node");
        }
        Optional<NodeRequest.Held> news = replicas().filter(this::knowsBetter).findFirst();
        news.ifPresent(this::adopt);
        return news.isPresent();
    }

    /** Whether every shard has a leader, and the catalog has the members that it names. */
    boolean hasFoundAll() {
        return cluster.topology().shards().stream().allMatch(shard -> cluster.leader(shard) != null)
                && replicas().noneMatch(this::knowsBetter);
    }

    private Stream<NodeRequest.Held> replicas() {
        return cluster.reports().stream().flatMap(report -> report.replicas().stream());
    }

    private static boolean isCatalog(NodeRequest.Held held) {
        return held.group().equals(ReplicaGroup.CATALOG);
    }

    private ReplicaGroup recorded(NodeRequest.Held held) {
        return cluster.topology().findGroup(held.group()).orElse(new ReplicaGroup(held.group(), List.of()));
    }

    private List<Node> members(NodeRequest.Held leader) {
        return cluster.nodes().stream()
                .filter(node -> leader.members().contains(node.id()))
                .toList();
    }

    /** The catalog's own recovery is noted first. */
    private boolean knowsBetter(NodeRequest.Held held) {
        if (!held.leading() || held.members().isEmpty() || (catalogLeader.isUnnoticed() && !isCatalog(held))) {
            return false;
        }
        ReplicaGroup recorded = recorded(held);
        if (held.generation() != recorded.generation()) {
            return held.generation() > recorded.generation();
        }
        return catalogLeader.isInDoubt()
                && (recorded.move() != null || !Set.copyOf(members(held)).equals(Set.copyOf(recorded.nodes())));
    }

    private void adopt(NodeRequest.Held leader) {
        ReplicaGroup recorded = recorded(leader);
        List<Node> members = members(leader);
        boolean recovered = leader.generation() > recorded.generation();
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
    }
}

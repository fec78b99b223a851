package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.ostraca.base.async.Futures;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.link.Done;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Rebuilds damaged replicas where they are. One is taken out of its group, then emptied, then added as any new member
 * is, so the group never counts on what it has forgotten. The catalog records nothing, since each step follows from what
 * the nodes report. Only the placer's thread calls it.
 */
final class ReplicaRebuilder {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaRebuilder.class);

    private final CatalogLeader catalogLeader;

    /** By group. A copy may take hours, so it goes on beside the placer. */
    private final Map<String, CompletableFuture<?>> underWay = new HashMap<>();

    ReplicaRebuilder(CatalogLeader catalogLeader) {
        this.catalogLeader = catalogLeader;
    }

    boolean isAtWork(String group) {
        return underWay.containsKey(group);
    }

    /** Starts the next step for a group with no move, if it needs one. Throws if the last one failed. */
    void advance(ReplicaGroup group, ClusterView cluster) {
        CompletableFuture<?> step = underWay.get(group.name());
        if (step != null) {
            // The picture may be older than the step's end.
            if (step.isDone()) {
                underWay.remove(group.name());
                catalogLeader.env.await(step);
            }
            return;
        }
        List<Node> members = cluster.members(group);
        List<Node> able = cluster.ableMembers(group, group.nodes());
        List<Node> damaged = group.nodes().stream()
                .filter(node -> cluster.isDamaged(node, group))
                .toList();
        if (members.isEmpty()) {
            return;
        }
        if (!damaged.isEmpty()) {
            if (members.stream().filter(able::contains).count() <= members.size() / 2) {
                // The change could not commit, and would keep one of two replicas from rebuilding itself.
                return;
            }
            LOG.info("Rebuilding the replica of {} on {}", group.name(), names(damaged));
            underWay.put(
                    group.name(),
                    reconfigure(group, able.stream().filter(members::contains).toList())
                            .thenCompose(removed -> Futures.all(damaged.stream()
                                    .map(node -> empty(node, group, cluster))
                                    .toList())));
        } else if (!members.containsAll(able)) {
            underWay.put(
                    group.name(),
                    reconfigure(group, able)
                            .thenRun(() -> LOG.info("The replicas of {} are on {}", group.name(), names(able))));
        }
    }

    private CompletableFuture<Done> reconfigure(ReplicaGroup group, List<Node> members) {
        return catalogLeader.groups.call(
                group.name(),
                new NodeRequest.Reconfigure(
                        catalogLeader.term(), members.stream().map(Node::peer).toList()));
    }

    private CompletableFuture<Done> empty(Node node, ReplicaGroup group, ClusterView cluster) {
        long instance = requireNonNull(cluster.held(node, group)).instance();
        return catalogLeader
                .process
                .link()
                .call(node.linkAddress(), group.name(), new NodeRequest.RebuildReplica(instance));
    }

    private static List<String> names(List<Node> nodes) {
        return nodes.stream().map(Node::name).toList();
    }
}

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

    private final Tenure tenure;

    /** By group. A copy may take hours, so it goes on beside the placer. */
    private final Map<String, CompletableFuture<?>> underWay = new HashMap<>();

    ReplicaRebuilder(Tenure tenure) {
        this.tenure = tenure;
    }

    boolean isAtWork(String group) {
        return underWay.containsKey(group);
    }

    /** Starts the next step for a group with no move, if it needs one. Throws if the last one failed. */
    void advance(ReplicaGroup group, Picture picture) {
        CompletableFuture<?> step = underWay.get(group.name());
        if (step != null) {
            // The picture may be older than the step's end.
            if (step.isDone()) {
                underWay.remove(group.name());
                Futures.await(step);
            }
            return;
        }
        List<Node> members = picture.members(group);
        List<Node> able = picture.ableMembers(group, group.nodes());
        List<Node> damaged = group.nodes().stream()
                .filter(node -> picture.isDamaged(node, group))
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
                                    .map(node -> empty(node, group, picture))
                                    .toList())));
        } else if (!members.containsAll(able)) {
            underWay.put(
                    group.name(),
                    reconfigure(group, able)
                            .thenRun(() -> LOG.info("The replicas of {} are on {}", group.name(), names(able))));
        }
    }

    private CompletableFuture<Done> reconfigure(ReplicaGroup group, List<Node> members) {
        return tenure.groups.call(
                group.name(),
                new NodeRequest.Reconfigure(
                        tenure.term(), members.stream().map(Node::peer).toList()));
    }

    private CompletableFuture<Done> empty(Node node, ReplicaGroup group, Picture picture) {
        long instance = requireNonNull(picture.held(node, group)).instance();
        return tenure.surroundings
                .link()
                .call(node.linkAddress(), group.name(), new NodeRequest.RebuildReplica(instance));
    }

    private static List<String> names(List<Node> nodes) {
        return nodes.stream().map(Node::name).toList();
    }
}

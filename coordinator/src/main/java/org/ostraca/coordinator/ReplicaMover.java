package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.name.Peer;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.link.Done;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out the moves of replicas that the catalog records, and deletes what they leave behind. Every step may be
 * repeated, by this leader of the catalog or the next. Only the placer's thread calls it.
 */
final class ReplicaMover {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaMover.class);

    /** After this, a move is called off, and may be planned anew with an empty replica. */
    private static final int MAX_FAILURES = 5;

    /** A copy may take hours, so it goes on beside the placer once it has taken this long. */
    private static final long WAIT_MILLIS = 2_000;

    private final CatalogLeader catalogLeader;

    /** By group. Each ends with the group as its leader has confirmed it. */
    private final Map<String, CompletableFuture<ReplicaGroup>> underWay = new HashMap<>();

    private final Map<String, Integer> failures = new HashMap<>();

    ReplicaMover(CatalogLeader catalogLeader) {
        this.catalogLeader = catalogLeader;
    }

    /** Takes the group's move a step further, and returns whether it has ended. */
    boolean advance(ReplicaGroup group, ClusterView cluster) {
        if (!underWay.containsKey(group.name()) && cluster.leader(group) == null) {
            return false;
        }
        CompletableFuture<ReplicaGroup> attempt =
                underWay.computeIfAbsent(group.name(), name -> attempt(group, cluster));
        if (!endsSoon(attempt)) {
            return false;
        }
        underWay.remove(group.name());
        failures.merge(group.name(), 1, Integer::sum);
        ReplicaGroup confirmed = catalogLeader.env.await(attempt);
        failures.remove(group.name());
        catalogLeader.env.reached(RarePath.REPLICA_MOVED);
        catalogLeader.changeTopology(topology -> topology.findGroup(group.name())
                        .filter(latest -> latest.generation() == confirmed.generation())
                        .isPresent()
                ? topology.withGroup(topology.group(group.name())
                        .withNodes(confirmed.nodes())
                        .withMove(null))
                : topology);
        LOG.info(
                "The replicas of {} are on {}",
                group.name(),
                confirmed.nodes().stream().map(Node::name).toList());
        return true;
    }

    private CompletableFuture<ReplicaGroup> attempt(ReplicaGroup group, ClusterView cluster) {
        ReplicaGroup.Move move = requireNonNull(group.move());
        Node to = move.to();
        if (to == null) {
            return remove(requireNonNull(move.from()), group, cluster);
        }
        NodeRequest.Held leader = requireNonNull(cluster.held(requireNonNull(cluster.leader(group)), group));
        if (leader.members().contains(to.id())) {
            return confirm(group.moved(), cluster, to);
        }
        if (cluster.report(to) == null || failures.getOrDefault(group.name(), 0) >= MAX_FAILURES) {
            return confirm(group.withMove(null), cluster, null);
        }
        return start(to, group.name(), List.of()).thenCompose(started -> confirm(group.moved(), cluster, to));
    }

    /** A group of one or two outlives no damage that it has yet to find, so those that stay read their files first. */
    private CompletableFuture<ReplicaGroup> remove(Node leaving, ReplicaGroup group, ClusterView cluster) {
        ReplicaGroup smaller = group.moved();
        if (!leaving.isAmong(cluster.members(group))) {
            return confirm(smaller, cluster, null);
        }
        if (!cluster.canSpare(leaving, group) || failures.getOrDefault(group.name(), 0) >= MAX_FAILURES) {
            return confirm(group.withMove(null), cluster, null);
        }
        List<Node> unchecked = smaller.nodes().size() > 2 ? List.of() : smaller.nodes();
        return Futures.all(unchecked.stream()
                        .map(node -> catalogLeader
                                .process
                                .link()
                                .call(node.linkAddress(), group.name(), new NodeRequest.CheckFiles()))
                        .toList())
                .thenCompose(intact -> confirm(smaller, cluster, null));
    }

    /** A recovery has ended the group's move, if one was under way. */
    void forget(String group) {
        underWay.remove(group);
    }

    CompletableFuture<Done> start(Node node, String group, List<Peer> peers) {
        return catalogLeader
                .process
                .link()
                .call(node.linkAddress(), group, new NodeRequest.HostReplica(node.id(), peers));
    }

    /** A replica that was taken out of the group to be rebuilt stays out, since waiting for it would stop the move. */
    private CompletableFuture<ReplicaGroup> confirm(ReplicaGroup wanted, ClusterView cluster, @Nullable Node arriving) {
        List<Node> members =
                cluster.members(cluster.topology().findGroup(wanted.name()).orElse(wanted));
        List<Peer> peers = wanted.nodes().stream()
                .filter(node -> node.isAmong(members) || node.equals(arriving))
                .map(Node::peer)
                .toList();
        return catalogLeader
                .groups
                .call(wanted.name(), new NodeRequest.Reconfigure(catalogLeader.term(), peers))
                .thenApply(done -> wanted);
    }

    /**
     * Deletes a replica that the catalog does not give the node, if the group's own leader agrees that it is no member.
     * The order cannot come too late: it names this instance, which is never made a member again.
     */
    void dropIfLeftOver(Node node, NodeRequest.Held held, ClusterView cluster) {
        ReplicaGroup group = cluster.topology().findGroup(held.group()).orElse(null);
        if (group != null && (node.isAmong(group.holders()) || group.move() != null || cluster.leader(group) == null)) {
            return;
        }
        catalogLeader.env.await(catalogLeader.confirmLease());
        if (group != null) {
            catalogLeader.env.await(confirm(group, cluster, null));
        }
        catalogLeader.env.await(catalogLeader
                .process
                .link()
                .call(
                        node.linkAddress(),
                        held.group(),
                        new NodeRequest.DropReplica(
                                held.instance(), group != null && new NodeChoice(cluster).waitsFor(node, group))));
    }

    private boolean endsSoon(CompletableFuture<?> work) {
        return catalogLeader.env.await(
                catalogLeader.env.completeOnTimeout(work.handle((result, failure) -> true), false, WAIT_MILLIS));
    }
}

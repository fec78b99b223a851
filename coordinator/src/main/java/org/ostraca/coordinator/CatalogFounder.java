package org.ostraca.coordinator;

import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.name.Peer;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.link.Link;

/**
 * Starts the catalog's group. Only the first of the configured founders runs this, and it starts a group only when no node in sight has one or belongs to a cluster: a first node that lost its disk, or whose replica of the catalog has moved, cannot begin a second cluster.
 */
public final class CatalogFounder extends Reconciler {
    private final ClusterPlan plan;
    private final Env env;
    private final Link link;
    private final Supplier<List<Peer>> ownCatalogPeers;
    private final BooleanSupplier inCluster;

    /** The supplier gives the members of this node's catalog replica, or none if it has no replica. */
    public CatalogFounder(
            ClusterPlan plan, ProcessContext process, Supplier<List<Peer>> ownCatalogPeers, BooleanSupplier inCluster) {
        super("founder", process);
        this.inCluster = inCluster;
        this.plan = plan;
        env = process.env();
        this.link = process.link();
        this.ownCatalogPeers = ownCatalogPeers;
    }

    @Override
    @Nullable
    String reconcile(List<Member> members) {
        if (inCluster.getAsBoolean()) {
            return null;
        }
        List<Member> founders = ClusterPlan.find(plan.founders(), members);
        List<Peer> peers = ownCatalogPeers.get();
        if (founders == null) {
            return peers.isEmpty() ? "the nodes " + plan.founders() + " must all be running to form the catalog" : null;
        }
        if (peers.isEmpty()) {
            for (Member node : members) {
                NodeRequest.Hosting hosting = ask(node, new NodeRequest.Inspect());
                if (hosting.hosted() || hosting.inCluster()) {
                    return null;
                }
            }
            peers = founders.stream().map(founder -> Node.of(founder).peer()).toList();
        }
        // This node comes first, so after a crash halfway it finds the members that it chose.
        for (Member founder : founders) {
            if (peers.stream().anyMatch(peer -> peer.id().equals(founder.id()))) {
                ask(founder, new NodeRequest.HostReplica(founder.id(), peers));
            }
        }
        return null;
    }

    private <R extends Record> R ask(Member member, NodeRequest<R> request) {
        return env.await(link.call(member.linkAddress(), ReplicaGroup.CATALOG, request));
    }
}

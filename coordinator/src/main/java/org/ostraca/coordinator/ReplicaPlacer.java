package org.ostraca.coordinator;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.NodeRequest;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Lays out a new cluster, sees that each replica in the catalog runs, and does what {@link NodeChoice} decides. */
final class ReplicaPlacer extends Reconciler {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaPlacer.class);

    /** Each try to hand a lead over holds the shard's writes, so one that failed is not soon repeated. */
    private static final long HANDOVER_REST_MILLIS = 15_000;

    private final CatalogLeader catalogLeader;
    private final ClusterPlan plan;
    private final ReplicaMover mover;
    private final ReplicaRebuilder rebuilder;
    private final Map<String, CompletableFuture<JobRequest.Defined>> givenBuckets = new HashMap<>();
    private @Nullable Deadline sinceFailedHandover;
    private @Nullable String trouble;

    ReplicaPlacer(CatalogLeader catalogLeader, ClusterPlan plan) {
        super("placer", catalogLeader.process);
        this.catalogLeader = catalogLeader;
        this.plan = plan;
        mover = new ReplicaMover(catalogLeader);
        rebuilder = new ReplicaRebuilder(catalogLeader);
    }

    @Override
    @Nullable
    String reconcile(List<Member> members) {
        if (catalogLeader.catalog.topologyIfFormed() == null) {
            List<Node> visible = members.stream().map(Node::of).toList();

            List<Member> seeds = ClusterPlan.find(plan.seeds(), members);
            if (seeds == null || visible.size() < plan.replicas()) {
                return "the cluster forms once " + plan.seeds() + " and at least " + plan.replicas()
                        + " nodes are running";
            }
            form(seeds.stream().map(Node::of).toList(), visible);
        }
        boolean changed = true;
        while (changed) {
            catalogLeader.checkNotEnded();
            trouble = null;
            changed = round(catalogLeader.env.await(catalogLeader.surveyor.survey()));
        }
        return trouble;
    }

    private void form(List<Node> seeds, List<Node> visible) {
        List<ReplicaGroup> shards = NodeChoice.forNewCluster(
                Stream.concat(seeds.stream(), visible.stream()).distinct().toList(), plan.shards(), plan.replicas());
        ReplicaGroup catalog = new ReplicaGroup(
                ReplicaGroup.CATALOG, seeds.subList(0, plan.founders().size()));
        catalogLeader.commit(List.of(new CatalogChange.SetTopology(
                Topology.formed(catalogLeader.env.newUuid(), catalogLeader.nextNumber(), catalog, shards))));
        LOG.info("Formed a cluster of {} shards with {} replicas each", plan.shards(), plan.replicas());
        ClusterView cluster = catalogLeader.env.await(catalogLeader.surveyor.survey());
        shards.forEach(shard -> host(shard, cluster));
        // No client waits yet, so this is the cheapest time to spread the leaders.
        catalogLeader.env.await(Futures.all(shards.stream()
                .filter(shard -> shard.nodes().size() > 1)
                .map(shard -> handOver(shard, shard.nodes().get(0)))
                .toList()));
    }

    /** Returns whether it changed the catalog or a lead, which outdates the picture. */
    private boolean round(ClusterView cluster) {
        Topology topology = cluster.topology();
        topology.groups().forEach(group -> despiteFailure(() -> host(group, cluster)));
        for (String shard : topology.shardNames()) {
            givenBuckets.compute(
                    shard,
                    (name, earlier) -> earlier != null && !earlier.isCompletedExceptionally()
                            ? earlier
                            : catalogLeader.groups.call(
                                    shard,
                                    JobRequest.Own.first(topology.buckets().rangesOf(shard))));
        }
        cluster.reports().forEach(report -> report.replicas().stream()
                .filter(held -> !rebuilder.isAtWork(held.group()))
                .forEach(held -> despiteFailure(() -> mover.dropIfLeftOver(report.node(), held, cluster))));
        for (ReplicaGroup group : topology.groups()) {
            if (group.move() == null || rebuilder.isAtWork(group.name())) {
                despiteFailure(() -> rebuilder.advance(group, cluster));
            }
            if (rebuilder.isAtWork(group.name())) {
                continue;
            }
            if (group.move() != null ? mover.advance(group, cluster) : relabel(group, cluster)) {
                return true;
            }
        }
        return act(new NodeChoice(cluster).next());
    }

    private void despiteFailure(Runnable step) {
        try {
            step.run();
        } catch (OstracaException e) {
            trouble = e.getMessage();
        }
    }

    /** Only a group's first members can lack their replica: any other had it before the catalog named it. */
    private void host(ReplicaGroup group, ClusterView cluster) {
        for (Node node : group.nodes()) {
            if (cluster.report(node) != null && cluster.held(node, group) == null) {
                catalogLeader.env.await(mover.start(node, group.name(), group.peers()));
            }
        }
    }

    /** Records the names and zones that nodes have restarted with. */
    private boolean relabel(ReplicaGroup group, ClusterView cluster) {
        List<Node> nodes = group.nodes().stream()
                .map(node ->
                        cluster.running().stream().filter(node::is).findFirst().orElse(node))
                .toList();
        if (nodes.equals(group.nodes())) {
            return false;
        }
        catalogLeader.changeTopology(
                topology -> topology.withGroup(topology.group(group.name()).withNodes(nodes)));
        return true;
    }

    private boolean act(NodeChoice.@Nullable Action action) {
        if (action instanceof NodeChoice.Relocate move) {
            LOG.info(
                    "Moving the replica of {} from {} to {}: {}",
                    move.group().name(),
                    move.from().name(),
                    move.to().name(),
                    move.reason());
            catalogLeader.changeTopology(topology -> topology.withGroup(
                    topology.group(move.group().name()).withMove(new ReplicaGroup.Move(move.from(), move.to()))));
            return true;
        }
        if (action instanceof NodeChoice.HandOver change
                && (sinceFailedHandover == null || sinceFailedHandover.elapsedMillis() > HANDOVER_REST_MILLIS)) {
            LOG.info(
                    "Handing the lead of {} to {}",
                    change.group().name(),
                    change.to().name());
            sinceFailedHandover = catalogLeader.env.await(handOver(change.group(), change.to()))
                    ? null
                    : new Deadline(catalogLeader.env, 0);
            return sinceFailedHandover == null && awaitLead(change);
        }
        return false;
    }

    /** The new leader serves only once the old one's lease has run out, and no picture shows a leader until then. */
    private boolean awaitLead(NodeChoice.HandOver change) {
        catalogLeader.ask(change.group().name(), new NodeRequest.ReadApplied(true));
        return true;
    }

    private CompletableFuture<Boolean> handOver(ReplicaGroup group, Node to) {
        return catalogLeader
                .groups
                .call(group.name(), new NodeRequest.TransferLeadership(to.id()))
                .handle((done, failure) -> failure == null);
    }
}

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
import org.ostraca.cluster.catalog.Setting;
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
            ClusterView cluster = catalogLeader.env.await(catalogLeader.surveyor.survey());
            changed = new GroupFinder(catalogLeader, cluster).adopt()
                    || relabel(cluster)
                    || (!catalogLeader.isInDoubt() && (adoptOption(cluster.topology()) || round(cluster)));
        }
        return trouble;
    }

    private void form(List<Node> seeds, List<Node> visible) {
        List<ReplicaGroup> shards = NodeChoice.forNewCluster(
                Stream.concat(seeds.stream(), visible.stream()).distinct().toList(), plan.shards(), plan.replicas());
        ReplicaGroup catalog = new ReplicaGroup(
                ReplicaGroup.CATALOG, seeds.subList(0, plan.founders().size()));
        Topology formed = Topology.formed(catalogLeader.env.newUuid(), catalogLeader.nextNumber(), catalog, shards);
        catalogLeader.commit(List.of(
                new CatalogChange.SetTopology(plan.fixed() ? formed.withFirstReplicas(plan.replicas()) : formed)));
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
            if (group.move() == null) {
                mover.forget(group.name());
            }
            if (group.move() == null || rebuilder.isAtWork(group.name())) {
                despiteFailure(() -> rebuilder.advance(group, cluster));
            }
            if (rebuilder.isAtWork(group.name())) {
                continue;
            }
            if (group.move() != null && mover.advance(group, cluster)) {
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

    /** Records the names, zones and addresses that nodes have restarted with. */
    private boolean relabel(ClusterView cluster) {
        Topology topology = cluster.topology();
        if (Stream.concat(
                        topology.groups().stream().flatMap(group -> group.holders().stream()),
                        topology.reshaping().drainedNodes().stream())
                .distinct()
                .allMatch(node -> cluster.current(node).equals(node))) {
            return false;
        }
        catalogLeader.changeTopology(latest -> latest.relabelled(cluster::current));
        return true;
    }

    /** A cluster that formed without the parameter takes it from the option too, unless that would cost it replicas. */
    private boolean adoptOption(Topology topology) {
        if (!plan.fixed() || topology.isSet(Setting.REPLICAS) || plan.replicas() < topology.mostReplicas()) {
            return false;
        }
        catalogLeader.changeTopology(
                latest -> latest.isSet(Setting.REPLICAS) ? latest : latest.withFirstReplicas(plan.replicas()));
        return true;
    }

    private boolean act(NodeChoice.@Nullable Action action) {
        if (action instanceof NodeChoice.Relocate move) {
            LOG.info(
                    "Moving a replica of {} from {} to {}: {}",
                    move.group().name(),
                    nameOf(move.from()),
                    nameOf(move.to()),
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

    private static String nameOf(@Nullable Node node) {
        return node == null ? "nowhere" : node.name();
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

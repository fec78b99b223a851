package org.ostraca.shard;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.name.Peer;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.ClusterRequest;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.cluster.protocol.ShardRequest;
import org.ostraca.coordinator.CatalogFounder;
import org.ostraca.coordinator.CatalogReplica;
import org.ostraca.coordinator.ClusterPlan;
import org.ostraca.link.Done;
import org.ostraca.link.Request;
import org.ostraca.link.RequestHandler;
import org.ostraca.replication.Replica;
import org.ostraca.replication.Replication;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.shard.job.Chores;
import org.ostraca.shard.read.ReadPoints;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hosts the replicas that the coordinator places on this node, and those found on its disk. */
public final class ShardNode implements RequestHandler, ClusterRequest.Receiver, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ShardNode.class);
    private static final int SCAN_THREADS = 64;
    private static final int GRAPH_THREADS = 2;

    /** How far ahead a leader reserves timestamps. Its successor starts that far ahead of the wall clock. */
    public static final long CEILING_LEAD = HybridClock.ONE_SECOND;

    /** How long a node that is stopping waits for clients to finish the cursors that it holds. */
    private static final Duration CURSOR_PATIENCE = Duration.ofSeconds(5);

    private final Member self;
    private final Env env;
    private final Disk disk;
    private final NodeServices services;
    private final Neighbours neighbours;
    private final Replicas replicas;
    private final Succession succession;
    private final Supervisor supervisor;
    private final Upkeep upkeep;
    private final DiskWatch room;
    private final Diagnosis diagnosis;
    private final CatalogFounder founder;
    private final boolean first;
    private final boolean networked;
    private final SerialThread chores;

    /** Apart from the scans, so that a busy node does not look like a dead one. */
    private final WorkerPool orders;

    /** The highest term of a catalog's leader that it has heard from. */
    private final AtomicLong catalogTerm = new AtomicLong();

    private volatile boolean stopping;

    public ShardNode(
            Member self,
            Disk disk,
            Replication replication,
            ClusterPlan plan,
            Retention retention,
            ProcessContext process) {
        this.self = self;
        this.disk = disk;
        env = process.env();
        networked = replication.isNetworked();
        neighbours = new Neighbours(self, process);
        if (networked) {
            neighbours.meet(disk.cluster());
        }
        chores = env.newThread("chores");
        orders = new WorkerPool(env, "orders", 4);
        services = new NodeServices(
                process.clock(),
                new WorkerPool(env, "scan", SCAN_THREADS),
                new WorkerPool(env, "graphs", GRAPH_THREADS),
                process.memory(),
                new ClusterClient(env, process.link(), process.membership()),
                self.linkAddress(),
                disk,
                retention,
                !self.zone().isEmpty());

        replicas = new Replicas(
                self.id(),
                replication,
                neighbours,
                services,
                () -> new CatalogReplica(plan, process, services.zoned()));
        succession = new Succession(self.id(), replicas, process);
        supervisor = new Supervisor(self.id(), disk, replicas, neighbours, process);
        supervisor.checkGenerations();
        upkeep = new Upkeep(env, disk, replicas);
        if (disk.isDurable()) {
            supervisor.start();
            upkeep.start();
        }
        room = new DiskWatch(self.name(), disk);
        diagnosis = new Diagnosis(replicas, orders, new Switchboard(env));
        founder = new CatalogFounder(plan, process, this::catalogPeers, disk::isInCluster);
        chores.every(Chores.PERIOD, this::doChores);
        first = plan.founders().get(0).equals(self.address());
    }

    /** To be called once this node answers on its link. */
    public void formClusterIfFirst() {
        if (first) {
            founder.start();
        }
    }

    /** Whether it is a full member that the catalog knows the address of, or else has no replica to take over here. */
    public boolean hasRejoined(ReplicaGroup group) {
        Replica replica = replicas.replica(group.name());
        Node own = Node.of(self);
        return own.isAmong(group.nodes())
                ? group.nodes().contains(own) && replica != null && replica.hasJoined()
                : group.nodes().stream().noneMatch(node -> node.linkAddress().equals(own.linkAddress()));
    }

    public MemoryTree memory() {
        return services.memory();
    }

    public List<NodeRequest.Held> replicas() {
        return replicas.describe();
    }

    private List<Peer> catalogPeers() {
        Replica replica = replicas.replica(ReplicaGroup.CATALOG);
        return replica == null ? List.of() : replica.peers();
    }

    @Override
    public CompletableFuture<? extends Record> handle(String group, Request<?> request) {
        return ((ClusterRequest<?>) request).deliver(group, this);
    }

    @Override
    public NodeRequest.Handler node(String group) {
        return new Orders(group);
    }

    @Override
    public DiagnosisRequest.Handler diagnosis() {
        return diagnosis;
    }

    @Override
    public CatalogRequest.Handler catalog() {
        return replicas.catalog();
    }

    @Override
    public <R extends Record> CompletableFuture<R> shard(String group, ShardRequest<R> request) {
        ShardReplica shard = replicas.shard(group);
        if (shard == null) {
            throw ReadPoints.notLeader();
        }
        return shard.handle(request);
    }

    /** What the coordinator and other nodes ask about this node's replica of one group. */
    private final class Orders implements NodeRequest.Handler {
        private final String group;

        Orders(String group) {
            this.group = group;
        }

        @Override
        public CompletableFuture<NodeRequest.Hosting> inspect(NodeRequest.Inspect request) {
            Replica replica = replicas.replica(group);
            return completedFuture(new NodeRequest.Hosting(
                    replica != null,
                    replicas.isLeading(group),
                    replica != null && replica.hasJoined() && !stopping,
                    disk.isInCluster(),
                    replicas.generation(group)));
        }

        @Override
        public CompletableFuture<NodeRequest.Introduction> introduce(NodeRequest.Introduce request) {
            return completedFuture(neighbours.introduce(disk.cluster()));
        }

        @Override
        public CompletableFuture<Done> checkFiles(NodeRequest.CheckFiles request) {
            return services.pool().submit(() -> upkeep.checkFiles(group));
        }

        @Override
        public CompletableFuture<NodeRequest.ClockReading> readClock(NodeRequest.ReadClock request) {
            return completedFuture(new NodeRequest.ClockReading(
                    env.hostMillis(), services.clock().isConfirmed() ? env.millis() : 0));
        }

        @Override
        public CompletableFuture<NodeRequest.MemoryUse> reportMemory(NodeRequest.ReportMemory request) {
            return completedFuture(
                    new NodeRequest.MemoryUse(services.memory().describe().build()));
        }

        @Override
        public CompletableFuture<NodeRequest.Applied> readApplied(NodeRequest.ReadApplied request) {
            return replicas.applied(group, request.asLeader());
        }

        @Override
        public CompletableFuture<NodeRequest.Report> survey(NodeRequest.Survey request) {
            return orders.submit(() -> report(request));
        }

        @Override
        public CompletableFuture<Done> hostReplica(NodeRequest.HostReplica request) {
            if (!request.nodeId().equals(self.id())) {
                throw ErrorCode.HOST_NOT_FOUND.error("Another node has taken the address " + self.linkAddress());
            }
            return services.pool().submit(() -> replicas.start(group, request.peers()));
        }

        @Override
        public CompletableFuture<Done> dropReplica(NodeRequest.DropReplica request) {
            return services.pool().submit(() -> replicas.drop(group, request.instance(), request.urgent()));
        }

        @Override
        public CompletableFuture<Done> rebuildReplica(NodeRequest.RebuildReplica request) {
            return services.pool().submit(() -> replicas.rebuild(group, request.instance(), List.of()));
        }

        @Override
        public CompletableFuture<NodeRequest.Pair> inspectPair(NodeRequest.InspectPair request) {
            return completedFuture(replicas.inspectPair(group));
        }

        @Override
        public CompletableFuture<Done> transferLeadership(NodeRequest.TransferLeadership request) {
            return succession.handOver(group, request.nodeId());
        }

        @Override
        public CompletableFuture<Done> reconfigure(NodeRequest.Reconfigure request) {
            Replica replica = replicas.replica(group);
            if (replica == null
                    || !replicas.isLeading(group)
                    || request.peers().stream().allMatch(peer -> peer.isAmong(replica.peers()))) {
                return changeMembers(group, request);
            }
            return services.pool()
                    .submit(() -> upkeep.checkFiles(group))
                    .thenCompose(intact -> changeMembers(group, request));
        }
    }

    private CompletableFuture<Done> changeMembers(String group, NodeRequest.Reconfigure change) {
        if (change.term() < catalogTerm.accumulateAndGet(change.term(), Math::max)) {
            throw ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS.error("The catalog has a newer leader");
        }
        return succession.reconfigure(group, change.peers());
    }

    private NodeRequest.Report report(NodeRequest.Survey survey) {
        disk.join(survey.cluster());
        catalogTerm.accumulateAndGet(survey.term(), Math::max);
        room.learn(survey);
        neighbours.learn(survey);
        supervisor.checkGenerations();
        boolean full = room.isFull();
        return new NodeRequest.Report(
                Node.of(self),
                networked && !stopping && !full,
                full,
                room.freeBytes(),
                replicas.shards().values().stream()
                        .mapToLong(ShardReplica::clientLoad)
                        .sum(),
                replicas.describe());
    }

    /** Runs the shards' chores once more than their schedule says. They count time in runs. */
    public CompletableFuture<Void> hurryChores() {
        return CompletableFuture.runAsync(this::doChores, chores);
    }

    private void doChores() {
        replicas.shards().forEach((name, shard) -> {
            try {
                shard.doChores(room.fullNodeOf(name));
            } catch (RuntimeException e) {
                LOG.warn("The chores of {} failed, and will be tried again", name, e);
            }
        });
    }

    /** Gives every lead away and lets cursors end, as far as that is quickly done. The node must still be on its link. */
    public void prepareToStop() {
        stopping = true;
        List<NodeRequest.Held> led =
                replicas.describe().stream().filter(NodeRequest.Held::leading).toList();
        List<Boolean> handed = env.await(Futures.all(
                led.stream().map(held -> succession.leave(held.group())).toList()));
        if (!led.isEmpty()) {
            LOG.info("Handed over {} of {} leads", Collections.frequency(handed, true), led.size());
        }
        Backoff backoff = new Backoff(env, CURSOR_PATIENCE);
        while (replicas.shards().values().stream().filter(ShardReplica::retire).count() > 0
                && !handed.contains(false)
                && !backoff.exhausted()) {
            env.await(backoff.pause());
        }
    }

    @Override
    public void close() {
        founder.close();
        diagnosis.switchboard().close();
        chores.stop();
        supervisor.close();
        upkeep.close();
        orders.close();
        replicas.close();
        services.pool().close();
        services.graphs().close();
    }
}

package org.ostraca.simulation;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.clock.ClockWatch;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Role;
import org.ostraca.router.Router;
import org.ostraca.router.routing.Cluster;
import org.ostraca.shard.ShardNode;
import org.ostraca.simulation.client.SimulatedDriver;
import org.ostraca.simulation.kernel.SimulatedEnv;
import org.ostraca.simulation.network.Machine;
import org.ostraca.simulation.network.SimulatedLink;
import org.ostraca.simulation.replica.SimulatedDisk;
import org.ostraca.simulation.replica.SimulatedHost;

/** One machine of the cluster, and how its process starts and ends. */
final class Server {
    private static final long HEAP_BYTES = 1L << 30;
    private static final long LITTLE_STAGE_BYTES = 16 * 1024;
    private static final long LITTLE_QUERY_BYTES = 4 * 1024 * 1024;
    private static final long CLOCK_RETRY_MILLIS = 500;

    /** With a clock that is off by more, a real process would not start. */
    static final long SMALL_SKEW_MILLIS = 30_000;

    final Machine machine;
    final Role role;
    final String zone;

    private final SimulatedCluster cluster;
    private String address;
    private Member member;
    private SimulatedDisk disk;
    private long skewMillis;
    private @Nullable Cluster view;
    private Runnable terminate = () -> {};

    Server(SimulatedCluster cluster, String name, Role role, String zone) {
        this.zone = zone;
        address = name;
        this.cluster = cluster;
        this.role = role;
        machine = cluster.network.add(new Machine(cluster.newProcess(name)));
        member = newMember();
        disk = newDisk();
        machine.process().kill();
    }

    private Member newMember() {
        String name = machine.name();
        return new Member(machine.process().newUuid().toString(), name, role, address, address, name, zone);
    }

    /** Of a node that is down. Replicas reach each other by the names of their machines, which stay. */
    void moveTo(String other) {
        address = other;
        cluster.network.assign(address, machine);
        member = new Member(member.id(), member.name(), role, address, address, member.raftAddress(), zone);
    }

    private SimulatedDisk newDisk() {
        return new SimulatedDisk(
                machine, cluster.checkpoints, TimeUnit.MICROSECONDS.toNanos(cluster.plan.syncMicros()));
    }

    Member member() {
        return member;
    }

    SimulatedDisk disk() {
        return disk;
    }

    /** Of a router that listens. */
    Cluster view() {
        return requireNonNull(view);
    }

    boolean isUp() {
        return machine.process().isAlive();
    }

    /** It comes back as another node. */
    void wipe() {
        member = newMember();
        disk = newDisk();
    }

    void skewClock(long millis) {
        skewMillis = millis;
        machine.process().skewHostClock(millis);
    }

    void start() {
        SimulatedEnv env = cluster.newProcess(machine.name());
        env.skewHostClock(skewMillis);
        machine.boot(env);
        terminate = () -> {};
        env.newThread("main").execute(() -> {
            HybridClock clock = HybridClock.unconfirmed(env);
            SimulatedLink link = new SimulatedLink(cluster.network, machine, clock, cluster::tap);
            MemoryTree memory = cluster.plan.littleMemory()
                    ? MemoryTree.limitingQueries(LITTLE_STAGE_BYTES, LITTLE_QUERY_BYTES, HeapSpill::new)
                    : MemoryTree.ofHeap(HEAP_BYTES, HeapSpill::new);
            ProcessContext process = new ProcessContext(link, cluster.membershipOf(this), clock, memory);
            if (role == Role.ROUTER) {
                runRouter(process);
            } else {
                runNode(process, link);
            }
        });
    }

    private void runRouter(ProcessContext process) {
        ClockWatch clocks = ClockWatch.start(process.link(), process.membership(), process.clock());
        Router router = new Router(process, false, zone);
        while (!machine.isListening()) {
            try {
                router.awaitCluster();
                clocks.requireRightClock();
                SimulatedDriver.serve(machine, router.commands());
            } catch (IOException e) {
                // A real one ends, and is started again.
                process.env().sleep(CLOCK_RETRY_MILLIS);
            }
        }
        terminate = router::prepareToStop;
        view = router.services().cluster();
    }

    private void runNode(ProcessContext process, SimulatedLink link) {
        ShardNode node = new ShardNode(
                member,
                disk,
                new SimulatedHost(cluster.groups, Node.of(member).peer(), disk),
                cluster.layout,
                cluster.retention,
                process);
        link.listen(node);
        node.formClusterIfFirst();
        ClockWatch.start(process.link(), process.membership(), process.clock());
        terminate = () -> {
            node.prepareToStop();
            node.close();
        };
    }

    /** Stops the process cleanly. Completes when only killing it is left. */
    CompletableFuture<Void> terminate() {
        return CompletableFuture.runAsync(terminate, machine.process().newThread("stop"));
    }

    void crash() {
        machine.process().kill();
        disk.losePower();
    }

    boolean hasFarClock() {
        return Math.abs(skewMillis) > SMALL_SKEW_MILLIS;
    }
}

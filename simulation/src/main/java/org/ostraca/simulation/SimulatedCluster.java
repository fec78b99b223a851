package org.ostraca.simulation;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Membership;
import org.ostraca.cluster.membership.Role;
import org.ostraca.coordinator.ClusterPlan;
import org.ostraca.link.Request;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.simulation.kernel.Scheduler;
import org.ostraca.simulation.kernel.SimulatedEnv;
import org.ostraca.simulation.network.Machine;
import org.ostraca.simulation.network.Network;
import org.ostraca.simulation.network.SimulatedLink;
import org.ostraca.simulation.replica.Checkpoints;
import org.ostraca.simulation.replica.Groups;
import org.ostraca.storage.EngineKind;

/** The machines of one run, and what lies between them. */
final class SimulatedCluster {
    private static final Retention SHORT_RETENTION = new Retention(Duration.ofSeconds(2), 4 * 1024);

    final Plan plan;
    final Network network;
    final Checkpoints checkpoints;
    final Groups groups;
    final ClusterPlan layout;
    final Retention retention;
    final List<Server> nodes = new ArrayList<>();
    final List<Server> routers = new ArrayList<>();

    /** Each hears of every request between processes. */
    final List<SimulatedLink.Tap> taps = new CopyOnWriteArrayList<>();

    /** Each hides the second of two servers from the first one's membership, where it says so. */
    final List<BiPredicate<Server, Server>> blindSpots = new ArrayList<>();

    /** What answers at an address that a node has left. */
    final Machine vacant;

    /** The number that an operator last asked for. */
    int replicasAsked = ReplicaGroup.MAX_REPLICAS;

    private final Scheduler scheduler;

    SimulatedCluster(Scheduler scheduler, Plan plan, Checkpoints checkpoints) {
        this.scheduler = scheduler;
        this.plan = plan;
        this.checkpoints = checkpoints;
        network = new Network(scheduler.chance(), plan.latencyMicros() * 1_000);
        groups = new Groups(network, checkpoints, plan.entriesPerCheckpoint());
        retention = plan.shortChangeLog() ? SHORT_RETENTION : Retention.standard(EngineKind.ROCKSDB);
        List<String> names = IntStream.rangeClosed(1, plan.nodes())
                .mapToObj(number -> "node-" + number)
                .toList();
        layout = new ClusterPlan(
                names.subList(0, Math.min(names.size(), Math.max(3, plan.replicas()))),
                plan.shards(),
                plan.replicas(),
                plan.pinned());
        vacant = new Machine(newProcess("vacant"));
        vacant.process().kill();
        names.forEach(name -> nodes.add(new Server(this, name, Role.SHARD_NODE, zone(nodes.size()))));
        IntStream.rangeClosed(1, plan.routers())
                .forEach(number -> routers.add(new Server(this, "router-" + number, Role.ROUTER, zone(number))));
    }

    String zone(int number) {
        return "zone-" + number % plan.zones();
    }

    SimulatedEnv newProcess(String name) {
        return new SimulatedEnv(scheduler, name, plan::stepSize);
    }

    List<Server> servers() {
        return Stream.concat(nodes.stream(), routers.stream()).toList();
    }

    void tap(Machine from, Machine to, Request<?> request) {
        taps.forEach(tap -> tap.sent(from, to, request));
    }

    Membership membershipOf(Server viewer) {
        List<Server> all = servers();
        return new Membership() {
            @Override
            public List<Member> members() {
                return all.stream()
                        .filter(other -> other.equals(viewer)
                                || (network.answers(viewer.machine, other.machine)
                                        && blindSpots.stream().noneMatch(spot -> spot.test(viewer, other))))
                        .map(Server::member)
                        .toList();
            }

            @Override
            public void close() {}
        };
    }
}

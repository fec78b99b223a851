package org.ostraca.simulation;

import static org.ostraca.base.bson.Doc.doc;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.membership.Role;
import org.ostraca.simulation.kernel.Chance;
import org.ostraca.simulation.kernel.Fault;
import org.ostraca.simulation.kernel.SimulatedEnv;
import org.ostraca.simulation.network.Machine;
import org.ostraca.simulation.network.SimulatedLink;
import org.ostraca.simulation.replica.SimulatedDisk;
import org.ostraca.simulation.workload.Session;

/** Inflicts one fault after another, and undoes each. Several of them may work on a cluster at once. */
final class Nemesis {
    /** Long enough for a link to be given up. */
    private static final long LONGEST_MILLIS = 8_000;

    private static final long TRAP_MILLIS = 5_000;
    private static final long STOP_MILLIS = 20_000;
    private static final long YEAR_MILLIS = Duration.ofDays(365).toMillis();

    private final SimulatedCluster cluster;
    private final SimulatedEnv env;
    private final Chance chance;
    private final Session operator;

    /** The types of the requests that have been sent, by name. */
    private final SortedSet<String> requestTypes = new TreeSet<>();

    Nemesis(SimulatedCluster cluster, SimulatedEnv env, Session operator) {
        this.cluster = cluster;
        this.env = env;
        this.operator = operator;
        chance = env.chance();
        cluster.taps.add(
                (from, to, request) -> requestTypes.add(request.getClass().getSimpleName()));
    }

    void inflict(Fault fault) {
        Server any = chance.pick(cluster.servers());
        Server node = chance.pick(cluster.nodes);
        switch (fault) {
            case CRASH -> crash(fault, List.of(any));
            case CRASH_ALL -> crash(fault, chance.oneIn(2) ? cluster.nodes : cluster.servers());
            case CRASH_AT_REQUEST -> crashAtRequest();
            case TERMINATE -> terminate(any);
            case PAUSE -> pause(any);
            case ISOLATE -> during(fault, any.machine.name(), isolate(any.machine));
            case PARTITION -> partition();
            case CUT_ONE_WAY ->
                during(
                        fault,
                        any.machine.name() + " to " + node.machine.name(),
                        cluster.network.cut((from, to) -> from.equals(any.machine) && to.equals(node.machine)));
            case SPLIT_MEMBERSHIP -> splitMembership();
            case ELECTION, USURP -> elect(fault);
            case JUMP_CLOCK -> jumpClock(any);
            case SLOW_DISK -> {
                SimulatedDisk disk = node.disk();
                disk.slowDown(TimeUnit.MILLISECONDS.toNanos(chance.scale(10, 2_000)));
                during(fault, node.machine.name(), () -> disk.slowDown(0));
            }
            case FULL_DISK -> {
                SimulatedDisk disk = node.disk();
                disk.setFreeBytes(chance.oneIn(2) ? 0 : Setting.MIN_FREE_DISK_BYTES.standard() / 2);
                during(fault, node.machine.name(), () -> disk.setFreeBytes(SimulatedDisk.TOTAL_BYTES));
            }
            case DAMAGE_DISK -> damage(node);
            case WIPE_DISK -> wipe(node);
            case DRAIN_NODE -> drain(node);
            case CHANGE_REPLICAS -> {
                cluster.replicasAsked = 1 + env.random().nextInt(cluster.nodes.size());
                set(fault, doc().add(Setting.REPLICAS.parameter(), cluster.replicasAsked));
            }
            case RANK_ZONES ->
                set(
                        fault,
                        doc().add(
                                        Setting.LEADER_ZONES.parameter(),
                                        Doc.strings(env.random()
                                                .ints(env.random().nextInt(3), 0, 3)
                                                .mapToObj(cluster::zone)
                                                .distinct()
                                                .toList())));
            case RECOVER -> recover();
            case LOSE_ZONE -> loseZone(node.zone);
            case MOVE_ADDRESS -> moveAddresses(chance.oneIn(2) ? List.of(node) : cluster.nodes);
            case DELAY_MESSAGE, DUPLICATE_MESSAGE, LOSE_MESSAGE, STALL_THREAD, LOSE_PROPOSAL ->
                throw new IllegalArgumentException(fault + " strikes by itself");
        }
    }

    private void announce(Fault fault, String target) {
        chance.count(fault);
        env.trace().event("FAULT " + fault + ": " + target);
    }

    private void during(Fault fault, String target, Runnable undo) {
        announce(fault, target);
        env.sleep(chance.scale(20, LONGEST_MILLIS));
        env.trace().event("END of " + fault + ": " + target);
        undo.run();
    }

    private static String names(List<Server> servers) {
        return servers.stream().map(server -> server.machine.name()).collect(Collectors.joining(", "));
    }

    private void crash(Fault fault, List<Server> targets) {
        List<Server> up = targets.stream().filter(Server::isUp).toList();
        if (!up.isEmpty()) {
            up.forEach(Server::crash);
            during(fault, names(up), () -> up.forEach(Server::start));
        }
    }

    private void crashAtRequest() {
        String type = chance.pick(List.copyOf(requestTypes));
        CompletableFuture<List<Server>> caught = new CompletableFuture<>();
        SimulatedLink.Tap trap = (from, to, request) -> {
            if (request.getClass().getSimpleName().equals(type) && !caught.isDone()) {
                Machine victim = chance.oneIn(2) ? from : to;
                caught.complete(cluster.servers().stream()
                        .filter(server -> server.machine.equals(victim))
                        .toList());
            }
        };
        cluster.taps.add(trap);
        List<Server> victims = env.await(env.completeOnTimeout(caught, List.of(), TRAP_MILLIS));
        cluster.taps.remove(trap);
        env.sleep(chance.scale(1, 20) - 1);
        crash(Fault.CRASH_AT_REQUEST, victims);
    }

    private void terminate(Server server) {
        SimulatedEnv process = server.machine.process();
        if (server.machine.isListening()) {
            env.trace().event("Stopping " + server.machine.name());
            env.await(env.completeOnTimeout(
                    server.terminate().exceptionally(failure -> {
                        if (process.isAlive()) {
                            env.trace().anomaly("A stop failed", failure);
                        }
                        return null;
                    }),
                    null,
                    STOP_MILLIS));
            crash(Fault.TERMINATE, process.isAlive() ? List.of(server) : List.of());
        }
    }

    private void pause(Server server) {
        long millis = chance.scale(20, LONGEST_MILLIS);
        if (server.isUp()) {
            announce(Fault.PAUSE, server.machine.name() + " for " + millis + " ms");
            server.machine.process().pause(TimeUnit.MILLISECONDS.toNanos(millis));
            env.sleep(millis);
        }
    }

    private List<Server> oneSide() {
        return cluster.servers().stream().filter(server -> chance.oneIn(2)).toList();
    }

    private void partition() {
        List<Server> side = oneSide();
        List<Machine> near = side.stream().map(server -> server.machine).toList();
        List<Machine> far = cluster.servers().stream()
                .map(server -> server.machine)
                .filter(machine -> !near.contains(machine))
                .toList();
        boolean bothWays = chance.oneIn(2);
        if (!near.isEmpty() && !far.isEmpty()) {
            during(
                    Fault.PARTITION,
                    names(side) + (bothWays ? "" : ", outwards"),
                    cluster.network.cut((from, to) -> (near.contains(from) && far.contains(to))
                            || (bothWays && far.contains(from) && near.contains(to))));
        }
    }

    /** Some routers still reach it. */
    private Runnable isolate(Machine lonely) {
        List<Machine> others = cluster.servers().stream()
                .filter(server -> !server.machine.equals(lonely) && (server.role == Role.SHARD_NODE || chance.oneIn(2)))
                .map(server -> server.machine)
                .toList();
        return cluster.network.cut((from, to) ->
                (from.equals(lonely) && others.contains(to)) || (to.equals(lonely) && others.contains(from)));
    }

    private void splitMembership() {
        List<Server> side = oneSide();
        BiPredicate<Server, Server> apart = (viewer, other) -> side.contains(viewer) != side.contains(other);
        cluster.blindSpots.add(apart);
        during(Fault.SPLIT_MEMBERSHIP, names(side), () -> cluster.blindSpots.remove(apart));
    }

    private void elect(Fault fault) {
        List<String> groups = cluster.groups.names();
        if (groups.isEmpty()) {
            return;
        }
        String group = chance.pick(groups);
        Runnable heal = cluster.groups
                .leaderOf(group)
                .filter(leader -> fault == Fault.USURP)
                .map(this::isolate)
                .orElse(() -> {});
        cluster.network.resetCutConnections();
        cluster.groups.forceElection(group, chance);
        during(fault, group, heal);
    }

    /** A small error stays. No process starts with a large one, so that is taken back. */
    private void jumpClock(Server server) {
        long millis =
                chance.scale(10, chance.oneIn(3) ? YEAR_MILLIS : Server.SMALL_SKEW_MILLIS) * (chance.oneIn(2) ? 1 : -1);
        boolean far = Math.abs(millis) > Server.SMALL_SKEW_MILLIS;
        // The date is that of most of the catalog's nodes, so only one may be far off.
        if (!far || cluster.servers().stream().noneMatch(Server::hasFarClock)) {
            server.skewClock(millis);
            during(
                    Fault.JUMP_CLOCK,
                    server.machine.name() + " by " + millis + " ms",
                    () -> server.skewClock(far ? 0 : millis));
        }
    }

    /** A group need not outlive a loss that comes while it is still making up for another. */
    private boolean canSpareOneOf(String group, int members) {
        long held = cluster.nodes.stream()
                .filter(node -> node.disk().groups().contains(group))
                .count();
        return held >= members && held <= cluster.replicasAsked && cluster.groups.wholeSize(group) == held;
    }

    private void damage(Server node) {
        List<String> spare = node.disk().groups().stream()
                .filter(group -> canSpareOneOf(group, 2))
                .toList();
        if (!spare.isEmpty() && cluster.nodes.stream().allMatch(Server::isUp)) {
            String group = chance.pick(spare);
            node.disk().damage(group);
            announce(Fault.DAMAGE_DISK, group + " on " + node.machine.name());
            crash(Fault.CRASH, chance.oneIn(2) ? List.of(node) : List.of());
        }
    }

    private void wipe(Server node) {
        if (cluster.nodes.stream().allMatch(Server::isUp)
                && node.disk().groups().stream().allMatch(group -> canSpareOneOf(group, 3))) {
            node.crash();
            node.wipe();
            during(Fault.WIPE_DISK, node.machine.name(), node::start);
        }
    }

    private void drain(Server node) {
        Doc command = doc().add("drainNode", node.member().id());
        if (tell(command)) {
            during(Fault.DRAIN_NODE, node.machine.name(), () -> {});
        }
        command.add("cancel", true);
        while (!tell(command)
                && node.member()
                        .id()
                        .equals(command.build().getString("drainNode").getValue())) {
            env.sleep(500);
        }
    }

    private void set(Fault fault, Doc parameter) {
        if (tell(doc().add("setClusterParameter", parameter))) {
            announce(fault, parameter.build().toJson());
        }
    }

    private void loseZone(String zone) {
        List<Server> lost = cluster.servers().stream()
                .filter(server -> server.zone.equals(zone))
                .toList();
        if (chance.oneIn(2)) {
            crash(Fault.LOSE_ZONE, lost);
            return;
        }
        Map<Machine, Boolean> inside =
                cluster.servers().stream().collect(Collectors.toMap(server -> server.machine, lost::contains));
        during(
                Fault.LOSE_ZONE,
                zone,
                cluster.network.cut((from, to) -> inside.containsKey(from)
                        && inside.containsKey(to)
                        && !inside.get(from).equals(inside.get(to))));
    }

    private void moveAddresses(List<Server> nodes) {
        List<Server> up = nodes.stream().filter(Server::isUp).toList();
        List<String> addresses =
                new ArrayList<>(up.stream().map(node -> node.member().address()).toList());
        addresses.add("address-" + env.newUuid());
        Collections.rotate(addresses, -1 - env.random().nextInt(Math.max(1, up.size())));
        up.forEach(Server::crash);
        up.forEach(node -> node.moveTo(addresses.remove(0)));
        cluster.network.assign(addresses.get(0), cluster.vacant);
        during(Fault.MOVE_ADDRESS, names(up), () -> up.forEach(Server::start));
    }

    /** The checkers allow no lost write, and nothing fences a majority that never hears of the recovery. */
    private void recover() {
        List<String> lost = cluster.groups.names().stream()
                .filter(group -> canSpareOneOf(group, 2) && !chance.oneIn(3))
                .toList();
        if (lost.isEmpty() || !cluster.nodes.stream().allMatch(Server::isUp)) {
            return;
        }
        cluster.nodes.forEach(Server::crash);
        for (String group : lost) {
            List<Server> holders = new ArrayList<>(cluster.nodes.stream()
                    .filter(node -> node.disk().groups().contains(group))
                    .toList());
            Collections.shuffle(holders, env.random());
            Server survivor = holders.stream()
                    .reduce((best, next) -> best.disk().isBehind(next.disk(), group) ? next : best)
                    .orElseThrow();
            survivor.disk().recover(group, Node.of(survivor.member()).peer(), env.millis());
            holders.stream()
                    .filter(node -> !node.equals(survivor))
                    .skip(holders.size() / 2)
                    .forEach(node -> node.disk().damage(group));
        }
        during(Fault.RECOVER, String.join(", ", lost), () -> cluster.nodes.forEach(Server::start));
    }

    private boolean tell(Doc command) {
        try {
            operator.run("admin", command);
            return true;
        } catch (OstracaException e) {
            return false;
        }
    }
}

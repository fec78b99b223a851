package org.ostraca.server.fault;

import static org.ostraca.server.fault.FaultyCluster.NODES;
import static org.ostraca.server.fault.FaultyCluster.PROCESSES;
import static org.ostraca.server.fault.FaultyCluster.name;

import com.mongodb.MongoException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.bson.Document;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.server.harness.Damage;
import org.ostraca.server.harness.Shards;

/** Inflicts one fault, with the choices that its random numbers make. Afterwards all but the clocks is whole again. */
record Nemesis(FaultyCluster cluster, Fault fault, Random random, Consumer<String> log) {
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    /** Longer than a lease and an election together. */
    private static final int SHORTEST_MILLIS = 3_000;

    /** Longer than a link or Hazelcast waits for a silent peer. */
    private static final int LONGEST_MILLIS = 8_000;

    private static final List<Integer> JUMP_MILLIS = List.of(300, 3_000, 30_000);

    /** No process starts with its clock this wrong, so such a jump is taken back. */
    private static final List<Duration> FAR_JUMPS = List.of(Duration.ofMinutes(10), Duration.ofDays(365));

    void inflict() throws IOException {
        int node = random.nextInt(NODES);
        int router = random.nextInt(NODES, PROCESSES);
        switch (fault) {
            case KILL_NODE -> killAndRestart(node);
            case KILL_ALL_NODES -> killAndRestart(IntStream.range(0, NODES).toArray());
            case POWER_LOSS -> {
                int[] nodes = IntStream.range(0, NODES).toArray();
                cluster.kill(nodes);
                announce(cluster.cutPower(random.nextBoolean() ? changes -> 0 : changes -> random.nextInt(changes + 1))
                        + " changes undone");
                cluster.start(nodes);
            }
            case KILL_ROUTER -> killAndRestart(router);
            case KILL_ROUTER_BEFORE_DECISION -> killAndRestart(holdDecision().from());
            case KILL_ROUTER_AFTER_DECISION -> killAndRestart(holdCommit().from());
            case KILL_NODE_BEFORE_DECISION -> killAndRestart(holdDecision().to());
            case KILL_NODE_AFTER_DECISION -> killAndRestart(holdCommit().to());
            case TERMINATE_NODE -> {
                cluster.process(node).stop();
                killAndRestart(node);
            }
            case PAUSE_NODE -> pause(node);
            case PAUSE_ROUTER -> pause(router);
            case ISOLATE_NODE -> cut(name(node), flow -> (flow.from() == node) != (flow.to() == node));
            case ISOLATE_FROM_NODES ->
                cut(
                        name(node),
                        flow -> (flow.from() == node) != (flow.to() == node)
                                && flow.from() < NODES
                                && flow.to() < NODES);
            case CUT_PAIR -> {
                int other = (node + random.nextInt(1, PROCESSES)) % PROCESSES;
                cut(
                        name(node) + " and " + name(other),
                        flow -> (flow.from() == node && flow.to() == other)
                                || (flow.from() == other && flow.to() == node));
            }
            case CUT_ONE_WAY -> cutOneWay(node);
            case SPLIT_HAZELCAST -> splitHazelcast(node, router);
            case JUMP_CLOCK -> jumpClock(random.nextInt(PROCESSES));
            case WIPE_DISK -> {
                announce(name(node));
                cluster.kill(node);
                cluster.wipe(node);
                cluster.start(node);
            }
            case DAMAGE_DISK -> damageDisk(node);
            case CHANGE_REPLICAS -> {
                int fewer = random.nextInt(1, NODES);
                announce("to " + fewer);
                changeReplicas(fewer);
                linger();
                changeReplicas(NODES);
            }
            case KILL_ZONE -> killZone(router % NODES, router);
            case MOVE_NODE -> moveNode(node);
            case RECOVER -> recover(node);
        }
    }

    /** One log is always among the files, since most of the others are small and many hold nothing of value. */
    private void damageDisk(int node) throws IOException {
        cluster.kill(node);
        for (String kind :
                List.of("raft/.*/log_inprogress.*", "raft/.*", "shards/.*", "ostraca.properties|shards/.*")) {
            List<Path> files = Damage.files(cluster.data(node), kind);
            if (!files.isEmpty()) {
                Damage damage = Damage.values()[random.nextInt(Damage.values().length)];
                announce(damage.inflict(files.get(random.nextInt(files.size())), new Random(random.nextLong())));
            }
        }
        cluster.start(node);
        // Tables are checked after the start, and a second fault before the rebuild could leave a shard one replica.
        linger();
        Awaitility.await("every damaged replica to be rebuilt")
                .atMost(PATIENCE.multipliedBy(2))
                .pollInterval(Duration.ofMillis(500))
                .ignoreExceptionsInstanceOf(MongoException.class)
                .until(() -> new Shards(cluster.clientAvoiding(node))
                        .admin("{listNodes: 1}").getList("nodes", Document.class).stream()
                                .allMatch(listed -> listed.getString("state").equals("up")));
    }

    private Document admin(String command, Object... arguments) {
        return new Shards(cluster.driver().patientClient()).admin(command, arguments);
    }

    private void await(String what, Callable<Boolean> condition) {
        Awaitility.await(what)
                .atMost(PATIENCE.multipliedBy(4))
                .pollInterval(Duration.ofMillis(500))
                .ignoreExceptionsInstanceOf(MongoException.class)
                .until(condition);
    }

    private List<Document> nodes() {
        return admin("{listNodes: 1}").getList("nodes", Document.class);
    }

    private void changeReplicas(int replicas) {
        await("the parameter to be set", () -> !admin("{setClusterParameter: {replicas: %d}}", replicas)
                .isEmpty());
        awaitReplicas(replicas);
    }

    private void awaitReplicas(int replicas) {
        await("every group to have " + replicas + " replicas", () -> Set.copyOf(nodes().stream()
                        .flatMap(node -> node.getList("replicas", String.class).stream())
                        .collect(Collectors.groupingBy(group -> group, Collectors.counting()))
                        .values())
                .equals(Set.of((long) replicas)));
    }

    private void killZone(int node, int router) throws IOException {
        await("the zones to be ranked", () -> !admin(
                        "{setClusterParameter: {leaderZones: ['%s']}}", FaultyCluster.zone(node))
                .isEmpty());
        await("all leaders to be in " + FaultyCluster.zone(node), () -> nodes().stream()
                .anyMatch(listed -> listed.getString("zone").equals(FaultyCluster.zone(node))
                        && listed.getList("leads", String.class)
                                .containsAll(listed.getList("replicas", String.class))));
        cluster.kill(node, router);
        announce(FaultyCluster.zone(node));
        linger();
        cluster.start(node, router);
    }

    private void moveNode(int node) throws IOException {
        announce(name(node));
        cluster.kill(node);
        cluster.startAt(node, Network.spareHost(node));
        cluster.process(node).awaitReady();
        linger();
        cluster.kill(node);
        cluster.start(node);
    }

    /** While one node is dead nothing commits without the survivor, which therefore has every acknowledged write. */
    private void recover(int survivor) throws IOException {
        int first = (survivor + 1) % NODES;
        int second = (survivor + 2) % NODES;
        cluster.kill(first);
        linger();
        await("the others to lead every group", () -> {
            List<Document> nodes = nodes();
            return nodes.stream()
                    .flatMap(node -> node.getList("leads", String.class).stream())
                    .toList()
                    .containsAll(nodes.get(0).getList("replicas", String.class));
        });
        cluster.kill(second, survivor);
        announce(name(survivor) + ": "
                + cluster.recover(survivor)
                        .lines()
                        .reduce((earlier, last) -> last)
                        .orElseThrow());
        cluster.start(survivor);
        cluster.start(first, second);
        await(
                "the recovery to end",
                () -> admin("{recoveryStatus: 1}").getString("state").equals("done"));
        awaitReplicas(NODES);
    }

    private void announce(String target) {
        log.accept(fault + ": " + target);
    }

    private void killAndRestart(int... processes) throws IOException {
        cluster.kill(processes);
        announce(IntStream.of(processes).mapToObj(FaultyCluster::name).collect(Collectors.joining(", ")));
        cluster.network().heal();
        SystemEnv.INSTANCE.sleep(random.nextInt(SHORTEST_MILLIS));
        cluster.start(processes);
    }

    private Network.Flow holdDecision() {
        return holdWhilePrepared(TransactionRequest.Decide.class, "atLeast");
    }

    private Network.Flow holdCommit() {
        return holdWhilePrepared(TransactionRequest.Finish.class, "commitTime");
    }

    /**
     * Holds back a router's request of this type, and returns once the other router has counted a prepared transaction.
     * A request leaves out a field that is zero, and the given one is zero unless a shard has prepared to commit.
     */
    private Network.Flow holdWhilePrepared(Class<?> request, String field) {
        for (int tries = 0; tries < 20; tries++) {
            Network.Flow held = cluster.network()
                    .trap((flow, bytes) ->
                            flow.from() >= NODES && bytes.contains(request.getSimpleName()) && bytes.contains(field))
                    .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    .join();
            if (FaultyCluster.transactions(cluster.clientAvoiding(held.from()), "currentPrepared") > 0) {
                return held;
            }
            cluster.network().heal();
        }
        throw new AssertionError("No transaction stayed prepared while its " + request.getSimpleName() + " was held");
    }

    private void pause(int process) {
        announce(name(process));
        cluster.process(process).signal("STOP");
        linger();
        cluster.process(process).signal("CONT");
    }

    private void cutOneWay(int node) {
        boolean sending = random.nextBoolean();
        if (random.nextBoolean()) {
            cut(
                    (sending ? "bytes from " : "bytes to ") + name(node),
                    flow -> flow.from() != flow.to() && (sending ? flow.from() : flow.to()) == node);
        } else {
            cut(
                    (sending ? "connections from " : "connections to ") + name(node),
                    flow -> flow.from() != flow.to() && (sending == flow.outbound() ? flow.from() : flow.to()) == node);
        }
    }

    private void cut(String target, Predicate<Network.Flow> flows) {
        announce(target);
        cluster.network().cut(flows);
        linger();
        cluster.network().heal();
    }

    /** Only membership is cut. The routers are on different sides, and each lists those that it sees. */
    private void splitHazelcast(int node, int router) {
        announce(name(node) + " and " + name(router));
        Set<Integer> side = Set.of(node, router);
        cluster.network()
                .cut(flow -> flow.service() == Network.Service.MEMBERSHIP
                        && side.contains(flow.from()) != side.contains(flow.to()));
        awaitRoutersSeen(router, 1);
        linger();
        cluster.network().heal();
        awaitRoutersSeen(router, FaultyCluster.ROUTERS);
    }

    private void awaitRoutersSeen(int avoided, int count) {
        Awaitility.await("Hazelcast to list " + count + " routers")
                .atMost(PATIENCE.multipliedBy(2))
                .pollInterval(Duration.ofMillis(500))
                .ignoreExceptionsInstanceOf(MongoException.class)
                .until(() -> cluster.clientAvoiding(avoided)
                                .getDatabase("config")
                                .getCollection("mongos")
                                .countDocuments()
                        == count);
    }

    private void jumpClock(int process) throws IOException {
        if (random.nextBoolean()) {
            long far = FAR_JUMPS.get(random.nextInt(FAR_JUMPS.size())).toMillis() * (random.nextBoolean() ? 1 : -1);
            announce("%s to %+d ms, for a while".formatted(name(process), far));
            cluster.skewClock(process, far);
            SystemEnv.INSTANCE.sleep(LONGEST_MILLIS);
        }
        int most = JUMP_MILLIS.get(random.nextInt(JUMP_MILLIS.size()));
        int skew = random.nextInt(most / 2, most) * (random.nextBoolean() ? 1 : -1);
        announce("%s to %+d ms".formatted(name(process), skew));
        cluster.skewClock(process, skew);
        SystemEnv.INSTANCE.sleep(SHORTEST_MILLIS);
    }

    private void linger() {
        SystemEnv.INSTANCE.sleep(random.nextInt(SHORTEST_MILLIS, LONGEST_MILLIS));
    }
}

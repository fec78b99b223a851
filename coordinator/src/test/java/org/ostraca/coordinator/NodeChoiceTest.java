package org.ostraca.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.base.bson.Doc;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.protocol.NodeRequest;

/** Plays the placer's decisions on a model of the nodes. */
class NodeChoiceTest {
    private final List<Node> running = new ArrayList<>();
    private final Set<String> lost = new HashSet<>();
    private final Set<String> full = new HashSet<>();
    private final Map<String, Node> leaders = new HashMap<>();
    private final Map<Node, String> leftovers = new HashMap<>();
    private Topology topology;
    private int made;

    private Node start(String zone) {
        String name = "n" + ++made;
        Node node = new Node(name, name, name + ":1", name + ":2", zone);
        running.add(node);
        return node;
    }

    private void form(int shards, int replicas, String... zones) {
        List<Node> nodes = Stream.of(zones).map(this::start).toList();
        topology = Topology.formed(
                        UUID.randomUUID(),
                        1,
                        new ReplicaGroup(ReplicaGroup.CATALOG, nodes.subList(0, Math.min(3, nodes.size()))),
                        NodeChoice.forNewCluster(nodes, shards, replicas))
                .withFirstReplicas(replicas);
    }

    private Node leaderOf(ReplicaGroup group) {
        List<Node> alive = group.nodes().stream().filter(running::contains).toList();
        return alive.size() <= group.nodes().size() / 2
                ? null
                : leaders.compute(group.name(), (name, old) -> old != null && alive.contains(old) ? old : alive.get(0));
    }

    private NodeChoice choice() {
        return new NodeChoice(new ClusterView(
                topology,
                running.stream()
                        .map(node -> new NodeRequest.Report(
                                node,
                                !full.contains(node.id()),
                                false,
                                0,
                                0,
                                topology.groups().stream()
                                        .filter(group -> node.isAmong(group.nodes())
                                                || group.name().equals(leftovers.get(node)))
                                        .map(group -> new NodeRequest.Held(
                                                group.name(),
                                                0,
                                                node.equals(leaderOf(group)),
                                                true,
                                                0,
                                                group.nodes().stream()
                                                        .map(Node::id)
                                                        .toList(),
                                                false,
                                                null,
                                                0))
                                        .toList()))
                        .toList(),
                lost));
    }

    /** Returns how many replicas moved. */
    private int settle() {
        int moves = 0;
        for (int step = 0; step < 1_000; step++) {
            NodeChoice.Action action = choice().next();
            if (action instanceof NodeChoice.Relocate move) {
                if (move.to() != null) {
                    assertThat(move.to()).isIn(running).isNotIn(move.group().nodes());
                }
                topology = topology.withGroup(move.group()
                        .withMove(new ReplicaGroup.Move(move.from(), move.to()))
                        .moved());
                moves++;
            } else if (action instanceof NodeChoice.HandOver change) {
                leaders.put(change.group().name(), change.to());
            } else {
                return moves;
            }
        }
        throw new AssertionError("It never comes to rest");
    }

    private List<Long> loads() {
        return running.stream()
                .map(node -> topology.shards().stream()
                        .filter(shard -> node.isAmong(shard.nodes()))
                        .count())
                .toList();
    }

    private boolean holdsAny(Node node) {
        return topology.groups().stream().anyMatch(group -> node.isAmong(group.nodes()));
    }

    @ParameterizedTest
    @CsvSource({"4, 3, 3", "4, 1, 1", "8, 3, 6", "12, 2, 6"})
    void aNewNodeGetsItsShareOfReplicasAndLeads(int shards, int replicas, long share) {
        form(shards, replicas, "", "", "");
        assertThat(settle()).isZero();
        start("");
        assertThat(settle()).isEqualTo(share);
        assertThat(loads()).containsOnly(share);
        assertThat(running).allSatisfy(node -> assertThat(topology.shards())
                .filteredOn(shard -> node.equals(leaderOf(shard)))
                .hasSize(shards / 4));
    }

    @Test
    void aNodeIsReplacedOnlyAfterItsGraceAndNothingElseMovesMeanwhile() {
        form(4, 3, "", "", "");
        Node gone = running.remove(0);
        start("");
        assertThat(settle()).isZero();
        lost.add(gone.id());
        assertThat(settle()).isEqualTo(5);
        assertThat(holdsAny(gone)).isFalse();
    }

    @Test
    void aNodeThatCameBackEmptyGetsItsOwnReplicasAtOnce() {
        form(1, 3, "", "", "", "");
        Node wiped = running.remove(0);
        Node successor = new Node("new", wiped.name(), wiped.linkAddress(), wiped.raftAddress(), "");
        running.add(successor);
        assertThat(settle()).isEqualTo(2);
        assertThat(topology.groups()).allMatch(group -> successor.isAmong(group.nodes()));
    }

    @Test
    void aStoppedBalancerHoldsAllButDrains() {
        form(4, 3, "", "", "");
        topology = topology.withSetting(Setting.BALANCER, 0);
        start("");
        assertThat(settle()).isZero();
        topology = topology.withReshaping(reshaping -> reshaping.withDrained(running.get(0), true));
        settle();
        assertThat(holdsAny(running.get(0))).isFalse();
        assertThat(choice().forNewShard()).containsExactlyInAnyOrderElementsOf(running.subList(1, 4));
    }

    @Test
    void aGroupWithoutAMajorityHoldsUpNoOther() {
        form(2, 1, "", "", "");
        Node gone = running.remove(0);
        lost.add(gone.id());
        topology = topology.withGroup(topology.group("shard-1").withMove(new ReplicaGroup.Move(gone, running.get(0))));
        start("");
        assertThat(settle()).isEqualTo(1);
        assertThat(gone)
                .isNotIn(topology.catalog().nodes())
                .isIn(topology.group("shard-1").nodes());
    }

    @Test
    void oneReplicaMovesAtATime() {
        form(4, 3, "", "", "");
        topology = topology.withGroup(
                topology.group("shard-1").withMove(new ReplicaGroup.Move(running.get(0), start(""))));
        assertThat(choice().next()).isNull();
    }

    @Test
    void noReplicaGoesToAFullNodeOrOntoALeftover() {
        form(1, 3, "", "", "");
        lost.add(running.remove(0).id());
        full.add(start("").id());
        assertThat(settle()).isZero();
        leftovers.put(start(""), "shard-1");
        assertThat(settle()).isEqualTo(1);
        leftovers.clear();
        assertThat(settle()).isEqualTo(1);
    }

    @Test
    void randomClustersComeToRestSpreadOverTheirZones() {
        for (int seed = 0; seed < 100; seed++) {
            Random random = new Random(seed);
            running.clear();
            leaders.clear();
            int replicas = 1 + random.nextInt(3);
            form(
                    1 + random.nextInt(8),
                    replicas,
                    random.ints(3, 0, 3).mapToObj(zone -> "z" + zone).toArray(String[]::new));
            random.ints(random.nextInt(4), 0, 4).forEach(zone -> start("z" + zone));
            settle();
            long zones = running.stream().map(Node::zone).distinct().count();
            for (ReplicaGroup group : topology.groups()) {
                assertThat(group.nodes().stream().map(Node::zone).distinct().count())
                        .as("seed %d", seed)
                        .isEqualTo(Math.min(zones, group.nodes().size()));
            }
        }
    }

    @Test
    void leadersGoToTheFirstZoneThatRunsAndReturn() {
        form(4, 3, "west", "east/1", "south");
        topology = topology.withSetting(Setting.BALANCER, 0)
                .withSetting(Setting.LEADER_ZONES, Doc.strings(List.of("east", "south")));
        settle();
        assertThat(topology.groups()).allMatch(group -> leaderOf(group).zone().equals("east/1"));
        Node east = running.remove(1);
        settle();
        assertThat(topology.groups()).allMatch(group -> leaderOf(group).zone().equals("south"));
        running.add(east);
        topology = topology.withSetting(Setting.BALANCER, 1);
        settle();
        assertThat(topology.groups()).allMatch(group -> leaderOf(group).equals(east));
    }

    private void assertEachHas(int replicas) {
        assertThat(topology.groups())
                .allSatisfy(group -> assertThat(group.nodes()).hasSize(replicas));
    }

    @Test
    void oneNodeGrowsToThreeReplicasAndNoFurther() {
        List<Node> first = List.of(start(""));
        topology = Topology.formed(
                UUID.randomUUID(),
                1,
                new ReplicaGroup(ReplicaGroup.CATALOG, first),
                NodeChoice.forNewCluster(first, 2, 1));
        for (int nodes = 2; nodes <= 4; nodes++) {
            start("");
            settle();
            assertEachHas(Math.min(3, nodes));
        }
    }

    @Test
    void theParameterChangesEveryGroupAndTheSilentGoFirst() {
        form(3, 1, "a", "a", "b", "b", "c", "c", "c");
        settle();
        assertThat(topology.catalog().nodes())
                .as("the option leaves the catalog its founders")
                .hasSize(3);
        for (int replicas : List.of(7, 3, 1, 5)) {
            topology = topology.withSetting(Setting.REPLICAS, replicas);
            settle();
            assertEachHas(replicas);
            assertThat(topology.groups()).allSatisfy(group -> assertThat(
                            group.nodes().stream().map(Node::zone).distinct())
                    .hasSize(Math.min(3, replicas)));
        }
        Node silent = topology.catalog().nodes().get(4);
        running.remove(silent);
        topology = topology.withSetting(Setting.REPLICAS, 2);
        settle();
        assertEachHas(2);
        assertThat(holdsAny(silent)).isFalse();
    }

    @Test
    void aShardStaysInItsZonesEvenWithFewerReplicas() {
        form(2, 3, "us", "us", "europa");
        topology = topology.withGroup(topology.group("shard-1").withZones(List.of("eu")));
        assertThat(settle()).as("no node is in the zone").isZero();
        List<Node> inZone = new ArrayList<>();
        for (String zone : List.of("eu/a", "eu/b", "eu")) {
            inZone.add(start(zone));
            settle();
            assertThat(topology.group("shard-1").nodes()).containsExactlyInAnyOrderElementsOf(inZone);
        }
    }

    @Test
    void aMemberThatTookAnothersAddressIsNoSuccessor() {
        form(1, 3, "", "", "", "");
        Node silent = running.remove(0);
        Node moved = running.get(0);
        running.set(0, new Node(moved.id(), moved.name(), silent.linkAddress(), silent.raftAddress(), ""));
        topology = topology.relabelled(node -> node.is(moved) ? running.get(0) : node);
        assertThat(settle()).isZero();
    }

    @Test
    void aDrainTakesBackASecondReplicaThatNobodyAskedFor() {
        List<Node> first = List.of(start(""));
        topology = Topology.formed(
                UUID.randomUUID(),
                1,
                new ReplicaGroup(ReplicaGroup.CATALOG, first),
                NodeChoice.forNewCluster(first, 2, 1));
        start("");
        settle();
        topology = topology.withReshaping(reshaping -> reshaping.withDrained(first.get(0), true));
        settle();
        assertEachHas(1);
        assertThat(holdsAny(first.get(0))).isFalse();
    }

    @Test
    void anOldReplicaIsUrgentOnlyIfItKeepsAGroupShort() {
        form(1, 2, "", "", "");
        Node former = running.get(2);
        leftovers.put(former, "shard-1");
        assertThat(choice().waitsFor(former, topology.group("shard-1"))).isFalse();
        topology = topology.withSetting(Setting.REPLICAS, 3);
        assertThat(choice().waitsFor(former, topology.group("shard-1"))).isTrue();
        start("");
        assertThat(choice().waitsFor(former, topology.group("shard-1"))).isFalse();
    }
}

package org.ostraca.replication.ratis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.BindException;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.base.name.Peer;
import org.ostraca.replication.Generations;
import org.ostraca.replication.Leadership;
import org.ostraca.replication.LeadershipLostException;
import org.ostraca.replication.StoredLog;
import org.ostraca.replication.lease.Fragment;
import org.ostraca.replication.lease.LeasedLeadership;

class ReplicaGroupTest {
    @TempDir
    Path directory;

    private final List<TestNode> nodes = new ArrayList<>();

    private TestNode addNode() throws IOException {
        TestNode node = TestNode.networked("node-" + nodes.size(), directory);
        nodes.add(node);
        node.start();
        return node;
    }

    private List<Peer> peers() {
        return nodes.stream().map(TestNode::peer).toList();
    }

    private TestNode startThree() throws IOException {
        for (int i = 0; i < 3; i++) {
            addNode();
        }
        nodes.forEach(node -> node.host.host(TestNode.GROUP, peers()));
        return awaitLeader();
    }

    private TestNode awaitLeader() {
        return await().atMost(Duration.ofSeconds(30))
                .until(
                        () -> nodes.stream()
                                .filter(node -> node.state.leadership != null)
                                .findAny(),
                        Optional::isPresent)
                .orElseThrow();
    }

    private List<TestNode> others(TestNode node) {
        return nodes.stream().filter(other -> other != node).toList();
    }

    private static void awaitSameEntries(TestNode follower, TestNode leader) {
        await().atMost(Duration.ofSeconds(30))
                .until(() -> follower.state.entries().equals(leader.state.entries()));
    }

    @AfterEach
    void stop() {
        nodes.parallelStream().forEach(TestNode::close);
    }

    @Test
    void aNewLeaderHasEveryEntryAndStartsAboveTheCeiling() throws IOException {
        TestNode first = startThree();
        first.write("small");
        first.write("large".repeat(Fragment.MAX_DATA_BYTES));
        first.state.awaitLeadership().renewLease(70_000).join();
        first.close();

        TestNode second = awaitLeader();
        assertThat(second.state.entries().equals(first.state.entries())).isTrue();
        assertThat(second.state.awaitLeadership().floor()).isEqualTo(70_000 + TestNode.CEILING_LEAD);

        second.write("later");
        first.startEmpty();
        awaitSameEntries(first, second);
    }

    @Test
    void aReplicaDoesNotSpeakForAPairThatItIsNoPartOf() throws IOException {
        addNode();
        addNode();
        List<Peer> pair = peers();
        TestNode newcomer = addNode();
        newcomer.host.host(TestNode.GROUP, List.of());
        newcomer.close();
        // As if it had come as far as an old configuration.
        new GroupDescriptor(
                        GroupDescriptor.FORMAT, TestNode.GROUP, newcomer.peer().id(), pair, true, null)
                .write(newcomer.options.directory());
        newcomer.start();

        assertThat(newcomer.replica().peers()).isEqualTo(pair);
        assertThat(newcomer.replica().leaderlessPair()).isEmpty();
    }

    @Test
    void anEmptiedReplicaOfAPairElectsTheOther() throws IOException {
        addNode();
        addNode();
        nodes.forEach(node -> node.host.host(TestNode.GROUP, peers()));
        TestNode whole = awaitLeader();
        whole.write("kept");
        TestNode emptied = others(whole).get(0);
        emptied.close();
        await().atMost(Duration.ofSeconds(30))
                .until(() -> !whole.replica().leaderlessPair().isEmpty());

        new GroupFiles(emptied.options.directory(), TestNode.GROUP).erase();
        emptied.startEmpty();
        emptied.host.host(TestNode.GROUP, peers());

        awaitSameEntries(emptied, whole);
        assertThat(emptied.state.entries()).contains("kept");
    }

    @Test
    @Tag("long")
    void aPairThatLosesAReplicaWhileItIsReplacedGoesOn() throws IOException {
        TestNode whole = leaderOfAPairThatHas("kept");
        List<Peer> pair = peers();
        TestNode emptied = others(whole).get(0);
        TestNode successor = addNode();
        successor.host.host(TestNode.GROUP, List.of());
        emptied.close();
        whole.replica().reconfigure(List.of(whole.peer(), successor.peer()));
        await().atMost(Duration.ofSeconds(30))
                .until(() -> whole.replica().leaderlessPair().contains(emptied.peer()));

        new GroupFiles(emptied.options.directory(), TestNode.GROUP).erase();
        emptied.startEmpty();
        emptied.host.host(TestNode.GROUP, pair);

        awaitLeader().write("later");
        assertThat(whole.state.entries()).contains("kept");
    }

    @Test
    @Tag("long")
    void anEmptiedReplicaElectsAJoiningOneThatIsItsOnlyPeer() throws IOException {
        TestNode whole = leaderOfAPairThatHas("kept");
        TestNode emptied = others(whole).get(0);
        TestNode third = addNode();
        third.host.host(TestNode.GROUP, List.of());
        emptied.close();
        whole.replica().reconfigure(peers());
        await().atMost(Duration.ofSeconds(30))
                .until(() -> whole.replica().leaderlessPair().contains(emptied.peer())
                        && third.replica().logEnd().equals(whole.replica().logEnd()));

        new GroupFiles(emptied.options.directory(), TestNode.GROUP).erase();
        emptied.startEmpty();
        emptied.host.host(TestNode.GROUP, List.of(emptied.peer(), third.peer()));

        assertThat(awaitLeader()).isSameAs(third);
        third.write("later");
        awaitSameEntries(emptied, third);
        assertThat(emptied.state.entries()).contains("kept", "later");
    }

    @Test
    void aSuccessorWaitsOutTheLease() throws IOException {
        TestNode first = startThree();
        TestNode second = others(first).get(0);
        first.write("a");
        awaitSameEntries(second, first);
        long leaseStart = System.nanoTime();
        first.write("b");
        first.replica().transferLeadership(second.peer().id()).join();

        second.state.awaitLeadership();
        assertThat(second.state.gainedNanos - leaseStart).isGreaterThan(LeasedLeadership.LEASE_NANOS);
        assertThat(first.state.events).endsWith("lost");
    }

    @Test
    void aReplicaBehindThePurgedLogGetsACheckpoint() throws IOException {
        TestNode leader = startThree();
        TestNode lagging = others(leader).get(0);
        leader.write("seen by all");
        awaitSameEntries(lagging, leader);
        lagging.close();
        Path lastShared = leader.segments().get(0);
        leader.writeUntilPurged();
        assertThat(lastShared).doesNotExist();

        lagging.start();
        leader.write("after the checkpoint");
        awaitSameEntries(lagging, leader);
        assertThat(lagging.state.restores).hasPositiveValue();

        lagging.close();
        lagging.startEmpty();
        leader.write("after another restart");
        awaitSameEntries(lagging, leader);
    }

    @Test
    void aBusyLeaderWithoutAMajorityFailsItsProposals() throws IOException {
        TestNode leader = startThree();
        Leadership leadership = leader.state.awaitLeadership();
        leader.write("a");
        others(leader).parallelStream().forEach(TestNode::close);

        CompletableFuture<Void> stranded = leadership.propose("b".getBytes(UTF_8), 1);
        await().until(() -> leadership.propose("c".getBytes(UTF_8), 1).isDone() && stranded.isDone());
        assertThatThrownBy(stranded::join).hasCauseInstanceOf(LeadershipLostException.class);
        assertThat(leadership.holdsLease(1)).isFalse();
        assertThat(leader.state.entries()).containsExactly("a");
    }

    @Test
    void aGroupGrowsFromOneMemberToThree() throws IOException {
        TestNode founder = addNode();
        founder.host.host(TestNode.GROUP, peers());
        founder.writeUntilPurged();
        assertThat(addNode().host.host(TestNode.GROUP, List.of()).peers()).isEmpty();
        addNode().host.host(TestNode.GROUP, List.of());

        founder.replica().reconfigure(peers()).join();
        founder.write("with three");
        for (TestNode joiner : others(founder)) {
            awaitSameEntries(joiner, founder);
            await().until(() -> joiner.replica().peers().equals(peers()));
        }
        assertThat(new GroupFiles(founder.options.directory(), TestNode.GROUP)
                        .descriptor()
                        .shared())
                .isTrue();
    }

    @Test
    void aSuccessorAtTheSameAddressDoesNotAnswerForTheLostMember() throws IOException {
        TestNode leader = startThree();
        TestNode lost = others(leader).get(0);
        TestNode other = others(leader).get(1);
        leader.write("a");
        TestNode successor = replaceAtSameAddress(lost);
        other.close();

        CompletableFuture<Void> unsafe = leader.state.awaitLeadership().propose("b".getBytes(UTF_8), 1);
        assertThatThrownBy(unsafe::join).hasCauseInstanceOf(LeadershipLostException.class);
        assertThat(successor.state.entries()).isEmpty();
        assertThat(successor.replica().hasJoined()).isFalse();
    }

    @Test
    void aRebuiltMemberThatHasJoinedCanElectALeader() throws IOException {
        TestNode leader = startThree();
        leader.writeUntilPurged();
        TestNode successor = replaceAtSameAddress(others(leader).get(0));
        leader.replica().reconfigure(peers());
        await().pollInterval(Duration.ofMillis(1))
                .atMost(Duration.ofSeconds(30))
                .until(successor.replica()::hasJoined);
        leader.close();

        TestNode next = awaitLeader();
        next.write("without the first leader");
        awaitSameEntries(successor, next);
        assertThat(successor.state.restores).hasValue(1);
        assertThat(Directories.list(successor.groupDirectory().resolve("tmp"), "snapshot-.*"))
                .isEmpty();
    }

    private TestNode replaceAtSameAddress(TestNode lost) {
        lost.close();
        String id = lost.peer().id() + "-again";
        TestNode successor =
                new TestNode(id, directory.resolve(id), lost.options.port().address(), true);
        nodes.set(nodes.indexOf(lost), successor);
        successor.start();
        successor.host.host(TestNode.GROUP, List.of());
        return successor;
    }

    @Test
    void membersThatRestartBeforeTheFirstElectionStillElect() throws IOException {
        TestNode early = addNode();
        TestNode late = addNode();
        early.host.host(TestNode.GROUP, peers());
        early.close();
        early.start();
        assertThat(early.replica().peers()).isEqualTo(peers());

        late.host.host(TestNode.GROUP, peers());
        awaitLeader().write("a");
    }

    @Test
    void membersWhoseAddressesLedToEachOtherMeetOnceThatIsPutRight() throws IOException {
        TestNode first = addNode();
        TestNode second = addNode();
        try (Switchboard toFirst = new Switchboard(second.options.port().address());
                Switchboard toSecond = new Switchboard(first.options.port().address())) {
            List<Peer> peers = List.of(
                    new Peer(first.peer().id(), toFirst.address()),
                    new Peer(second.peer().id(), toSecond.address()));
            nodes.forEach(node -> node.host.host(TestNode.GROUP, peers));
            await().until(() -> toFirst.calls.get() > 0 && toSecond.calls.get() > 0);

            toFirst.target = first.options.port().address();
            toSecond.target = second.options.port().address();
            awaitLeader().write("a");
        }
    }

    @Test
    void membersAreFoundByTheirIdsWhereverTheLogSaysTheyAre() throws IOException {
        addNode();
        addNode();
        List<Peer> outdated = List.of(
                new Peer(peers().get(0).id(), peers().get(1).address()),
                new Peer(peers().get(1).id(), peers().get(0).address()));
        nodes.forEach(node -> node.host.host(TestNode.GROUP, outdated));

        nodes.forEach(node -> peers().forEach(peer -> node.addresses.put(peer.id(), peer.address())));
        awaitLeader().write("a");
    }

    @Test
    @Tag("long")
    void aRecoveredReplicaAndItsOldGroupDoNotHearEachOther() throws IOException {
        TestNode leader = startThree();
        TestNode survivor = others(leader).get(0);
        leader.write("kept");
        awaitSameEntries(survivor, leader);
        survivor.close();
        leader.write("lost");
        long term = leader.replica().term();
        StoredLog log = new GroupFiles(survivor.options.directory(), TestNode.GROUP);
        assertThat(log.summarize().voters().peers()).containsExactlyInAnyOrderElementsOf(peers());
        log.secede(System.currentTimeMillis());
        log.salvage(survivor.options.nodeId(), survivor.state);

        survivor.startEmpty();
        survivor.write("new");
        await().during(Duration.ofSeconds(2))
                .until(() -> leader.replica().term() < survivor.replica().term());
        assertThat(Generations.of(leader.replica().term())).isEqualTo(Generations.of(term));
        assertThat(survivor.state.entries()).containsExactly("kept", "new");
    }

    /** At gRPC's growing intervals, the eighth call would come after 43 s. */
    @Test
    void aMemberWithoutAMajorityKeepsCalling() throws IOException {
        TestNode present = addNode();
        TestNode absent = TestNode.networked("absent", directory);
        try (Switchboard toAbsent = new Switchboard(absent.options.port().address())) {
            present.host.host(TestNode.GROUP, List.of(present.peer(), new Peer("absent", toAbsent.address())));

            await().atMost(Duration.ofSeconds(25)).until(() -> toAbsent.calls.get() >= 8);
        }
    }

    @Test
    void aPortInUseIsAnException() throws IOException {
        TestNode node = TestNode.networked("node", directory);
        Thread.UncaughtExceptionHandler handler = Thread.getDefaultUncaughtExceptionHandler();
        try (ServerSocket taken = new ServerSocket()) {
            taken.bind(node.options.port().address());
            assertThatThrownBy(node::start)
                    .hasCauseInstanceOf(BindException.class)
                    .hasMessageContaining(Integer.toString(taken.getLocalPort()));
        }
        assertThat(Thread.getDefaultUncaughtExceptionHandler()).isSameAs(handler);
    }

    private TestNode leaderOfAPairThatHas(String entry) throws IOException {
        addNode();
        addNode();
        List<Peer> pair = peers();
        nodes.forEach(node -> node.host.host(TestNode.GROUP, pair));
        TestNode leader = awaitLeader();
        leader.write(entry);
        return leader;
    }
}

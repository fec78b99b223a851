package org.ostraca.replication.ratis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.ratis.server.raftlog.RaftLogBase;
import org.apache.ratis.util.AutoCloseableLock;
import org.apache.ratis.util.FileUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.base.name.Peer;
import org.ostraca.replication.Leadership;
import org.ostraca.replication.LeadershipLostException;
import org.ostraca.replication.Position;
import org.ostraca.replication.lease.ListState;

class SingleReplicaTest {
    @TempDir
    Path directory;

    private TestNode node;

    private Leadership create(boolean durable) {
        node = new TestNode("only", directory, null, durable);
        node.start();
        node.host.host(TestNode.GROUP, List.of(node.peer()));
        return node.state.awaitLeadership();
    }

    @AfterEach
    void stop() {
        node.close();
    }

    @Test
    void appliesInCallOrderAndOnlyOnceAcrossARestart() {
        Leadership first = create(true);
        List<String> entries =
                IntStream.range(0, 200).mapToObj(Integer::toString).toList();
        entries.stream()
                .map(entry -> first.propose(entry.getBytes(UTF_8), 5_000))
                .toList()
                .forEach(CompletableFuture::join);
        assertThat(node.host.host(TestNode.GROUP, List.of())).isSameAs(node.replica());
        assertThat(node.host.replica("other")).isNull();
        node.close();
        assertThat(node.state.events).containsExactly("gained", "lost");

        node.start();
        Leadership second = node.state.awaitLeadership();
        assertThat(node.state.entries()).isEqualTo(entries);
        assertThat(second.term()).isGreaterThan(first.term());
        assertThat(second.floor()).isEqualTo(5_000 + TestNode.CEILING_LEAD);
        assertThat(node.replica().leaderId()).isEqualTo("only");
    }

    @Test
    void aFreshLeadershipFollowsAnAbandonedOne() {
        Leadership first = create(true);
        node.write("a");
        first.propose("perhaps".getBytes(UTF_8), 1);
        first.abandon();

        await().until(() -> node.state.leadership, next -> next != null && next.term() > first.term());
        List<String> settled = new ArrayList<>(node.state.entries());
        node.write("b");
        settled.add("b");
        assertThat(node.state.entries()).isEqualTo(settled);
        assertThat(node.state.events).containsExactly("gained", "lost", "gained");
    }

    @Test
    void anEmptyStateRecoversFromTheCheckpointAfterAnInterruptedInstall() throws IOException {
        create(true);
        node.writeUntilPurged();
        node.write("after the checkpoint");
        List<String> written = node.state.entries();
        node.close();
        Path group = node.groupDirectory();
        Files.move(group.resolve("sm"), group.resolve("sm.tmp20260101"));
        Files.createDirectories(group.resolve("tmp/checkpoint"));

        node.startEmpty();
        node.state.awaitLeadership();
        assertThat(node.state.restores).hasValue(1);
        assertThat(node.state.entries()).isEqualTo(written);

        node.close();
        FileUtils.deleteFully(group.resolve("sm"));
        assertThatThrownBy(node::startEmpty).hasMessageContaining("no checkpoint covers");
    }

    @Test
    void keepsTheLogWhileCheckpointsFail() throws IOException {
        create(true);
        node.state.failCheckpoints = true;
        while (node.state.checkpoints.get() < 2) {
            node.write("x".repeat(500));
        }
        assertThat(node.hasPurged()).isFalse();

        node.state.failCheckpoints = false;
        node.writeUntilPurged();
    }

    @Test
    void purgesWithoutCheckpointsWhenNotDurable() throws IOException {
        create(false);
        node.writeUntilPurged();
        assertThat(node.state.checkpoints).hasValue(0);
    }

    @Test
    void takesAnEntryOfTheLargestSizeAndNoLarger() {
        Leadership leadership = create(true);
        String largest = "0123456789".repeat(Leadership.MAX_ENTRY_BYTES / 10);
        node.write(largest);

        assertThat(node.state.entries().equals(List.of(largest))).isTrue();
        assertThatThrownBy(() -> leadership.propose(new byte[Leadership.MAX_ENTRY_BYTES + 1], 1))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void stopsWhenApplyThrows() {
        Leadership leadership = create(true);
        CompletableFuture<Void> poison = leadership.propose(ListState.POISON.getBytes(UTF_8), 1);
        leadership.propose("next".getBytes(UTF_8), 1);

        assertThatThrownBy(poison::join).hasCauseInstanceOf(LeadershipLostException.class);
        await().until(() -> node.replica().leaderId() == null);
        node.close();
        assertThat(node.state.entries()).isEmpty();
        assertThat(node.state.events).containsExactly("gained", "lost");
    }

    @Test
    void dropsALogThatEndsBeforeTheCheckpoint() throws IOException {
        create(true);
        node.write("first");
        Path oldSegment = node.segments().get(0);
        byte[] oldLog = Files.readAllBytes(oldSegment);
        node.writeUntilPurged();
        node.close();
        // What a kill leaves between installing a checkpoint and purging the log that it replaces.
        for (Path segment : node.segments()) {
            Files.delete(segment);
        }
        Files.write(oldSegment, oldLog);
        Path checkpoint =
                Directories.list(node.groupDirectory().resolve("sm"), ".*").get(0);
        Position position = Position.fromBytes(Files.readAllBytes(checkpoint.resolve("position")));
        Files.move(checkpoint, checkpoint.resolveSibling(position.term() + "_" + position.index()));
        node.recordSynced(position.index());

        node.startEmpty();
        node.write("last");
        assertThat(node.state.entries()).startsWith("first").endsWith("last");
    }

    @Test
    void theLogClosesWhileItsCacheWaitsToBeTrimmed() throws IOException {
        node = new TestNode("evicting", directory, null, true);
        node.state.failCheckpoints = true;
        node.start();
        node.host.host(TestNode.GROUP, List.of(node.peer()));
        while (node.segments().size() < 8) {
            node.write("x".repeat(1_000));
        }
        RaftLogBase log = (RaftLogBase) ((RatisReplica) node.replica())
                .getServer()
                .join()
                .getDivision(GroupDescriptor.idOf(TestNode.GROUP))
                .getRaftLog();
        BooleanSupplier isWaiting = () -> Thread.getAllStackTraces().values().stream()
                .map(Arrays::toString)
                .anyMatch(stack -> stack.contains("checkAndEvictCache") && stack.contains("writeLock"));

        assertTimeoutPreemptively(Duration.ofSeconds(20), () -> {
            try (AutoCloseableLock held = log.writeLock()) {
                for (long index = 0; index < log.getNextIndex(); index++) {
                    log.get(index);
                }
                await().until(isWaiting::getAsBoolean);
                log.close();
            }
        });
        node.close();
        await().until(() -> !isWaiting.getAsBoolean());
    }

    @Test
    void refusesAnotherNodesLogAndOtherMembers() {
        create(true);
        List<Peer> two = List.of(node.peer(), new Peer("other", "127.0.0.1:1"));
        assertThatThrownBy(() -> node.host.host("second", two)).hasMessageContaining("Raft port");
        assertThatThrownBy(node.replica().reconfigure(two)::join).hasMessageContaining("opens no port");
        node.close();

        assertThatThrownBy(new TestNode("other", directory, null, true)::start)
                .hasMessageContaining("belongs to node only");
    }
}

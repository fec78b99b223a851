package org.ostraca.replication.ratis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.storage.RaftStorageMetadata;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.replication.Position;

class LogRecoveryTest {
    @TempDir
    Path directory;

    private TestNode node;

    @BeforeEach
    void start() {
        node = new TestNode("only", directory, null, true);
        node.state.failCheckpoints = true;
        node.start();
        node.host.host(TestNode.GROUP, List.of(node.peer()));
    }

    @AfterEach
    void stop() {
        node.close();
    }

    private long syncedIndex() throws IOException {
        return HardState.read(node.hardStateFile()).syncedIndex();
    }

    private void assertDamaged(Path file) {
        assertThatThrownBy(() -> new GroupFiles(directory, TestNode.GROUP).verify(Position.START))
                .isInstanceOf(DamagedFileException.class)
                .hasMessageStartingWith(file.toString());
    }

    @Test
    void anEntryIsRecordedAsSyncedBeforeItIsAcknowledged() throws IOException {
        for (int i = 0; i < 50; i++) {
            node.write("x");
            assertThat(syncedIndex())
                    .isGreaterThanOrEqualTo(node.state.position().index());
        }
        assertThat(HardState.read(node.hardStateFile()))
                .returns(node.state.leadership.term(), HardState::term)
                .returns("only", HardState::votedFor);
    }

    @Test
    void aTornEntryIsDroppedOnlyIfItWasNeverAcknowledged() throws IOException {
        node.write("kept");
        node.write("torn".repeat(20));
        node.close();
        Path segment = node.segments().get(0);
        byte[] bytes = Files.readAllBytes(segment);
        Files.write(segment, Arrays.copyOf(Arrays.copyOf(bytes, bytes.length - 30), bytes.length + 1000));
        assertDamaged(segment);

        node.recordSynced(syncedIndex() - 1);
        // This state applied the entry, so the entry had been synced, whatever a power loss left of the record.
        assertThatThrownBy(node::start).hasMessageContaining("is damaged");

        node.startEmpty();
        node.write("next");
        assertThat(node.state.entries()).containsExactly("kept", "next");
    }

    @Test
    void seededDamageToAnySegmentIsFound() throws IOException {
        IntStream.range(0, 100).forEach(i -> node.write("x".repeat(i * 3)));
        node.close();
        assertThat(node.segments()).hasSizeGreaterThan(3);
        Random random = new Random(1);
        for (Path segment : node.segments()) {
            byte[] good = Files.readAllBytes(segment);
            for (int i = 0; i < 90; i++) {
                int at = random.nextInt(good.length);
                byte[] bad = i % 3 == 0 ? Arrays.copyOf(good, at) : good.clone();
                if (i % 3 == 1) {
                    bad[at] ^= (byte) (1 << random.nextInt(8));
                } else if (i % 3 == 2) {
                    Arrays.fill(bad, at / 512 * 512, Math.min(bad.length, at / 512 * 512 + 512), (byte) 0);
                }
                Files.write(segment, bad);
                assertDamaged(segment);
                assertThat(segment).hasBinaryContent(bad);
            }
            Files.delete(segment);
            assertDamaged(segment.getParent());
            Files.write(segment, good);
        }
        new GroupFiles(directory, TestNode.GROUP).verify(Position.START);
    }

    @Test
    void manyEntriesBeyondAHoleShowDamageThoughTheRecordLagsAfterAPowerLoss() throws IOException {
        IntStream.range(0, LogRecovery.MAX_UNSYNCED_ENTRIES + 10).forEach(i -> node.write("x"));
        node.close();
        node.recordSynced(0);
        Path segment = node.segments().get(0);
        byte[] bytes = Files.readAllBytes(segment);
        Arrays.fill(bytes, 100, 300, (byte) 0);
        Files.write(segment, bytes);
        assertDamaged(segment);
    }

    @Test
    void aSegmentThatWasCutButNotYetRenamedOpens() throws IOException {
        node.write("kept");
        node.close();
        Path segment = node.segments().get(0);
        Files.move(segment, segment.resolveSibling("log_0-9"));

        node.startEmpty();
        node.write("next");
        assertThat(node.state.entries()).containsExactly("kept", "next");
    }

    @Test
    void writesThatWaitAheadOfATruncationDoNotRaiseTheRecordAboveIt() throws Exception {
        node.close();
        Files.write(node.hardStateFile(), HardState.NEW.toBytes());
        try (HardStateFile file = new HardStateFile(node.hardStateFile(), failure -> {})) {
            file.flush(10).get();
            var truncation = file.truncate(6);
            file.flush(12).get();
            file.persist(RaftStorageMetadata.valueOf(3, RaftPeerId.valueOf("other")));
            assertThat(HardState.read(node.hardStateFile())).isEqualTo(new HardState(5, 3, "other"));
            truncation.get();
            file.flush(7).get();
            assertThat(syncedIndex()).isEqualTo(7);
        }
    }
}

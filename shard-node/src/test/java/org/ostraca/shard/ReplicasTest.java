package org.ostraca.shard;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.name.Peer;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.coordinator.CatalogReplica;
import org.ostraca.replication.RaftPort;
import org.ostraca.replication.Surroundings;
import org.ostraca.shard.Disk.Standing;
import org.ostraca.storage.EngineKind;

/** Only a replica that has all that a pair committed may tell the other one to empty itself. */
class ReplicasTest {
    private static final String GROUP = ReplicaGroup.CATALOG;

    @TempDir
    Path directory;

    private DataFolder folder;
    private Replicas replicas;
    private Peer self;

    @BeforeEach
    void open() throws IOException {
        folder = DataFolder.open(directory, EngineKind.ROCKSDB, "here");
        InetSocketAddress address = freeAddress();
        self = peer(folder.identity().nodeId(), address);
        NodeServices services = new NodeServices(
                new HybridClock(SystemEnv.INSTANCE), null, null, null, null, "here", folder, null, false);
        replicas = new Replicas(
                self.id(),
                folder.replication(new RaftPort(address, null)),
                new Surroundings() {
                    @Override
                    public String addressOf(String nodeId) {
                        return null;
                    }

                    @Override
                    public boolean clientsAreBusy() {
                        return false;
                    }
                },
                services,
                () -> new CatalogReplica(null, null, false));
    }

    @AfterEach
    void close() throws IOException {
        replicas.close();
        folder.close();
    }

    @Test
    void aMemberSpeaksForItsPair() throws IOException {
        Peer other = peer("other", freeAddress());
        replicas.start(GROUP, List.of(self, other));

        assertThat(replicas.inspectPair(GROUP).members()).containsExactlyInAnyOrder(self, other);
    }

    @ParameterizedTest
    @CsvSource({"true, 2, 9, other", "true, 2, 10, third", "true, 1, 20, other", "true, 3, 5, third", "false, 2, 10,"})
    void anEmptiedReplicaVotesOnlyForTheLatestLog(boolean waiting, long term, long index, String expected) {
        List<NodeRequest.Pair> answers = List.of(
                new NodeRequest.Pair("third", List.of(), List.of(), waiting, term, index),
                new NodeRequest.Pair(
                        "other", List.of(self, new Peer("other", "")), List.of(new Peer("third", "")), true, 2, 9));

        assertThat(Supervisor.peersAfterEmptying(self.id(), answers))
                .isEqualTo(Optional.ofNullable(expected).map(id -> List.of(self, new Peer(id, ""))));
        assertThat(Supervisor.peersAfterEmptying(self.id(), answers.subList(1, 2)))
                .as("while the third is silent")
                .isEmpty();
    }

    @Test
    void aNewcomerDoesNotUntilItHasCaughtUp() throws IOException {
        replicas.start(GROUP, List.of());
        replicas.recordStanding(GROUP);
        assertThat(folder.standing(GROUP)).isNotEqualTo(Standing.SHARED);
        assertThat(replicas.describe()).singleElement().matches(held -> held.trouble() == null);

        folder.setStanding(GROUP, null);
        assertThat(folder.findReplicas(true).get(GROUP))
                .as("after a crash before it was listed")
                .isNotIn(Standing.SHARED, Standing.LONE);
    }

    private static Peer peer(String id, InetSocketAddress address) {
        return new Peer(id, "127.0.0.1:" + address.getPort());
    }

    private static InetSocketAddress freeAddress() throws IOException {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return new InetSocketAddress("127.0.0.1", probe.getLocalPort());
        }
    }
}

package org.ostraca.server.failure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.net.SocketFactory;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.secret.ClusterKey;

/** The membership port of a node that has a cluster key. */
class MembershipPortIT {
    /** With which Hazelcast's members begin, and answer. */
    private static final String GREETING = "HZC";

    private final int port = ServerProcess.freePorts();

    @Test
    void hazelcastAnswersOnlyThoseWhoHaveTheKey(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("cluster.key"), "the right key ".repeat(4));
        ClusterKey key = ClusterKey.read(file);
        ClusterKey other = ClusterKey.read(Files.writeString(folder.resolve("other.key"), "another key ".repeat(4)));
        try (ServerProcess node = new ServerProcess(
                folder,
                "node",
                "shard-node",
                "--port=" + port,
                "--shards=1",
                "--data=" + folder.resolve("data"),
                "--cluster-key-file=" + file)) {
            node.start().awaitReady();
            assertThat(isGreeted(SocketFactory.getDefault())).isFalse();
            assertThat(isGreeted(showing(key, other.raftTls().keys()))).isFalse();
            assertThat(isGreeted(showing(key))).isFalse();
            assertThat(isGreeted(showing(key, key.raftTls().keys()))).isTrue();
            assertThat(node.output()).contains("has not shown the same --cluster-key-file");
        }
    }

    /** It trusts the node, so it is the node that must refuse. */
    private static SocketFactory showing(ClusterKey trusted, KeyManager... own) throws Exception {
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(own, new TrustManager[] {trusted.raftTls().trust()}, null);
        return context.getSocketFactory();
    }

    private boolean isGreeted(SocketFactory sockets) {
        try (Socket socket = sockets.createSocket(InetAddress.getLoopbackAddress(), port)) {
            socket.getOutputStream().write((GREETING + "\0\0").getBytes(UTF_8));
            return new String(socket.getInputStream().readNBytes(GREETING.length()), UTF_8).equals(GREETING);
        } catch (IOException refused) {
            return false;
        }
    }
}

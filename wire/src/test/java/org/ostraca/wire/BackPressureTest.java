package org.ostraca.wire;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.ostraca.wire.TestClient.body;
import static org.ostraca.wire.TestClient.compressed;
import static org.ostraca.wire.TestClient.message;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.bson.BsonOutput;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.MemoryTree;

/** What clients can make a port hold. It has 4 MB for requests, as much for replies, and 12 connections. */
class BackPressureTest {
    private static final int MEGABYTE = 1 << 20;
    private static final int CONNECTIONS = 12;
    private static final BsonDocument OK = BsonDocument.parse("{ok: 1.0}");
    private static final byte[] PING = message(0, body("{ping: 1, $db: 'd'}"));

    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    private final List<CompletableFuture<BsonDocument>> writes = new CopyOnWriteArrayList<>();
    private final AtomicInteger reads = new AtomicInteger();
    private final List<TestClient> clients = new ArrayList<>();
    private WireServer server;

    @BeforeEach
    void start() throws IOException {
        ClientPort port =
                new ClientPort(new InetSocketAddress("127.0.0.1", 0), null, CONNECTIONS, Duration.ofSeconds(1));
        server = WireServer.bind(
                loops, port, MemoryTree.ofHeap(32 * MEGABYTE, () -> null), command -> switch (command.body()
                        .getFirstKey()) {
                    case "write" -> {
                        CompletableFuture<BsonDocument> reply = new CompletableFuture<>();
                        writes.add(reply);
                        yield reply;
                    }
                    case "read" -> {
                        reads.incrementAndGet();
                        yield completedFuture(new BsonDocument("data", new BsonBinary(new byte[15 * MEGABYTE])));
                    }
                    default -> completedFuture(OK);
                });
    }

    @AfterEach
    void stop() throws IOException {
        for (TestClient client : clients) {
            client.close();
        }
        server.close();
        loops.shutdownGracefully(0, 1, TimeUnit.SECONDS);
    }

    private TestClient connect() throws IOException {
        TestClient client = new TestClient(server.port());
        clients.add(client);
        return client;
    }

    /** It takes more than half of the memory for requests. */
    private static byte[] write() {
        return message(
                0,
                body(BsonOutput.encode(new BsonDocument("write", new BsonBinary(new byte[MEGABYTE / 3]))
                        .append("$db", new BsonString("d")))));
    }

    private static CompletableFuture<BsonDocument> askLater(TestClient client, byte[] message) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return client.ask(message).body();
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                },
                task -> new Thread(task).start());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void largeRequestsWaitForMemoryAndSmallOnesPass(boolean packed) throws IOException {
        byte[] message = packed ? compressed(Compression.ZSTD, write(), 0) : write();
        List<CompletableFuture<BsonDocument>> replies =
                List.of(askLater(connect(), message), askLater(connect(), message), askLater(connect(), message));
        for (int admitted = 1; admitted <= replies.size(); admitted++) {
            int expected = admitted;
            await().during(Duration.ofMillis(200)).until(() -> writes.size() == expected);
            assertThat(connect().ask(PING).body()).isEqualTo(OK);
            writes.get(admitted - 1).complete(OK);
        }
        assertThat(replies).extracting(CompletableFuture::join).containsOnly(OK);
    }

    @Test
    void aSlowCommandKeepsItsMemoryAndAStalledSenderLosesIt() throws IOException {
        CompletableFuture<BsonDocument> slow = askLater(connect(), write());
        await().until(() -> writes.size() == 1);
        TestClient stalled = connect();
        stalled.send(Arrays.copyOf(write(), 100));
        await().during(Duration.ofMillis(2_200)).until(() -> server.openConnections() == 2);

        CompletableFuture<BsonDocument> behind = askLater(connect(), write());
        writes.get(0).complete(OK);
        assertThat(stalled.isClosedByServer()).isTrue();
        await().until(() -> writes.size() == 2);
        writes.get(1).complete(OK);
        assertThat(List.of(slow.join(), behind.join())).containsOnly(OK);
    }

    @Test
    void aClientThatLeavesHalfwayGivesItsMemoryBack() throws IOException {
        for (int i = 0; i < 3; i++) {
            try (TestClient leaving = connect()) {
                leaving.send(Arrays.copyOf(write(), 100));
            }
        }
        askLater(connect(), write());
        await().until(() -> writes.size() == 1);
    }

    @Test
    void unreadRepliesHoldCommandsBackUntilTheirClientsAreDropped() throws IOException {
        byte[] read = message(0, body("{read: 1, $db: 'd'}"));
        TestClient deaf = connect();
        deaf.send(read);
        await().during(Duration.ofMillis(2_200)).until(() -> reads.get() == 1 && server.openConnections() == 1);

        assertThat(connect().ask(read).body().getBinary("data").getData()).hasSize(15 * MEGABYTE);
        await().until(() -> server.openConnections() == 1);
        assertThatThrownBy(deaf::receive).isInstanceOfAny(IOException.class, OstracaException.class);
    }

    @Test
    void aConnectionPastTheLimitIsToldSo() throws IOException {
        for (int i = 0; i < CONNECTIONS; i++) {
            connect().ask(PING);
        }
        TestClient refused = connect();
        assertThat(refused.ask(write()).body().getString("errmsg").getValue()).contains("limit of 12 connections");
        assertThat(refused.isClosedByServer()).isTrue();

        clients.get(0).close();
        await().until(() -> server.openConnections() < CONNECTIONS);
        assertThat(connect().ask(PING).body()).isEqualTo(OK);
    }
}

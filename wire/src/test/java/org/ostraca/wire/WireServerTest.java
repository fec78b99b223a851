package org.ostraca.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.ostraca.wire.TestClient.body;
import static org.ostraca.wire.TestClient.bson;
import static org.ostraca.wire.TestClient.checksummed;
import static org.ostraca.wire.TestClient.compressed;
import static org.ostraca.wire.TestClient.frame;
import static org.ostraca.wire.TestClient.int32;
import static org.ostraca.wire.TestClient.join;
import static org.ostraca.wire.TestClient.message;
import static org.ostraca.wire.TestClient.query;
import static org.ostraca.wire.TestClient.sequence;

import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.ostraca.base.bson.BsonOutput;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.wire.TestClient.Received;

class WireServerTest {
    private static final long SEED = 11;
    private static final byte[] PING = body("{ping: 1, $db: 'shop'}");
    private static final int MORE_TO_COME = 2;
    private static final int EXHAUST_ALLOWED = 1 << 16;

    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(1, NioIoHandler.newFactory());
    private final List<ClientCommand> commands = new CopyOnWriteArrayList<>();
    private volatile CommandHandler handler = command -> reply("{ok: 1.0}");
    private WireServer server;
    private TestClient client;

    private static CompletableFuture<BsonDocument> reply(String json) {
        return completedFuture(BsonDocument.parse(json));
    }

    @BeforeEach
    void start() throws IOException {
        server = WireServer.bind(
                loops, ClientPort.plain(new InetSocketAddress("127.0.0.1", 0)), MemoryTree.of(() -> null), command -> {
                    commands.add(command);
                    return handler.handle(command);
                });
        client = new TestClient(server.port());
    }

    @AfterEach
    void stop() throws IOException {
        client.close();
        server.close();
        loops.shutdownGracefully(0, 1, TimeUnit.SECONDS);
    }

    @Test
    void foldsSequencesIntoTheCommandAndCountsTraffic() throws IOException {
        byte[] insert =
                message(0, sequence("documents", bson("{a: 1}"), bson("{a: 2}")), body("{insert: 'c', $db: 'shop'}"));
        client.send(Arrays.copyOf(insert, 7));
        Received reply = client.ask(Arrays.copyOfRange(insert, 7, insert.length));

        assertThat(reply.responseTo()).isEqualTo(TestClient.REQUEST_ID);
        assertThat(commands.get(0).database()).isEqualTo("shop");
        assertThat(BsonOutput.encode(commands.get(0).body()))
                .isEqualTo(bson("{insert: 'c', $db: 'shop', documents: [{a: 1}, {a: 2}]}"));
        assertThat(server.bytesIn()).isEqualTo(insert.length);
        assertThat(server.bytesOut()).isEqualTo(21 + bson("{ok: 1.0}").length);
        assertThat(server.openConnections()).isEqualTo(1);
        client.close();
        await().until(() -> server.openConnections() == 0);
    }

    @Test
    void takesOpQueryForTheHandshakeOnly() throws IOException {
        assertThat(client.ask(query("admin.$cmd", "{isMaster: 1}")).operation()).isEqualTo(1);
        client.ask(query("admin.$cmd", "{$query: {hello: 1}, $readPreference: {mode: 'nearest'}}"));
        assertThat(client.ask(query("admin.$cmd", "{ping: 1}")).code()).isEqualTo(352);
        Received find = client.ask(query("shop.items", "{}"));

        assertThat(find.code()).isEqualTo(5739101);
        assertThat(find.flags()).isEqualTo(2);
        assertThat(commands)
                .allMatch(command -> command.legacy() && command.database().equals("admin"));
        assertThat(commands).extracting(command -> command.body().getFirstKey()).containsExactly("isMaster", "hello");
    }

    @ParameterizedTest
    @EnumSource
    void answersWithTheRequestsCompressorAndChecksum(Compression compression) throws IOException {
        Received reply = client.ask(compressed(compression, checksummed(PING), 0));
        assertThat(reply.compressor()).isEqualTo(compression.id());
        assertThat(reply.flags()).isEqualTo(1);
        assertThat(reply.body()).isEqualTo(BsonDocument.parse("{ok: 1.0}"));

        for (int sizeError : new int[] {-1, 1, -1_000, 48_000_000}) {
            assertBreaks(compressed(compression, message(0, PING), sizeError));
        }
    }

    @Test
    void negotiatesInTheClientsOrder() {
        assertThat(Compression.negotiate(BsonArray.parse("['zstd', 'lz4', 7, 'snappy']")))
                .isEqualTo(BsonArray.parse("['zstd', 'snappy']"));
    }

    @Test
    void runsOneCommandAtATimeEvenAfterTheClientHasLeft() throws IOException {
        CompletableFuture<BsonDocument> first = new CompletableFuture<>();
        handler = command -> first;
        client.send(join(
                message(MORE_TO_COME, body("{a: 1, $db: 'd'}")),
                message(MORE_TO_COME, body("{b: 1, $db: 'd'}")),
                message(MORE_TO_COME, body("{c: 1, $db: 'd'}"))));
        client.close();
        await().during(Duration.ofMillis(100)).until(() -> commands.size() == 1);

        first.complete(new BsonDocument());
        await().until(() -> commands.size() == 3);
        assertThat(commands).extracting(command -> command.body().getFirstKey()).containsExactly("a", "b", "c");
        assertThat(server.bytesOut()).isZero();
    }

    @Test
    void streamsACursorToItsEnd() throws IOException {
        handler = command -> {
            assertThat(command.body().remove("collection")).isNotNull();
            return reply("{ok: 1.0, cursor: {id: " + (3 - commands.size()) + "}}");
        };
        Received first = client.ask(message(EXHAUST_ALLOWED, body("{getMore: 9, collection: 'c', $db: 'd'}")));
        Received second = client.receive();
        Received last = client.receive();

        assertThat(List.of(first, second, last))
                .extracting(Received::flags)
                .containsExactly(MORE_TO_COME, MORE_TO_COME, 0);
        assertThat(List.of(second, last)).extracting(Received::responseTo).containsExactly(first.id(), second.id());
    }

    @Test
    void streamsHelloWithTheLatestTopologyVersion() throws IOException {
        handler = command -> commands.size() == 1
                ? reply("{ok: 1.0, topologyVersion: {counter: 5}}")
                : failedFuture(ErrorCode.SHUTDOWN_IN_PROGRESS.error("Stopping"));
        client.ask(message(
                EXHAUST_ALLOWED, body("{hello: 1, maxAwaitTimeMS: 9, topologyVersion: {counter: 1}, $db: 'admin'}")));
        Received last = client.receive();

        assertThat(commands.get(1).body().get("topologyVersion")).isEqualTo(BsonDocument.parse("{counter: 5}"));
        assertThat(last.flags()).isZero();
        assertThat(last.body())
                .isEqualTo(
                        BsonDocument.parse("{ok: 0.0, errmsg: 'Stopping', code: 91, codeName: 'ShutdownInProgress'}"));
    }

    @Test
    void aStreamWaitsForAClientThatIsNotReading() throws IOException {
        BsonDocument batch =
                BsonDocument.parse("{ok: 1.0, cursor: {id: 1}}").append("data", new BsonBinary(new byte[1 << 20]));
        handler = command -> commands.size() < 200 ? completedFuture(batch) : reply("{ok: 1.0, cursor: {id: 0}}");
        client.ask(message(EXHAUST_ALLOWED, body("{getMore: 1, $db: 'd'}")));
        await().during(Duration.ofMillis(500)).until(() -> commands.size() < 50);

        for (int i = 1; i < 200; i++) {
            assertThat(client.receive().flags()).isEqualTo(i < 199 ? MORE_TO_COME : 0);
        }
    }

    @Test
    void aFailingHandlerOrReplyBecomesAnError() throws IOException {
        handler = command -> {
            throw new IllegalStateException("A bug");
        };
        assertThat(client.ask(message(0, PING)).code()).isEqualTo(1);
        handler = command -> completedFuture(new BsonDocument("data", new BsonBinary(new byte[48_000_000])));
        assertThat(client.ask(message(0, PING)).code()).isEqualTo(10334);
    }

    private static byte[] nested(int levels) {
        return body("{ping: 1, $db: 'd', comment: " + "{a: ".repeat(levels) + "1" + "}".repeat(levels) + "}");
    }

    private void assertRefuses(int code, byte[]... sections) throws IOException {
        assertThat(client.ask(message(0, sections)).code()).isEqualTo(code);
    }

    @Test
    void refusesBadCommandsAndGoesOn() throws IOException {
        byte[] huge = BsonOutput.encode(new BsonDocument("ping", new BsonBinary(new byte[17_000_000])));
        assertRefuses(22, body(HexFormat.of().parseHex("0800000055610000")));
        assertRefuses(9, body(HexFormat.of().parseHex("0b0000000a61000a610000")));
        assertRefuses(15, nested(201));
        assertRefuses(10334, body(huge));
        assertRefuses(10334, PING, sequence("documents", huge));
        assertRefuses(
                16,
                PING,
                sequence("documents", Collections.nCopies(100_001, bson("{}")).toArray(byte[][]::new)));
        assertRefuses(59, body("{}"));
        assertRefuses(40414, body("{ping: 1}"));
        assertRefuses(14, body("{ping: 1, $db: 1}"));
        assertRefuses(40430, PING, PING);
        assertRefuses(40431, PING, sequence("a"), sequence("a"));
        assertRefuses(40432, PING, new byte[] {7});
        assertRefuses(40433, PING, sequence("ping"));
        assertRefuses(40587, sequence("a"));
        assertThat(commands).isEmpty();

        client.ask(message(0, nested(200)));
        assertThat(commands).hasSize(1);
    }

    private void assertBreaks(byte[] bytes) throws IOException {
        try (TestClient other = new TestClient(server.port())) {
            assertThat(other.ask(bytes).code()).isEqualTo(17);
            assertThat(other.isClosedByServer()).isTrue();
        }
    }

    @Test
    void aBrokenFrameGetsAnErrorAndEndsTheConnection() throws IOException {
        byte[] corrupt = checksummed(PING);
        corrupt[30]++;
        assertBreaks(join(corrupt, message(0, PING)));
        assertBreaks(message(4, PING));
        assertBreaks(frame(2002, int32(0)));
        assertBreaks(join(int32(3), new byte[12]));
        assertBreaks("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8));
        assertThat(commands).isEmpty();
    }

    @Test
    void answersEveryMangledMessageWithoutAnInternalError() throws IOException {
        byte[] plain =
                message(0, body("{insert: 'c', $db: 'd'}"), sequence("documents", bson("{a: [1, 'x', {b: true}]}")));
        List<byte[]> samples = new ArrayList<>(List.of(plain, query("admin.$cmd", "{$query: {hello: 1}}")));
        for (Compression compression : Compression.values()) {
            samples.add(compressed(compression, plain, 0));
        }
        Random random = new Random(SEED);
        for (int i = 0; i < 1_500; i++) {
            byte[] mangled = samples.get(random.nextInt(samples.size())).clone();
            mangled[12 + random.nextInt(mangled.length - 12)] = (byte) random.nextInt();
            try (TestClient other = new TestClient(server.port())) {
                // If the change asked for no reply, the one that comes is the ping's.
                Received reply = other.ask(join(mangled, message(0, PING)));
                assertThat(reply.body().get("code"))
                        .as("seed %d, case %d", SEED, i)
                        .isNotEqualTo(new BsonInt32(1));
            }
        }
    }

    @Test
    void aPortInUseIsAnException() {
        assertThatThrownBy(() -> WireServer.bind(
                        loops,
                        ClientPort.plain(new InetSocketAddress("127.0.0.1", server.port())),
                        MemoryTree.of(() -> null),
                        handler))
                .isInstanceOf(BindException.class)
                .hasMessageContaining("127.0.0.1:" + server.port());
    }
}

package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Errors.assertTransient;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Sharding.setKey;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.model.InsertManyOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.base.bson.BsonOutput;
import org.ostraca.server.Main;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.ServerProcess;

/** Clients that ask for many times the heap are slowed down or refused, and the processes live. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("long")
class SmallHeapIT {
    private static final int CLIENTS = 40;
    private static final String MEGABYTE = "x".repeat(1 << 20);

    private final int port = ServerProcess.freePorts(6);

    @AutoClose
    private ServerProcess node;

    @AutoClose
    private ServerProcess router;

    @AutoClose
    private MongoClient client;

    @BeforeAll
    void start(@TempDir Path folder) {
        List<String> java = ServerProcess.java(Main.class, "-Xmx256m", "-XX:+ExitOnOutOfMemoryError");
        node = new ServerProcess(
                        folder,
                        "node",
                        "shard-node",
                        "--port=" + (port + 2),
                        "--shards=2",
                        "--data=" + folder.resolve("data"))
                .through(java)
                .start();
        router = new ServerProcess(
                        folder,
                        "router",
                        "router",
                        "--port=" + port,
                        "--cluster-port=" + (port + 1),
                        "--join=127.0.0.1:" + (port + 2))
                .through(java)
                .start()
                .awaitReady();
        client = MongoClients.create("mongodb://127.0.0.1:" + port);
    }

    @AfterEach
    void nothingRanOutOfMemory() {
        assertThat(node.output() + router.output()).doesNotContain("OutOfMemory", "OutOfDirectMemory", "ERROR");
    }

    private MongoCollection<Document> sharded(String name) {
        MongoCollection<Document> collection = client.getDatabase("heap").getCollection(name);
        setKey(client, "shardCollection", collection, "{_id: 'hashed'}");
        return collection;
    }

    private static List<Document> megabytes(int count) {
        return Stream.generate(() -> new Document("text", MEGABYTE))
                .limit(count)
                .toList();
    }

    private static void allAtOnce(Runnable work) {
        IntStream.range(0, CLIENTS)
                .mapToObj(number -> Background.start(work))
                .toList()
                .forEach(CompletableFuture::join);
    }

    @Test
    void aFloodOfWritesIsTakenInTurn() {
        MongoCollection<Document> flood = sharded("flood");
        allAtOnce(() -> flood.insertMany(megabytes(8), new InsertManyOptions().ordered(false)));
        assertThat(flood.estimatedDocumentCount()).isEqualTo(CLIENTS * 8);
    }

    @Test
    void clientsThatStopReadingDoNotStopTheOthers() throws IOException {
        MongoCollection<Document> large = sharded("large");
        large.insertMany(Stream.generate(() -> new Document("text", MEGABYTE.substring(0, 100_000)))
                .limit(200)
                .toList());
        sharded("largest").insertOne(new Document("_id", 1).append("text", MEGABYTE.repeat(15)));
        List<Socket> deaf = new ArrayList<>();
        for (int i = 0; i < CLIENTS; i++) {
            deaf.add(new Socket(InetAddress.getLoopbackAddress(), port));
        }
        for (int i = 0; i < CLIENTS; i++) {
            byte[] find = BsonOutput.encode(BsonDocument.parse("{find: %s, $db: 'heap'}"
                    .formatted(
                            i % 2 == 0
                                    ? "'largest', filter: {_id: 1}"
                                    : "'large', batchSize: 999, singleBatch: true")));
            deaf.get(i)
                    .getOutputStream()
                    .write(ByteBuffer.allocate(21 + find.length)
                            .order(ByteOrder.LITTLE_ENDIAN)
                            .putInt(21 + find.length)
                            .putLong(0)
                            .putInt(2013)
                            .putInt(0)
                            .put((byte) 0)
                            .put(find)
                            .array());
        }
        await().atMost(Duration.ofSeconds(60)).until(() -> {
            assertThat(all(large.find().map(found -> found.get("_id")))).hasSize(200);
            return router.output().contains("that other clients need");
        });
        for (Socket socket : deaf) {
            socket.close();
        }
    }

    @Test
    void idleCursorsHoldLimitedMemory() {
        MongoCollection<Document> scanned = sharded("scanned");
        scanned.insertMany(megabytes(40));
        List<MongoCursor<Document>> cursors = new ArrayList<>();
        assertFails(146, "open cursors can hold", () -> IntStream.range(0, 200)
                .forEach(i -> cursors.add(scanned.find().batchSize(1).cursor())));
        cursors.forEach(MongoCursor::close);
        assertThat(all(scanned.find().batchSize(1))).hasSize(40);
    }

    @Test
    void openTransactionsHoldLimitedMemory() {
        client.getDatabase("heap").createCollection("unsharded");
        MongoCollection<Document> unsharded = client.getDatabase("heap").getCollection("unsharded");
        List<ClientSession> sessions =
                Stream.generate(client::startSession).limit(3).toList();
        sessions.forEach(ClientSession::startTransaction);
        unsharded.insertMany(sessions.get(0), megabytes(18));
        unsharded.insertMany(sessions.get(1), megabytes(18));
        assertTransient(112, () -> unsharded.insertMany(sessions.get(2), megabytes(18)));

        sessions.get(0).commitTransaction();
        sessions.forEach(ClientSession::close);
        try (ClientSession session = client.startSession()) {
            session.withTransaction(() -> unsharded.insertMany(session, megabytes(18)));
        }
        assertThat(unsharded.countDocuments()).isEqualTo(36);
    }
}

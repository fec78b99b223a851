package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.setKey;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.PowerSupply;
import org.ostraca.server.harness.ProcessCluster;
import org.ostraca.server.harness.ServerProcess;

/** Every process is killed at once, in the middle of writes, and every acknowledged write is there afterwards. */
class CrashIT {
    private final Set<Integer> acknowledged = ConcurrentHashMap.newKeySet();
    private final AtomicInteger next = new AtomicInteger();

    @TempDir
    Path folder;

    @Test
    void ofOneProcess() {
        crashOneProcess("rocksdb");
    }

    @Tag("long")
    @Test
    void ofOneProcessOnMapDb() {
        crashOneProcess("mapdb");
    }

    private void crashOneProcess(String engine) {
        int port = ServerProcess.freePorts();
        String uri = "mongodb://127.0.0.1:" + port;
        try (ServerProcess server = new ServerProcess(
                folder, "up", "up", "--port=" + port, "--data=" + folder.resolve("data"), "--engine=" + engine)) {
            server.start().awaitReady();
            // Enough for a checkpoint, so that recovery starts from one. A clean stop comes between two kills.
            writeUntil(uri, 100_000, 1_600, server::close);
            server.start().awaitReady();
            writeUntil(uri, 10, 300, server::stop);
            server.start().awaitReady();
            writeUntil(uri, 10, 300, server::close);
            server.start().awaitReady();
            assertNothingLost(uri);
        }
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"rocksdb", "mapdb"})
    void ofACluster(String engine) {
        try (ProcessCluster cluster = new ProcessCluster(folder, engine, 1)) {
            writeUntil(cluster.startAll().uri(0), 1_000, 1_000, cluster::killAll);
            assertNothingLost(cluster.startAll().uri(0));
        }
    }

    @Tag("long")
    @ParameterizedTest
    @ValueSource(strings = {"rocksdb", "mapdb"})
    void byPowerLoss(String engine) throws IOException {
        int port = ServerProcess.freePorts();
        String uri = "mongodb://127.0.0.1:" + port;
        Path data = folder.resolve("data");
        PowerSupply power = new PowerSupply(data);
        try (ServerProcess server =
                new ServerProcess(folder, "up", "up", "--port=" + port, "--data=" + data, "--engine=" + engine)) {
            power.environment().forEach(server::with);
            // The first round passes a checkpoint, and the second ends with a clean stop.
            List<Runnable> ends = List.of(server::close, server::stop, server::close, server::close);
            int undone = 0;
            for (int round = 0; round < ends.size(); round++) {
                server.start().awaitReady();
                writeUntil(uri, round == 0 ? 100_000 : 10, round == 0 ? 1_600 : 300, ends.get(round));
                undone += power.cut(changes -> 0);
            }
            assertThat(undone).isPositive();
            server.start().awaitReady();
            assertNothingLost(uri);
        }
    }

    private void writeUntil(String uri, int bytes, int writes, Runnable crash) {
        try (MongoClient client = MongoClients.create(uri + "/?serverSelectionTimeoutMS=1000")) {
            MongoCollection<Document> items = client.getDatabase("crash").getCollection("items");
            setKey(client, "shardCollection", items, "{_id: 'hashed'}");
            items.createIndex(doc("{copy: 1}"));
            String text = "x".repeat(bytes);
            try (Background clients = new Background(8, number -> {
                int id = next.incrementAndGet();
                items.insertOne(new Document("_id", id).append("copy", id).append("text", text));
                acknowledged.add(id);
            })) {
                clients.awaitMore(writes);
                crash.run();
            }
        }
    }

    private void assertNothingLost(String uri) {
        try (MongoClient client = MongoClients.create(uri)) {
            MongoCollection<Document> items = client.getDatabase("crash").getCollection("items");
            Set<Integer> stored = new HashSet<>(all(items.distinct("_id", Integer.class)));
            assertThat(acknowledged).isNotEmpty().allMatch(stored::contains);
            assertThat(new HashSet<>(all(items.distinct("copy", doc("{copy: {$gt: 0}}"), Integer.class))))
                    .isEqualTo(stored);
            assertThat(items.estimatedDocumentCount()).isEqualTo(stored.size());
        }
    }
}

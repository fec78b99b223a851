package org.ostraca.server.behaviour;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoNamespace;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.Errors;
import org.ostraca.server.harness.Json;
import org.ostraca.server.harness.Sharding;
import org.ostraca.server.harness.Shards;
import org.ostraca.server.process.Authentication;
import org.ostraca.server.process.Parts;
import org.ostraca.server.process.SingleProcess;
import org.ostraca.shard.Survivor;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.engine.StoreFiles;
import org.ostraca.wire.ClientPort;

/** One group of a cluster in this JVM goes back to an earlier copy of its files, as a survivor that lagged would have them. */
@Timeout(200)
@Tag("long")
class RecoveryTest {
    @TempDir
    Path folder;

    private Parts parts;
    private MongoClient client;
    private Shards cluster;
    private MongoDatabase db;

    @BeforeEach
    void start() throws IOException {
        parts = new Parts();
        ClientPort port = ClientPort.plain(new InetSocketAddress("127.0.0.1", 0));
        client = parts.add(MongoClients.create(SingleProcess.start(
                new SingleProcess.Settings(port, folder.resolve("data"), null, null, Retention::standard),
                Authentication.OFF,
                parts)));
        cluster = new Shards(client);
        db = client.getDatabase("d");
    }

    @AfterEach
    void stop() {
        parts.close();
    }

    private void copy(String group, String from, String to) throws IOException {
        String log = "raft/" + UUID.nameUUIDFromBytes(group.getBytes(UTF_8));
        for (String part : List.of(log, log + ".group", log + ".state", "shards/" + group)) {
            Path source = folder.resolve(from).resolve(part);
            Path target = folder.resolve(to).resolve(part);
            StoreFiles.deleteTree(target);
            Files.createDirectories(target.getParent());
            try (Stream<Path> files = Files.exists(source) ? Files.walk(source) : Stream.of()) {
                for (Path file : files.toList()) {
                    Files.copy(file, target.resolve(source.relativize(file)));
                }
            }
        }
    }

    /** Returns the findings. */
    private List<String> recoverWithout(String group, Runnable lost) throws IOException {
        stop();
        copy(group, "data", "earlier");
        start();
        lost.run();
        stop();
        copy(group, "earlier", "data");
        try (Survivor survivor = Survivor.open(folder.resolve("data"))) {
            survivor.recover(List.of(group), System.currentTimeMillis());
        }
        start();
        Shards.await(
                () -> cluster.admin("{recoveryStatus: 1}").getString("state").equals("done"));
        return cluster.admin("{recoveryStatus: 1}").getList("findings", String.class);
    }

    private MongoCollection<Document> c(String name) {
        return db.getCollection(name);
    }

    private void fill(String name, String key) {
        if (key != null) {
            Sharding.setKey(client, "shardCollection", c(name), key);
        }
        c(name).insertMany(users(0, 100));
    }

    private static List<Document> users(int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(i -> Json.doc("{_id: %d, k: %d, email: 'e%d', city: %d}", i, i, i, i % 3))
                .toList();
    }

    private List<Document> contents(String name) {
        return Json.all(c(name).find().sort(Json.doc("{_id: 1}")));
    }

    @Test
    void aShardThatLostWritesAgreesWithTheOthersAgain() throws IOException {
        fill("users", "{k: 'hashed'}");
        c("users").createIndex(Json.doc("{email: 1}"), new IndexOptions().unique(true));
        db.runCommand(Json.doc("{createGlobalIndex: 'byCity', source: 'users', key: {city: 'hashed'}}"));
        List<Integer> keys = Sharding.keyOnEachShard(c("users"), "k");
        assertThat(cluster.admin("{recoveryStatus: 1}").getString("state")).isEqualTo("none");

        List<String> findings = recoverWithout("shard-1", () -> {
            c("users").insertMany(users(100, 140));
            c("users").deleteOne(Json.doc("{k: %d}", keys.get(0)));
            c("users").updateOne(Json.doc("{k: %d}", keys.get(1)), Json.doc("{$set: {email: 'e%d'}}", keys.get(0)));
            c("users").createIndex(Json.doc("{city: 1}"));
            fill("later", "{k: 'hashed'}");
            try (ClientSession session = client.startSession()) {
                session.withTransaction(
                        () -> c("later").updateMany(session, Json.doc("{}"), Json.doc("{$set: {paid: true}}")));
            }
        });

        assertThat(findings)
                .anyMatch(finding -> finding.contains("Several documents") && finding.contains("e" + keys.get(0)))
                .anyMatch(
                        finding -> finding.startsWith("The transaction") && finding.contains("[d.later] on [shard-2]"))
                .anyMatch(finding -> finding.startsWith("shard-1 may lack any of its documents of d.later"));
        List<Document> left = contents("users");
        assertThat(left).hasSizeBetween(101, 139);
        assertThat(contents("byCity")).isEqualTo(left);
        assertThat(c("users").find().hint(Json.doc("{city: 1}"))).containsExactlyInAnyOrderElementsOf(left);
        for (int i = 0; i < 140; i++) {
            Document rival = Json.doc("{k: %d, email: 'e%d'}", 1_000 + i, i);
            if (left.stream().anyMatch(user -> user.get("email").equals(rival.get("email")))) {
                Errors.assertFails(11000, "email", () -> c("users").insertOne(rival));
            } else {
                c("users").insertOne(rival);
            }
        }
        c("later").insertMany(users(100, 120));
    }

    @Test
    void aShardThatMissedMovesGivesUpWhatItNoLongerOwns() throws IOException {
        fill("hashed", "{k: 'hashed'}");
        fill("ranged", "{k: 1}");
        cluster.admin("{moveRange: 'd.ranged', min: {k: {$minKey: 1}}, max: {k: {$maxKey: 1}}, toShard: 'shard-1'}");

        recoverWithout("shard-1", () -> {
            cluster.add();
            cluster.awaitBalance();
            cluster.admin("{moveRange: 'd.ranged', min: {k: 20}, max: {k: 40}, toShard: 'shard-2'}");
        });

        for (String name : List.of("hashed", "ranged")) {
            assertThat(contents(name)).isEqualTo(users(0, 100));
            assertThat(Sharding.countsByShard(c(name)).stream()
                            .mapToInt(Integer::intValue)
                            .sum())
                    .isEqualTo(100);
        }
    }

    @Test
    void aCatalogThatLaggedFindsItAllOnTheShards() throws IOException {
        for (String name : List.of("dropped", "renamed", "resharded", "indexed", "replaced")) {
            fill(name, "{k: 'hashed'}");
        }

        List<String> findings = recoverWithout("config", () -> {
            c("dropped").drop();
            c("replaced").drop();
            c("replaced").insertMany(users(0, 3));
            c("renamed").renameCollection(new MongoNamespace("d.newName"));
            c("indexed").createIndex(Json.doc("{email: 1}"), new IndexOptions().unique(true));
            fill("created", null);
            cluster.add();
            cluster.awaitBalance();
            Sharding.setKey(client, "reshardCollection", c("resharded"), "{email: 1, k: 1}");
            cluster.admin("{moveRange: 'd.resharded', min: {email: 'e50', k: 1.5}, toShard: 'shard-3'}");
        });

        assertThat(findings).isEmpty();
        assertThat(cluster.names()).containsExactly("shard-1", "shard-2", "shard-3");
        assertThat(db.listCollectionNames())
                .containsExactlyInAnyOrder("newName", "resharded", "indexed", "replaced", "created");
        for (String name : List.of("newName", "resharded", "indexed", "created")) {
            assertThat(contents(name)).as(name).isEqualTo(users(0, 100));
        }
        assertThat(contents("replaced")).isEqualTo(users(0, 3));
        assertThat(c("resharded").countDocuments(Json.doc("{email: {$gte: 'e50', $lt: 'e6'}}")))
                .isEqualTo(10);
        Errors.assertFails(11000, "email", () -> c("indexed").insertOne(Json.doc("{k: -1, email: 'e7'}")));
        assertThat(cluster.add()).isEqualTo("shard-4");
    }
}

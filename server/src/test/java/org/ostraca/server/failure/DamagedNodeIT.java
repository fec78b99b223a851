package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Sharding.setKey;

import com.mongodb.ReadPreference;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.Damage;
import org.ostraca.server.harness.ProcessCluster;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.engine.StoreFiles;

/** A replica with peers and a damaged file does not vote, and is rebuilt from them with no help. */
@Tag("long")
class DamagedNodeIT {
    @TempDir
    Path folder;

    private ProcessCluster cluster;
    private MongoClient client;
    private MongoCollection<Document> items;
    private int written;

    private void start(String engine, int replicas) {
        cluster = new ProcessCluster(folder, engine, 1);
        cluster.all().forEach(process -> process.with("OSTRACA_REPLICAS", Integer.toString(replicas)));
        client = MongoClients.create(cluster.startAll().uri(0));
        items = client.getDatabase("shop").getCollection("items");
        setKey(client, "shardCollection", items, "{_id: 'hashed'}");
        write(10);
    }

    @AfterEach
    void stop() {
        client.close();
        cluster.close();
    }

    private void write(int batches) {
        for (int i = 0; i < batches; i++) {
            items.insertMany(IntStream.range(written, written + 50)
                    .mapToObj(id -> new Document("_id", id).append("text", "x".repeat(300)))
                    .toList());
            written += 50;
        }
    }

    private void assertHasAll(MongoCollection<Document> collection) {
        assertThat(all(collection.find().batchSize(written + 1).map(item -> item.getInteger("_id"))))
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(0, written).boxed().toList());
    }

    private void awaitAllUp() {
        await().atMost(Duration.ofSeconds(90)).ignoreExceptions().untilAsserted(() -> assertThat(
                        new Shards(client).admin("{listNodes: 1}").getList("nodes", Document.class))
                .hasSize(ProcessCluster.NODES)
                .allSatisfy(node -> assertThat(node).containsEntry("state", "up")));
    }

    @Test
    void aDamagedLogDoesNotOutvoteTheOnlyGoodCopy() throws IOException {
        start("rocksdb", 3);
        cluster.node(0).stop();
        write(100);
        ServerProcess.killAll(List.of(cluster.node(1), cluster.node(2)));
        for (String shard : List.of("shard-1", "shard-2")) {
            Path open = Damage.files(cluster.data(2), "raft/" + Damage.uuidOf(shard) + "/.*/log_inprogress.*")
                    .get(0);
            Damage.ZEROED_SECTOR.inflict(open, Damage.usedBytes(open) / 2);
        }

        cluster.node(0).start();
        cluster.node(2).start();
        // The catalog is whole on both, so it has a leader, and the shards would have one too.
        await().atMost(Duration.ofSeconds(90)).ignoreExceptions().untilAsserted(() -> assertThat(
                        new Shards(client).admin("{listNodes: 1}").getList("nodes", Document.class))
                .anySatisfy(node -> assertThat(node.toJson()).contains("degraded", "log_inprogress")));
        assertThatThrownBy(items::countDocuments).hasMessageContaining("has no leader");

        cluster.node(1).start();
        cluster.all().forEach(ServerProcess::awaitReady);
        awaitAllUp();
        assertHasAll(items);

        // The rebuilt replicas count in a majority again.
        cluster.node(1).close();
        write(1);
        assertHasAll(items);
    }

    @Test
    void aReadOfADamagedTableGoesElsewhere() throws IOException {
        start("rocksdb", 3);
        write(100);
        new Shards(client).admin("{balancerStop: 1}");
        cluster.node(2).stop();
        cluster.node(2).start().awaitReady();
        // Damaged while the node runs, after it has checked its files, and before any read has cached them.
        for (Path table : Damage.files(cluster.data(2), "shards/.*\\.sst")) {
            Damage.ZEROED_SECTOR.inflict(table, Damage.usedBytes(table) / 2);
        }
        await().atMost(Duration.ofSeconds(90)).until(() -> {
            assertHasAll(items.withReadPreference(ReadPreference.secondary()));
            return cluster.node(2).output().split("Rebuilding the replica of shard-\\d\\s*\n", -1).length == 3;
        });
        awaitAllUp();
        cluster.node(0).close();
        write(1);
        assertHasAll(items);
    }

    @Test
    void damageThatIsMetWhileAReplicaOpensDoesNotKeepItsNodeDown() throws IOException {
        start("rocksdb", 3);
        write(100);
        cluster.node(2).stop();
        // The first key of a table says how far the log was applied.
        for (Path table : Damage.files(cluster.data(2), "shards/.*\\.sst")) {
            Damage.FLIPPED_BIT.inflict(table, 20);
        }
        cluster.node(2).start().awaitReady();
        awaitAllUp();
        assertThat(cluster.node(2).output()).contains("Rebuilding the replica of shard-1");
        cluster.node(0).close();
        write(1);
        assertHasAll(items);
    }

    @Test
    void oneOfTwoReplicasIsRebuiltFromTheOther() throws IOException {
        start("rocksdb", 2);
        cluster.node(0).close();
        StoreFiles.deleteTree(cluster.data(0).resolve("raft"));
        cluster.node(0).start().awaitReady();
        awaitAllUp();
        write(1);
        assertHasAll(items);
    }

    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    @ParameterizedTest
    @ValueSource(strings = {"rocksdb", "mapdb"})
    void everyKindOfFile(String engine) throws IOException {
        start(engine, 3);
        // Dropping this much makes every replica take a checkpoint.
        MongoCollection<Document> large = client.getDatabase("shop").getCollection("large");
        setKey(client, "shardCollection", large, "{_id: 'hashed'}");
        IntStream.range(0, 250).forEach(id -> large.insertOne(new Document("_id", id).append("b", new byte[100_000])));
        large.drop();
        Random random = new Random(Long.getLong("damage.seed", 7));
        List<String> kinds = List.of(
                "ostraca.properties",
                "raft/.*\\.group",
                "raft/.*\\.state",
                "raft/.*/raft-meta.*",
                "raft/.*/log_inprogress.*",
                "raft/.*/sm/.*/(MANIFEST.*|sealed)",
                "raft/.*/sm/.*\\.(sst|blob|mapdb)",
                "shards/.*/(CURRENT|ENGINE)",
                "shards/.*\\.(sst|mapdb)");
        for (int round = 0; round < kinds.size(); round++) {
            int node = round % ProcessCluster.NODES;
            String kind = kinds.get(round);
            Shards.await(() -> !Damage.files(cluster.data(node), kind).isEmpty());
            cluster.node(node).stop();
            for (Path file : Damage.files(cluster.data(node), kind)) {
                Damage.values()[random.nextInt(Damage.values().length)].inflict(file, random);
            }
            write(1);
            cluster.node(node).start().awaitReady();
            awaitAllUp();
            assertHasAll(items);
        }
        assertThat(cluster.node(1).output()).contains("will be rebuilt");
    }
}

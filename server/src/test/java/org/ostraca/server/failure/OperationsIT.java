package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.countsByShard;
import static org.ostraca.server.harness.Sharding.keyOnEachShard;
import static org.ostraca.server.harness.Sharding.setKey;

import com.mongodb.MongoException;
import com.mongodb.ReadPreference;
import com.mongodb.Tag;
import com.mongodb.TagSet;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.TransactionBody;
import com.mongodb.client.model.InsertManyOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.ProcessCluster;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Shards;

/** The life of one cluster of processes in three zones, while clients with default settings go on. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Timeout(300)
@org.junit.jupiter.api.Tag("long")
class OperationsIT {
    private static final List<String> ZONES = List.of("a", "b", "c");

    @AutoClose
    private ProcessCluster cluster;

    @AutoClose
    private ServerProcess added;

    @AutoClose
    private MongoClient client;

    private Shards shards;

    @BeforeAll
    void start(@TempDir Path folder) {
        cluster = new ProcessCluster(folder, "rocksdb", 2);
        for (int node = 0; node < ProcessCluster.NODES; node++) {
            cluster.node(node).with("OSTRACA_NAME", "node-" + node).with("OSTRACA_ZONE", ZONES.get(node));
        }
        added = new ServerProcess(
                folder,
                "added",
                "shard-node",
                "--name=added",
                "--zone=a",
                "--port=" + ServerProcess.freePorts(),
                "--data=" + folder.resolve("added"),
                "--join=127.0.0.1:" + cluster.memberPort(1));
        cluster.startAll();
        client = MongoClients.create(cluster.uri(0) + "," + cluster.uri(1).substring("mongodb://".length()));
        shards = new Shards(client);
        shards.add();
        shards.awaitBalance();
    }

    /** Clients that insert numbered documents, and keep each that was acknowledged. */
    private final class Inserts implements AutoCloseable {
        final MongoCollection<Document> collection;
        final AtomicInteger next = new AtomicInteger();
        final Background clients;

        Inserts(String database) {
            collection = sharded(database);
            clients = new Background(2, number -> insert(1));
        }

        void insert(int count) {
            int first = next.getAndAdd(count);
            collection.insertMany(
                    IntStream.range(first, first + count)
                            .mapToObj(i -> doc("{k: %d, other: 'o%d'}", i, i))
                            .toList(),
                    new InsertManyOptions().ordered(false));
        }

        void assertEachIsThereOnce() {
            clients.awaitMore(20);
            clients.finish();
            assertThat(all(collection.find().map(found -> found.getInteger("k"))).stream()
                            .sorted()
                            .toList())
                    .isEqualTo(IntStream.range(0, next.get()).boxed().toList());
        }

        @Override
        public void close() {
            clients.close();
        }
    }

    private MongoCollection<Document> sharded(String database) {
        MongoCollection<Document> collection = client.getDatabase(database).getCollection("c");
        setKey(client, "shardCollection", collection, "{k: 'hashed'}");
        return collection;
    }

    private List<Document> nodes() {
        return shards.admin("{listNodes: 1}").getList("nodes", Document.class);
    }

    private List<String> listed(String node, String field) {
        return nodes().stream()
                .filter(each -> each.getString("name").equals(node))
                .flatMap(each -> each.getList(field, String.class).stream())
                .toList();
    }

    private static ReadPreference inZone(String zone) {
        return ReadPreference.nearest(new TagSet(new Tag("zone", zone)));
    }

    private static void assertEqualShares(MongoCollection<Document> collection, int shardCount) {
        List<Integer> counts = countsByShard(collection);
        double share = counts.stream().mapToInt(Integer::intValue).sum() / (double) shardCount;
        assertThat(counts).hasSize(shardCount).allSatisfy(count -> assertThat((double) count)
                .isBetween(share * 0.9, share * 1.1));
    }

    @Test
    @Order(1)
    void aCausalSessionReadsItsOwnWritesOnSecondaries() {
        MongoCollection<Document> c = sharded("causal");
        List<Integer> keys = keyOnEachShard(c, "k");
        keys.forEach(key -> c.insertOne(doc("{k: %d, n: 0}", key)));
        List<ReadPreference> preferences = List.of(
                ReadPreference.secondary(),
                inZone("a"),
                inZone("b"),
                inZone("c"),
                ReadPreference.secondary(90, TimeUnit.SECONDS));
        try (ClientSession session = client.startSession()) {
            for (int n = 1; n <= 30; n++) {
                // Every other write is a transaction, which is still prepared on some shards when it is acknowledged.
                Document set = doc("{$set: {n: %d}}", n);
                TransactionBody<?> write = () -> c.updateMany(session, doc("{}"), set);
                if (n % 2 == 0) {
                    session.withTransaction(write);
                } else {
                    write.execute();
                }
                assertThat(c.withReadPreference(preferences.get(n % preferences.size()))
                                .countDocuments(session, doc("{n: %d}", n)))
                        .isEqualTo(keys.size());
            }
        }
        c.createIndex(doc("{n: 1}"));
        assertThat(c.withReadPreference(ReadPreference.secondary())
                        .find(doc("{n: 30}"))
                        .hint(doc("{n: 1}")))
                .hasSameSizeAs(keys);
    }

    @Test
    @Order(2)
    void theClusterGrowsIsReshardedAndShrinksThoughANodeDiesMidMove() {
        try (Inserts inserts = new Inserts("growth")) {
            inserts.insert(8_000);
            MongoDatabase database =
                    client.getDatabase(inserts.collection.getNamespace().getDatabaseName());
            database.runCommand(doc(
                    "{createGlobalIndex: 'growthById', source: '%s', key: {_id: 'hashed'}}",
                    inserts.collection.getNamespace().getCollectionName()));
            String fourth = shards.add();
            Shards.await(() -> !shards.admin("{currentOp: 1, desc: 'bucket move'}")
                    .getList("inprog", Document.class)
                    .isEmpty());
            cluster.node(0).close();
            inserts.clients.awaitMore(20);
            cluster.node(0).start();
            shards.awaitBalance();
            assertEqualShares(inserts.collection, 4);
            setKey(client, "reshardCollection", inserts.collection, "{other: 'hashed'}");
            shards.remove(fourth);
            shards.awaitBalance();
            inserts.assertEachIsThereOnce();
            assertEqualShares(inserts.collection, 3);
            List<Document> stored = all(inserts.collection.find().sort(doc("{_id: 1}")));
            // These counts are of all that the shards hold, whoever owns it.
            assertThat(countsByShard(inserts.collection).stream()
                            .mapToInt(Integer::intValue)
                            .sum())
                    .isEqualTo(stored.size());
            MongoCollection<Document> index = database.getCollection("growthById");
            Shards.await(() -> all(index.find().sort(doc("{_id: 1}"))).equals(stored));
            // The index has been through the moves and no reshard, so it would still have what they left behind.
            assertThat(countsByShard(index).stream().mapToInt(Integer::intValue).sum())
                    .isEqualTo(stored.size());
            index.drop();
            cluster.node(0).awaitReady();
        }
    }

    @Test
    @Order(3)
    void aRollingRestartFailsNoWriteEvenOfThoseThatDriversDoNotRetry() {
        MongoCollection<Document> counters = sharded("counters");
        counters.insertMany(
                IntStream.range(0, 20).mapToObj(i -> doc("{k: %d, n: 0}", i)).toList());
        try (Inserts inserts = new Inserts("rolling");
                Background sweeps =
                        new Background(1, number -> counters.updateMany(doc("{}"), doc("{$inc: {n: 1}}")))) {
            for (ServerProcess process : cluster.all().subList(0, ProcessCluster.NODES + 1)) {
                sweeps.awaitMore(5);
                process.stop();
                sweeps.awaitMore(5);
                process.start().awaitReady();
            }
            assertThat(counters.countDocuments(doc("{n: %d}", sweeps.finish()))).isEqualTo(20);
            inserts.assertEachIsThereOnce();
        }
    }

    @Test
    @Order(4)
    void aNodeIsAddedAnotherDrainedAndALostOneReplaced() {
        try (Inserts inserts = new Inserts("nodes")) {
            added.start().awaitReady();
            Shards.await(() -> !listed("added", "replicas").isEmpty());
            assertThat(listed("node-1", "replicas"))
                    .as("the only node of its zone")
                    .contains("config", "shard-1", "shard-2", "shard-3");

            Shards.await(() ->
                    shards.admin("{drainNode: 'node-0'}").getString("state").equals("completed"));
            Shards.await(() -> cluster.data(0).resolve("shards").toFile().list().length
                            + cluster.data(0).resolve("raft").toFile().list().length
                    == 0);
            Shards.await(() -> listed("added", "leads").stream().anyMatch(group -> group.startsWith("shard")));

            shards.admin("{setClusterParameter: {nodeGraceSeconds: 3}}");
            added.close();
            shards.admin("{drainNode: 'node-0', cancel: true}");
            Shards.await(() -> listed("added", "replicas").isEmpty());
            shards.admin("{setClusterParameter: {nodeGraceSeconds: 300}}");
            assertThat(listed("node-0", "replicas")).contains("config", "shard-1", "shard-2", "shard-3");
            inserts.assertEachIsThereOnce();
        }
    }

    @Test
    @Order(5)
    void withoutAMajorityWritesAreRefusedAsRetryableAndSecondariesStillServe() {
        try (MongoClient one = MongoClients.create(cluster.uri(1))) {
            MongoCollection<Document> c = one.getDatabase("causal").getCollection("c");
            assertThat(c.withReadPreference(inZone("c")).countDocuments()).isEqualTo(3);
            cluster.node(0).close();
            cluster.node(1).close();
            assertThatThrownBy(() -> c.insertOne(doc("{k: 1}")))
                    .isInstanceOfSatisfying(MongoException.class, error -> {
                        assertThat(error.getErrorLabels()).contains("RetryableWriteError");
                        assertThat(error.getCode())
                                .as("a code that does not make drivers shun the router")
                                .isEqualTo(6);
                    })
                    .hasMessageContaining("has no leader");
            assertThat(c.withReadPreference(ReadPreference.primaryPreferred()).countDocuments())
                    .isEqualTo(3);
            assertThat(c.withReadPreference(ReadPreference.secondary()).countDocuments())
                    .isEqualTo(3);
        }
    }
}

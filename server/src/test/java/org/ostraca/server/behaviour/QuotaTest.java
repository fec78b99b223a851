package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.keyOnEachShard;
import static org.ostraca.server.harness.Sharding.shardsAsked;
import static org.ostraca.server.process.Limits.within;

import com.mongodb.MongoException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** Request units, throughput budgets and the limit on a logical shard. */
class QuotaTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 3);

    /** With one connection, the statistics are those of this test's last command. */
    private final MongoClient client = MongoClients.create(CLUSTER.uri() + "/?maxPoolSize=1");

    private final MongoDatabase database =
            client.getDatabase(CLUSTER.newDatabase().getName());
    private final MongoCollection<Document> food = database.getCollection("food");

    @AfterEach
    void disconnect() {
        client.close();
    }

    private Document act(String action, String options) {
        return database.runCommand(doc("{customAction: '%sCollection', collection: 'food', %s}", action, options));
    }

    private double charge(Runnable command) {
        command.run();
        return database.runCommand(doc("{getLastRequestStatistics: 1}")).getDouble("RequestCharge");
    }

    /** A document of exactly this size. */
    private static Document item(int id, int group, int bytes) {
        return doc("{_id: %d, g: %d, text: '%s'}", id, group, "x".repeat(bytes - 32));
    }

    @Test
    void workIsChargedByTheFormula() {
        act("Create", "shardKey: 'g'");
        assertThat(charge(() -> food.insertOne(item(1, 1, 1_024)))).isEqualTo(5.5);
        assertThat(charge(() -> food.replaceOne(doc("{_id: 1, g: 1}"), item(1, 1, 1_000))))
                .isEqualTo(11);
        assertThat(charge(() -> food.insertOne(item(2, 2, 102_400)))).isEqualTo(55);
        assertThat(charge(() -> food.find(doc("{_id: 1, g: 1}")).first())).isEqualTo(1);
        assertThat(charge(() -> food.find(doc("{_id: 2, g: 2}")).first())).isEqualTo(10);
        assertThat(charge(() -> food.find(doc("{_id: 1}")).first())).isEqualTo(3 * (1 + 2.5));
        food.createIndex(doc("{x: 1}"));
        assertThat(charge(() -> food.deleteOne(doc("{_id: 1, g: 1}")))).isEqualTo(5.7);
        assertThat(database.runCommand(doc("{getLastRequestStatistics: 1}"))).containsEntry("CommandName", "delete");
    }

    @Test
    void aShardOverItsShareRefusesBeforeAnyEffectWhileTheOthersServe() {
        act("Create", "shardKey: 'g', offerThroughput: 3");
        assertThat(act("Get", "comment: 1"))
                .containsEntry("provisionedThroughput", 3)
                .containsEntry("shardKeyDefinition", doc("{g: 'hashed'}"));
        // At 1 RU/s for each shard, this is a debt of nine minutes.
        food.insertOne(item(1, 1, 1_100_000));
        Object hot = shardsAsked(food, doc("{g: 1}")).get(0).get("shardName");
        int cold = IntStream.range(2, 100)
                .filter(g -> !shardsAsked(food, doc("{g: %d}", g))
                        .get(0)
                        .get("shardName")
                        .equals(hot))
                .findFirst()
                .orElseThrow();
        MongoCollection<Document> elsewhere = CLUSTER.onSecondRouter(food);
        assertFails(16500, "Error=16500, RetryAfterMs=", () -> elsewhere
                .find(doc("{g: 1}"))
                .first());
        assertFails(16500, "RetryAfterMs=", () -> food.insertOne(item(2, 1, 100)));
        assertFails(16500, "RetryAfterMs=", () -> food.updateMany(doc("{}"), doc("{$set: {seen: true}}")));
        food.insertOne(item(3, cold, 100));
        act("Update", "throttle: 'wait'");
        assertFails(50, "maxTimeMS", () -> food.find(doc("{g: 1}"))
                .maxTime(200, TimeUnit.MILLISECONDS)
                .first());
        CompletableFuture<Void> waiting = Background.start(() -> elsewhere.insertOne(item(4, 1, 100)));
        act("Update", "offerThroughput: 0");
        waiting.join();
        assertThat(all(food.find(doc("{seen: null}"))))
                .extracting(item -> item.get("_id"))
                .containsExactlyInAnyOrder(1, 3, 4);
    }

    @Test
    void twoRoutersTogetherHoldAHotKeyToItsShardsShare() {
        act("Create", "shardKey: 'g'");
        List<Integer> keys = keyOnEachShard(food, "g");
        // At 100 RU a read, 60 reads a second reach the limit.
        keys.forEach(key -> food.insertOne(item(key, key, 1_116_100)));
        BiConsumer<MongoCollection<Document>, Integer> read =
                (router, key) -> router.find(doc("{_id: %d, g: %d}", key, key))
                        .projection(doc("{g: 1}"))
                        .first();
        double price = charge(() -> read.accept(food, keys.get(0)));
        assertThat(price).isCloseTo(100, within(0.1));
        act("Update", "offerThroughput: 18000");

        int clients = 4;
        AtomicInteger admitted = new AtomicInteger();
        AtomicInteger refused = new AtomicInteger();
        long start = System.nanoTime();
        try (Background hot = new Background(clients, number -> {
            try {
                read.accept(number % 2 == 0 ? food : CLUSTER.onSecondRouter(food), keys.get(0));
                admitted.incrementAndGet();
            } catch (MongoException e) {
                assertThat(e.getCode()).isEqualTo(16500);
                refused.incrementAndGet();
            }
        })) {
            Shards.await(() -> refused.get() > 0 && admitted.get() >= 200);
            IntStream.range(0, 100).forEach(i -> read.accept(food, keys.get(1 + i % 2)));
            hot.finish();
        }
        // A shard saves one second's worth, and each client may have been let in just before it ran out.
        double seconds = (System.nanoTime() - start) / 1e9;
        assertThat(admitted.get() * price).isLessThanOrEqualTo(6_000 * (seconds + 1) + clients * price);
        assertThat(database.runCommand(doc("{partitionStats: 'food'}")).getList("warnings", String.class))
                .anyMatch(warning -> warning.contains("{\"g\": " + keys.get(0) + "} is hot"));
    }

    @Test
    void aLargeBudgetAddsShardsAndNeedsAShardKey() {
        assertFails(2, "needs a sharded collection", () -> act("Create", "offerThroughput: 10001"));
        assertThat(all(database.listCollectionNames())).isEmpty();
        assertFails(26, "does not exist", () -> act("Update", "offerThroughput: 400"));
        try (LocalCluster small = new LocalCluster(EngineKind.MEMORY, 1)) {
            Shards shards = new Shards(small.client());
            small.newDatabase()
                    .runCommand(
                            doc(
                                    "{customAction: 'CreateCollection', collection: 'c', shardKey: 'g', offerThroughput: 20001}"));
            assertFails(
                    20,
                    "cannot be sharded",
                    () -> shards.admin("{customAction: 'CreateCollection', collection: 'c', shardKey: 'g'}"));
            assertThat(shards.names()).hasSize(3);
            assertFails(20, "budget", () -> shards.admin("{removeShard: 'shard-1'}"));
        }
    }

    @Test
    void aLogicalShardAtItsLimitCanOnlyShrink() {
        act("Create", "shardKey: 'g'");
        food.insertMany(
                IntStream.range(0, 10).mapToObj(id -> item(id, 1, 1_000_000)).toList());
        database.runCommand(doc("{collMod: 'food', maxLogicalShardBytes: 10001000}"));
        food.insertOne(item(10, 1, 1_000));
        assertFails(12501, "{\"g\": 1}", () -> food.insertOne(item(11, 1, 100)));
        assertFails(12501, "maxLogicalShardBytes", () -> food.updateOne(doc("{_id: 10}"), doc("{$set: {more: 1}}")));
        food.insertOne(item(11, 2, 100));
        assertFails(12501, "maxLogicalShardBytes", () -> food.updateOne(doc("{_id: 11}"), doc("{$set: {g: 1}}")));
        food.deleteOne(doc("{_id: 10}"));
        try (ClientSession session = client.startSession()) {
            session.startTransaction();
            food.insertOne(session, item(12, 1, 600));
            assertFails(12501, "maxLogicalShardBytes", () -> food.insertOne(session, item(13, 1, 600)));
        }
        food.insertOne(item(14, 1, 1_000));
        assertThat(food.countDocuments()).isEqualTo(12);
    }

    @Test
    void aDryRunSetsNoLimit() {
        act("Create", "shardKey: 'g'");
        food.createIndex(doc("{g: 1}"));
        for (String limit : List.of("throttle: 'wait'", "maxLogicalShardBytes: 1")) {
            assertFails(
                    72,
                    "dryRun changes nothing",
                    () -> database.runCommand(
                            doc("{collMod: 'food', index: {name: 'g_1', unique: true}, dryRun: true, %s}", limit)));
        }
        assertThat(act("Get", "comment: 1"))
                .containsEntry("throttle", "fail")
                .doesNotContainKey("maxLogicalShardBytes");
    }
}

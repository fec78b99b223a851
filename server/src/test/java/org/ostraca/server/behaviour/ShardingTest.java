package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;
import static org.ostraca.server.harness.Sharding.countsByShard;
import static org.ostraca.server.harness.Sharding.setKey;
import static org.ostraca.server.harness.Sharding.shardsAsked;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Collation;
import com.mongodb.client.model.CollationStrength;
import com.mongodb.client.model.InsertManyOptions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.data.Percentage;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** Where documents go, and what the sharding commands accept. */
class ShardingTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    @Test
    void thirtyThousandKeysSpreadWithinFivePercent() {
        MongoCollection<Document> users = CLUSTER.newDatabase().getCollection("users");
        users.insertMany(
                IntStream.range(0, 30_000)
                        .mapToObj(i -> new Document("name", "user" + i))
                        .toList(),
                new InsertManyOptions().ordered(false));
        setKey(CLUSTER.client(), "shardCollection", users, "{name: 'hashed'}");
        assertThat(countsByShard(users)).hasSize(3).allSatisfy(count -> assertThat(count)
                .isCloseTo(10_000, Percentage.withPercentage(5)));
        assertThat(users.countDocuments()).isEqualTo(30_000);
    }

    @Test
    void aKeyedOperationReachesOneShard() {
        MongoCollection<Document> orders = CLUSTER.sharded("address.city");
        orders.insertMany(IntStream.range(0, 30)
                .mapToObj(i -> doc("{address: {city: 'c%d'}}", i))
                .toList());
        Set<String> reached = ConcurrentHashMap.newKeySet();
        CLUSTER.intercept((shard, request, deliver) -> {
            reached.add(shard);
            return deliver.get();
        });
        Document keyed = doc("{'address.city': 'c7'}");
        assertThat(all(orders.find(keyed))).hasSize(1);
        assertThat(orders.updateOne(keyed, doc("{$set: {paid: true}}")).getModifiedCount())
                .isEqualTo(1);
        assertThat(orders.countDocuments(keyed)).isEqualTo(1);
        CLUSTER.intercept(LocalCluster.Interceptor.NONE);
        assertThat(reached).containsExactly(shardsAsked(orders, keyed).get(0).getString("shardName"));
        assertThat(shardsAsked(orders, keyed)).hasSize(1);
        assertThat(shardsAsked(orders, doc("{paid: true}"))).hasSize(3);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {k: 1}                       | {k: 1.0}
            {k: {$numberLong: '1'}}      | {k: {$numberDecimal: '1.00'}}
            {k: 1.5}                     | {k: {$numberDecimal: '1.5'}}
            {k: 0}                       | {k: -0.0}
            {}                           | {k: null}
            {k: {a: 2}}                  | {k: {a: 2.0}}
            """)
    void equalValuesAreOneLogicalShard(String stored, String asked) {
        MongoCollection<Document> items = CLUSTER.sharded("k");
        items.insertOne(doc(stored).append("_id", 1));
        assertThat(items.countDocuments(doc(asked))).isEqualTo(1);
        assertFails(11000, "_id_", () -> items.insertOne(doc(asked).append("_id", 1)));
    }

    @Test
    void anIdIsUniqueOnlyWithItsKey() {
        MongoCollection<Document> items = CLUSTER.sharded("k");
        items.insertMany(docs(
                "[{_id: 1, k: 1}, {_id: 1, k: 1.5}, {_id: 1, k: 9007199254740993}, {_id: 1, k: 9007199254740992}]"));
        assertThat(items.deleteOne(doc("{_id: 1}")).getDeletedCount()).isEqualTo(1);
        assertThat(items.countDocuments(doc("{_id: 1}"))).isEqualTo(3);
    }

    @Test
    void aCollationOrAPartOfASyntheticKeyAsksEveryShard() {
        MongoCollection<Document> items = CLUSTER.newDatabase().getCollection("c");
        setKey(CLUSTER.client(), "shardCollection", items, "{a: 'hashed', b: 'hashed'}");
        items.insertMany(Stream.of("ab", "Ab", "aB", "AB")
                .map(a -> doc("{a: '%s', b: 1}", a))
                .toList());
        assertThat(shardsAsked(items, doc("{a: 'ab', b: 1}"))).hasSize(1);
        assertThat(shardsAsked(items, doc("{a: 'ab'}"))).hasSize(3);
        Collation anyCase = Collation.builder()
                .locale("en")
                .collationStrength(CollationStrength.SECONDARY)
                .build();
        assertThat(all(items.find(doc("{a: 'ab', b: 1}")).collation(anyCase))).hasSize(4);
    }

    @Test
    void unshardedCollectionsAreSpreadOut() {
        try (LocalCluster empty = new LocalCluster(EngineKind.MEMORY, 3)) {
            MongoDatabase database = empty.newDatabase();
            Stream<String> homes = Stream.of("a", "b", "c").map(name -> {
                database.createCollection(name);
                return shardsAsked(database.getCollection(name), doc("{}"))
                        .get(0)
                        .getString("shardName");
            });
            assertThat(homes).containsExactlyInAnyOrder("shard-1", "shard-2", "shard-3");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            shardCollection   | {}                             | 2   | hashed
            shardCollection   | {k: 2}                         | 2   | hashed
            shardCollection   | {k: 1}, hierarchical: true     | 2   | hashed
            shardCollection   | {k: 'hashed'}, unique: true    | 2   | unique
            shardCollection   | {'$k': 'hashed'}               | 2   | field path
            shardCollection   | {other: 'hashed'}              | 23  | reshardCollection
            reshardCollection | {k: -1}                        | 2   | hashed
            """)
    void aWrongKeyIsRefusedWithTheFormThatWorks(String command, String key, int code, String advice) {
        MongoCollection<Document> items = CLUSTER.sharded("k");
        assertFails(code, advice, () -> setKey(CLUSTER.client(), command, items, key));
        assertThat(setKey(CLUSTER.client(), "shardCollection", items, "{k: 'hashed'}, numInitialChunks: 9"))
                .containsKey("collectionsharded");
    }

    @Test
    void otherMisuseHasMongoDbsCodes() {
        MongoDatabase database = CLUSTER.newDatabase();
        MongoCollection<Document> plain = database.getCollection("c");
        plain.insertOne(doc("{_id: 1, k: [1]}"));
        assertFails(118, "shardCollection", () -> CLUSTER.reshard(plain, "k"));
        assertFails(13, "admin", () -> database.runCommand(doc("{shardCollection: 'a.b', key: {k: 'hashed'}}")));
        assertFails(61, "array", () -> setKey(CLUSTER.client(), "shardCollection", plain, "{k: 'hashed'}"));
        plain.insertOne(doc("{_id: 2, k: [2]}"));

        MongoCollection<Document> items = CLUSTER.sharded("a.b");
        for (String invalid : List.of("{a: [{b: 1}]}", "{a: {b: [1]}}", "{a: {b: /x/}}", "{a: {b: undefined}}")) {
            assertFails(61, "a.b", () -> items.insertOne(doc(invalid)));
        }
    }

    @Test
    void largeIndexKeysAreIndexedUnlessTurnedOff() {
        MongoCollection<Document> items = CLUSTER.sharded("k");
        MongoDatabase database = CLUSTER.databaseOf(items);
        database.runCommand(doc("""
                {createIndexes: 'c', indexes: [{key: {long: 1}, name: 'long'}, {key: {short: 1}, name: 'short', enableLargeIndexKeys: false}]}"""));
        String text = "x".repeat(50_000);
        items.insertMany(List.of(new Document("long", text + "b"), new Document("long", text + "a")));
        assertThat(all(items.find(new Document("long", text + "a")).hintString("long")))
                .hasSize(1);
        assertFails(201, "2712", () -> items.insertOne(new Document("short", text)));
        assertThat(all(items.listIndexes()).get(2)).containsEntry("enableLargeIndexKeys", false);
    }

    @ParameterizedTest
    @ValueSource(strings = {"snappy", "zlib", "zstd"})
    void driversMayCompressAndWriteWithoutAcknowledgement(String compressor) {
        try (MongoClient client =
                MongoClients.create(CLUSTER.uri() + "/?w=0&maxPoolSize=1&compressors=" + compressor)) {
            MongoCollection<Document> items =
                    client.getDatabase(CLUSTER.newDatabase().getName()).getCollection("c");
            items.insertOne(new Document("text", compressor.repeat(10_000)));
            assertThat(items.find().first().getString("text")).isEqualTo(compressor.repeat(10_000));
        }
    }
}

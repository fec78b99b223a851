package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Sharding;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** What tools and connectors send. Hashes and codes are those of MongoDB 8.0. */
class ToolCommandsTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 2);

    private static final Shards ADMIN = new Shards(CLUSTER.client());

    private final MongoDatabase database = CLUSTER.newDatabase();

    private Document run(String command, Object... arguments) {
        return database.runCommand(doc(command, arguments));
    }

    private MongoCollection<Document> filled(String name) {
        MongoCollection<Document> items = database.getCollection(name);
        items.insertMany(IntStream.range(0, 5)
                .mapToObj(i -> doc("{_id: %d, a: %d, b: %d}", i, i, i))
                .toList());
        items.createIndex(doc("{a: 1}"), new IndexOptions().unique(true));
        return items;
    }

    @ParameterizedTest
    @ValueSource(strings = {"{b: 'hashed'}", "{b: 1}"})
    void validateChecksIndexesAndGuards(String key) {
        MongoCollection<Document> items = filled("c");
        assertThat(run("{validate: 'c'}"))
                .containsEntry("valid", true)
                .containsEntry("keysPerIndex", doc("{_id_: 5, a_1: 5}"));
        Sharding.setKey(CLUSTER.client(), "shardCollection", items, key);
        run("{collMod: 'c', validator: {a: {$gt: 1}}}");
        assertThat(run("{validate: 'c', full: true}"))
                .containsEntry("valid", true)
                .containsEntry("nrecords", 5)
                .containsEntry("nNonCompliantDocuments", 2);

        // A guard that no document has.
        CollectionDefinition collection = CLUSTER.definitionOf(items);
        Statement guard = new Statement.Guard(
                0, collection.indexes().get(0).id(), new byte[] {0x18}, new byte[20], new BsonDocument());
        for (String shard : ADMIN.names()) {
            CLUSTER.ask(
                            shard,
                            new WriteRequest.Write(
                                    collection.id(), collection.version(), List.of(guard), true, true, 0))
                    .exceptionally(notItsBucket -> null)
                    .join();
        }
        Document report = run("{validate: 'c'}");
        assertThat(report)
                .containsEntry("valid", false)
                .containsEntry("indexDetails", doc("{_id_: {valid: true}, a_1: {valid: false}}"));
        assertThat(report.getList("errors", String.class))
                .singleElement()
                .asString()
                .contains("a_1", "6 entries");
    }

    @Test
    void hashesAndSizesAreOfTheDocuments() {
        filled("c");
        Sharding.setKey(CLUSTER.client(), "shardCollection", filled("d"), "{b: 'hashed'}");
        Document hashes = run("{dbHash: 1}").get("collections", Document.class);
        assertThat(hashes.get("c")).isEqualTo(hashes.get("d"));
        database.getCollection("d").updateOne(doc("{_id: 1}"), doc("{$set: {a: 9}}"));
        assertThat(run("{dbHash: 1, collections: ['d']}").get("collections", Document.class))
                .containsOnlyKeys("d")
                .doesNotContainValue(hashes.get("c"));
        assertThat(run("{dataSize: '%s.c'}", database.getName()))
                .containsEntry("size", 140L)
                .containsEntry("numObjects", 5L);
        assertThat(run("{datasize: '%s.c', keyPattern: {a: 1}, min: {a: 1}, max: {a: 3}}", database.getName()))
                .containsEntry("size", 56L);
        run(
                "{insert: 'fs.chunks', documents: [{files_id: 1, n: 0, data: {$binary: {base64: 'YWI=', subType: '00'}}}]}");
        assertThat(run("{filemd5: 1}"))
                .containsEntry("md5", "187ef4436122d1cc2f40dc2b92f0eba0")
                .containsEntry("numChunks", 1);
        assertThat(run("{compact: 'c'}")).containsKey("bytesFreed");
    }

    @Test
    void collectionsBecomeCappedWithTheirLastDocuments() {
        MongoCollection<Document> items = filled("c");
        run("{cloneCollectionAsCapped: 'c', toCollection: 'clone', size: 60}");
        assertThat(all(database.getCollection("clone").find().map(found -> found.get("_id"))))
                .containsExactly(3, 4);
        LocalCluster.Held fence = CLUSTER.holdFirst((shard, request) -> request instanceof JobRequest.Quiesce);
        CompletableFuture<Document> converting =
                CompletableFuture.supplyAsync(() -> run("{convertToCapped: 'c', size: 90}"));
        fence.awaitArrival();
        items.insertOne(doc("{_id: -1, a: 9, b: 9}"));
        fence.release();
        converting.join();
        assertThat(all(items.find().map(found -> found.get("_id")))).containsExactly(3, 4, -1);
        assertThat(all(items.listIndexes())).hasSize(1);
        assertThat(run("{validate: 'c'}")).containsEntry("valid", true);
    }

    @Test
    void theCatalogIsListedAndChecked() {
        filled("c").createIndex(doc("{t: 'text'}"));
        Document entry = database.getCollection("c")
                .aggregate(docs("[{$listCatalog: {}}]"))
                .first();
        assertThat(entry.getEmbedded(List.of("md", "indexes"), List.class)).hasSize(3);
        assertThat(run(
                                "{validateDBMetadata: 1, db: '%s', apiParameters: {version: '1', strict: true}}",
                                database.getName())
                        .getList("apiVersionErrors", Document.class))
                .singleElement()
                .extracting(error -> error.get("code"))
                .isEqualTo(323);
        List<String> batch = List.of("cursor", "firstBatch");
        assertThat(run("{checkMetadataConsistency: 1}").getEmbedded(batch, List.class))
                .isEmpty();
        CLUSTER.intercept((shard, request, deliver) -> request instanceof ReadRequest.FindMark
                ? CompletableFuture.failedFuture(ErrorCode.STALE_CONFIG.error("It has another version"))
                : deliver.get());
        try {
            assertThat(run("{checkMetadataConsistency: 'c'}").getEmbedded(batch, List.class))
                    .hasSize(1);
        } finally {
            CLUSTER.intercept(LocalCluster.Interceptor.NONE);
        }
    }

    @Test
    void theRouterDescribesItself() {
        assertThat(ADMIN.admin("{hostInfo: 1}").getEmbedded(List.of("system", "numCores"), Integer.class))
                .isEqualTo(Runtime.getRuntime().availableProcessors());
        assertThat(ADMIN.admin("{getCmdLineOpts: 1}").getList("argv", String.class))
                .isEmpty();
        assertThat(ADMIN.admin("{whatsmyuri: 1}").getString("you")).startsWith("127.0.0.1:");
        assertThat(ADMIN.admin("{connPoolStats: 1}").get("replicaSets", Document.class))
                .containsKey("shard-2");
        assertThat(ADMIN.admin("{setParameter: 1, cursorTimeoutMillis: 900000}"))
                .containsEntry("was", 600_000L);
        assertThat(ADMIN.admin("{getParameter: 1, cursorTimeoutMillis: 1}"))
                .containsEntry("cursorTimeoutMillis", 900_000L);
        assertThat(ADMIN.admin("{shardcollection: '%s.c', key: {k: 1}}", database.getName()))
                .containsKey("collectionsharded");
        assertThat(run("{collstats: 'c'}")).containsEntry("sharded", true);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {validate: 'none'}                                                   | 26
            {validate: 'c', repair: true}                                        | 72
            {dataSize: 'DB.c', min: {a: 1}}                                      | 2
            {dataSize: 'DB.c', keyPattern: {z: 1}, min: {z: 1}, max: {z: 3}}     | 96
            {convertToCapped: 'none', size: 1000}                                | 26
            {convertToCapped: 'c'}                                               | 72
            {cloneCollectionAsCapped: 'c', toCollection: 'c', size: 1}           | 48
            {validateDBMetadata: 1}                                              | 40414
            {aggregate: 1, pipeline: [{$listCatalog: {}}], cursor: {}}           | 73
            {aggregate: 'none', pipeline: [{$planCacheStats: {}}], cursor: {}}   | 50933
            """)
    void badArgumentsGetMongoDbsCodes(String command, int code) {
        filled("c");
        assertFails(code, "", () -> run(command.replace("DB.", database.getName() + ".")));
    }

    @Test
    void databasesCannotDifferOnlyInCase() {
        filled("c");
        assertFails(13297, database.getName(), () -> CLUSTER.client()
                .getDatabase(database.getName().toUpperCase(Locale.ROOT))
                .createCollection("c"));
    }

    @Test
    void aReadWithoutALimitGetsTheClusters() {
        MongoCollection<Document> items = filled("c");
        ADMIN.admin("{setClusterParameter: {defaultMaxTimeMS: {readOperations: 50}}}");
        LocalCluster.Held read = CLUSTER.holdFirst((shard, request) -> request instanceof ReadRequest.Read);
        try {
            assertFails(50, "", () -> items.find().first());
        } finally {
            read.release();
            ADMIN.admin("{setClusterParameter: {defaultMaxTimeMS: {readOperations: 0}}}");
        }
    }

    @Test
    void partialResultsLeaveOutAShardThatIsGone() {
        MongoCollection<Document> items = CLUSTER.ranged("{_id: 1}", "0", "10");
        items.insertMany(docs("[{_id: 1}, {_id: 2}, {_id: 11}, {_id: 12}]"));
        MongoDatabase its = CLUSTER.databaseOf(items);
        Document cursor = its.runCommand(doc("{find: 'c', sort: {_id: 1}, batchSize: 1, allowPartialResults: true}"))
                .get("cursor", Document.class);
        assertThat(cursor).doesNotContainKey("partialResultsReturned");
        CLUSTER.holdFirst((shard, request) -> shard.equals("shard-2") && request instanceof ReadRequest.ReadMore)
                .lose();
        Document rest = its.runCommand(new Document("getMore", cursor.get("id")).append("collection", "c"))
                .get("cursor", Document.class);
        assertThat(rest).containsEntry("partialResultsReturned", true).containsEntry("nextBatch", docs("[{_id: 2}]"));
    }

    @Test
    void aDriverBehindABalancerIsServed() {
        filled("c");
        try (MongoClient balanced = MongoClients.create(CLUSTER.uri() + "/?loadBalanced=true")) {
            assertThat(all(balanced.getDatabase(database.getName())
                            .getCollection("c")
                            .find()
                            .batchSize(2)))
                    .hasSize(5);
        }
    }
}

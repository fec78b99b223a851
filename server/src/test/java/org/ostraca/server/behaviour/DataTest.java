package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.ClientSessionOptions;
import com.mongodb.MongoBulkWriteException;
import com.mongodb.ReadConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.FindOneAndUpdateOptions;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.InsertManyOptions;
import com.mongodb.client.model.ReturnDocument;
import com.mongodb.client.model.UpdateOptions;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** The same answers on every engine, sharded or not. */
@ParameterizedClass(name = "{0}, sharded: {1}")
@CsvSource({"ROCKSDB, true", "ROCKSDB, false", "MAPDB, true", "MEMORY, false"})
class DataTest {
    private static LocalCluster cluster;

    @Parameter(0)
    EngineKind engine;

    @Parameter(1)
    boolean sharded;

    private MongoCollection<Document> items;

    @BeforeParameterizedClassInvocation
    static void start(EngineKind engine) {
        cluster = new LocalCluster(engine, 3);
    }

    @AfterParameterizedClassInvocation
    static void stop() {
        cluster.close();
    }

    @BeforeEach
    void fill() {
        items = sharded ? cluster.sharded("k") : cluster.newDatabase().getCollection("c");
        items.insertMany(
                IntStream.range(0, 600)
                        .mapToObj(i -> doc(
                                "{_id: %d, k: %d, n: %d, tags: [%d, %d]}", i, i % 50, i * 7 % 600, i % 3, 3 + i % 2))
                        .toList(),
                new InsertManyOptions().ordered(false));
    }

    @Test
    void sortsSkipsAndLimitsAcrossBatches() {
        List<Integer> found = all(items.find()
                .sort(doc("{n: -1}"))
                .skip(10)
                .limit(250)
                .batchSize(7)
                .map(item -> item.getInteger("n")));
        assertThat(found)
                .isEqualTo(IntStream.range(0, 250).mapToObj(i -> 589 - i).toList());
        assertThat(all(items.find()
                        .sort(doc("{n: 1}"))
                        .projection(doc("{_id: 1}"))
                        .limit(2)))
                .isEqualTo(docs("[{_id: 0}, {_id: 343}]"));
    }

    @Test
    void countsAndFindsDistinctValues() {
        assertThat(items.estimatedDocumentCount()).isEqualTo(600);
        assertThat(items.countDocuments(doc("{n: {$lt: 100}}"))).isEqualTo(100);
        assertThat(cluster.databaseOf(items)
                        .runCommand(doc("{count: 'c', query: {tags: 0}, skip: 150, limit: 90}"))
                        .getInteger("n"))
                .isEqualTo(50);
        assertThat(all(items.distinct("tags", Integer.class))).containsExactlyInAnyOrder(0, 1, 2, 3, 4);
    }

    @Test
    void groupsAndJoins() {
        cluster.databaseOf(items)
                .getCollection("names")
                .insertMany(docs("[{_id: 0, name: 'zero'}, {_id: 1, name: 'one'}]"));
        List<Document> groups = all(items.aggregate(docs("""
                [{$unwind: '$tags'}, {$match: {tags: {$lt: 3}}}, {$group: {_id: '$tags', count: {$sum: 1}, mean: {$avg: '$_id'}}},
                 {$sort: {_id: 1}}, {$lookup: {from: 'names', localField: '_id', foreignField: '_id', as: 'name'}},
                 {$set: {name: '$name.name'}}]""")));
        assertThat(groups).isEqualTo(docs("""
                [{_id: 0, count: 200, mean: 298.5, name: ['zero']}, {_id: 1, count: 200, mean: 299.5, name: ['one']},
                 {_id: 2, count: 200, mean: 300.5, name: []}]"""));
    }

    @Test
    void singleWritesTouchOneDocumentWithOrWithoutTheKey() {
        assertThat(items.updateOne(doc("{tags: 1}"), doc("{$set: {seen: true}}"))
                        .getModifiedCount())
                .isEqualTo(1);
        assertThat(items.countDocuments(doc("{seen: true}"))).isEqualTo(1);
        assertThat(items.replaceOne(doc("{_id: 7}"), doc("{k: 7, fresh: true}")).getModifiedCount())
                .isEqualTo(1);
        assertThat(items.deleteOne(doc("{tags: 4}")).getDeletedCount()).isEqualTo(1);
        FindOneAndUpdateOptions highest =
                new FindOneAndUpdateOptions().sort(doc("{n: -1}")).returnDocument(ReturnDocument.AFTER);
        assertThat(items.findOneAndUpdate(doc("{tags: 3}"), doc("{$inc: {n: 1000}}"), highest)
                        .getInteger("n"))
                .isEqualTo(1598);
        assertThat(items.countDocuments()).isEqualTo(599);
    }

    @Test
    void upsertsLandWhereTheirKeyBelongs() {
        UpdateOptions upsert = new UpdateOptions().upsert(true);
        items.updateOne(doc("{name: 'a'}"), doc("{$set: {k: 901}}"), upsert);
        items.updateOne(doc("{k: 902, name: 'b'}"), doc("{$set: {k: 903}}"), upsert);
        items.updateMany(doc("{name: 'c'}"), doc("{$set: {k: 904}}"), upsert);
        assertThat(Stream.of(901, 902, 903, 904).map(key -> items.countDocuments(doc("{k: %d}", key))))
                .containsExactly(1L, 0L, 1L, 1L);
    }

    @Test
    void manyDocumentsChangeOnceEvenThroughTheIndexThatFindsThem() {
        items.createIndex(doc("{n: 1}"));
        assertThat(items.updateMany(doc("{n: {$gte: 100}}"), doc("{$inc: {n: 1000}}"))
                        .getModifiedCount())
                .isEqualTo(500);
        assertThat(items.countDocuments(doc("{n: {$gte: 1100, $lt: 1600}}"))).isEqualTo(500);
        assertThat(items.deleteMany(doc("{n: {$gt: 999}}")).getDeletedCount()).isEqualTo(500);
        assertThat(items.estimatedDocumentCount()).isEqualTo(100);
    }

    @Test
    void queriesUseIndexes() {
        items.createIndex(doc("{n: 1}"));
        items.createIndex(doc("{tags: 1}"));
        Document stats = items.find(doc("{n: {$gte: 10, $lt: 20}}")).explain().get("executionStats", Document.class);
        assertThat(stats)
                .containsEntry("nReturned", 10)
                .containsEntry("totalKeysExamined", 10)
                .containsEntry("totalDocsExamined", 10);
        assertThat(all(items.find(doc("{tags: {$in: [0, 3]}}")))).hasSize(400).doesNotHaveDuplicates();

        items.dropIndex("n_1");
        assertThat(all(items.listIndexes().map(index -> index.getString("name"))))
                .containsExactly("_id_", "tags_1");
        assertThat(items.find(doc("{n: 5}")).explain().get("executionStats", Document.class))
                .containsEntry("totalDocsExamined", 600);
    }

    @Test
    void uniqueIndexesHoldAndAFailedBuildLeavesNothing() {
        IndexOptions unique = new IndexOptions().unique(true);
        assertFails(11000, "k_1", () -> items.createIndex(doc("{k: 1}"), unique));
        items.createIndex(doc("{k: 1, n: 1}"), unique);
        assertFails(11000, "k_1_n_1", () -> items.insertOne(doc("{k: 1, n: 7.0}")));
        assertFails(11000, "_id_", () -> items.insertOne(doc("{_id: 1, k: 1}")));
        assertThat(all(items.listIndexes())).hasSize(2);
        assertThat(items.countDocuments()).isEqualTo(600);
    }

    @Test
    void anOrderedInsertStopsAtItsFirstErrorAndAnUnorderedOneGoesOn() {
        List<Document> batch = docs(
                "[{_id: 'a', k: 1}, {_id: 'b', k: 2}, {_id: 3, k: 3}, {_id: 'c', k: 4}, {_id: 'd', k: 5}, {_id: 'e', k: 6}]");
        assertThatThrownBy(() -> items.insertMany(batch)).isInstanceOf(MongoBulkWriteException.class);
        assertThat(items.countDocuments()).isEqualTo(602);
        assertThatThrownBy(() -> items.insertMany(batch, new InsertManyOptions().ordered(false)))
                .isInstanceOfSatisfying(MongoBulkWriteException.class, error -> assertThat(error.getWriteErrors())
                        .hasSize(3));
        assertThat(items.countDocuments()).isEqualTo(605);
    }

    @Test
    void aCursorKeepsItsSnapshot() {
        try (MongoCursor<Document> cursor = items.find().batchSize(2).cursor()) {
            items.deleteMany(doc("{n: {$lt: 300}}"));
            items.updateMany(doc("{}"), doc("{$set: {n: -1}}"));
            assertThat(all(() -> cursor).stream().map(item -> item.getInteger("n")))
                    .containsExactlyInAnyOrderElementsOf(
                            IntStream.range(0, 600).boxed().toList());
        }
    }

    @Test
    void aSnapshotSessionDoesNotSeeLaterWritesOrUseLaterIndexes() {
        try (ClientSession session = cluster.client()
                .startSession(ClientSessionOptions.builder().snapshot(true).build())) {
            assertThat(items.countDocuments(session, doc("{n: {$lt: 10}}"))).isEqualTo(10);
            items.deleteMany(doc("{n: {$lt: 5}}"));
            items.createIndex(doc("{n: 1}"));
            assertThat(items.countDocuments(session, doc("{n: {$lt: 10}}"))).isEqualTo(10);
        }
        assertThat(items.withReadConcern(ReadConcern.SNAPSHOT).countDocuments(doc("{n: {$lt: 10}}")))
                .isEqualTo(5);
    }

    @Test
    void aKilledCursorIsGoneAndADropEndsTheOthers() {
        MongoDatabase database = cluster.databaseOf(items);
        try (ClientSession session = cluster.client().startSession()) {
            Supplier<Long> open = () -> database.runCommand(session, doc("{find: 'c', batchSize: 0}"))
                    .get("cursor", Document.class)
                    .getLong("id");
            long killed = open.get();
            long dropped = open.get();
            database.runCommand(session, new Document("killCursors", "c").append("cursors", List.of(killed)));
            assertFails(
                    43,
                    "not open",
                    () -> database.runCommand(session, new Document("getMore", killed).append("collection", "c")));
            items.drop();
            assertFails(
                    175,
                    "dropped",
                    () -> database.runCommand(session, new Document("getMore", dropped).append("collection", "c")));
        }
        assertThat(items.countDocuments()).isZero();
    }

    @Test
    void concurrentIncrementsOfOneDocumentAllCount() {
        long increments;
        try (Background clients = new Background(
                8,
                client -> items.updateOne(
                        doc(client % 2 == 0 ? "{k: 0, _id: 0}" : "{n: 0}"), doc("{$inc: {hits: 1}}")))) {
            clients.awaitMore(400);
            increments = clients.finish();
        }
        assertThat(items.find(doc("{_id: 0}")).first().getInteger("hits")).isEqualTo(increments);
    }

    @Test
    void anIndexBuiltBesideWritesMissesNothing() {
        items.insertMany(
                IntStream.range(600, 5_000)
                        .mapToObj(i -> doc("{_id: %d, k: %d, n: 1}", i, i % 50))
                        .toList(),
                new InsertManyOptions().ordered(false));
        try (Background clients = new Background(4, client -> {
            int id = ThreadLocalRandom.current().nextInt(5_000);
            items.updateOne(doc("{_id: %d, k: %d}", id, id % 50), doc("{$inc: {n: 1}}"));
        })) {
            clients.awaitMore(20);
            items.createIndex(doc("{n: 1}"));
            clients.finish();
        }
        assertThat(all(items.find().hint(doc("{n: 1}")))).hasSize(5_000).containsAll(all(items.find(doc("{k: 3}"))));
        assertThat(all(items.find().sort(doc("{n: 1}")).map(item -> item.getInteger("n"))))
                .isSorted();
    }

    @Test
    void theLargestDocumentIsStoredAndALargerOneRefused() {
        String text = "x".repeat(16 * 1024 * 1024 - 100);
        items.insertOne(doc("{_id: 'big', k: 1}").append("text", text));
        Document before = items.findOneAndUpdate(doc("{_id: 'big', k: 1}"), doc("{$set: {n: 1}}"));
        assertThat(text.equals(before.getString("text"))).isTrue();
        assertFails(
                10334,
                "16 MB",
                () -> items.updateOne(
                        doc("{_id: 'big'}"), new Document("$set", new Document("more", "y".repeat(200)))));
        assertThat(items.countDocuments(doc("{_id: 'big', n: 1, more: {$exists: false}}")))
                .isEqualTo(1);
    }

    @Test
    void listsAndDropsCollectionsAndDatabases() {
        MongoDatabase database = cluster.databaseOf(items);
        database.createCollection("other");
        assertThat(all(database.listCollectionNames())).containsExactly("c", "other");
        assertThat(database.runCommand(doc("{dbStats: 1}")))
                .containsEntry("objects", 600)
                .containsEntry("collections", 2);
        assertThat(all(cluster.client().listDatabaseNames())).contains(database.getName());
        database.drop();
        assertThat(all(cluster.client().listDatabaseNames())).doesNotContain(database.getName());
        assertThat(items.find().first()).isNull();
    }
}

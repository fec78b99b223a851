package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;
import static org.ostraca.server.harness.Sharding.keyOnEachShard;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoNamespace;
import com.mongodb.client.ChangeStreamIterable;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoChangeStreamCursor;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.changestream.ChangeStreamDocument;
import com.mongodb.client.model.changestream.FullDocument;
import com.mongodb.client.model.changestream.FullDocumentBeforeChange;
import com.mongodb.event.CommandListener;
import com.mongodb.event.CommandSucceededEvent;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.EngineKind;

/** Change streams give every committed change once, in one order, and go on from any of their tokens. */
class ChangeStreamTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private MongoCollection<Document> items;
    private MongoDatabase database;

    @BeforeEach
    void create() {
        CLUSTER.intercept(LocalCluster.Interceptor.NONE);
        items = CLUSTER.sharded("k");
        database = CLUSTER.databaseOf(items);
    }

    @Test
    void eachKindOfWriteHasItsEvent() {
        try (MongoCursor<Document> events = open(items.watch(docs("[{$unset: ['clusterTime', 'wallTime', 'ns']}]")))) {
            items.insertOne(doc("{_id: 1, k: 1, a: {b: 1, c: 2}, list: [1], gone: 1}"));
            items.updateOne(doc("{k: 1}"), doc("{$inc: {'a.b': 1}, $push: {list: 2}, $unset: {gone: 1}}"));
            items.updateOne(doc("{k: 1}"), doc("{$set: {'a.b': 2}}"));
            items.replaceOne(doc("{k: 1}"), doc("{k: 1, z: 1}"));
            items.deleteOne(doc("{k: 1}"));
            assertThat(take(events, 4))
                    .allMatch(event -> event.remove("_id") != null)
                    .isEqualTo(docs("""
                [{operationType: 'insert', documentKey: {k: 1, _id: 1},
                  fullDocument: {_id: 1, k: 1, a: {b: 1, c: 2}, list: [1], gone: 1}},
                 {operationType: 'update', documentKey: {k: 1, _id: 1}, updateDescription:
                  {updatedFields: {'a.b': 2, 'list.1': 2}, removedFields: ['gone'], truncatedArrays: []}},
                 {operationType: 'replace', documentKey: {k: 1, _id: 1}, fullDocument: {_id: 1, k: 1, z: 1}},
                 {operationType: 'delete', documentKey: {k: 1, _id: 1}}]"""));
        }
    }

    @Test
    void aFieldThatWasSetWholeIsReportedWholeByEveryKindOfUpdate() {
        items.insertOne(doc("{_id: 1, k: 1, o: {p: 1, q: 2}}"));
        try (MongoCursor<Document> events =
                        open(items.watch(docs("[{$set: {set: '$updateDescription.updatedFields'}}]")));
                ClientSession session = CLUSTER.client().startSession()) {
            items.updateOne(doc("{k: 1}"), doc("{$set: {o: {p: 1, q: 3}}}"));
            items.updateMany(doc("{}"), doc("{$set: {o: {p: 1, q: 4}}}"));
            items.findOneAndUpdate(doc("{_id: 1}"), doc("{$set: {o: {p: 1, q: 5}}}"));
            session.withTransaction(() -> {
                items.updateOne(session, doc("{k: 1}"), doc("{$set: {o: {p: 1, q: 6}}}"));
                return items.updateOne(session, doc("{k: 1}"), doc("{$set: {o: {p: 1, q: 7}}}"));
            });
            items.aggregate(docs("[{$set: {'o.q': 8}}, {$merge: 'c'}]")).toCollection();
            assertThat(take(events, 6))
                    .extracting(event -> event.get("set"))
                    .isEqualTo(IntStream.rangeClosed(3, 8)
                            .mapToObj(q -> doc("{o: {p: 1, q: %d}}", q))
                            .toList());
        }
    }

    @Test
    void aTokenStartsWithItsTimeAsConnectorsReadIt() {
        try (MongoCursor<Document> events = open(items.watch())) {
            items.insertOne(doc("{k: 1}"));
            Document event = events.next();
            BsonTimestamp time = event.get("clusterTime", BsonTimestamp.class);
            assertThat(tokenOf(event).getString("_data").getValue())
                    .startsWith("82%08X%08X".formatted(time.getTime(), time.getInc()));
        }
    }

    @Test
    @Tag("long")
    void aWatcherOutlastsAShardThatIsAway() {
        Semaphore opened = new Semaphore(0);
        CommandListener listener = new CommandListener() {
            @Override
            public void commandSucceeded(CommandSucceededEvent event) {
                opened.release(event.getCommandName().equals("aggregate") ? 1 : 0);
            }
        };
        try (LocalCluster cluster = new LocalCluster(EngineKind.ROCKSDB, 2, 2);
                MongoClient watcher = MongoClients.create(MongoClientSettings.builder()
                        .applyConnectionString(new ConnectionString(cluster.uri()))
                        .addCommandListener(listener)
                        .build())) {
            MongoCollection<Document> watched = cluster.sharded("k");
            try (MongoCursor<Document> events = open(watcher.watch())) {
                CompletableFuture<Void> watching = Background.start(
                        () -> assertThat(events.next()).containsEntry("fullDocument", doc("{_id: 1, k: 1}")));
                cluster.withoutNode(1, () -> Shards.await(() -> opened.availablePermits() > 1 || watching.isDone()));
                watched.insertOne(doc("{_id: 1, k: 1}"));
                watching.join();
            }
        }
    }

    @Test
    void imagesAreOfTheEventAndALookUpIsOfNow() {
        items.insertOne(doc("{_id: 1, k: 1, n: 0}"));
        try (MongoCursor<Document> images = open(items.watch()
                        .fullDocument(FullDocument.REQUIRED)
                        .fullDocumentBeforeChange(FullDocumentBeforeChange.REQUIRED));
                MongoCursor<Document> lookUps = open(items.watch().fullDocument(FullDocument.UPDATE_LOOKUP))) {
            items.updateOne(doc("{k: 1}"), doc("{$inc: {n: 1}}"));
            items.updateOne(doc("{k: 1}"), doc("{$inc: {n: 1}}"));
            assertThat(images.next())
                    .containsAllEntriesOf(doc(
                            "{fullDocumentBeforeChange: {_id: 1, k: 1, n: 0}, fullDocument: {_id: 1, k: 1, n: 1}}"));
            assertThat(lookUps.next()).containsEntry("fullDocument", doc("{_id: 1, k: 1, n: 2}"));
        }
    }

    @Test
    void aStreamEndsWithWhatItWatchesAndStartAfterGoesOn() {
        try (MongoCursor<Document> ofCollection = open(items.watch());
                MongoCursor<Document> ofDatabase = open(database.watch());
                MongoCursor<Document> ofCluster = open(CLUSTER.client().watch())) {
            items.insertOne(doc("{k: 1}"));
            items.renameCollection(new MongoNamespace(database.getName(), "d"));
            database.getCollection("d").insertOne(doc("{k: 2}"));
            database.drop();
            items.insertOne(doc("{_id: 'again'}"));

            List<Document> ended = take(ofCollection, 3);
            assertThat(types(ended)).containsExactly("insert", "rename", "invalidate");
            assertThat(ofCollection.hasNext()).isFalse();
            List<Document> all = take(ofDatabase, 6);
            assertThat(types(all)).containsExactly("insert", "rename", "insert", "drop", "dropDatabase", "invalidate");
            assertThat(all.get(2).get("ns", Document.class)).containsEntry("coll", "d");
            assertThat(types(take(ofCluster, 6)))
                    .containsExactly("insert", "rename", "insert", "drop", "dropDatabase", "insert");

            assertFails(260, "startAfter", () -> open(database.watch().resumeAfter(tokenOf(all.get(5)))));
            assertThat(types(firstOf(database.watch().resumeAfter(tokenOf(all.get(4))), 1)))
                    .containsExactly("invalidate");
            assertThat(firstOf(database.watch().startAfter(tokenOf(all.get(5))), 1)
                            .get(0))
                    .containsEntry("fullDocument", doc("{_id: 'again'}"));
        }
    }

    @Test
    void everyTokenResumesOnAnyRouterAndAfterARestart() {
        List<Document> seen;
        try (MongoCursor<Document> events = open(items.watch());
                ClientSession session = CLUSTER.client().startSession()) {
            insertRange(session, 0, 5);
            session.startTransaction();
            insertRange(session, 100, 105);
            session.abortTransaction();
            session.startTransaction();
            insertRange(session, 5, 12);
            session.commitTransaction();
            insertRange(session, 12, 15);
            seen = take(events, 15);
        }
        assertThat(seen)
                .extracting(event -> event.get("documentKey", Document.class).getInteger("k"))
                .isEqualTo(IntStream.range(0, 15).boxed().toList());
        assertThat(seen)
                .extracting(event -> tokenOf(event).getString("_data").getValue())
                .isSorted();
        assertThat(seen.subList(5, 12))
                .allMatch(event -> event.containsKey("lsid"))
                .extracting("clusterTime")
                .containsOnly(seen.get(5).get("clusterTime"));

        CLUSTER.restartNode();
        MongoCollection<Document> elsewhere = CLUSTER.onSecondRouter(items);
        for (int i = 1; i < seen.size(); i++) {
            assertThat(firstOf(elsewhere.watch().resumeAfter(tokenOf(seen.get(i - 1))), seen.size() - i))
                    .isEqualTo(seen.subList(i, seen.size()));
        }
        assertThat(firstOf(
                        elsewhere.watch().startAtOperationTime(seen.get(9).get("clusterTime", BsonTimestamp.class)),
                        10))
                .isEqualTo(seen.subList(5, 15));
    }

    @Test
    void theTokenOfAnEmptyBatchMovesPastWhatWasFilteredOut() {
        try (MongoChangeStreamCursor<ChangeStreamDocument<Document>> events = items.watch(
                        docs("[{$match: {'fullDocument.k': 2}}]"))
                .maxAwaitTime(10, TimeUnit.MILLISECONDS)
                .cursor()) {
            items.insertOne(doc("{_id: 1, k: 1}"));
            assertThat(events.tryNext()).isNull();
            BsonDocument token = events.getResumeToken();
            items.insertOne(doc("{_id: 3, k: 3}"));
            assertThat(firstOf(items.watch().resumeAfter(token), 1).get(0))
                    .containsEntry("fullDocument", doc("{_id: 3, k: 3}"));
        }
    }

    @Test
    void noEventOvertakesACommitThatAShardHasYetToHearOf() {
        List<Integer> keys = keyOnEachShard(items, "k");
        try (MongoCursor<Document> events = open(items.watch());
                ClientSession session = CLUSTER.client().startSession()) {
            CLUSTER.holdFirst((shard, request) -> request instanceof TransactionRequest.Finish);
            session.withTransaction(
                    () -> items.insertMany(session, List.of(doc("{k: %d}", keys.get(0)), doc("{k: %d}", keys.get(1)))));
            items.insertOne(doc("{k: %d}", keys.get(2)));
            assertThat(take(events, 3))
                    .extracting(
                            event -> event.get("documentKey", Document.class).get("k"))
                    .isEqualTo(keys);
        }
    }

    @Test
    void aStreamGoesOnThroughAReshardWithoutEventsForTheCopy() {
        items.insertOne(doc("{_id: 1, k: 1, other: 1}"));
        try (MongoCursor<Document> events = open(items.watch())) {
            CLUSTER.reshard(items, "other");
            items.createIndex(doc("{k: 1}"), new IndexOptions().unique(true));
            items.updateOne(doc("{_id: 1}"), doc("{$set: {other: 2}}"));
            assertThat(take(events, 2))
                    .extracting("operationType", "documentKey")
                    .containsExactly(
                            tuple("delete", doc("{other: 1, _id: 1}")), tuple("insert", doc("{other: 2, _id: 1}")));
        }
    }

    @Test
    void aWriteWakesAWaitingStream() {
        try (MongoCursor<Document> events = open(items.watch().maxAwaitTime(10, TimeUnit.MINUTES))) {
            LocalCluster.Held waiting =
                    CLUSTER.holdFirst((shard, request) -> request instanceof ChangeRequest.AwaitChange);
            CompletableFuture<Void> watcher = Background.start(events::next);
            waiting.awaitArrival();
            waiting.release();
            items.insertOne(doc("{k: 1}"));
            watcher.join();
        }
    }

    @Test
    void misuseIsRefused() {
        assertFails(20, "$group", () -> open(items.watch(docs("[{$group: {_id: 1}}]"))));
        assertFails(2, "resume token", () -> open(items.watch().resumeAfter(BsonDocument.parse("{_data: '8264'}"))));
        try (MongoCursor<Document> events = open(items.watch(docs("[{$unset: '_id'}]")))) {
            items.insertOne(doc("{k: 1}"));
            assertFails(280, "_id", events::next);
        }
    }

    @ParameterizedTest
    @CsvSource({"PT1S, 1000000000", "P1D, 100000"})
    void aTokenPastTheRetentionIsRefused(Duration age, long bytes) {
        try (LocalCluster small = new LocalCluster(EngineKind.MEMORY, 1, new Retention(age, bytes), MemoryTree::of)) {
            MongoCollection<Document> log = small.sharded("_id");
            BsonDocument token;
            try (MongoCursor<Document> events = open(log.watch())) {
                log.insertOne(doc("{}"));
                token = tokenOf(events.next());
            }
            IntStream.range(0, 5).forEach(i -> log.insertOne(new Document("text", "x".repeat(70_000))));
            Awaitility.await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                small.skipSeconds(5);
                assertFails(286, "no longer", () -> firstOf(log.watch().resumeAfter(token), 1));
            });
            try (MongoCursor<Document> events = open(log.watch())) {
                log.insertOne(doc("{_id: 1}"));
                assertThat(events.next()).containsEntry("documentKey", doc("{_id: 1}"));
            }
        }
    }

    private void insertRange(ClientSession session, int from, int to) {
        IntStream.range(from, to).forEach(key -> items.insertOne(session, doc("{k: %d}", key)));
    }

    private static MongoCursor<Document> open(ChangeStreamIterable<Document> stream) {
        return stream.withDocumentClass(Document.class).cursor();
    }

    private static List<Document> take(MongoCursor<Document> events, int count) {
        return Stream.generate(events::next).limit(count).toList();
    }

    private static List<Document> firstOf(ChangeStreamIterable<Document> stream, int count) {
        try (MongoCursor<Document> events = open(stream)) {
            return take(events, count);
        }
    }

    private static List<String> types(List<Document> events) {
        return events.stream().map(event -> event.getString("operationType")).toList();
    }

    private static BsonDocument tokenOf(Document event) {
        return event.get("_id", Document.class).toBsonDocument();
    }
}

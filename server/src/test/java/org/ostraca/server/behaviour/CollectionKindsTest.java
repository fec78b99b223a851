package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;
import static org.ostraca.server.harness.Sharding.setKey;

import com.mongodb.CursorType;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.InsertOneOptions;
import com.mongodb.client.model.UpdateOptions;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** Views, validators and capped collections, and the changes that {@code collMod} makes to them and to indexes. */
class CollectionKindsTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 3);

    private MongoCollection<Document> items;
    private MongoDatabase database;

    @BeforeEach
    void fill() {
        items = CLUSTER.sharded("k");
        database = CLUSTER.databaseOf(items);
        items.insertMany(IntStream.range(0, 10)
                .mapToObj(i -> doc("{_id: %d, k: %d, n: %d}", i, i, i % 5))
                .toList());
    }

    @Test
    void aViewIsItsPipelineOnEveryRouterAndTakesNoWrites() {
        database.createView("high", "c", docs("[{$match: {n: {$gte: 3}}}, {$unset: 'k'}]"));
        database.createView("doubled", "high", docs("[{$set: {n: {$multiply: ['$n', 2]}}}]"));
        MongoCollection<Document> view = CLUSTER.onSecondRouter(database.getCollection("doubled"));
        assertThat(all(view.find(doc("{n: 8}")).sort(doc("{_id: -1}"))))
                .isEqualTo(docs("[{_id: 9, n: 8}, {_id: 4, n: 8}]"));
        assertThat(all(view.distinct("n", Integer.class))).containsOnly(6, 8);
        assertThat(items.aggregate(
                                docs(
                                        "[{$match: {k: 3}}, {$lookup: {from: 'doubled', localField: 'k', foreignField: '_id', as: 'v'}}]"))
                        .first())
                .containsEntry("v", docs("[{_id: 3, n: 6}]"));

        run("collMod: 'high', viewOn: 'c', pipeline: [{$match: {k: 0}}]");
        assertThat(view.estimatedDocumentCount()).isEqualTo(1);
        assertFails(5, "", () -> run("collMod: 'high', viewOn: 'doubled', pipeline: []"));
        assertFails(166, "view", () -> view.insertOne(doc("{}")));
        assertFails(166, "view", () -> view.createIndex(doc("{n: 1}")));
        view.drop();
        assertThat(items.countDocuments()).isEqualTo(10);
    }

    @Test
    void aValidatorJudgesWhatCountsAsModifiedThoughItChangesNothing() {
        run("collMod: 'c', validator: {n: {$gt: 1}}");
        assertFails(121, "", () -> items.replaceOne(doc("{k: 1}"), doc("{k: 1, n: 1}")));
        assertFails(121, "", () -> items.findOneAndReplace(doc("{_id: 1}"), doc("{k: 1, n: 1}")));
        assertFails(121, "", () -> items.updateMany(doc("{n: 1}"), docs("[{$unset: '_id'}]")));
        assertThat(List.of(
                        items.replaceOne(doc("{k: 1}"), doc("{_id: 1, k: 1, n: 1}")),
                        items.updateOne(doc("{k: 1}"), doc("{$set: {n: 1}}")),
                        items.updateOne(doc("{k: 1}"), docs("[{$set: {n: 1}}]"))))
                .allMatch(result -> result.getMatchedCount() == 1 && result.getModifiedCount() == 0);
    }

    @Test
    void aValidatorHoldsForEveryKindOfWriteAtItsLevel() {
        MongoCollection<Document> elsewhere = CLUSTER.onSecondRouter(items);
        elsewhere.countDocuments();
        run("collMod: 'c', validator: {$jsonSchema: {required: ['n'], properties: {n: {minimum: 1}}}}");
        assertFails(121, "", () -> elsewhere.insertOne(doc("{k: 20}")));
        assertFails(121, "", () -> items.updateMany(doc("{}"), doc("{$set: {n: -1}}")));
        assertFails(121, "", () -> items.updateOne(doc("{k: 1}"), doc("{$set: {k: 21, n: -1}}")));
        assertFails(
                121,
                "",
                () -> items.updateOne(doc("{k: 22}"), doc("{$set: {n: -1}}"), new UpdateOptions().upsert(true)));
        assertFails(121, "", () -> items.aggregate(docs("[{$set: {n: -1}}, {$merge: 'c'}]"))
                .toCollection());
        assertFails(121, "", () -> items.aggregate(docs("[{$set: {n: -1}}, {$out: 'c'}]"))
                .toCollection());
        assertThat(items.countDocuments(doc("{n: {$gte: 0}}")))
                .isEqualTo(items.countDocuments())
                .isEqualTo(10);
        items.insertOne(doc("{k: 23}"), new InsertOneOptions().bypassDocumentValidation(true));

        run("collMod: 'c', validationLevel: 'moderate'");
        items.updateOne(doc("{k: 0}"), doc("{$set: {k: 24, n: -1}}"));
        assertFails(121, "", () -> items.updateOne(doc("{k: 1}"), doc("{$set: {n: -1}}")));
        run("collMod: 'c', validationAction: 'warn'");
        items.updateOne(doc("{k: 1}"), doc("{$set: {n: -1}}"));
        assertThat(items.countDocuments(doc("{n: -1}"))).isEqualTo(2);
    }

    @Test
    void aCappedCollectionKeepsItsNewestInTheOrderOfInsertion() {
        MongoCollection<Document> log = capped();
        log.createIndex(doc("{n: 1}"));
        List.of(9, 2, 7, 1, 5).forEach(id -> log.insertOne(doc("{_id: %d, n: %d}", id, id)));
        assertThat(ids(log.find())).containsExactly(7, 1, 5);
        assertThat(ids(log.find().sort(doc("{$natural: -1}")))).containsExactly(5, 1, 7);
        assertThat(ids(log.find().hintString("n_1"))).containsExactly(1, 5, 7);
        assertFails(11000, "", () -> log.insertOne(doc("{_id: 1}")));
        assertFails(72, "capped", () -> setKey(CLUSTER.client(), "shardCollection", log, "{n: 'hashed'}"));
        try (ClientSession session = CLUSTER.client().startSession()) {
            assertFails(263, "capped", () -> session.withTransaction(() -> log.insertOne(session, doc("{}"))));
        }
        run("collMod: 'log', cappedMax: 2");
        log.insertOne(doc("{_id: 9}"));
        assertThat(ids(log.find())).containsExactly(5, 9);
    }

    @Test
    void aTailableCursorWaitsForInsertsAndFailsOnceItIsOvertaken() {
        MongoCollection<Document> log = capped();
        log.insertOne(doc("{_id: 0}"));
        try (MongoCursor<Document> tail =
                log.find().cursorType(CursorType.TailableAwait).cursor()) {
            assertThat(tail.next()).containsEntry("_id", 0);
            LocalCluster.Held waiting = CLUSTER.holdFirst((shard, request) -> request instanceof ReadRequest.Tail);
            CompletableFuture<Void> reader =
                    Background.start(() -> assertThat(tail.next()).containsEntry("_id", 1));
            waiting.awaitArrival();
            waiting.release();
            log.insertOne(doc("{_id: 1}"));
            reader.join();
            IntStream.range(2, 8).forEach(id -> log.insertOne(doc("{_id: %d}", id)));
            assertFails(136, "", tail::next);
        }
        assertFails(
                2, "capped", () -> items.find().cursorType(CursorType.Tailable).cursor());
    }

    @Test
    void collModHidesAnIndexAndMakesItUnique() {
        MongoCollection<Document> plain = database.getCollection("plain");
        plain.insertMany(docs("[{_id: 1, n: 1}, {_id: 2, n: 1}]"));
        plain.createIndex(doc("{n: 1}"));
        run("collMod: 'plain', index: {name: 'n_1', hidden: true}");
        assertThat(plain.find(doc("{n: 1}")).explain().toJson()).doesNotContain("IXSCAN");
        run("collMod: 'plain', index: {keyPattern: {n: 1}, hidden: false}");
        assertThat(plain.find(doc("{n: 1}")).explain().toJson()).contains("IXSCAN");

        run("collMod: 'plain', index: {name: 'n_1', prepareUnique: true}");
        assertFails(11000, "", () -> plain.insertOne(doc("{n: 1}")));
        assertFails(359, "", () -> run("collMod: 'plain', index: {name: 'n_1', unique: true}"));
        plain.deleteOne(doc("{_id: 2}"));
        run("collMod: 'plain', index: {name: 'n_1', unique: true}");
        assertThat(run("listIndexes: 'plain', includeIndexBuildInfo: true")
                        .getEmbedded(List.of("cursor", "firstBatch"), List.class))
                .last()
                .isEqualTo(doc("{spec: {v: 2, key: {n: 1}, name: 'n_1', unique: true}}"));

        items.createIndex(doc("{n: 1}"));
        assertFails(238, "prepareUnique", () -> run("collMod: 'c', index: {name: 'n_1', prepareUnique: true}"));
    }

    private MongoCollection<Document> capped() {
        run("create: 'log', capped: true, size: 100000, max: 3");
        return database.getCollection("log");
    }

    private static List<Integer> ids(Iterable<Document> documents) {
        return all(documents).stream()
                .map(document -> document.getInteger("_id"))
                .toList();
    }

    private Document run(String command) {
        return database.runCommand(doc("{" + command + "}"));
    }
}

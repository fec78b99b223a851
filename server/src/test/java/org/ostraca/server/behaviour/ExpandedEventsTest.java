package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.ChangeStreamIterable;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.changestream.FullDocumentBeforeChange;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Sharding;
import org.ostraca.storage.EngineKind;

/** {@code showExpandedEvents} and {@code $changeStreamSplitLargeEvent}. The events are those of MongoDB 8.0. */
class ExpandedEventsTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 2);

    private final MongoDatabase database = CLUSTER.newDatabase();

    private static List<Document> take(MongoCursor<Document> stream, int count) {
        return Stream.generate(stream::next).limit(count).toList();
    }

    @Test
    void changesOfDefinitionsAreEventsForThoseWhoAsk() {
        try (MongoCursor<Document> expanded = database.watch()
                        .showExpandedEvents(true)
                        .withDocumentClass(Document.class)
                        .cursor();
                MongoCursor<Document> plain =
                        database.watch().withDocumentClass(Document.class).cursor();
                MongoCursor<Document> ofOne = database.getCollection("x")
                        .watch()
                        .showExpandedEvents(true)
                        .withDocumentClass(Document.class)
                        .cursor()) {
            Stream.of(
                            "{create: 'x', validator: {a: 1}}",
                            "{createIndexes: 'x', indexes: [{key: {a: 1}, name: 'a'}]}",
                            "{insert: 'x', documents: [{_id: 1, a: 1, o: {'0': 1}, r: [{'1': 1}]}]}",
                            "{update: 'x', updates: [{q: {_id: 1}, u: {$set: {'o.0': 2, 'r.0.1': 5}}}]}",
                            "{collMod: 'x', index: {name: 'a', hidden: true}}",
                            "{dropIndexes: 'x', index: 'a'}",
                            "{create: 'v', viewOn: 'x'}",
                            "{drop: 'v'}")
                    .forEach(command -> database.runCommand(doc(command)));
            Sharding.setKey(CLUSTER.client(), "shardCollection", database.getCollection("x"), "{a: 1}");
            Sharding.setKey(CLUSTER.client(), "refineCollectionShardKey", database.getCollection("x"), "{a: 1, b: 1}");
            database.getCollection("x").drop();

            List<Document> events = take(expanded, 11);
            assertThat(events)
                    .extracting(event -> event.get("operationType"))
                    .containsExactly(
                            "create",
                            "createIndexes",
                            "insert",
                            "update",
                            "modify",
                            "dropIndexes",
                            "create",
                            "drop",
                            "shardCollection",
                            "refineCollectionShardKey",
                            "drop");
            assertThat(events.get(0).get("operationDescription"))
                    .isEqualTo(doc("{validator: {a: 1}, idIndex: {v: 2, key: {_id: 1}, name: '_id_'}}"));
            assertThat(events.get(2).get("collectionUUID"))
                    .isNotNull()
                    .isEqualTo(events.get(0).get("collectionUUID"))
                    .isEqualTo(events.get(10).get("collectionUUID"));
            assertThat(events.get(3).get("updateDescription", Document.class).get("disambiguatedPaths"))
                    .isEqualTo(doc("{'o.0': ['o', '0'], 'r.0.1': ['r', 0, '1']}"));
            assertThat(events.get(4).get("operationDescription")).isEqualTo(doc("{index: {name: 'a', hidden: true}}"));
            assertThat(events.get(4).get("stateBeforeChange", Document.class).get("indexOptions"))
                    .isEqualTo(doc("{hidden: false}"));
            assertThat(events.get(9).get("operationDescription"))
                    .isEqualTo(doc("{shardKey: {a: 1, b: 1}, oldShardKey: {a: 1}}"));
            assertThat(take(plain, 3))
                    .noneMatch(event -> event.containsKey("collectionUUID"))
                    .extracting(event -> event.get("operationType"))
                    .containsExactly("insert", "update", "drop");
            assertThat(take(ofOne, 10).get(9)).containsEntry("operationType", "invalidate");
        }
    }

    @Test
    void aLargeEventComesInFragmentsAndResumesBetweenThem() {
        MongoCollection<Document> items = database.getCollection("c");
        items.insertOne(doc("{_id: 1}").append("text", "a".repeat(9_000_000)));
        Function<List<Document>, ChangeStreamIterable<Document>> watch =
                stages -> items.watch(stages).fullDocumentBeforeChange(FullDocumentBeforeChange.REQUIRED);
        List<Document> split = docs("[{$changeStreamSplitLargeEvent: {}}]");
        Document first;
        try (MongoCursor<Document> stream =
                watch.apply(split).withDocumentClass(Document.class).cursor()) {
            items.replaceOne(doc("{_id: 1}"), new Document("text", "b".repeat(9_000_000)));
            items.insertOne(doc("{_id: 2}"));
            first = stream.next();
        }
        assertThat(first.get("splitEvent")).isEqualTo(doc("{fragment: 1, of: 2}"));
        assertThat(first.keySet()).contains("operationType", "fullDocument");
        BsonDocument token = first.get("_id", Document.class).toBsonDocument();
        try (MongoCursor<Document> stream = watch.apply(split)
                .resumeAfter(token)
                .withDocumentClass(Document.class)
                .cursor()) {
            assertThat(stream.next().keySet()).containsExactly("_id", "splitEvent", "fullDocumentBeforeChange");
            assertThat(stream.next()).containsEntry("operationType", "insert").doesNotContainKey("splitEvent");
        }
        assertFails(
                280, "fragment", () -> watch.apply(List.of()).resumeAfter(token).cursor());
        assertFails(7182802, "last", () -> watch.apply(docs("[{$changeStreamSplitLargeEvent: {}}, {$match: {}}]"))
                .cursor());
    }
}

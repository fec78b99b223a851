package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.ExplainVerbosity;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** An answer from index entries alone is the one that the documents would give. */
class CoveredQueryTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private static final Document NATURAL = doc("{$natural: 1}");
    private static final Document FIELDS = doc("{a: 1, 'o.x': 1}");
    private static final Document KEY = doc("{a: -1, 'o.x': 1}");

    private static void assertSameAsDocuments(MongoCollection<Document> collection, ClientSession session) {
        Function<Document, List<String>> read = hint -> all(collection
                .find(session, RawBsonDocument.class)
                .projection(FIELDS)
                .hint(hint)
                .map(found -> found.toJson(JsonWriterSettings.builder()
                        .outputMode(JsonMode.EXTENDED)
                        .build())));
        assertThat(read.apply(KEY)).isNotEmpty().containsExactlyInAnyOrderElementsOf(read.apply(NATURAL));
    }

    @ParameterizedTest
    @ValueSource(strings = {"{locale: 'simple'}", "{locale: 'en', strength: 1}"})
    void entriesFollowChangesThatLeaveTheirKeysAlone(String collation) {
        MongoCollection<Document> collection = CLUSTER.sharded("_id");
        CLUSTER.databaseOf(collection)
                .runCommand(doc(
                        "{createIndexes: 'c', indexes: [{key: %s, name: 'i', collation: %s}]}",
                        KEY.toJson(), collation));
        collection.insertMany(docs("""
                [{_id: 1, a: 1}, {_id: 2, a: 'x', o: {x: 2}}, {_id: 3, a: null}, {_id: 4, o: {y: 1}}, {_id: 5, a: 0.0, o: 7},
                 {_id: 6, a: {$numberDecimal: '1.0'}, o: {x: {n: 1}}}]"""));
        List<Document> replacements = docs("""
                [{_id: 1, a: 1.0}, {_id: 2, o: {x: {$numberLong: '2'}}, a: 'X'}, {_id: 3}, {_id: 4, o: {x: null}},
                 {_id: 5, a: -0.0, o: {}}, {_id: 6, a: {$numberDecimal: '1.00'}, o: {x: {n: 1.0}}}]""");

        try (ClientSession session = CLUSTER.client().startSession()) {
            assertSameAsDocuments(collection, session);
            session.startTransaction();
            replacements.forEach(next -> collection.replaceOne(session, new Document("_id", next.get("_id")), next));
            assertSameAsDocuments(collection, session);
            session.commitTransaction();
            assertSameAsDocuments(collection, session);
            collection.updateMany(doc("{a: 1}"), doc("{$set: {a: {$numberLong: '1'}}}"));
            assertSameAsDocuments(collection, session);
        }
        assertThat(collection
                        .find()
                        .projection(FIELDS)
                        .hint(KEY)
                        .explain(ExplainVerbosity.EXECUTION_STATS)
                        .get("executionStats", Document.class))
                .containsEntry("totalDocsExamined", 0);
    }

    @Test
    void aMergeByIdGivesLargeDocumentsWhole() {
        MongoCollection<Document> collection = CLUSTER.newDatabase().getCollection("c");
        List<Document> large = IntStream.range(0, 6)
                .mapToObj(id -> doc("{_id: %d, text: '%s'}", id, "x".repeat(10_000)))
                .toList();
        collection.insertMany(large);

        assertThat(all(collection
                        .find(doc("{$or: [{_id: {$gt: 3}}, {_id: 1}, {_id: 4}]}"))
                        .sort(doc("{_id: -1}"))
                        .batchSize(1)))
                .containsExactly(large.get(5), large.get(4), large.get(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"{a: 1}", "{'$**': 1}"})
    void aTransactionsFirstArrayIsSeenByItsOwnQueries(String key) {
        MongoCollection<Document> collection = CLUSTER.newDatabase().getCollection("c");
        collection.createIndex(doc(key));
        collection.insertMany(docs("[{_id: 1, a: 2}, {_id: 2, a: 3}]"));

        try (ClientSession session = CLUSTER.client().startSession()) {
            session.startTransaction();
            collection.insertOne(session, doc("{_id: 3, a: [1, 9]}"));

            assertThat(collection.countDocuments(session, doc("{a: {$gte: 0}}")))
                    .isEqualTo(3);
            assertThat(all(collection
                            .find(session, doc("{a: {$gt: 2, $lt: 5}}"))
                            .sort(doc("{a: 1}"))
                            .projection(doc("{a: 1, _id: 0}"))))
                    .isEqualTo(docs("[{a: [1, 9]}, {a: 3}]"));
        }
    }
}

package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.util.Collections;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** What a query may not do, and how it is told. */
class QueryLimitsTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private static MongoCollection<Document> holding(Document document) {
        MongoCollection<Document> collection = CLUSTER.sharded("_id");
        collection.insertOne(document);
        return collection;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        {$set: {a: ['$a']}}                                                             | 300 | 15    | levels
        {$set: {'a.b.c': '$a'}}                                                         | 300 | 15    | levels
        {$group: {_id: {inner: '$_id'}}}                                                | 300 | 15    | levels
        {$set: {a: {$reduce: {input: {$range: [0, 99999]}, initialValue: '$a', in: ['$$value']}}}} | 1 | 15 | levels
        {$set: {a: ['$a', '$a']}}                                                       | 100 | 10334 | bytes
        {$set: {a: ['$a', '$a']}}                                                       | 5   | 10334 | 16 MB
        """)
    void aPipelineCannotOutgrowADocument(String stage, int times, int code, String message) {
        MongoCollection<Document> collection = holding(new Document("a", "x".repeat(1 << 20)));
        assertFails(code, message, () -> collection
                .aggregate(Collections.nCopies(times, doc(stage)))
                .first());
    }

    @Test
    void anUpdateThatOutgrowsADocumentChangesNothing() {
        Document stored = new Document("a", "x".repeat(1 << 20));
        MongoCollection<Document> collection = holding(stored);
        assertFails(
                15,
                "nesting",
                () -> collection.updateOne(doc("{}"), Collections.nCopies(190, doc("{$set: {a: ['$a']}}"))));
        assertFails(
                10334,
                "16 MB",
                () -> collection.updateOne(doc("{}"), Collections.nCopies(5, doc("{$set: {a: ['$a', '$a']}}"))));
        assertThat(all(collection.find())).containsExactly(stored);
    }

    @ParameterizedTest
    @ValueSource(strings = {"{a: /^(.*a){30}b/}", "{$expr: {$regexMatch: {input: '$a', regex: '^(.*a){30}b'}}}"})
    void maxTimeStopsARegularExpression(String filter) {
        MongoCollection<Document> collection = holding(new Document("a", "a".repeat(100)));
        assertFails(50, "", () -> collection
                .find(doc(filter))
                .maxTime(100, TimeUnit.MILLISECONDS)
                .first());
    }

    @Test
    void aCursorPastTheLimitIsRefused() {
        MongoCollection<Document> collection = CLUSTER.newDatabase().getCollection("c");
        collection.insertMany(docs("[{}, {}]"));
        MongoDatabase database = CLUSTER.databaseOf(collection);
        Document find = doc("{find: 'c', batchSize: 0}");
        IntStream.range(0, 10_000).forEach(i -> database.runCommand(find));
        assertFails(96, "limit of 10000 open cursors", () -> database.runCommand(find));

        assertThat(all(collection.find())).hasSize(2);
        CLUSTER.client().getDatabase("admin").runCommand(doc("{killSessions: []}"));
        assertThat(all(collection.find().batchSize(1))).hasSize(2);
    }
}

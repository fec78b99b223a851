package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.InsertManyOptions;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** Long scans read columns in memory, and searches rank by the index. Both answer as a read of each document does. */
class LongScanTest {
    private static final int DOCUMENTS = 9_000;

    private static final List<String> PIPELINES = List.of(
            "[{$match: {'place.town': 7}}, {$sort: {_id: 1}}]",
            "[{$match: {n: {$gte: 3}}}, {$sort: {_id: 1}}, {$skip: 8000}]",
            "[{$sort: {n: -1, _id: 1}}, {$skip: 3}, {$limit: 10}]",
            "[{$sort: {words: 1, _id: -1}}, {$limit: 5}]",
            "[{$unwind: '$tags'}, {$group: {_id: '$tags', sum: {$sum: '$n'}}}, {$sort: {_id: 1}}]",
            "[{$match: {gone: {$exists: false}}}, {$count: 'n'}]",
            "[{$match: {n: 5}}, {$project: {'place.town': 1}}, {$sort: {_id: 1}}]");

    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 2);

    private final Random random = new Random(11);
    private final MongoCollection<Document> collection = CLUSTER.sharded("_id");

    private Document item(int id) {
        String words = random.ints(1 + random.nextInt(6), 0, 40)
                .mapToObj(word -> "w" + word)
                .collect(Collectors.joining(" "));
        return new Document("_id", id)
                .append("n", random.nextInt(500))
                .append("place", new Document("town", random.nextInt(200)))
                .append(
                        "tags",
                        random.ints(id % 4_000 == 0 ? 5_000 : random.nextInt(3), 0, 9)
                                .boxed()
                                .toList())
                .append("words", id % 50 == 0 ? "a".repeat(80) + " " + words : words);
    }

    private void insert(int from, int to) {
        collection.insertMany(
                IntStream.range(from, to).mapToObj(this::item).toList(), new InsertManyOptions().ordered(false));
    }

    @Test
    void repeatedScansSeeEveryWriteBetweenThem() {
        insert(0, DOCUMENTS);
        for (int round = 0; round < 4; round++) {
            for (String pipeline : PIPELINES) {
                assertThat(all(collection.aggregate(docs(pipeline)).hint(doc("{$natural: 1}"))))
                        .as("Round %d: %s", round, pipeline)
                        .isNotEmpty()
                        .isEqualTo(all(collection.aggregate(docs(pipeline)).hint(doc("{_id: 1}"))));
            }
            collection.updateMany(
                    doc("{'place.town': %d}", round), doc("{$inc: {n: 400}, $set: {gone: true, 'place.town': 7}}"));
            collection.deleteMany(doc("{n: %d}", 100 + round));
            insert(DOCUMENTS + 30 * round, DOCUMENTS + 30 * round + 30);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"w1", "w1 w2 w3", "w1 w2 -w3", "\\\"w4 w\\\" w5"})
    void theBestOfASearchAreTheFirstOfAllItsResults(String search) {
        insert(0, 1_500);
        collection.createIndex(doc("{words: 'text'}"));
        collection.updateMany(doc("{n: {$lt: 50}}"), doc("{$inc: {n: 1}}"));
        collection.updateMany(doc("{n: {$gt: 450}}"), doc("{$set: {words: 'w1 w2 w2'}}"));
        Document filter = doc("{$text: {$search: '%s'}, n: {$gt: 20}}", search);
        Document score = doc("{score: {$meta: 'textScore'}}");
        Document thenId = new Document(score).append("_id", -1);
        List<Document> whole = all(collection.find(filter).projection(score).sort(thenId));

        assertThat(all(collection
                        .find(filter)
                        .projection(score)
                        .sort(thenId)
                        .skip(2)
                        .limit(7)))
                .isEqualTo(whole.subList(2, 9));
        assertThat(all(collection
                        .find(filter)
                        .projection(score)
                        .sort(score)
                        .skip(2)
                        .limit(7)))
                .extracting(found -> found.get("score"))
                .isEqualTo(whole.subList(2, 9).stream()
                        .map(found -> found.get("score"))
                        .toList());
    }

    @Test
    void aSearchFetchesOnlyItsBest() {
        insert(0, 1_500);
        collection.createIndex(doc("{words: 'text'}"));
        Document totals = collection
                .find(doc("{$text: {$search: 'w1 w2'}}"))
                .sort(doc("{score: {$meta: 'textScore'}}"))
                .limit(5)
                .explain()
                .get("executionStats", Document.class);
        assertThat(totals.getInteger("totalKeysExamined")).isGreaterThan(200);
        assertThat(totals.getInteger("totalDocsExamined")).isLessThanOrEqualTo(12);
    }

    @ParameterizedTest
    @ValueSource(strings = {"[{$count: 'n'}]", "[{$match: {}}, {$group: {_id: 1, n: {$sum: 1}, m: {$count: {}}}}]"})
    void aCountOfAllReadsNoDocument(String pipeline) {
        MongoCollection<Document> whole = CLUSTER.databaseOf(collection).getCollection("whole");
        whole.createIndex(doc("{n: 1}"));
        for (MongoCollection<Document> counted : List.of(collection, whole)) {
            assertThat(all(counted.aggregate(docs(pipeline)))).isEmpty();
            counted.insertMany(IntStream.range(0, 50).mapToObj(this::item).toList());
            counted.deleteOne(doc("{_id: 7}"));
            assertThat(all(counted.aggregate(docs(pipeline))))
                    .isEqualTo(all(counted.aggregate(docs(pipeline)).hint(doc("{_id: 1}"))))
                    .extracting(result -> result.get("n"))
                    .containsExactly(49);
            assertThat(counted.aggregate(docs(pipeline)).explain().get("executionStats", Document.class))
                    .containsEntry("totalDocsExamined", 0);
        }
    }
}

package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.client.ChangeStreamIterable;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** The events of a dropped collection leave the change log, but not under a stream's feet and never silently. */
class DroppedEventsTest {
    private static final int LARGE_EVENTS = 12;

    @AutoClose
    private final LocalCluster cluster = new LocalCluster(EngineKind.ROCKSDB, 2);

    private final MongoCollection<Document> large = cluster.sharded("k");
    private final MongoDatabase database = cluster.databaseOf(large);
    private final BsonTimestamp start = now();

    @Test
    void theyStayForAMinuteAndWhileAStreamReadsTowardsThem() {
        fill(large);
        large.drop();
        for (int reads = 0; reads < 3; reads++) {
            passSeconds(40);
            assertThat(typesFrom(start, large.watch(), 1)).containsExactly("insert");
        }
        assertThat(typesFrom(start, large.watch(), LARGE_EVENTS + 1)).endsWith("insert", "drop");
    }

    @Test
    void afterwardsOnlyTheStreamsThatLackThemFail() {
        MongoCollection<Document> small = database.getCollection("small");
        MongoCollection<Document> resharded = cluster.sharded("k");
        fill(resharded);
        cluster.reshard(resharded, "_id");
        small.insertOne(doc("{}"));
        fill(large);
        small.insertOne(doc("{}"));
        cluster.reshard(large, "_id");
        MongoCollection<Document> renamed = database.getCollection("renamed");
        large.renameCollection(renamed.getNamespace());
        BsonTimestamp afterInserts = now();
        renamed.drop();
        small.drop();

        await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
            passSeconds(80);
            assertFails(286, "was dropped", () -> typesFrom(start, large.watch(), 1));
        });
        cluster.restartNode();
        assertFails(286, "was dropped", () -> typesFrom(start, database.watch(), 1));
        assertFails(286, "was dropped", () -> typesFrom(start, cluster.client().watch(), 1));
        assertThat(typesFrom(start, small.watch(), 3)).containsExactly("insert", "insert", "drop");
        assertThat(typesFrom(start, resharded.watch(), LARGE_EVENTS)).containsOnly("insert");
        assertThat(typesFrom(afterInserts, database.watch(), 2)).containsExactly("drop", "drop");
    }

    /** Lets the work that each pass starts get on. */
    private void passSeconds(int seconds) {
        for (int passed = 0; passed < seconds; passed += 5) {
            cluster.skipSeconds(5);
            cluster.client().getDatabase("other").getCollection("c").insertOne(doc("{}"));
        }
    }

    private static void fill(MongoCollection<Document> collection) {
        collection.insertMany(IntStream.range(0, LARGE_EVENTS)
                .mapToObj(i -> doc("{k: 1}").append("text", "x".repeat(500_000)))
                .toList());
    }

    private BsonTimestamp now() {
        BsonTimestamp last = database.runCommand(doc("{ping: 1}")).get("operationTime", BsonTimestamp.class);
        return new BsonTimestamp(last.getValue() + 1);
    }

    private static List<String> typesFrom(BsonTimestamp time, ChangeStreamIterable<Document> stream, int count) {
        try (MongoCursor<Document> events = stream.startAtOperationTime(time)
                .withDocumentClass(Document.class)
                .cursor()) {
            return Stream.generate(events::next)
                    .limit(count)
                    .map(event -> event.getString("operationType"))
                    .toList();
        }
    }
}

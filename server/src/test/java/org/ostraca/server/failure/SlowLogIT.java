package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;
import static org.ostraca.server.harness.Sharding.setKey;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.model.changestream.ChangeStreamDocument;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Shards;

/** The slow log, as a real process's logging settings let it through. */
class SlowLogIT {
    @Test
    void itSaysHowManyShardsAQueryAskedAndLeavesOutDocumentsAndWaiting(@TempDir Path folder) {
        int port = ServerProcess.freePorts();
        try (ServerProcess server = new ServerProcess(
                                folder, "up", "up", "--port=" + port, "--data=" + folder.resolve("data"))
                        .start()
                        .awaitReady();
                MongoClient client = MongoClients.create("mongodb://127.0.0.1:" + port + "/?appName=till")) {
            MongoCollection<Document> orders = client.getDatabase("shop").getCollection("orders");
            new Shards(client).admin("{setClusterParameter: {slowQueryMillis: 0}}");
            setKey(client, "shardCollection", orders, "{k: 'hashed'}");
            orders.insertOne(doc("{k: 1, note: 'private'}"));
            orders.find(doc("{note: 'private', k: {$gt: 1}}")).first();
            orders.deleteMany(doc("{other: 'private'}"));
            orders.countDocuments(doc("{note: 'private'}"));
            new Shards(client).admin("{setClusterParameter: {slowQueryValues: 1}}");
            orders.find(doc("{k: 1}")).first();
            orders.find(new Document("other", "two\nlines")).first();
            try (MongoCursor<ChangeStreamDocument<Document>> stream =
                    orders.watch().maxAwaitTime(50, TimeUnit.MILLISECONDS).cursor()) {
                assertThat(stream.tryNext()).isNull();
                assertThat(stream.tryNext()).isNull();
            }
            orders.find(doc("{explained: 1}"))
                    .projection(doc("{note: {$literal: 'private'}}"))
                    .explain();
            client.getDatabase("shop")
                    .aggregate(docs("[{$documents: [{k: 2, note: 'private'}]}, {$merge: 'orders'}]"))
                    .toCollection();
            orders.aggregate(docs("[{$unionWith: {pipeline: [{$documents: [{note: 'private'}]}]}}, {$out: 'copy'}]"))
                    .toCollection();
            try (ClientSession forgotten = client.startSession()) {
                forgotten.startTransaction();
                orders.deleteOne(forgotten, doc("{k: 1}"));
                assertFails(50, "", () -> client.getDatabase("shop")
                        .runCommand(doc("{delete: 'orders', deletes: [{q: {k: 1}, limit: 1}], maxTimeMS: 400}")));
            }
            await().untilAsserted(() -> assertThat(server.output())
                    .containsPattern("\"waitedMillis\": [2-9]\\d\\d, .*\"errName\": \"MaxTimeMSExpired\""));
            new Shards(client).admin("{setClusterParameter: {slowQueryJson: 1}}");
            orders.find(doc("{last: 1}")).first();
            await().untilAsserted(() -> assertThat(server.output()).contains("\"last\""));
            Document line = Document.parse(server.output()
                    .lines()
                    .filter(each -> each.contains("\"last\""))
                    .findFirst()
                    .orElseThrow());
            assertThat(line).containsEntry("msg", "Slow query");
            assertThat(line.get("attr", Document.class))
                    .containsEntry("ns", "shop.orders")
                    .containsEntry("planSummary", "COLLSCAN")
                    .containsEntry("docsExamined", 2)
                    .containsEntry("appName", "till")
                    .containsKeys("durationMillis", "remote");
            assertThat(server.output())
                    .containsPattern("SlowQuery: \\d+ ms, 1 shards asked, 1.0 RU: .*\"filter\": \\{\"k\": 1}")
                    .contains("{\"note\": \"?string\", \"k\": {\"$gt\": \"?number\"}}")
                    .containsPattern("2 shards asked.*two\\\\nlines")
                    .containsPattern("RU: \\{\"explain\": \\{\"find\": \"orders\".*\"filter\": \\{\"explained\": 1}")
                    .contains("[{\"$documents\": \"...\"}, {\"$merge\"", "[{\"$documents\": \"...\"}]}}, {\"$out\"")
                    .doesNotContain("private", "getMore");
        }
    }
}

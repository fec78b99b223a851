package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.nio.file.Path;
import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.ProcessCluster;
import org.ostraca.server.harness.ServerProcess;

/** Routers that are processes of their own ask each other, whatever else has died. */
@Tag("long")
class RoutersIT {
    private static List<Document> idle(MongoClient operator) {
        return all(
                operator.getDatabase("admin").aggregate(docs("[{$currentOp: {}}, {$match: {type: 'idleSession'}}]")));
    }

    @Test
    void aTransactionIsSeenFromAnotherRouterAfterANodeDiesAndKilledAfterItsOwnRouterDoes(@TempDir Path folder) {
        try (ProcessCluster cluster = new ProcessCluster(folder, "rocksdb", 2).startAll();
                MongoClient app = MongoClients.create(cluster.uri(0) + "/?appName=shop&serverSelectionTimeoutMS=1000");
                MongoClient operator = MongoClients.create(cluster.uri(1))) {
            MongoCollection<Document> c = app.getDatabase("d").getCollection("c");
            c.insertOne(doc("{_id: 1}"));
            ServerProcess.killAll(List.of(cluster.node(0)));
            ClientSession forgotten = app.startSession();
            c.updateOne(doc("{_id: 1}"), doc("{$set: {n: 1}}"));
            forgotten.startTransaction();
            c.deleteOne(forgotten, doc("{_id: 1}"));
            await().untilAsserted(() ->
                    assertThat(idle(operator)).extracting("appName").containsExactly("shop"));

            ServerProcess.killAll(List.of(cluster.all().get(ProcessCluster.NODES)));
            await().untilAsserted(() ->
                    assertThat(idle(operator)).extracting("desc").containsExactly("transaction of no router"));
            operator.getDatabase("admin")
                    .runCommand(new Document(
                            "killSessions", List.of(idle(operator).get(0).get("lsid"))));
            assertThat(idle(operator)).isEmpty();
            assertThat(operator.getDatabase("d")
                            .getCollection("c")
                            .deleteOne(doc("{_id: 1}"))
                            .getDeletedCount())
                    .isOne();
        }
    }
}

package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.ReadPreference;
import com.mongodb.TagSet;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.ProcessCluster;
import org.ostraca.server.harness.ServerProcess;

@Timeout(300)
@org.junit.jupiter.api.Tag("long")
class RestartedSecondaryIT {
    private static final int WRITES = 500;

    @Test
    void itServesOnceItHasCaughtUpOrHasLongBeenWithoutALeader(@TempDir Path folder) {
        try (ProcessCluster cluster = new ProcessCluster(folder, "rocksdb", 1)) {
            ServerProcess node = cluster.node(2).with("OSTRACA_ZONE", "c");
            try (MongoClient client = MongoClients.create(cluster.startAll().uri(0))) {
                MongoCollection<Document> c = client.getDatabase("d").getCollection("c");
                MongoCollection<Document> onNode =
                        c.withReadPreference(ReadPreference.nearest(new TagSet(new com.mongodb.Tag("zone", "c"))));
                c.insertOne(doc("{_id: 1, n: 0}"));
                await().ignoreExceptions().until(() -> onNode.find().first() != null);
                node.stop();
                IntStream.range(0, WRITES)
                        .forEach(n -> c.updateOne(
                                doc("{_id: 1}"), doc("{$inc: {n: 1}, $set: {text: '%s'}}", (n + " ").repeat(20_000))));
                node.start();
                assertThat(firstAnswer(onNode)).isEqualTo(WRITES);

                node.awaitReady().stop();
                cluster.node(0).close();
                node.start();
                cluster.node(1).close();
                assertThat(firstAnswer(onNode)).isEqualTo(WRITES);
            }
        }
    }

    private static int firstAnswer(MongoCollection<Document> collection) {
        return await().atMost(Duration.ofSeconds(90))
                .pollInterval(Duration.ofMillis(10))
                .ignoreExceptions()
                .until(() -> collection.find().first().getInteger("n"), n -> true);
    }
}

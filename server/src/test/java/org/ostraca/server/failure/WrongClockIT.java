package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.setKey;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.FindOneAndUpdateOptions;
import com.mongodb.client.model.ReturnDocument;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.fault.SkewedMain;
import org.ostraca.server.harness.ProcessCluster;
import org.ostraca.server.harness.ServerProcess;
import org.ostraca.server.harness.Shards;

/** Three nodes and two routers, of which one at a time has a wrong clock. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("long")
class WrongClockIT {

    private static final Duration YEAR = Duration.ofDays(365);
    private static final int SECOND_ROUTER = ProcessCluster.NODES + 1;

    @AutoClose
    private ProcessCluster cluster;

    @AutoClose
    private MongoClient client;

    private Path folder;

    @BeforeAll
    void start(@TempDir Path temporary) throws IOException {
        folder = temporary;
        cluster = new ProcessCluster(folder, "rocksdb", 2);
        for (int process = 0; process < cluster.all().size(); process++) {
            cluster.all().get(process).through(SkewedMain.command(skew(process, Duration.ZERO)));
        }
        client = MongoClients.create(cluster.startAll().uri(0));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, SECOND_ROUTER})
    void aJumpIsIgnoredAndTheProcessDoesNotStartAgainUntilItIsUndone(int index) throws IOException {
        ServerProcess process = cluster.all().get(index);
        skew(index, YEAR);
        Shards.await(() -> process.output().contains("and is ignored"));
        assertTimeIsRight();

        process.close();
        assertThat(process.start().awaitExit()).isNotZero();
        assertThat(process.output())
                .containsPattern("The clock of this host shows .* where the cluster's shows .*: set it right");

        skew(index, Duration.ZERO);
        process.start().awaitReady();
        assertTimeIsRight();
    }

    @Test
    void aRouterWhoseClockIsBehindReadsWhatAnotherHasWritten() throws IOException {
        MongoCollection<Document> items = client.getDatabase("behind").getCollection("c");
        setKey(client, "shardCollection", items, "{_id: 'hashed'}");
        skew(SECOND_ROUTER, Duration.ofMinutes(-2));
        try (MongoClient second = MongoClients.create(cluster.uri(1))) {
            for (int written = 1; written <= 50; written++) {
                items.insertOne(doc("{_id: %d}", written));
                assertThat(all(second.getDatabase("behind").getCollection("c").find()))
                        .hasSize(written);
            }
        } finally {
            skew(SECOND_ROUTER, Duration.ZERO);
        }
    }

    private void assertTimeIsRight() {
        for (int router = 0; router < 2; router++) {
            try (MongoClient each = MongoClients.create(cluster.uri(router))) {
                MongoDatabase database = each.getDatabase("time");
                Date date = database.getCollection("c")
                        .findOneAndUpdate(
                                doc("{_id: 1}"),
                                doc("{$currentDate: {at: true}}"),
                                new FindOneAndUpdateOptions().upsert(true).returnDocument(ReturnDocument.AFTER))
                        .getDate("at");
                BsonTimestamp time = database.runCommand(doc("{ping: 1}")).get("operationTime", BsonTimestamp.class);
                assertThat(List.of(date.toInstant(), Instant.ofEpochSecond(time.getTime())))
                        .allMatch(shown ->
                                Duration.between(shown, Instant.now()).abs().toMinutes() < 5);
            }
        }
    }

    private Path skew(int process, Duration skew) throws IOException {
        Path draft = Files.writeString(folder.resolve("draft"), Long.toString(skew.toMillis()));
        return Files.move(draft, folder.resolve("skew-" + process), StandardCopyOption.ATOMIC_MOVE);
    }
}

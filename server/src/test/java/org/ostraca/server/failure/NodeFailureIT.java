package org.ostraca.server.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.setKey;
import static org.ostraca.server.harness.Sharding.shardsAsked;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.InsertManyOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.ProcessCluster;

/** Three node processes, of which one at a time dies while clients with default settings go on. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Tag("alone")
class NodeFailureIT {
    @AutoClose
    private ProcessCluster cluster;

    @AutoClose
    private MongoClient client;

    @BeforeAll
    void start(@TempDir Path folder) {
        cluster = new ProcessCluster(folder, "rocksdb", 2);
        client = MongoClients.create(cluster.startAll().uri(0));
    }

    @Test
    void killingAnyNodeLosesAndDoublesNoIncrement() {
        MongoCollection<Document> counters = client.getDatabase("failover").getCollection("counters");
        setKey(client, "shardCollection", counters, "{k: 'hashed'}");
        counters.insertMany(IntStream.range(0, 20)
                .mapToObj(i -> doc("{_id: %d, k: %d, twin: %d, n: 0}", i, i, i))
                .toList());
        List<String> filters = List.of("{k: %d}", "{k: %d}", "{_id: %d}", "{twin: %d}");
        long increments;
        try (Background clients = new Background(8, number -> {
            Document filter = doc(
                    filters.get(number % filters.size()),
                    ThreadLocalRandom.current().nextInt(20));
            assertThat(counters.updateOne(filter, doc("{$inc: {n: 1}}")).getModifiedCount())
                    .isEqualTo(1);
        })) {
            for (int node = 0; node < 3; node++) {
                clients.awaitMore(200);
                cluster.node(node).close();
                clients.awaitMore(200);
                cluster.node(node).start().awaitReady();
            }
            increments = clients.finish();
            System.out.println("Longest pause of a client across three kills: "
                    + clients.longestPause().toMillis() + " ms");
            assertThat(clients.longestPause()).isLessThan(Duration.ofSeconds(5));
        }
        assertThat(all(counters.find()).stream()
                        .mapToLong(counter -> counter.getInteger("n"))
                        .sum())
                .isEqualTo(increments);
    }

    @Test
    void aWriteConcernOfAllReplicasWaitsForTheLastOne() {
        MongoCollection<Document> notes = client.getDatabase("concern").getCollection("notes");
        notes.withWriteConcern(WriteConcern.W3).insertOne(doc("{_id: 1}"));
        cluster.node(2).signal("STOP");
        try {
            notes.insertOne(doc("{_id: 2}"));
            assertFails(64, "not on as many replicas", () -> notes.withWriteConcern(
                            WriteConcern.W3.withWTimeout(2, TimeUnit.SECONDS))
                    .insertOne(doc("{_id: 3}")));
        } finally {
            cluster.node(2).signal("CONT");
        }
        notes.withWriteConcern(WriteConcern.W3).insertOne(doc("{_id: 4}"));

        assertThat(notes.countDocuments()).isEqualTo(4);
    }

    @Test
    void aSecondRouterProcessFollowsAReshard() {
        MongoCollection<Document> people = client.getDatabase("routers").getCollection("people");
        setKey(client, "shardCollection", people, "{first: 'hashed'}");
        people.insertMany(IntStream.range(0, 50)
                .mapToObj(i -> doc("{first: 'f%d', last: 'l%d'}", i, i))
                .toList());
        try (MongoClient second = MongoClients.create(cluster.uri(1))) {
            MongoCollection<Document> stale = second.getDatabase("routers").getCollection("people");
            assertThat(stale.countDocuments()).isEqualTo(50);
            setKey(client, "reshardCollection", people, "{last: 'hashed'}");
            people.insertOne(doc("{first: 'f7', last: 'other'}"));
            assertThat(all(stale.find(doc("{first: 'f7'}")))).hasSize(2);
            assertThat(shardsAsked(stale, doc("{last: 'l7'}"))).hasSize(1);
        }
    }

    @Test
    void aNodeThatLostItsDiskIsRebuiltFromACheckpoint() throws IOException {
        MongoCollection<Document> large = client.getDatabase("rebuild").getCollection("large");
        String text = "x".repeat(100_000);
        for (int batch = 0; batch < 12; batch++) {
            large.insertMany(
                    Stream.generate(() -> new Document("text", text)).limit(100).toList(),
                    new InsertManyOptions().ordered(false));
        }
        // Each node is rebuilt in turn, so in the end no replica is one that took the writes.
        for (int node = 0; node < 3; node++) {
            cluster.node(node).close();
            Files.move(cluster.data(node), cluster.data(node).resolveSibling("lost-" + node));
            cluster.node(node).start().awaitReady();
        }
        assertThat(large.countDocuments(new Document("text", text))).isEqualTo(1_200);
        assertThat(cluster.node(0).output()).containsIgnoringCase("checkpoint");
        large.drop();
    }
}

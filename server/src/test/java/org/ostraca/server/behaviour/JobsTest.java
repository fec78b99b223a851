package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;
import static org.ostraca.server.harness.Sharding.shardsAsked;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.InsertManyOptions;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** Reshards and index builds, with writes, cursors, stale routers and restarts at each of their steps. */
class JobsTest {
    private static final int DOCUMENTS = 300;

    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private MongoCollection<Document> items;

    @BeforeEach
    void fill() {
        CLUSTER.intercept(LocalCluster.Interceptor.NONE);
        items = CLUSTER.sharded("a");
        items.insertMany(
                IntStream.range(0, DOCUMENTS)
                        .mapToObj(i -> doc("{_id: %d, a: %d, b: %d, n: 0}", i, i, i + 1_000))
                        .toList(),
                new InsertManyOptions().ordered(false));
    }

    @Test
    void aRouterWithAStaleCatalogAnswersCorrectly() {
        MongoCollection<Document> stale = CLUSTER.onSecondRouter(items);
        assertThat(stale.countDocuments(doc("{a: 5}"))).isEqualTo(1);
        CLUSTER.reshard(items, "b");
        stale.insertOne(doc("{a: ['no longer the key'], b: 1}"));
        CLUSTER.reshard(items, "_id");
        assertThat(stale.find(doc("{b: 1005}")).first()).containsEntry("a", 5);
        items.drop();
        items.insertOne(doc("{_id: 'new'}"));
        assertThat(all(stale.find())).isEqualTo(docs("[{_id: 'new'}]"));
    }

    @Test
    void writesGoOnThroughReshardsAndEachCountsOnce() {
        items.createIndex(doc("{n: 1}"));
        AtomicLong expected = new AtomicLong();
        try (Background clients = new Background(6, client -> {
            int id = ThreadLocalRandom.current().nextInt(DOCUMENTS);
            Document increment = doc("{$inc: {n: 1}}");
            if (client == 0) {
                assertThat(items.updateMany(doc("{}"), increment).getModifiedCount())
                        .isEqualTo(DOCUMENTS);
                expected.addAndGet(DOCUMENTS);
            } else if (client == 1) {
                assertThat(all(items.find().batchSize(50).map(item -> item.get("_id"))))
                        .hasSize(DOCUMENTS)
                        .doesNotHaveDuplicates();
            } else {
                assertThat(items.updateOne(doc(client % 2 == 0 ? "{a: %d}" : "{_id: %d}", id), increment)
                                .getModifiedCount())
                        .isEqualTo(1);
                expected.incrementAndGet();
            }
        })) {
            for (String key : List.of("b", "_id", "a", "b")) {
                clients.awaitMore(60);
                CLUSTER.reshard(items, key);
            }
            clients.finish();
        }
        assertThat(all(items.find().hint(doc("{n: 1}"))).stream()
                        .mapToLong(item -> item.getInteger("n"))
                        .sum())
                .isEqualTo(expected.get());
        assertThat(items.estimatedDocumentCount()).isEqualTo(DOCUMENTS);
    }

    @Test
    void aMultiWriteThatMeetsAReshardDoesOnlyItsRemainder() {
        LocalCluster.Held late =
                CLUSTER.holdFirst((shard, request) -> shard.equals("shard-2") && request instanceof WriteRequest.Write);
        CompletableFuture<Void> update = Background.start(() -> assertThat(
                        items.updateMany(doc("{}"), doc("{$inc: {n: 1}}")).getModifiedCount())
                .isEqualTo(DOCUMENTS));
        late.awaitArrival();
        Awaitility.await().until(() -> items.countDocuments(doc("{n: 1}")) > 0);
        CLUSTER.reshard(items, "b");
        late.release();
        update.join();
        assertThat(items.countDocuments(doc("{n: 1}"))).isEqualTo(DOCUMENTS);
    }

    @Test
    void aCursorOutlivesAReshard() {
        try (MongoCursor<Document> cursor = items.find().batchSize(0).cursor()) {
            CLUSTER.reshard(items, "b");
            items.deleteMany(doc("{}"));
            assertThat(all(() -> cursor)).hasSize(DOCUMENTS);
        }
    }

    @Test
    void documentsThatWouldCollideStopAReshardAndAreNamed() {
        items.insertMany(docs("[{_id: 'twin', a: 'left', b: 1}, {_id: 'twin', a: 'right', b: 1}]"));
        assertFails(11000, "left", () -> CLUSTER.reshard(items, "b"));
        items.insertOne(doc("{a: 'still writable'}"));
        assertThat(shardsAsked(items, doc("{a: 1}"))).hasSize(1);
        assertThat(items.countDocuments()).isEqualTo(DOCUMENTS + 3);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "INCOMING",
                "COPYING",
                "Load",
                "NextWindow",
                "changes",
                "FENCED",
                "ImportRetries",
                "RETIRED",
                "OPEN"
            })
    void aReshardGoesOnAfterARestartAtAnyStep(String step) {
        LocalCluster.Held scan = step.equals("changes") ? hold("NextWindow") : null;
        LocalCluster.Held held = hold(step);
        CompletableFuture<Void> reshard = Background.start(() -> CLUSTER.reshard(items, "b"));
        if (scan != null) {
            scan.awaitArrival();
            items.updateMany(doc("{}"), doc("{$inc: {b: 5000}}"));
            items.deleteOne(doc("{a: 0}"));
            scan.release();
        }
        held.awaitArrival();
        CLUSTER.restartNode();
        reshard.join();
        // The old coordinator's message arrives after all, and must change nothing.
        held.release();
        int first = scan == null ? 1_000 : 6_001;
        assertThat(all(items.find().sort(doc("{b: 1}")).map(item -> item.getInteger("b"))))
                .isEqualTo(IntStream.range(first, first / 1_000 * 1_000 + DOCUMENTS)
                        .boxed()
                        .toList());
        assertThat(shardsAsked(items, doc("{b: 1}"))).hasSize(1);
        items.insertOne(doc("{b: 1}"));
    }

    @Test
    void anIndexBuildGoesOnAfterARestart() {
        LocalCluster.Held held = hold("Backfill");
        CompletableFuture<Void> build = Background.start(() -> items.createIndex(doc("{b: 1}")));
        held.awaitArrival();
        items.updateOne(doc("{a: 1}"), doc("{$set: {b: -1}}"));
        assertThat(all(items.listIndexes())).hasSize(1);
        CLUSTER.restartNode();
        build.join();
        assertThat(all(items.find().hint(doc("{b: 1}")).sort(doc("{b: 1}"))))
                .hasSize(DOCUMENTS)
                .first()
                .isEqualTo(doc("{_id: 1, a: 1, b: -1, n: 0}"));
    }

    @Test
    void aBlockingBuildHoldsWritesButNotReads() {
        MongoDatabase database = CLUSTER.databaseOf(items);
        LocalCluster.Held held = hold("Backfill");
        CompletableFuture<Void> build = Background.start(() ->
                database.runCommand(doc("{createIndexes: 'c', blocking: true, indexes: [{key: {b: 1}, name: 'b'}]}")));
        held.awaitArrival();
        CompletableFuture<Void> write = Background.start(() -> items.insertOne(doc("{a: 1, b: 1}")));
        assertFails(
                50, "maxTimeMS", () -> database.runCommand(doc("{insert: 'c', documents: [{a: 2}], maxTimeMS: 100}")));
        assertThat(items.countDocuments()).isEqualTo(DOCUMENTS);
        held.release();
        CompletableFuture.allOf(build, write).join();
        assertThat(all(items.find(doc("{b: 1}")).hintString("b"))).hasSize(1);
    }

    /** A step is named by its request, or by the phase that it defines. */
    private static LocalCluster.Held hold(String step) {
        return CLUSTER.holdFirst((shard, request) -> {
            if (request instanceof JobRequest.Define define) {
                return define.phase().name().equals(step);
            }
            if (request instanceof JobRequest.ReadPage page) {
                return page.changed() != null && step.equals("changes");
            }
            return request.getClass().getSimpleName().equals(step);
        });
    }
}

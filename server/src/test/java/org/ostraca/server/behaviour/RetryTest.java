package org.ostraca.server.behaviour;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.shardsAsked;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.SharedSession;
import org.ostraca.storage.EngineKind;

/** A command that is sent again with its session and number applies once, and returns its first result. */
class RetryTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private final SharedSession session = new SharedSession();
    private MongoCollection<Document> items;

    @BeforeEach
    void fill() {
        CLUSTER.intercept(LocalCluster.Interceptor.NONE);
        items = CLUSTER.sharded("k");
        items.insertMany(IntStream.range(0, 30)
                .mapToObj(i -> doc("{_id: %d, k: %d, other: %d, n: 0}", i, i, -i))
                .toList());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "insert: 'c', documents: [{_id: 100, k: 1, other: 1}, {k: 2, other: 2}, {k: 3}, {k: 4}]",
                "update: 'c', updates: [{q: {k: 1}, u: {$inc: {n: 1}}}, {q: {k: 2}, u: {$inc: {n: 1}}}]",
                "insert: 'c', documents: [{k: 1}, {k: 2}, {k: 3}, {k: 4}, {k: 5}, {k: 6}, {k: 7}, {k: 8}, {k: 9}, {k: 10}, {k: 11}]",
                "update: 'c', updates: [{q: {_id: 1}, u: {$inc: {n: 1}}}]",
                "update: 'c', updates: [{q: {n: 0}, u: {$inc: {n: 1}}}]",
                "update: 'c', updates: [{q: {n: 7}, u: {$inc: {n: 1}}, upsert: true}]",
                "delete: 'c', deletes: [{q: {}, limit: 1}]",
                "delete: 'c', deletes: [{q: {_id: 3}, limit: 1}]",
                "findAndModify: 'c', query: {n: 0}, sort: {k: -1}, update: {$inc: {n: 1}}"
            })
    void aRetryOnAnotherRouterOrAfterAReshardChangesNothingMore(String command) {
        List<Document> before = contents();
        Document first = run(CLUSTER.client(), 1, command);
        List<Document> after = contents();
        assertThat(after).isNotEqualTo(before);
        assertThat(run(CLUSTER.secondClient(), 1, command)).isEqualTo(first);
        for (String key : List.of("other", "_id")) {
            CLUSTER.reshard(items, key);
            assertThat(run(CLUSTER.secondClient(), 1, command)).isEqualTo(first);
        }
        assertThat(contents()).isEqualTo(after);
    }

    @Test
    void aRetryThatOvertakesItsFirstTryCannotPickAnotherDocument() {
        String command = "findAndModify: 'c', query: {n: 0}, sort: {k: -1}, update: {$inc: {n: 1}}";
        LocalCluster.Held slow = CLUSTER.holdFirst((shard, request) -> request instanceof WriteRequest.Write);
        CompletableFuture<Void> first = Background.start(() -> run(CLUSTER.client(), 1, command));
        slow.awaitArrival();
        String chosen = shardsAsked(items, doc("{k: 29}")).get(0).getString("shardName");
        int elsewhere = IntStream.range(100, 200)
                .filter(key -> !shardsAsked(items, doc("{k: %d}", key))
                        .get(0)
                        .getString("shardName")
                        .equals(chosen))
                .findFirst()
                .orElseThrow();
        items.insertOne(doc("{k: %d, n: 0}", elsewhere));
        assertThat(run(CLUSTER.secondClient(), 1, command).get("value", Document.class))
                .containsEntry("k", 29);
        slow.release();
        first.join();
        assertThat(items.countDocuments(doc("{n: {$gt: 0}}"))).isEqualTo(1);
    }

    @Test
    void aFirstTryThatArrivesAfterAReshardIsRefusedThoughItsSessionWentOnElsewhere() {
        String command = "update: 'c', updates: [{q: {k: 1, other: -1}, u: {$inc: {n: 1}}}]";
        LocalCluster.Held slow = CLUSTER.holdFirst((shard, request) -> request instanceof WriteRequest.Write);
        CompletableFuture<Void> first =
                Background.start(() -> assertFails(225, "txnNumber", () -> run(CLUSTER.client(), 1, command)));
        slow.awaitArrival();
        run(CLUSTER.secondClient(), 1, command);
        // Equal keys share a shard, so this replaces the record of the update.
        session.run(
                CLUSTER.secondClient(),
                CLUSTER.sharded("k").getNamespace().getDatabaseName(),
                2,
                "insert: 'c', documents: [{k: 1}]");
        Object donor = shardsAsked(items, doc("{k: 1}")).get(0).get("shardName");
        CLUSTER.reshard(items, "other");
        assertThat(shardsAsked(items, doc("{other: -1}")).get(0).get("shardName"))
                .isNotEqualTo(donor);

        slow.release();
        first.exceptionally(failure -> null).join();
        assertThat(items.find(doc("{k: 1}")).first()).containsEntry("n", 1);
        first.join();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "update: 'c', updates: [{q: {_id: 77}, u: {$inc: {n: 1}}}]",
                "update: 'c', updates: [{q: {other: 77}, u: {$inc: {n: 1}}}]",
                "update: 'c', updates: [{q: {k: 77}, u: {$inc: {n: 1}}}]",
                "delete: 'c', deletes: [{q: {_id: 77}, limit: 1}]",
                "findAndModify: 'c', query: {_id: 77}, update: {$inc: {n: 1}}",
                "update: 'absent', updates: [{q: {_id: 77}, u: {$inc: {n: 1}}}]"
            })
    void aWriteThatMatchedNothingDoesNotApplyOnALaterTry(String command) {
        Document first = run(CLUSTER.client(), 1, command);
        Document late = doc("{_id: 77, k: 77, other: 77, n: 0}");
        List<MongoCollection<Document>> both =
                List.of(items, CLUSTER.databaseOf(items).getCollection("absent"));
        both.forEach(collection -> collection.insertOne(late));

        assertThat(run(CLUSTER.secondClient(), 1, command)).isEqualTo(first);
        assertThat(both)
                .allMatch(collection ->
                        late.equals(collection.find(doc("{_id: 77}")).first()));
    }

    @Test
    void statementsOnAMissingCollectionAreRecordedTogether() {
        List<String> asked = new CopyOnWriteArrayList<>();
        CLUSTER.intercept((shard, request, deliver) -> {
            if (request instanceof WriteRequest.Forgo) {
                asked.add(shard);
            }
            return deliver.get();
        });
        String command = "update: 'absent', updates: [" + "{q: {_id: 1}, u: {$inc: {n: 1}}}, ".repeat(20)
                + "{q: {_id: 1}, u: {$inc: {n: 1}}, upsert: true}, {q: {_id: 1}, u: {$inc: {n: 1}}}]";
        Document first = run(CLUSTER.client(), 1, command);
        assertThat(asked).hasSize(3).doesNotHaveDuplicates();

        assertThat(run(CLUSTER.secondClient(), 1, command)).isEqualTo(first).containsEntry("n", 2);
        assertThat(all(CLUSTER.databaseOf(items).getCollection("absent").find()))
                .containsExactly(doc("{_id: 1, n: 2}"));
    }

    @Test
    void aLostReplyIsRetriedOnlyWhereThatIsSafe() {
        loseNextWriteReply();
        assertThat(items.updateOne(doc("{k: 1}"), doc("{$inc: {n: 1}}")).getModifiedCount())
                .isEqualTo(1);
        loseNextWriteReply();
        assertFails(6, "lost", () -> items.updateMany(doc("{k: 1}"), doc("{$inc: {n: 1}}")));
        assertThat(items.find(doc("{k: 1}")).first()).containsEntry("n", 2);
    }

    @Test
    void recordsSurviveARestartAndAnOlderNumberIsRefused() {
        String command = "update: 'c', updates: [{q: {k: 1}, u: {$inc: {n: 1}}}]";
        run(CLUSTER.client(), 5, command);
        CLUSTER.restartNode();
        run(CLUSTER.client(), 5, command);
        run(CLUSTER.client(), 6, command);
        assertFails(225, "txnNumber", () -> run(CLUSTER.client(), 5, command));
        assertThat(items.find(doc("{k: 1}")).first()).containsEntry("n", 2);
    }

    private static void loseNextWriteReply() {
        AtomicBoolean lost = new AtomicBoolean();
        CLUSTER.intercept((shard, request, deliver) -> request instanceof WriteRequest.Write && !lost.getAndSet(true)
                ? deliver.get()
                        .<Record>thenCompose(
                                reply -> failedFuture(ErrorCode.HOST_UNREACHABLE.error("The reply was lost")))
                : deliver.get());
    }

    private List<Document> contents() {
        return all(items.find().sort(doc("{_id: 1}")));
    }

    private Document run(MongoClient client, long number, String command) {
        return session.run(client, items.getNamespace().getDatabaseName(), number, command);
    }
}

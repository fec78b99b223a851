package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** A command that waits holds up no other, and its time limits end the wait. */
class WaitingTest {

    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 1);

    private static final int WAITERS = 80;

    private final ClientSession holder = CLUSTER.client().startSession();
    private final MongoDatabase database = CLUSTER.newDatabase();
    private final MongoCollection<Document> items = database.getCollection("c");

    @BeforeEach
    void fill() {
        items.insertOne(doc("{_id: 1, n: 0}"));
    }

    @AfterEach
    void letAllGoOn() {
        CLUSTER.intercept(LocalCluster.Interceptor.NONE);
        holder.close();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{update: 'c', updates: [{q: {}, u: {$inc: {n: 1}}, multi: true}]}",
                "{aggregate: 'c', pipeline: [{$merge: {into: 'c', whenMatched: [{$set: {n: {$add: ['$n', 1]}}}]}}], cursor: {}}"
            })
    void writesThatWaitForALockHoldUpNoQuery(String write) {
        MongoCollection<Document> other = database.getCollection("other");
        other.insertMany(docs("[{a: 1}, {a: 2}]"));
        lock();
        AtomicInteger arrived = new AtomicInteger();
        CLUSTER.intercept((shard, request, deliver) -> {
            if (request instanceof WriteRequest.Write) {
                arrived.incrementAndGet();
            }
            return deliver.get();
        });
        List<CompletableFuture<Void>> waiting = Stream.generate(
                        () -> Background.start(() -> database.runCommand(doc(write))))
                .limit(WAITERS)
                .toList();
        Shards.await(() -> arrived.get() >= WAITERS);

        assertThat(all(other.find(doc("{a: {$gt: 0}}")).sort(doc("{a: -1}")).maxTime(20, TimeUnit.SECONDS)))
                .hasSize(2);
        assertThat(waiting).noneMatch(CompletableFuture::isDone);

        holder.commitTransaction();
        waiting.forEach(CompletableFuture::join);
        assertThat(items.find().first()).containsEntry("n", WAITERS + 1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "find: 'c'",
                "count: 'c'",
                "aggregate: 'c', pipeline: [{$sort: {n: 1}}], cursor: {}",
                "insert: 'c', documents: [{}]",
                "update: 'c', updates: [{q: {}, u: {$inc: {n: 1}}, multi: true}]",
                "findAndModify: 'c', query: {_id: 1}, remove: true",
                "listCollections: 1",
                "createIndexes: 'c', indexes: [{key: {n: 1}, name: 'n'}]"
            })
    void maxTimeMsEndsTheWaitForAGroupThatDoesNotAnswer(String command) {
        CompletableFuture<Void> healed = silence();
        try {
            assertFails(50, "maxTimeMS", () -> database.runCommand(doc("{" + command + ", maxTimeMS: 50}")));
        } finally {
            healed.complete(null);
        }
    }

    @Test
    void soDoesWtimeout() {
        CompletableFuture<Void> healed = silence();
        try {
            assertFails(64, "may or may not", () -> items.withWriteConcern(
                            WriteConcern.MAJORITY.withWTimeout(50, TimeUnit.MILLISECONDS))
                    .insertOne(doc("{}")));
        } finally {
            healed.complete(null);
        }
    }

    @Test
    void aWriteThatGaveUpOnALockDoesNotApplyLater() {
        lock();
        for (boolean multi : List.of(false, true)) {
            assertFails(
                    50,
                    "",
                    () -> database.runCommand(doc(
                            "{update: 'c', updates: [{q: {_id: 1}, u: {$inc: {n: 100}}, multi: %b}], maxTimeMS: 20}",
                            multi)));
        }
        holder.commitTransaction();
        items.updateMany(doc("{}"), doc("{$inc: {n: 10}}"));

        assertThat(items.find().first()).containsEntry("n", 11);
    }

    @Test
    void moreCopiesThanThereAreReplicasIsAWriteConcernError() {
        assertFails(100, "has 1 replicas", () -> items.withWriteConcern(new WriteConcern(5))
                .insertOne(doc("{_id: 2}")));

        assertThat(items.countDocuments())
                .as("The write itself stands, as on MongoDB")
                .isEqualTo(2);
    }

    private void lock() {
        holder.startTransaction();
        items.updateOne(holder, doc("{_id: 1}"), doc("{$inc: {n: 1}}"));
    }

    /** No request is delivered until the future completes. */
    private static CompletableFuture<Void> silence() {
        CompletableFuture<Void> healed = new CompletableFuture<>();
        CLUSTER.intercept((shard, request, deliver) ->
                healed.thenCompose(now -> deliver.get().thenApply(Record.class::cast)));
        return healed;
    }
}

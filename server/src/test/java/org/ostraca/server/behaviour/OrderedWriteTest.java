package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.InsertManyOptions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.SharedSession;
import org.ostraca.storage.EngineKind;

/** An ordered command on several shards does what it does on one, without a round trip for each change of shard. */
class OrderedWriteTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 3);

    private final SharedSession session = new SharedSession();

    @BeforeEach
    void interceptNothing() {
        CLUSTER.intercept(LocalCluster.Interceptor.NONE);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void randomCommandsEndAsOnAnUnshardedCollection(boolean uniqueAcrossShards) {
        MongoCollection<Document> sharded = CLUSTER.sharded("k");
        MongoCollection<Document> whole = CLUSTER.databaseOf(sharded).getCollection("whole");
        if (uniqueAcrossShards) {
            List.of(sharded, whole)
                    .forEach(collection -> collection.createIndex(doc("{u: 1}"), new IndexOptions().unique(true)));
        }
        Random random = new Random(7);
        for (int round = 0; round < 60; round++) {
            int kind = round % 3;
            String statements = IntStream.range(0, 5 + random.nextInt(60))
                    .mapToObj(i -> statement(kind, random))
                    .collect(Collectors.joining(", "));
            String command = List.of(
                            "insert: '%s', documents: [%s]",
                            "update: '%s', updates: [%s]", "delete: '%s', deletes: [%s]")
                    .get(kind);
            assertThat(outcome(sharded, command, statements))
                    .as("Round %d", round)
                    .isEqualTo(outcome(whole, command, statements));
        }
    }

    private static String statement(int kind, Random random) {
        String key = "_id: %1$d, k: %1$d".formatted(random.nextInt(1_000));
        int unique = random.nextInt(4_000);
        return switch (kind) {
            case 0 -> "{%s, u: %d, n: %s}".formatted(key, unique, random.nextInt(10) == 0 ? "'text'" : "0");
            case 1 ->
                "{q: {%s}, u: {$inc: {n: 1}, $set: {u: %d}}, upsert: %b}".formatted(key, unique, random.nextBoolean());
            default -> "{q: {%s}, limit: 1}".formatted(key);
        };
    }

    private static List<Object> outcome(MongoCollection<Document> collection, String command, String statements) {
        Document reply = CLUSTER.databaseOf(collection)
                .runCommand(Document.parse(
                        "{" + command.formatted(collection.getNamespace().getCollectionName(), statements) + "}"));
        return Arrays.asList(
                reply.get("n"),
                reply.get("nModified"),
                reply.get("upserted"),
                reply.getList("writeErrors", Document.class, List.of()).stream()
                        .map(error -> List.of(error.get("index"), error.get("code")))
                        .toList(),
                collection.find().sort(doc("{_id: 1}")).into(new ArrayList<>()));
    }

    @Test
    void eachShardIsSentOneWriteAndTheEventsKeepTheOrder() {
        MongoCollection<Document> items = CLUSTER.sharded("k");
        items.insertOne(doc("{_id: -1, k: -1}"));
        AtomicInteger writes = new AtomicInteger();
        CLUSTER.holdFirst((shard, request) -> request instanceof WriteRequest.Write && writes.incrementAndGet() < 0);
        List<Integer> ids =
                IntStream.range(0, 100).map(i -> i * 37 % 100).boxed().toList();
        try (var events = items.watch().cursor()) {
            items.insertMany(
                    ids.stream().map(id -> doc("{_id: %d, k: %d}", id, id)).toList());
            assertThat(ids.stream().map(id -> events.next().getFullDocument().getInteger("_id")))
                    .isEqualTo(ids);
        }
        assertThat(writes).hasValue(3);
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                TransactionRequest.Prepare.class,
                TransactionRequest.Decide.class,
                TransactionRequest.Finish.class
            })
    void aRetryBesideTheCommitOfItsFirstTryAppliesEachStatementOnce(Class<?> step) {
        MongoCollection<Document> items = CLUSTER.sharded("k");
        items.insertMany(
                IntStream.range(0, 30)
                        .mapToObj(i -> doc("{_id: %d, k: %d, n: 0}", i, i))
                        .toList(),
                new InsertManyOptions().ordered(false));
        String command = IntStream.range(0, 30)
                .mapToObj("{q: {k: %d}, u: {$inc: {n: 1}}}"::formatted)
                .collect(Collectors.joining(", ", "update: 'c', updates: [", "]"));
        String database = items.getNamespace().getDatabaseName();
        LocalCluster.Held slow = CLUSTER.holdFirst((shard, request) -> step.isInstance(request));
        CompletableFuture<Void> first = Background.start(() ->
                assertThat(session.run(CLUSTER.client(), database, 1, command)).containsEntry("nModified", 30));
        slow.awaitArrival();
        LocalCluster.Held retry = CLUSTER.holdFirst((shard, request) -> request instanceof WriteRequest.Write);
        CompletableFuture<Void> second =
                Background.start(() -> assertThat(session.run(CLUSTER.secondClient(), database, 1, command))
                        .containsEntry("nModified", 30));
        retry.awaitArrival();
        retry.release();
        slow.release();
        CompletableFuture.allOf(first, second).join();
        assertThat(items.distinct("n", Integer.class)).containsExactly(1);
    }
}

package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Errors.assertTransient;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.ClientSessionOptions;
import com.mongodb.MongoWriteException;
import com.mongodb.ReadConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.UpdateOptions;
import com.mongodb.client.result.UpdateResult;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** Transactions as an application sees them. */
class TransactionTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private static final int ACCOUNTS = 12;

    private final ClientSession session = CLUSTER.client().startSession();
    private final ClientSession rival = CLUSTER.client().startSession();
    private MongoCollection<Document> accounts;
    private MongoDatabase database;

    @BeforeEach
    void fill() {
        accounts = CLUSTER.sharded("_id");
        database = CLUSTER.databaseOf(accounts);
        accounts.insertMany(IntStream.range(0, ACCOUNTS)
                .mapToObj(i -> doc("{_id: %d, n: 0}", i))
                .toList());
    }

    @AfterEach
    void leaveNothing() {
        session.close();
        rival.close();
        CLUSTER.awaitNoTransactions();
    }

    @Test
    void ownWritesAreSeenInsideAndNowhereElseUntilTheCommit() {
        MongoCollection<Document> notes = database.getCollection("notes");
        accounts.createIndex(doc("{tags: 1}"));
        session.startTransaction();
        accounts.updateMany(session, doc("{}"), doc("{$inc: {n: 1}}"));
        accounts.deleteOne(session, doc("{_id: 0}"));
        accounts.insertOne(session, doc("{_id: 50, n: 5, tags: ['a', 'b']}"));
        accounts.findOneAndUpdate(session, doc("{n: 5}"), doc("{$inc: {n: 1}}"));
        notes.insertOne(session, doc("{_id: 1, account: 50}"));

        assertThat(all(accounts.find(session)
                        .sort(doc("{_id: -1}"))
                        .batchSize(2)
                        .map(found -> found.get("n"))))
                .hasSize(ACCOUNTS)
                .startsWith(6)
                .containsOnly(6, 1);
        assertThat(accounts.countDocuments(session, doc("{tags: {$gte: 'a'}}"))).isEqualTo(1);
        assertThat(all(accounts.distinct(session, "n", Integer.class))).containsOnly(1, 6);
        List<Document> join = docs(
                "[{$lookup: {from: 'c', localField: 'account', foreignField: '_id', as: 'a'}}, {$project: {n: '$a.n'}}]");
        assertThat(all(notes.aggregate(session, join))).isEqualTo(docs("[{_id: 1, n: [6]}]"));
        assertThat(total(rival)).isZero();
        assertThat(notes.countDocuments()).isZero();

        session.commitTransaction();
        assertThat(total(rival)).isEqualTo(17);
        assertThat(all(CLUSTER.onSecondRouter(notes).aggregate(join))).isEqualTo(docs("[{_id: 1, n: [6]}]"));
        assertThat(accounts.estimatedDocumentCount()).isEqualTo(ACCOUNTS);
    }

    @Test
    void anAbortLeavesNothing() {
        session.startTransaction();
        accounts.deleteMany(session, doc("{}"));
        session.abortTransaction();
        assertThat(accounts.updateMany(doc("{}"), doc("{$inc: {n: 1}}")).getModifiedCount())
                .isEqualTo(ACCOUNTS);
    }

    @Test
    void everyReadSeesTheSnapshotOfTheFirst() {
        session.startTransaction();
        accounts.find(session, doc("{_id: 0}")).first();
        rival.withTransaction(() -> {
            accounts.updateMany(rival, doc("{}"), doc("{$inc: {n: 1}}"));
            return accounts.updateMany(rival, doc("{}"), doc("{$inc: {n: 1}}"));
        });
        accounts.insertOne(doc("{_id: 99, n: 1}"));
        assertThat(total(session)).isZero();
        session.commitTransaction();
        assertThat(total(session)).isEqualTo(2 * ACCOUNTS + 1);
    }

    @Test
    void aLockedOrNewerDocumentIsAConflictThatEndsTheTransaction() {
        session.startTransaction();
        add(session, 1, 1);
        rival.startTransaction();
        add(rival, 2, 1);
        assertTransient(112, () -> add(rival, 1, 1));
        assertTransient(251, rival::commitTransaction);

        accounts.updateOne(doc("{_id: 2}"), doc("{$inc: {n: 10}}"));
        assertTransient(112, () -> add(session, 2, 1));
        assertTransient(251, () -> add(session, 3, 1));
        session.abortTransaction();
        assertThat(total(session)).isEqualTo(10);
    }

    @Test
    void writeSkewIsPossible() {
        for (ClientSession each : List.of(session, rival)) {
            each.startTransaction();
            assertThat(total(each)).isZero();
        }
        add(session, 1, 1);
        add(rival, 2, 1);
        session.commitTransaction();
        rival.commitTransaction();
        assertThat(total(session)).isEqualTo(2);
    }

    @Test
    void aPlainWriteWaitsForALockAndHoldsUpNoOther() {
        session.startTransaction();
        add(session, 1, 1);
        assertFails(
                50,
                "",
                () -> database.runCommand(
                        doc("{update: 'c', updates: [{q: {_id: 1}, u: {$inc: {n: 100}}}], maxTimeMS: 100}")));
        CompletableFuture<Void> one =
                Background.start(() -> accounts.updateOne(doc("{_id: 1}"), doc("{$inc: {n: 10}}")));
        CompletableFuture<Void> many =
                Background.start(() -> accounts.updateMany(doc("{_id: {$in: [0, 1]}}"), doc("{$inc: {n: 100}}")));
        IntStream.range(2, ACCOUNTS).forEach(id -> accounts.deleteOne(doc("{_id: %d}", id)));
        assertThat(List.of(one, many)).noneMatch(CompletableFuture::isDone);
        session.commitTransaction();
        CompletableFuture.allOf(one, many).join();
        assertThat(total(session)).isEqualTo(211);
    }

    @Test
    void transfersKeepTheirTotalInEverySnapshot() {
        try (Background transfers = new Background(
                        4,
                        client -> transfer(
                                ThreadLocalRandom.current().nextInt(ACCOUNTS),
                                ThreadLocalRandom.current().nextInt(ACCOUNTS)));
                Background audits = new Background(1, client -> assertThat(all(CLUSTER.onSecondRouter(accounts)
                                        .withReadConcern(ReadConcern.SNAPSHOT)
                                        .find()
                                        .batchSize(5))
                                .stream()
                                .mapToInt(account -> account.getInteger("n"))
                                .sum())
                        .isZero())) {
            transfers.awaitMore(150);
            audits.awaitMore(1);
            transfers.finish();
            audits.finish();
        }
    }

    @Test
    void transactionsAndPlainWritesToTheSameDocumentsAllGetTheirTurn() {
        try (Background plain = new Background(
                        6, client -> accounts.updateOne(doc("{_id: %d}", client % 2), doc("{$inc: {n: 1}}")));
                Background transfers = new Background(2, client -> transfer(0, 1))) {
            plain.awaitMore(50);
            transfers.awaitMore(30);
            plain.awaitMore(50);
            transfers.finish();
            long increments = plain.finish();
            assertThat(total(session)).isEqualTo(increments);
        }
    }

    @Test
    void aDocumentThatPlainWritesKeepChangingIsLeftAloneForTheNextTry() {
        AtomicInteger tries = new AtomicInteger();
        try (Background plain =
                new Background(4, client -> accounts.updateOne(doc("{_id: 0}"), doc("{$inc: {n: 1}}")))) {
            session.withTransaction(() -> {
                assertThat(tries.incrementAndGet()).isLessThan(20);
                // Reads of the other shards leave the plain writes time to come between.
                IntStream.range(0, 3).forEach(read -> total(session));
                if (tries.get() == 1) {
                    plain.awaitMore(10);
                }
                return add(session, 0, 1);
            });
            long increments = plain.finish();
            assertThat(total(session)).isEqualTo(increments + 1);
        }
    }

    @Test
    void newCollectionsNeedNoSecondTry() {
        MongoCollection<Document> indexed = database.getCollection("indexed");
        indexed.createIndex(doc("{a: 1}"), new IndexOptions().unique(true));
        MongoCollection<Document> sharded = CLUSTER.sharded("a");
        session.startTransaction();
        assertThat(database.getCollection("implicit").find(session).first()).isNull();
        database.createCollection(session, "explicit");
        database.getCollection("withIndex").createIndex(session, doc("{a: 1}"));
        List<MongoCollection<Document>> collections = Stream.concat(
                        Stream.of(indexed, sharded),
                        Stream.of("implicit", "explicit", "withIndex").map(database::getCollection))
                .toList();
        for (MongoCollection<Document> collection : collections) {
            collection.insertOne(session, doc("{a: 1}"));
            collection.updateOne(session, doc("{a: 2}"), doc("{$set: {b: 1}}"), new UpdateOptions().upsert(true));
        }
        session.commitTransaction();
        assertThat(collections).allMatch(collection -> collection.countDocuments(doc("{a: {$gt: 0}}")) == 2);
    }

    @Test
    void aCollectionAndThenItsIndexAreMadeInOneTransaction() {
        MongoCollection<Document> made = database.getCollection("made");
        session.startTransaction();
        database.createCollection(session, "made");
        made.createIndex(session, doc("{a: 1}"));
        made.insertOne(session, doc("{a: 1}"));
        session.commitTransaction();
        assertThat(all(made.find().hintString("a_1"))).hasSize(1);
    }

    @Test
    void aFailedStatementAbortsAndIsNotCalledTransient() {
        session.startTransaction();
        add(session, 1, 1);
        assertThatThrownBy(() -> accounts.insertOne(session, doc("{_id: 2}")))
                .isInstanceOfSatisfying(MongoWriteException.class, error -> {
                    assertThat(error.getCode()).isEqualTo(11000);
                    assertThat(error.getErrorLabels()).isEmpty();
                });
        assertTransient(251, session::commitTransaction);
        assertThat(total(session)).isZero();
    }

    @Test
    void aNewDefinitionAbortsTheTransactionsThatWroteToTheCollection() {
        session.startTransaction();
        accounts.updateMany(session, doc("{}"), doc("{$inc: {n: 1}}"));
        accounts.createIndex(doc("{n: 1}"));
        assertTransient(251, session::commitTransaction);
        assertThat(total(session)).isZero();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{aggregate: 'c', pipeline: [{$out: 'd'}], cursor: {}}",
                "{aggregate: 'c', pipeline: [{$merge: 'd'}], cursor: {}}",
                "{drop: 'c'}",
                "{createIndexes: 'c', indexes: [{key: {n: 1}, name: 'n'}]}"
            })
    void whatCannotBeRolledBackIsRefused(String command) {

        session.startTransaction();
        assertFails(263, "", () -> database.runCommand(session, doc(command)));
        assertThat(all(database.listCollectionNames())).containsOnly("c");
    }

    @Test
    void aTransactionPastTheSizeLimitIsRefused() {
        MongoCollection<Document> large = database.getCollection("large");
        String text = "x".repeat(7 << 20);
        session.startTransaction();
        large.insertOne(session, new Document("text", text));
        large.insertOne(session, new Document("text", text));
        large.insertOne(session, new Document("text", text));
        large.insertOne(session, new Document("text", text));
        session.commitTransaction();
        session.startTransaction();
        for (int i = 0; i < 4; i++) {
            large.insertOne(session, new Document("text", text));
        }
        assertFails(257, "at most 32 MB", () -> large.insertOne(session, new Document("text", text)));
        assertThat(large.countDocuments()).isEqualTo(4);
    }

    @Test
    void anAbandonedTransactionExpiresAfterAMinute() {
        session.startTransaction();
        add(session, 1, 1);
        CLUSTER.skipSeconds(30);
        add(session, 1, 1);
        CLUSTER.skipSeconds(31);
        add(rival, 1, 10);
        assertTransient(251, session::commitTransaction);
        assertThat(total(session)).isEqualTo(10);
    }

    @Test
    void oldVersionsGoAfterAMinuteUnlessACursorNeedsThem() {
        MongoCollection<Document> counters = database.getCollection("counters");
        counters.insertMany(docs("[{_id: 1, n: 0}, {_id: 2, n: 0}, {_id: 3, n: 0}]"));
        try (ClientSession snapshot = CLUSTER.client()
                .startSession(ClientSessionOptions.builder().snapshot(true).build())) {
            try (MongoCursor<Document> cursor =
                    counters.find(snapshot).batchSize(1).cursor()) {
                counters.updateMany(doc("{}"), doc("{$inc: {n: 1}}"));
                CLUSTER.skipSeconds(70);
                counters.deleteOne(doc("{_id: 3}"));
                assertThat(all(() -> cursor)).extracting("n").containsExactly(0, 0, 0);
            }
            Awaitility.await().untilAsserted(() -> {
                CLUSTER.skipSeconds(5);
                assertFails(239, "no longer kept", () -> counters.find(snapshot).first());
            });
        }
    }

    @Test
    void aCausalSessionSeesItsWritesThroughAnotherRouter() {
        add(session, 1, 7);
        try (ClientSession follower = CLUSTER.secondClient().startSession()) {
            follower.advanceClusterTime(session.getClusterTime());
            follower.advanceOperationTime(session.getOperationTime());
            assertThat(CLUSTER.onSecondRouter(accounts)
                            .withReadConcern(ReadConcern.MAJORITY)
                            .find(follower, doc("{_id: 1}"))
                            .first())
                    .containsEntry("n", 7);
        }
    }

    @Test
    void aSnapshotIsAheadOfTheClientsClusterTime() {
        BsonTimestamp ahead = new BsonTimestamp(
                session.withTransaction(() -> {
                                    total(session);
                                    return session.getOperationTime();
                                })
                                .getTime()
                        + 2,
                1);
        rival.advanceClusterTime(session.getClusterTime().clone().append("clusterTime", ahead));
        Document reply = database.runCommand(rival, doc("{find: 'c', readConcern: {level: 'snapshot'}}"));
        assertThat(reply.getEmbedded(List.of("cursor", "atClusterTime"), BsonTimestamp.class))
                .isGreaterThan(ahead);
    }

    private void transfer(int from, int to) {
        try (ClientSession own = CLUSTER.client().startSession()) {
            own.withTransaction(() -> {
                int balance = accounts.find(own, doc("{_id: %d}", from)).first().getInteger("n");
                accounts.updateOne(own, doc("{_id: %d}", from), doc("{$set: {n: %d}}", balance - 1));
                return add(own, to, 1);
            });
        }
    }

    private UpdateResult add(ClientSession in, int id, int amount) {
        return accounts.updateOne(in, doc("{_id: %d}", id), doc("{$inc: {n: %d}}", amount));
    }

    private long total(ClientSession in) {
        return accounts.aggregate(in, docs("[{$group: {_id: null, n: {$sum: '$n'}}}]"))
                .first()
                .getInteger("n");
    }
}

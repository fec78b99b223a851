package org.ostraca.server.behaviour;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Errors.assertTransient;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;
import static org.ostraca.server.harness.Sharding.keyOnEachShard;

import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.changestream.ChangeStreamDocument;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.link.Request;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.SharedSession;
import org.ostraca.storage.EngineKind;

/** Two-phase commit, stopped at each of its messages. Shard 1 takes the first write, so it decides. */
class CommitTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private final SharedSession session = new SharedSession();
    private final List<Request<?>> steps = new CopyOnWriteArrayList<>();
    private MongoCollection<Document> items;
    private List<Integer> keys;
    private String recoveryToken;

    @BeforeEach
    void create() {
        CLUSTER.intercept((shard, request, deliver) -> {
            if (request instanceof TransactionRequest.Prepare || request instanceof TransactionRequest.Decide) {
                steps.add(request);
            }
            return deliver.get();
        });
        items = CLUSTER.sharded("k");
        keys = keyOnEachShard(items, "k");
    }

    @AfterEach
    void leaveNothing() {
        CLUSTER.intercept(LocalCluster.Interceptor.NONE);
        CLUSTER.awaitNoTransactions();
    }

    @Test
    void oneShardCommitsInOneStep() {
        insert(session, 0, 0);
        commit(CLUSTER.client());
        assertThat(steps).singleElement().isInstanceOfSatisfying(TransactionRequest.Decide.class, decide -> assertThat(
                        decide.prepared())
                .isEmpty());
        assertThat(items.countDocuments()).isEqualTo(2);
    }

    @Test
    void severalShardsCommitAtOneTimeAboveEveryPrepare() {
        insert(session, 0, 1, 2);
        assertThat(recoveryToken).contains("shard-1");
        long ahead = new HybridClock(SystemEnv.INSTANCE).next() + 3 * HybridClock.ONE_SECOND;
        CLUSTER.intercept(
                (shard, request, deliver) -> request instanceof TransactionRequest.Prepare && shard.equals("shard-3")
                        ? deliver.get().thenApply(prepared -> new TransactionRequest.Time(ahead))
                        : deliver.get());
        try (MongoCursor<ChangeStreamDocument<Document>> events = items.watch().cursor()) {
            commit(CLUSTER.client());
            long time = events.next().getClusterTime().getValue();
            assertThat(time).isGreaterThan(ahead);
            assertThat(countAt(time - 1)).isZero();
            assertThat(countAt(time)).isEqualTo(3);
        }
    }

    @Test
    void aReadWaitsForAPreparedWriteOnlyIfItCouldSeeIt() {
        long before = new HybridClock(SystemEnv.INSTANCE).next() - 1;
        insert(session, 0, 1);
        LocalCluster.Held finish = CLUSTER.holdFirst((shard, request) -> request instanceof TransactionRequest.Finish);
        commit(CLUSTER.client());
        finish.awaitArrival();
        assertThat(countAt(before)).isZero();
        assertThat(items.countDocuments(doc("{k: %d}", keys.get(1)))).isEqualTo(1);
    }

    @Test
    void aSnapshotReadWaitsForAPreparedWriteBelowIt() {
        insert(session, 0, 1);
        LocalCluster.Held decided =
                CLUSTER.holdFirstReply((shard, request) -> request instanceof TransactionRequest.Decide);
        CompletableFuture<Void> commit = Background.start(() -> commit(CLUSTER.client()));
        decided.awaitArrival();
        assertThat(items.withReadConcern(ReadConcern.SNAPSHOT).countDocuments()).isEqualTo(2);
        decided.release();
        commit.join();
    }

    @Test
    void noWriteGoesBelowATimeThatWasRead() {
        long ahead = new HybridClock(SystemEnv.INSTANCE).next() + 6 * HybridClock.ONE_SECOND;
        CLUSTER.ask(
                        "shard-1",
                        new ChangeRequest.ReadChanges(
                                new ChangeRequest.Watched("none", null),
                                new ChangeRequest.Place(ahead - 1, 0),
                                ahead,
                                false,
                                false))
                .join();
        items.insertOne(doc("{k: %d}", keys.get(0)));
        assertThat(countAt(ahead)).isZero();
    }

    @Test
    void aCommitIsRetriedOnAnyRouterAndAfterARestart() {
        insert(session, 0, 1, 2);
        LocalCluster.Held decided =
                CLUSTER.holdFirstReply((shard, request) -> request instanceof TransactionRequest.Decide);
        decided.lose();
        commit(CLUSTER.client());
        commit(CLUSTER.client());
        commit(CLUSTER.secondClient());
        CLUSTER.awaitNoTransactions();
        CLUSTER.restartNode();
        commit(CLUSTER.secondClient());
        assertThat(items.countDocuments()).isEqualTo(3);
    }

    @Test
    void aCommitOfUnknownOutcomeIsLabelledSoAndMayBeSentAgain() {
        try (ClientSession driver = CLUSTER.client().startSession()) {
            driver.startTransaction();
            keys.forEach(key -> items.insertOne(driver, doc("{k: %d}", key)));
            CLUSTER.intercept((shard, request, deliver) -> request instanceof TransactionRequest.Decide
                            || request instanceof TransactionRequest.Resolve
                    ? deliver.get()
                            .<Record>thenCompose(reply -> failedFuture(ErrorCode.MAX_TIME_MS_EXPIRED.error("late")))
                    : deliver.get());
            assertThatThrownBy(driver::commitTransaction)
                    .isInstanceOfSatisfying(MongoException.class, error -> assertThat(error.getErrorLabels())
                            .containsExactly(MongoException.UNKNOWN_TRANSACTION_COMMIT_RESULT_LABEL));
            CLUSTER.intercept(LocalCluster.Interceptor.NONE);
            driver.commitTransaction();
        }
        assertThat(items.countDocuments()).isEqualTo(3);
    }

    @Test
    void anotherRouterThatAsksFirstAbortsForGood() {
        insert(session, 0, 1);
        assertTransient(251, () -> commit(CLUSTER.secondClient()));
        assertTransient(251, () -> commit(CLUSTER.client()));
        assertThat(items.countDocuments()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"abortTransaction", "commitTransaction"})
    void anotherRouterFreesTheLocksOnEveryShardWithoutWaitingForTheExpiry(String command) {
        insert(session, 0, 1, 2);
        assertTransient(
                251,
                () -> session.run(
                        CLUSTER.secondClient(),
                        "admin",
                        1,
                        command + ": 1, autocommit: false, recoveryToken: " + recoveryToken));
        CLUSTER.awaitNoTransactions();
    }

    @Test
    void anAbortOnAnotherRouterLeavesACommitWhole() {
        insert(session, 0, 1, 2);
        LocalCluster.Held decided =
                CLUSTER.holdFirstReply((shard, request) -> request instanceof TransactionRequest.Decide);
        CompletableFuture<Void> commit = Background.start(() -> commit(CLUSTER.client()));
        decided.awaitArrival();
        assertTransient(
                251, () -> session.run(CLUSTER.secondClient(), "admin", 1, "abortTransaction: 1, autocommit: false"));
        CLUSTER.awaitNoTransactions();
        decided.release();
        commit.join();
        assertThat(items.countDocuments()).isEqualTo(3);
    }

    @Test
    void aPreparedShardThatHearsNothingHasTheTransactionAborted() {
        insert(session, 0, 1, 2);
        LocalCluster.Held decide = CLUSTER.holdFirst((shard, request) -> request instanceof TransactionRequest.Decide);
        CompletableFuture<Void> commit = Background.start(() -> assertTransient(251, () -> commit(CLUSTER.client())));
        decide.awaitArrival();
        CLUSTER.awaitNoTransactions();
        decide.release();
        commit.join();
        assertThat(items.countDocuments()).isZero();
    }

    @Test
    void aNewLeaderKeepsPreparedLocksAndTheDecisionWaitsForIt() {
        insert(session, 0, 1);
        CLUSTER.intercept((shard, request, deliver) ->
                request instanceof TransactionRequest.Finish || request instanceof TransactionRequest.Resolve
                        ? failedFuture(ErrorCode.INTERNAL_ERROR.error("cut off"))
                        : deliver.get());
        commit(CLUSTER.client());
        CLUSTER.restartNode();
        assertFails(50, "", () -> CLUSTER.databaseOf(items)
                .runCommand(doc("{insert: 'c', documents: [{_id: 1, k: %d}], maxTimeMS: 1500}", keys.get(1))));
        CLUSTER.intercept(LocalCluster.Interceptor.NONE);
        assertFails(11000, "", () -> items.insertOne(doc("{_id: 1, k: %d}", keys.get(1))));
        assertThat(items.countDocuments()).isEqualTo(2);
    }

    @Test
    void aNewLeaderRefusesTheStatementsAndTheCommitOfAnOpenTransaction() {
        SharedSession other = new SharedSession();
        insert(other, 2);
        insert(session, 0, 1);
        CLUSTER.restartNode();
        assertTransient(
                251,
                () -> other.run(
                        CLUSTER.client(),
                        database(),
                        1,
                        "insert: 'c', documents: [{k: %d}], autocommit: false".formatted(keys.get(2))));
        assertTransient(251, () -> commit(CLUSTER.client()));
        assertThat(items.countDocuments()).isZero();
    }

    @Test
    void aShardThatLosesItsFirstWriteCannotCommitOnlyItsSecond() {
        items.createIndex(doc("{u: 1}"), new IndexOptions().unique(true));
        int guardedOnSecond = IntStream.range(0, 100)
                .filter(u -> guardShard(u).equals("shard-2"))
                .findFirst()
                .orElseThrow();
        LocalCluster.Held first = CLUSTER.holdFirstReply(
                (shard, request) -> shard.equals("shard-2") && request instanceof WriteRequest.Write);
        LocalCluster.Held cause = CLUSTER.holdFirstReply(
                (shard, request) -> shard.equals("shard-1") && request instanceof WriteRequest.Write);
        CompletableFuture<Void> attempt = Background.start(() -> assertTransient(251, () -> {
            session.run(
                    CLUSTER.client(),
                    database(),
                    1,
                    "insert: 'c', ordered: false, documents: [{k: %d, u: %d}, {k: %d, u: -1}], startTransaction: true, autocommit: false"
                            .formatted(keys.get(0), guardedOnSecond, keys.get(1)));
            session.run(CLUSTER.client(), "admin", 1, "commitTransaction: 1, autocommit: false");
        }));
        first.awaitArrival();
        cause.awaitArrival();
        CLUSTER.ask("shard-2", new TransactionRequest.Resolve(new TransactionId(session.id(), 1), false))
                .join();
        cause.release();
        first.release();
        attempt.join();
        assertThat(items.countDocuments()).isZero();
    }

    /** Decision shards on different nodes have different clocks, which may well give the same time. */
    @Test
    void twoTransactionsThatCommitAtOneTimeAreBothInTheChangeLog() {
        SharedSession other = new SharedSession();
        insert(session, 0, 2);
        other.run(
                CLUSTER.client(),
                database(),
                1,
                "insert: 'c', documents: [{k: %d}, {_id: 'other', k: %d}], startTransaction: true, autocommit: false"
                        .formatted(keys.get(1), keys.get(2)));
        try (MongoCursor<ChangeStreamDocument<Document>> events = items.watch(
                        docs("[{$match: {'fullDocument.k': %d}}]".formatted(keys.get(2))))
                .cursor()) {
            List<TransactionRequest.Ending> endings = new CopyOnWriteArrayList<>();
            CLUSTER.intercept((shard, request, deliver) -> {
                if (request instanceof TransactionRequest.Finish finish) {
                    endings.addAll(finish.endings());
                }
                return request instanceof TransactionRequest.Finish || request instanceof TransactionRequest.Resolve
                        ? failedFuture(ErrorCode.INTERNAL_ERROR.error("cut off"))
                        : deliver.get();
            });
            commit(CLUSTER.client());
            other.run(CLUSTER.client(), "admin", 1, "commitTransaction: 1, autocommit: false");
            long time = endings.stream()
                    .mapToLong(TransactionRequest.Ending::commitTime)
                    .max()
                    .orElseThrow();
            CLUSTER.ask(
                            "shard-3",
                            new TransactionRequest.Finish(endings.stream()
                                    .map(ending -> new TransactionRequest.Ending(ending.id(), time))
                                    .toList()))
                    .join();
            items.insertOne(doc("{_id: 'last', k: %d}", keys.get(2)));
            assertThat(Stream.generate(() -> events.next().getFullDocument().get("_id"))
                            .takeWhile(id -> !id.equals("last")))
                    .containsOnly(1, "other");
        }
    }

    @Test
    void aSessionsNextTransactionOnAnotherRouterFreesTheLocksOfItsLast() {
        insert(session, 0);
        session.run(
                CLUSTER.secondClient(),
                database(),
                2,
                "insert: 'c', documents: [{_id: 0, k: %d, second: true}], startTransaction: true, autocommit: false"
                        .formatted(keys.get(0)));
        session.run(CLUSTER.secondClient(), "admin", 2, "commitTransaction: 1, autocommit: false");
        assertThat(items.find().first()).containsKey("second");
    }

    /** The shard that a search for the value asks for its guard. */
    private String guardShard(int value) {
        CompletableFuture<String> asked = new CompletableFuture<>();
        CLUSTER.intercept((shard, request, deliver) -> {
            if (request instanceof ReadRequest.FindOwner) {
                asked.complete(shard);
            }
            return deliver.get();
        });
        items.find(doc("{u: %d}", value)).first();
        return asked.join();
    }

    /** Begins a transaction that inserts a document on each of the shards, counted from zero. */
    private void insert(SharedSession in, int... shards) {
        String documents = IntStream.range(0, shards.length)
                .mapToObj(i -> "{_id: %d, k: %d}".formatted(i, keys.get(shards[i])))
                .collect(Collectors.joining(","));
        recoveryToken = in.run(
                        CLUSTER.client(),
                        database(),
                        1,
                        "insert: 'c', documents: [" + documents + "], startTransaction: true, autocommit: false")
                .get("recoveryToken", Document.class)
                .toJson();
    }

    private void commit(MongoClient client) {
        session.run(client, "admin", 1, "commitTransaction: 1, autocommit: false, recoveryToken: " + recoveryToken);
    }

    private int countAt(long time) {
        Document concern = doc("{level: 'snapshot'}").append("atClusterTime", new BsonTimestamp(time));
        return CLUSTER.databaseOf(items)
                .runCommand(doc("{find: 'c'}").append("readConcern", concern))
                .getEmbedded(List.of("cursor", "firstBatch"), List.class)
                .size();
    }

    private String database() {
        return items.getNamespace().getDatabaseName();
    }
}

package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Errors.assertTransient;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.link.Request;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** Collections that a transaction or an {@code $out} makes exist only if it ends well. */
class ProvisionalCollectionTest {

    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 2);

    private final ClientSession session = CLUSTER.client().startSession();
    private final MongoDatabase database = CLUSTER.newDatabase();
    private final MongoCollection<Document> made = database.getCollection("made");

    @AfterEach
    void leaveNothing() {
        CLUSTER.intercept(LocalCluster.Interceptor.NONE);
        session.close();
        CLUSTER.awaitNoTransactions();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{create: 'made', validator: {never: true}}",
                "{createIndexes: 'made', indexes: [{key: {a: 1}, name: 'a', unique: true}]}",
                "{insert: 'made', documents: [{_id: 1}]}",
                "{update: 'made', updates: [{q: {}, u: {a: 1}, upsert: true}]}"
            })
    void anAbortLeavesNoCollectionAndNoIndex(String command) {
        session.startTransaction();
        database.runCommand(session, doc(command));
        assertThat(names()).isEmpty();
        session.abortTransaction();
        assertThat(names()).isEmpty();

        made.insertMany(docs("[{a: 1}, {a: 1}]"));
        assertThat(all(made.listIndexes())).extracting("name").containsExactly("_id_");
    }

    @Test
    void aCommitWithoutWritesKeepsThem() {
        session.startTransaction();
        database.createCollection(session, "made");
        made.createIndex(session, doc("{a: 1}"));
        session.commitTransaction();

        assertThat(all(CLUSTER.onSecondRouter(made).listIndexes()))
                .extracting("name")
                .containsExactly("_id_", "a_1");
    }

    @Test
    void aPlainWriteThatMakesTheSameCollectionWins() {
        session.startTransaction();
        made.insertOne(session, doc("{_id: 'inside'}"));
        CLUSTER.onSecondRouter(made).insertOne(doc("{_id: 'outside'}"));

        assertTransient(112, session::commitTransaction);
        assertThat(all(made.find())).isEqualTo(docs("[{_id: 'outside'}]"));
    }

    @Test
    void transactionsThatRaceToMakeItAllCommitInTheEnd() {
        IntStream.range(0, 4)
                .mapToObj(id -> Background.start(() -> {
                    try (ClientSession own = CLUSTER.client().startSession()) {
                        own.withTransaction(() -> made.insertOne(own, doc("{_id: %d}", id)));
                    }
                }))
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(made.countDocuments()).isEqualTo(4);
    }

    @Test
    void aCommitStandsThoughItsRouterSaysNoMoreAndTheCatalogRestarts() {
        session.startTransaction();
        made.insertOne(session, doc("{_id: 1}"));
        LocalCluster.Held news = CLUSTER.holdFirst((shard, request) -> runs(request, Ddl.Settle.class));
        session.commitTransaction();
        news.awaitArrival();
        CLUSTER.restartNode();

        assertThat(all(CLUSTER.onSecondRouter(made).find())).hasSize(1);
        assertThat(names()).containsExactly("made");
        news.release();
    }

    @Test
    void anEmptyOneStandsThoughItsSessionGoesOnBeforeTheCatalogHears() {
        MongoCollection<Document> elsewhere = database.getCollection("elsewhere");
        elsewhere.insertOne(doc("{_id: 0}"));
        session.startTransaction();
        made.createIndex(session, doc("{a: 1}"));
        elsewhere.insertOne(session, doc("{_id: 1}"));
        LocalCluster.Held news = CLUSTER.holdFirst((shard, request) -> runs(request, Ddl.Settle.class));
        session.commitTransaction();
        news.awaitArrival();
        elsewhere.insertOne(session, doc("{_id: 2}"));
        CLUSTER.skipSeconds(2);

        assertThat(names()).containsExactly("elsewhere", "made");
        assertThat(all(made.listIndexes())).extracting("name").containsExactly("_id_", "a_1");
        news.release();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCollectionThatIsDroppedUnderATransactionDoesNotReadAsEmpty(boolean madeAgain) {
        made.insertOne(doc("{_id: 1}"));
        session.startTransaction();
        assertThat(all(made.find(session))).hasSize(1);
        CLUSTER.onSecondRouter(made).drop();
        if (madeAgain) {
            database.createCollection("made");
        }

        assertTransient(239, () -> made.find(session).first());
    }

    @Test
    void theDraftOfAnOutIsNotListed() {
        made.insertOne(doc("{_id: 1}"));
        LocalCluster.Held rename = CLUSTER.holdFirst((shard, request) -> runs(request, Ddl.Rename.class));
        CompletableFuture<Void> out =
                Background.start(() -> made.aggregate(docs("[{$out: 'copy'}]")).toCollection());
        rename.awaitArrival();
        assertThat(names()).containsExactly("made");
        rename.release();
        out.join();

        assertThat(names()).containsExactly("copy", "made");
    }

    @Test
    @Tag("long")
    void itIsDroppedWhenItsRouterGoesQuiet() {
        made.insertOne(doc("{_id: 1}"));
        AtomicBoolean dropped = new AtomicBoolean();
        CLUSTER.intercept((shard, request, deliver) -> {
            if (request instanceof JobRequest.Define define && define.phase() == Phase.DROPPED) {
                dropped.set(true);
            }
            return request instanceof CatalogRequest.KeepDraft ? new CompletableFuture<>() : deliver.get();
        });
        LocalCluster.Held rename = CLUSTER.holdFirst((shard, request) -> runs(request, Ddl.Rename.class));
        CompletableFuture<Void> out = Background.start(() -> assertFails(
                262, "given up", () -> made.aggregate(docs("[{$out: 'copy'}]")).toCollection()));
        Shards.await(dropped::get);
        rename.release();
        out.join();

        assertThat(names()).containsExactly("made");
    }

    private static boolean runs(Request<?> request, Class<? extends Ddl> kind) {
        return request instanceof CatalogRequest.RunJob job && kind.isInstance(job.ddl());
    }

    private List<String> names() {
        return all(database.listCollectionNames());
    }
}

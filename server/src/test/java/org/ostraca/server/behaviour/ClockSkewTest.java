package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.SharedSession;
import org.ostraca.storage.EngineKind;

/** The cluster's time leaps ahead, or is too far ahead for a router to take a client's word for it. */
class ClockSkewTest {
    @AutoClose
    private final LocalCluster cluster = new LocalCluster(EngineKind.MEMORY, 2);

    private final BsonTimestamp ahead =
            new BsonTimestamp(new HybridClock(SystemEnv.INSTANCE).next() + 600 * HybridClock.ONE_SECOND);

    @ParameterizedTest
    @ValueSource(strings = {"afterClusterTime", "atClusterTime"})
    void aRouterLearnsTheTimeFromTheShardsBeforeItTakesASnapshot(String field) {
        MongoDatabase database = cluster.databaseOf(cluster.sharded("k"));
        // The routers share the node's clock here, so the shard reaches that time only when it is first spoken to.
        cluster.intercept((shard, request, deliver) -> {
            if (shard.equals("shard-2")) {
                cluster.ask(
                        shard,
                        new ChangeRequest.ReadChanges(
                                new ChangeRequest.Watched("none", null),
                                new ChangeRequest.Place(ahead.getValue() - 1, 0),
                                ahead.getValue(),
                                false,
                                false));
            }
            return deliver.get();
        });
        assertThat(snapshotTime(database, field)).isGreaterThanOrEqualTo(ahead);
    }

    @Test
    void aTimeThatNoShardHasReachedMovesNoClock() {
        assertThat(snapshotTime(cluster.databaseOf(cluster.sharded("k")), "afterClusterTime"))
                .isLessThan(ahead);
    }

    @Test
    void aLeapOfAYearEndsNoRetentionAndHidesNoWrite() {
        MongoCollection<Document> items = cluster.sharded("_id");
        items.insertOne(doc("{_id: 1, n: 0}"));
        SharedSession session = new SharedSession();
        Runnable increment = () -> session.run(
                cluster.client(),
                items.getNamespace().getDatabaseName(),
                1,
                "update: 'c', updates: [{q: {_id: 1}, u: {$inc: {n: 1}}}]");
        BsonTimestamp before =
                cluster.databaseOf(items).runCommand(doc("{ping: 1}")).get("operationTime", BsonTimestamp.class);
        increment.run();

        cluster.advanceClock(ahead.getValue() + Duration.ofDays(365).toSeconds() * HybridClock.ONE_SECOND);
        cluster.skipSeconds(130);
        increment.run();

        assertThat(inTransaction(items)).isEqualTo(docs("[{_id: 1, n: 1}]"));
        try (MongoCursor<Document> events = items.watch(docs("[{$match: {operationType: 'update'}}]"))
                .startAtOperationTime(before)
                .withDocumentClass(Document.class)
                .cursor()) {
            assertThat(events.next()).containsEntry("documentKey", doc("{_id: 1}"));
        }
    }

    @Test
    void timeGoesOnThroughJanuary2038() {
        MongoCollection<Document> items = cluster.sharded("_id");
        cluster.advanceClock(new BsonTimestamp(Integer.MAX_VALUE, 1).getValue());
        try (MongoCursor<Document> events =
                items.watch().withDocumentClass(Document.class).cursor()) {
            items.insertMany(docs("[{_id: 1, n: 0}, {_id: 2, n: 0}, {_id: 3, n: 0}]"));
            try (MongoCursor<Document> old = items.find().batchSize(1).cursor()) {
                cluster.advanceClock(new BsonTimestamp(Integer.MIN_VALUE, 1).getValue());
                items.updateMany(doc("{}"), doc("{$inc: {n: 1}}"));
                assertThat(all(() -> old)).extracting("n").containsExactly(0, 0, 0);
            }
            assertThat(Stream.generate(events::next).limit(6))
                    .extracting("operationType")
                    .containsExactly("insert", "insert", "insert", "update", "update", "update");
        }
        items.createIndex(doc("{n: 1}"), new IndexOptions().sparse(true));
        items.createIndex(doc("{n: 1, _id: 1}"), new IndexOptions().unique(true));
        cluster.reshard(items, "n");
        cluster.skipSeconds(70);

        assertThat(inTransaction(items)).extracting("n").containsExactly(1, 1, 1);
        assertThat(all(items.find(doc("{n: 1}")).hintString("n_1"))).hasSize(3);
    }

    private List<Document> inTransaction(MongoCollection<Document> items) {
        try (ClientSession session = cluster.client().startSession()) {
            return session.withTransaction(() -> all(items.find(session)));
        }
    }

    private BsonTimestamp snapshotTime(MongoDatabase database, String field) {
        return database.runCommand(doc("{find: 'c'}")
                        .append("readConcern", doc("{level: 'snapshot'}").append(field, ahead)))
                .getEmbedded(List.of("cursor", "atClusterTime"), BsonTimestamp.class);
    }
}

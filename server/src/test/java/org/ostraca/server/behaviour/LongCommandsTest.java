package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;
import static org.ostraca.server.harness.Sharding.countsByShard;
import static org.ostraca.server.harness.Sharding.setKey;

import com.mongodb.ClientBulkWriteException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.bulk.ClientBulkWriteOptions;
import com.mongodb.client.model.bulk.ClientBulkWriteResult;
import com.mongodb.client.model.bulk.ClientNamespacedWriteModel;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** The commands that span collections, {@code $out}, {@code $merge} and {@code bulkWrite}, and stopping one that runs. */
class LongCommandsTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 3);

    private static final String TOTALS = "{$group: {_id: '$product', sold: {$sum: 1}}}, {$set: {product: '$_id'}}";

    private MongoCollection<Document> sales;
    private MongoCollection<Document> totals;
    private MongoDatabase database;

    @BeforeEach
    void fill() {
        sales = CLUSTER.sharded("_id");
        database = CLUSTER.databaseOf(sales);
        sales.insertMany(IntStream.range(0, 60)
                .mapToObj(i -> doc("{_id: %d, product: %d}", i, i % 20))
                .toList());
        totals = database.getCollection("totals");
        setKey(CLUSTER.client(), "shardCollection", totals, "{product: 'hashed'}");
        totals.insertMany(
                docs("[{_id: 1, product: 1, sold: 100, old: true}, {_id: 99, product: 99, sold: 1, old: true}]"));
    }

    @Test
    void outReplacesAShardedCollectionAndKeepsItsKeyAndIndexes() {
        totals.createIndex(doc("{code: 1}"), new IndexOptions().unique(true).sparse(true));
        assertFails(11000, "", () -> aggregate(TOTALS + ", {$set: {code: 1}}, {$out: 'totals'}"));
        assertThat(totals.countDocuments(doc("{old: true}"))).isEqualTo(2);

        aggregate(TOTALS + ", {$set: {code: '$_id'}}, {$out: 'totals'}");
        assertThat(all(CLUSTER.onSecondRouter(totals).find())).hasSize(20).allMatch(total -> total.get("sold")
                .equals(3));
        assertThat(countsByShard(totals)).hasSize(3).doesNotContain(0);
        assertFails(11000, "", () -> totals.insertOne(doc("{product: 50, code: 7}")));
        assertThat(all(database.listCollectionNames())).containsOnly("c", "totals");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "whenMatched: 'merge'                                          | 21 | sold: 3, old: true",
                "whenMatched: 'replace'                                        | 21 | sold: 3",
                "whenMatched: 'keepExisting'                                   | 21 | sold: 100, old: true",
                "whenMatched: [{$set: {sold: {$add: ['$sold', '$$new.sold']}}}] | 21 | sold: 103, old: true",
                "whenNotMatched: 'discard'                                     | 2  | sold: 3, old: true"
            })
    void mergeWritesIntoACollectionWithAnotherKey(String options, int count, String first) {
        aggregate(TOTALS + ", {$merge: {into: 'totals', " + options + "}}");
        assertThat(totals.countDocuments()).isEqualTo(count);
        assertThat(totals.find(doc("{product: 1}")).first()).isEqualTo(doc("{_id: 1, product: 1, %s}", first));
    }

    @Test
    void mergeFailsWhereItIsToldToAndNeedsAUniqueIndex() {
        assertFails(
                11000,
                "",
                () -> aggregate(TOTALS + ", {$match: {_id: 1}}, {$merge: {into: 'totals', whenMatched: 'fail'}}"));
        assertFails(
                13113,
                "",
                () -> aggregate(TOTALS + ", {$match: {_id: 2}}, {$merge: {into: 'totals', whenNotMatched: 'fail'}}"));
        String bySold = "{$limit: 1}, {$replaceWith: {sold: 100, seen: true}}, {$merge: {into: 'totals', on: 'sold'}}";
        assertFails(51183, "unique index", () -> aggregate(bySold));
        totals.createIndex(doc("{sold: 1}"), new IndexOptions().unique(true));
        aggregate(bySold);
        assertThat(all(totals.find(doc("{seen: true}")).map(total -> total.get("_id"))))
                .containsExactly(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void bulkWriteSpansCollectionsAndReportsEachOperation(boolean ordered) {
        List<ClientNamespacedWriteModel> writes = List.of(
                ClientNamespacedWriteModel.insertOne(sales.getNamespace(), doc("{_id: 100}")),
                ClientNamespacedWriteModel.updateMany(totals.getNamespace(), doc("{}"), doc("{$inc: {sold: 1}}")),
                ClientNamespacedWriteModel.insertOne(sales.getNamespace(), doc("{_id: 1}")),
                ClientNamespacedWriteModel.deleteMany(sales.getNamespace(), doc("{product: 0}")));
        assertThatThrownBy(() -> CLUSTER.client()
                        .bulkWrite(
                                writes,
                                ClientBulkWriteOptions.clientBulkWriteOptions()
                                        .ordered(ordered)
                                        .verboseResults(true)))
                .isInstanceOfSatisfying(ClientBulkWriteException.class, error -> {
                    assertThat(error.getWriteErrors()).containsOnlyKeys(2);
                    ClientBulkWriteResult done = error.getPartialResult().orElseThrow();
                    assertThat(done.getVerboseResults()
                                    .orElseThrow()
                                    .getUpdateResults()
                                    .get(1)
                                    .getModifiedCount())
                            .isEqualTo(2);
                    assertThat(done.getDeletedCount()).isEqualTo(ordered ? 0 : 3);
                });
        assertThat(sales.countDocuments()).isEqualTo(ordered ? 61 : 58);

        try (ClientSession session = CLUSTER.client().startSession()) {
            session.startTransaction();
            CLUSTER.client().bulkWrite(session, writes.subList(1, 2));
        }
        assertThat(totals.find(doc("{product: 1}")).first()).containsEntry("sold", 101);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "find: 'totals', filter: {text: {$regex: '^(a+)+\\\\1$'}}",
                "update: 'c', updates: [{q: {_id: 1}, u: {$set: {product: -1}}}]"
            })
    void killOpStopsWhatCurrentOpShows(String command) {
        totals.insertOne(doc("{product: 5, text: '%s!'}", "a".repeat(60)));
        MongoDatabase admin = CLUSTER.client().getDatabase("admin");
        try (ClientSession locker = CLUSTER.client().startSession()) {
            locker.startTransaction();
            sales.deleteOne(locker, doc("{_id: 1}"));
            CompletableFuture<Void> victim = Background.start(
                    () -> assertFails(11601, "", () -> database.runCommand(doc("{%s, comment: 'victim'}", command))));
            Document running = Awaitility.await()
                    .until(
                            () -> admin.aggregate(docs("[{$currentOp: {}}, {$match: {'command.comment': 'victim'}}]"))
                                    .first(),
                            Objects::nonNull);
            assertThat(admin.runCommand(doc("{currentOp: 1, 'command.comment': 'victim'}"))
                            .getList("inprog", Document.class))
                    .extracting("opid")
                    .containsExactly(running.get("opid"));
            admin.runCommand(doc("{killOp: 1}").append("op", running.get("opid")));
            victim.join();
        }
        assertThat(sales.find(doc("{_id: 1}")).first()).containsEntry("product", 1);
    }

    private void aggregate(String stages) {
        sales.aggregate(docs("[" + stages + "]")).toCollection();
    }
}

package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;
import static org.ostraca.server.harness.Sharding.setKey;

import com.mongodb.ExplainVerbosity;
import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.InsertManyOptions;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** How joins, views and late pages are divided between router and shards, as {@code explain} and the link show it. */
class JoinTest {

    private static final int ORDERS = 600;
    private static final int CUSTOMERS = 200;

    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private static final String BY_CUSTOMER =
            "{$lookup: {from: 'customers', localField: 'customer', foreignField: '_id', as: 'who'}}";

    private final AtomicInteger reads = new AtomicInteger();
    private MongoCollection<Document> orders;
    private MongoCollection<Document> customers;
    private MongoDatabase database;

    @BeforeEach
    void fill() {
        orders = CLUSTER.sharded("customer");
        database = CLUSTER.databaseOf(orders);
        customers = database.getCollection("customers");
        setKey(CLUSTER.client(), "shardCollection", customers, "{_id: 'hashed'}");
        InsertManyOptions unordered = new InsertManyOptions().ordered(false);
        orders.insertMany(
                IntStream.range(0, ORDERS)
                        .mapToObj(id -> doc("{_id: %d, customer: %d, buyer: %d}", id, id % CUSTOMERS, id % CUSTOMERS))
                        .toList(),
                unordered);
        customers.insertMany(
                IntStream.range(0, CUSTOMERS)
                        .mapToObj(id -> doc("{_id: %d, number: %d, n: 1}", id, id))
                        .toList(),
                unordered);
        CLUSTER.intercept((shard, request, deliver) -> {
            reads.addAndGet(request instanceof ReadRequest.Read ? 1 : 0);
            return deliver.get();
        });
    }

    @Test
    void shardsJoinByTheirKeyAndSendOnlyTheSums() {
        String stages = "[" + BY_CUSTOMER + ", {$unwind: '$who'}, {$group: {_id: null, n: {$sum: '$who.n'}}}]";

        assertThat(orders.aggregate(docs(stages)).first()).containsEntry("n", ORDERS);
        assertThat(reads).hasValue(3);
        assertThat(examined(stages)).isBetween(ORDERS + CUSTOMERS, 2 * ORDERS);
    }

    @Test
    void aJoinOnTheShardsKeepsItsSnapshotThroughWritesAndAReshard() {
        try (MongoCursor<Document> cursor =
                orders.aggregate(docs("[" + BY_CUSTOMER + "]")).batchSize(1).cursor()) {
            customers.updateMany(doc("{}"), doc("{$set: {n: 2}}"));
            CLUSTER.reshard(customers, "number");

            assertThat(all(() -> cursor)).hasSize(ORDERS).allSatisfy(order -> assertThat(
                            order.getList("who", Document.class))
                    .containsExactly(doc("{_id: %1$d, number: %1$d, n: 1}", order.get("customer"))));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "localField: 'buyer', foreignField: '_id'",
                "localField: 'buyer', foreignField: 'number'",
                "let: {id: '$buyer'}, pipeline: [{$match: {$expr: {$eq: ['$_id', '$$id']}}}, {$project: {n: 1}}]",
                "let: {id: '$buyer'}, pipeline: [{$match: {$expr: {$eq: ['$number', '$$id']}}}, {$limit: 1}]"
            })
    void anyOtherJoinAsksForManyDocumentsAtOnce(String how) {
        String stages = "[{$lookup: {from: 'customers', as: 'who', " + how + "}}]";

        assertThat(all(orders.aggregate(docs(stages)))).hasSize(ORDERS).allSatisfy(order -> assertThat(
                        order.getList("who", Document.class))
                .extracting("_id")
                .containsExactly(order.get("buyer")));
        assertThat(reads.get()).isLessThan(30);
        assertThat(examined(stages)).isBetween(ORDERS + CUSTOMERS, 2 * ORDERS);
    }

    @Test
    void aFilterPassesAViewAndItsJoin() {
        database.createView(
                "joined", "c", docs("[" + BY_CUSTOMER + ", {$unwind: '$who'}, {$project: {id: '$_id', who: 1}}]"));
        FindIterable<Document> found = database.getCollection("joined").find(doc("{id: 7}"));

        assertThat(all(found)).isEqualTo(docs("[{_id: 7, who: {_id: 7, number: 7, n: 1}, id: 7}]"));
        assertThat(examinedIn(found.explain(ExplainVerbosity.EXECUTION_STATS))).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"64, 5", "500, 0", "597, 10", "700, 1"})
    void aLatePageHasTheDocumentsOfItsPlace(int skip, int limit) {
        orders.createIndex(doc("{buyer: 1, _id: 1}"));
        List<Document> whole = all(orders.find().sort(doc("{buyer: -1, _id: -1}")));

        assertThat(all(orders.find()
                        .sort(doc("{buyer: -1, _id: -1}"))
                        .skip(skip)
                        .limit(limit)))
                .isEqualTo(whole.stream()
                        .skip(skip)
                        .limit(limit == 0 ? ORDERS : limit)
                        .toList());
    }

    @Test
    void explainingAPipelineThatWritesWritesNothing() {
        assertThat(examined("[{$out: 'copy'}]")).isEqualTo(ORDERS);
        assertThat(all(database.listCollectionNames())).doesNotContain("copy");
    }

    private int examined(String stages) {
        return examinedIn(database.runCommand(
                doc("{explain: {aggregate: 'c', pipeline: " + stages + ", cursor: {}}, verbosity: 'executionStats'}")));
    }

    private static int examinedIn(Document explained) {
        return explained.getEmbedded(List.of("executionStats", "totalDocsExamined"), Integer.class);
    }
}

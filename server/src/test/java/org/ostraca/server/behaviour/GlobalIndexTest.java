package org.ostraca.server.behaviour;

import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;
import static org.ostraca.server.harness.Sharding.shardsAsked;

import com.mongodb.MongoNamespace;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.ReplaceOptions;
import com.mongodb.client.model.changestream.ChangeStreamDocument;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.awaitility.Awaitility;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** Global secondary indexes. */
class GlobalIndexTest {
    @AutoClose
    private final LocalCluster cluster = new LocalCluster(EngineKind.ROCKSDB, 2, 3);

    private final MongoCollection<Document> orders = cluster.sharded("customer");
    private final MongoDatabase database = cluster.databaseOf(orders);
    private final MongoCollection<Document> index = database.getCollection("byProduct");

    private void create(String options) {
        database.runCommand(
                doc("{createGlobalIndex: 'byProduct', source: 'c', key: {product: 'hashed'}, %s}", options));
    }

    private Document status() {
        return database.runCommand(doc("{globalIndexStatus: 'byProduct'}"));
    }

    private void awaitInStep(String projection) {
        List<Document> expected =
                all(orders.find(doc("{product: {$not: {$type: 'array'}}}")).projection(doc(projection)));
        long skipped = orders.countDocuments() - expected.size();
        Awaitility.await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
            assertThat(all(index.find())).containsExactlyInAnyOrderElementsOf(expected);
            assertThat(status()).containsEntry("state", "ready").containsEntry("skipped", (int) skipped);
        });
    }

    @Test
    void itKeepsTheIncludedFieldsUnderItsOwnKeyAndIsReadOnly() {
        orders.insertMany(
                docs(
                        "[{_id: 1, customer: 'a', product: 'p', total: 1, note: 'x'}, {_id: 1, customer: 'b', product: 'p', total: 2}, {_id: 2, customer: 'a', product: ['p']}]"));
        LocalCluster.Held filling = cluster.holdFirst((shard, request) -> request instanceof JobRequest.Mirror);
        CompletableFuture<Void> build = Background.start(() -> create("include: ['total']"));
        filling.awaitArrival();
        assertThat(status()).containsEntry("state", "building");
        orders.insertOne(doc("{_id: 3, customer: 'c', product: 'q', total: 3}"));
        filling.release();
        build.join();
        awaitInStep("{product: 1, total: 1}");
        assertThat(shardsAsked(index, doc("{product: 'p'}"))).hasSize(1);
        assertThat(index.countDocuments(doc("{product: 'p', _id: 1}"))).isEqualTo(2);
        index.createIndex(doc("{total: 1}"));
        try (MongoCursor<ChangeStreamDocument<Document>> stream =
                database.watch().cursor()) {
            orders.updateOne(doc("{_id: 2}"), doc("{$set: {product: 'p', total: 9}}"));
            awaitInStep("{product: 1, total: 1}");
            assertThat(stream.next().getNamespace().getCollectionName()).isEqualTo("c");
            assertThat(stream.tryNext()).isNull();
        }
        assertThat(all(index.find(doc("{total: 9}")).hint(doc("{total: 1}")))).hasSize(1);
        create("include: ['total']");
        assertFails(48, "already exists", () -> create("include: []"));
        assertFails(166, "read-only", () -> index.insertOne(doc("{product: 'p'}")));
        assertFails(166, "read-only", () -> index.deleteMany(doc("{}")));
        assertFails(166, "read-only", () -> index.createIndex(doc("{x: 1}"), new IndexOptions().unique(true)));
        assertFails(166, "read-only", () -> cluster.reshard(index, "total"));
        assertFails(166, "read-only", () -> orders.aggregate(docs("[{$limit: 1}, {$out: 'byProduct'}]"))
                .toCollection());
        assertFails(96, "drop that first", orders::drop);
        assertFails(
                96, "drop that first", () -> orders.renameCollection(new MongoNamespace(database.getName(), "other")));
        index.drop();
        assertFails(26, "no global index", this::status);
        index.insertOne(doc("{}"));
        orders.drop();
    }

    @Test
    void itEqualsItsSourceAfterRandomWritesRestartsMovesAndAReshard() {
        Random random = new Random(6);
        Shards shards = new Shards(cluster.client());
        Supplier<Object> product = () -> random.nextInt(12) == 0 ? List.of(1) : random.nextInt(20);
        try (Background clients = new Background(3, client -> {
            Document one = doc("{_id: %d}", random.nextInt(100) * 3 + client);
            switch (random.nextInt(5)) {
                case 0 -> orders.deleteOne(one);
                case 1 -> orders.updateOne(one, new Document("$set", new Document("product", product.get())));
                case 2 -> orders.updateOne(one, doc("{$inc: {total: 1}, $set: {customer: %d}}", random.nextInt(50)));
                default ->
                    orders.replaceOne(
                            one,
                            doc("{customer: %d, region: %d, total: 0}", random.nextInt(50), random.nextInt(9))
                                    .append("product", product.get()),
                            new ReplaceOptions().upsert(true));
            }
        })) {
            List<Runnable> events = List.of(
                    () -> create("hierarchical: false"),
                    () -> cluster.restartNode(0),
                    () -> {
                        shards.add();
                        shards.awaitBalance();
                    },
                    () -> cluster.restartNode(1),
                    () -> cluster.reshard(orders, "region"),
                    () -> shards.remove("shard-2"),
                    () -> cluster.restartNode(0));
            for (Runnable event : events) {
                clients.awaitMore(60);
                event.run();
            }
            clients.awaitMore(60);
            clients.finish();
        }
        awaitInStep("{}");
        database.drop();
        assertThat(all(database.listCollectionNames())).isEmpty();
    }

    @Test
    void aDocumentThatOneOfItsIndexesRefusesIsLeftOutAndCounted() {
        create("hierarchical: false");
        index.createIndex(doc("{a: 1, b: 1}"));
        orders.insertMany(docs("[{_id: 1, product: 1, a: [1], b: [2]}, {_id: 2, product: 1}]"));
        Shards.await(() -> status().getInteger("skipped") == 1 && index.countDocuments() == 1);
        orders.updateOne(doc("{_id: 1}"), doc("{$set: {b: 2}}"));
        awaitInStep("{}");
    }

    @Test
    void itIsBuiltAnewIfTheChangeLogHasLeftItBehind() {
        orders.insertOne(doc("{customer: 1, product: 1}"));
        create("hierarchical: false");
        index.createIndex(doc("{customer: 1}"));
        AtomicBoolean rebuilding = new AtomicBoolean();
        cluster.intercept((shard, request, deliver) -> {
            rebuilding.compareAndSet(false, request instanceof JobRequest.ReadPage);
            return request instanceof ChangeRequest.ReadChanges && !rebuilding.get()
                    ? failedFuture(ErrorCode.CHANGE_STREAM_HISTORY_LOST.error("trimmed"))
                    : deliver.get();
        });
        orders.insertOne(doc("{customer: 2, product: 2}"));
        Shards.await(rebuilding::get);
        awaitInStep("{}");
        assertThat(all(index.listIndexes())).hasSize(2);
    }
}

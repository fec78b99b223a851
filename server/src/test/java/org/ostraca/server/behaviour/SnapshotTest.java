package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;
import static org.ostraca.server.harness.Sharding.keyOnEachShard;
import static org.ostraca.server.harness.Sharding.shardsAsked;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.link.Request;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** A plain query reads one snapshot of all shards and collections. */
class SnapshotTest {

    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 2);

    private static final String SUM = "{$group: {_id: null, n: {$sum: '$n'}}}";
    private static final String JOIN = "{$lookup: {from: 'c', localField: 'account', foreignField: '_id', as: 'a'}}";

    private MongoCollection<Document> accounts;
    private MongoDatabase database;
    private List<Integer> keys;

    @BeforeEach
    void fill() {
        CLUSTER.intercept(LocalCluster.Interceptor.NONE);
        accounts = CLUSTER.sharded("_id");
        database = CLUSTER.databaseOf(accounts);
        keys = keyOnEachShard(accounts, "_id");
        for (int key : keys) {
            accounts.insertOne(doc("{_id: %d, n: 50}", key));
            database.getCollection("owners").insertOne(doc("{_id: %d, account: %d}", key, key));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{find: 'c'}",
                "{find: 'c', filter: {n: {$gt: 0}}, sort: {n: 1}}",
                "{aggregate: 'c', pipeline: [" + SUM + "], cursor: {}}",
                "{aggregate: 'owners', pipeline: [{$unionWith: 'c'}, " + SUM + "], cursor: {}}",
                "{aggregate: 'owners', pipeline: [" + JOIN + ", {$project: {n: {$first: '$a.n'}}}], cursor: {}}",
                "{find: 'joined'}"
            })
    void aTransferBetweenTheReadsOfTwoShardsIsSeenWholeOrNotAtAll(String query) {
        database.createView("joined", "owners", docs("[" + JOIN + ", {$project: {n: {$first: '$a.n'}}}]"));
        Document reply = withTransferUnderWay(() -> database.runCommand(doc(query)));

        assertThat(reply.get("cursor", Document.class).getList("firstBatch", Document.class).stream()
                        .mapToInt(found -> found.getInteger("n"))
                        .sum())
                .isEqualTo(100);
    }

    @Test
    void soItIsByDistinctAndCount() {
        assertThat(withTransferUnderWay(() -> accounts.countDocuments(doc("{n: 50}"))))
                .isIn(0L, 2L);
        assertThat(withTransferUnderWay(() -> Set.copyOf(all(accounts.distinct("n", Integer.class)))))
                .isIn(Set.of(40, 60), Set.of(30, 70));
    }

    @Test
    void aCountWithoutAFilterIsOfOneTime() {
        int first = keyOn("shard-1");
        int second = keyOn("shard-2");
        MongoCollection<Document> other = CLUSTER.onSecondRouter(accounts);
        // The first shard is read again at the time of the second's delete, and by then has lost its document too.
        LocalCluster.Held again = CLUSTER.holdFirst((shard, request) ->
                request instanceof ReadRequest.Read read && read.time().kind() == ReadTime.Kind.NOT_BEFORE);
        CompletableFuture<Void> later = Background.start(() -> {
            again.awaitArrival();
            other.insertOne(doc("{_id: %d}", second));
            other.deleteOne(doc("{_id: %d}", first));
            again.release();
        });
        long count = between(accounts::estimatedDocumentCount, () -> other.deleteOne(doc("{_id: %d}", second)));
        later.join();

        assertThat(count).as("there never were none").isOne();
    }

    private int keyOn(String shard) {
        return keys.stream()
                .filter(key -> shardsAsked(accounts, doc("{_id: %d}", key))
                        .get(0)
                        .getString("shardName")
                        .equals(shard))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void ofTwoPlainWritesTheSecondIsNotSeenWithoutTheFirst() {
        List<Document> found = between(
                () -> all(accounts.find()),
                () -> keys.forEach(key ->
                        CLUSTER.onSecondRouter(accounts).updateOne(doc("{_id: %d}", key), doc("{$set: {n: 1}}"))));

        assertThat(found).extracting("n").containsOnly(1);
    }

    @Test
    void aJoinKeepsItsSnapshotThroughWritesAnIndexAndAReshard() {
        MongoCollection<Document> owners = database.getCollection("owners");
        String padding = "x".repeat(4_000);
        owners.insertMany(IntStream.range(100, 3_000)
                .mapToObj(id -> doc("{_id: %d, account: %d}", id, id).append("padding", padding))
                .toList());
        accounts.insertOne(doc("{_id: 2999, n: 50}"));
        try (MongoCursor<Document> cursor =
                owners.aggregate(docs("[" + JOIN + "]")).batchSize(1).cursor()) {
            cursor.next();
            accounts.updateMany(doc("{}"), doc("{$set: {n: 0}}"));
            accounts.createIndex(doc("{n: 1}"));
            CLUSTER.reshard(accounts, "n");
            accounts.insertOne(doc("{_id: 2998, n: 7}"));

            assertThat(all(() -> cursor).stream().flatMap(owner -> owner.getList("a", Document.class).stream()))
                    .extracting("n")
                    .containsExactly(50, 50);
        }
    }

    @Test
    void aReadOfOneShardAsksItOnce() {
        List<Request<?>> asked = new CopyOnWriteArrayList<>();
        CLUSTER.intercept((shard, request, deliver) -> {
            if (request instanceof ReadRequest<?>) {
                asked.add(request);
            }
            return deliver.get();
        });
        accounts.find(doc("{_id: %d}", keys.get(0))).first();
        assertThat(asked).hasSize(1);

        all(accounts.find());
        assertThat(asked)
                .as("and one of all shards, while nobody writes, each of them once")
                .hasSize(3);
    }

    private <T> T withTransferUnderWay(Supplier<T> query) {
        return between(query, () -> {
            try (ClientSession session = CLUSTER.secondClient().startSession()) {
                MongoCollection<Document> other = CLUSTER.onSecondRouter(accounts);
                session.withTransaction(() -> {
                    other.updateOne(session, doc("{_id: %d}", keys.get(0)), doc("{$inc: {n: -10}}"));
                    return other.updateOne(session, doc("{_id: %d}", keys.get(1)), doc("{$inc: {n: 10}}"));
                });
            }
        });
    }

    /** Writes once the query has read the accounts of one shard, and before it reads those of the other. */
    private <T> T between(Supplier<T> query, Runnable write) {
        long id = CLUSTER.idOf(accounts);
        LocalCluster.Held early =
                CLUSTER.holdFirstReply((shard, request) -> shard.equals("shard-1") && reads(request, id));
        LocalCluster.Held late = CLUSTER.holdFirst((shard, request) -> shard.equals("shard-2") && reads(request, id));
        early.release();
        AtomicReference<T> result = new AtomicReference<>();
        CompletableFuture<Void> reading = Background.start(() -> result.set(query.get()));
        early.awaitArrival();
        late.awaitArrival();
        write.run();
        late.release();
        reading.join();
        return result.get();
    }

    private static boolean reads(Request<?> request, long collection) {
        return request instanceof ReadRequest.Read read && read.target().collection() == collection;
    }
}

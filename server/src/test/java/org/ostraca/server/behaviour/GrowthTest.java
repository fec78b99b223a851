package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.countsByShard;
import static org.ostraca.server.harness.Sharding.shardsAsked;

import com.mongodb.ClientSessionOptions;
import com.mongodb.MongoBulkWriteException;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoChangeStreamCursor;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.CreateCollectionOptions;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.InsertManyOptions;
import com.mongodb.client.model.changestream.ChangeStreamDocument;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.link.Request;
import org.ostraca.server.harness.Background;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** Adding, removing and splitting shards while clients work. */
@Tag("long")
class GrowthTest {
    @AutoClose
    private final LocalCluster cluster = new LocalCluster(EngineKind.MEMORY, 3);

    private final Shards shards = new Shards(cluster.client());
    private final MongoCollection<Document> c = cluster.sharded("k");

    private static void fill(MongoCollection<Document> collection, int count) {
        collection.insertMany(
                IntStream.range(0, count)
                        .mapToObj(i -> doc("{_id: %d, k: %d, email: 'e%d', n: 0}", i, i, i))
                        .toList(),
                new InsertManyOptions().ordered(false));
    }

    private static boolean is(Request<?> request, JobRequest.Side side) {
        return request instanceof JobRequest.Own own
                && own.transit() != null
                && own.transit().side() == side;
    }

    @Test
    void aNewShardTakesAnEqualShareAndNoMoreMoves() {
        fill(c, 12_000);
        AtomicInteger moved = new AtomicInteger();
        cluster.intercept((shard, request, deliver) -> {
            moved.addAndGet(
                    request instanceof JobRequest.Receive receive
                            ? receive.items().size()
                            : 0);
            return deliver.get();
        });
        assertThat(shards.add()).isEqualTo("shard-4");
        shards.awaitBalance();
        List<Integer> counts = countsByShard(c);
        assertThat(counts).hasSize(4).allSatisfy(count -> assertThat(count).isBetween(2_800, 3_200));
        assertThat(counts.stream().mapToInt(Integer::intValue).sum()).isEqualTo(12_000);
        assertThat(moved).hasValue(counts.get(3));
        assertThat(shards.admin("{balancerCollectionStatus: '%s'}", c.getNamespace())
                        .getBoolean("balancerCompliant"))
                .isTrue();
    }

    @Test
    void clientsNoticeNothingWhileShardsComeAndGo() {
        fill(c, 2_000);
        c.createIndex(doc("{email: 1}"), new IndexOptions().unique(true));
        MongoCollection<Document> other = cluster.onSecondRouter(c);
        MongoCollection<Document> added = cluster.sharded("_id");
        AtomicInteger increments = new AtomicInteger();
        AtomicInteger sweeps = new AtomicInteger();
        AtomicInteger emails = new AtomicInteger(2_000);
        try (Background clients = new Background(6, client -> {
            int k = ThreadLocalRandom.current().nextInt(2_000);
            switch (client) {
                case 0 ->
                    increments.addAndGet((int) c.updateOne(doc("{k: %d}", k), doc("{$inc: {n: 1}}"))
                            .getModifiedCount());
                case 1 ->
                    increments.addAndGet((int) other.updateOne(doc("{_id: %d}", k), doc("{$inc: {n: 1}}"))
                            .getModifiedCount());
                case 2 -> {
                    other.updateMany(doc("{_id: {$lt: 100}}"), doc("{$inc: {sweeps: 1}}"));
                    sweeps.incrementAndGet();
                }
                case 3 -> c.updateOne(doc("{k: %d}", k), doc("{$set: {email: 'e%d'}}", emails.getAndIncrement()));
                case 4 ->
                    assertThat(List.of(
                                    other.countDocuments(),
                                    other.estimatedDocumentCount(),
                                    other.countDocuments(doc("{email: {$gte: ''}}"))))
                            .containsOnly(2_000L);
                default -> added.insertOne(new Document());
            }
        })) {
            clients.awaitMore(50);
            shards.add();
            shards.awaitBalance();
            cluster.reshard(added, "other");
            shards.remove("shard-1");
            clients.awaitMore(50);
            clients.finish();
        }
        assertThat(shards.names()).containsExactly("shard-2", "shard-3", "shard-4");
        List<Document> stored = all(c.find());
        assertThat(stored).hasSize(2_000);
        assertThat(stored.stream()
                        .mapToInt(document -> document.getInteger("n"))
                        .sum())
                .isEqualTo(increments.get());
        assertThat(c.countDocuments(doc("{sweeps: %d}", sweeps.get()))).isEqualTo(100);
        assertThat(countsByShard(c).stream().mapToInt(Integer::intValue).sum()).isEqualTo(2_000);

        // Every email in use is still guarded, and every one that was given up is free.
        List<Document> rivals = IntStream.range(0, emails.get())
                .mapToObj(i -> doc("{_id: %d, k: %d, email: 'e%d'}", -1 - i, -1 - i, i))
                .toList();
        assertThatThrownBy(() -> c.insertMany(rivals, new InsertManyOptions().ordered(false)))
                .isInstanceOfSatisfying(MongoBulkWriteException.class, error -> assertThat(error.getWriteErrors())
                        .hasSize(2_000));
        assertThat(c.countDocuments()).isEqualTo(emails.get());
    }

    @Test
    void cursorsAndChangeStreamsOutliveAMoveAndTheRemovalOfTheirShard() {
        fill(c, 3_000);
        try (MongoCursor<Document> cursor = c.find().batchSize(10).cursor();
                MongoChangeStreamCursor<ChangeStreamDocument<Document>> stream =
                        c.watch().cursor()) {
            Set<Integer> seen = new HashSet<>(Set.of(cursor.next().getInteger("_id")));
            AtomicInteger next = new AtomicInteger(3_000);
            try (Background writer = new Background(
                    1, client -> c.insertOne(doc("{_id: %d, k: %d}", next.get(), next.getAndIncrement())))) {
                writer.awaitMore(20);
                shards.add();
                shards.awaitBalance();
                writer.awaitMore(20);
                shards.remove("shard-2");
                writer.awaitMore(20);
                writer.finish();
            }
            cursor.forEachRemaining(
                    document -> assertThat(seen.add(document.getInteger("_id"))).isTrue());
            assertThat(seen).hasSize(3_000);
            ChangeStreamDocument<Document> first = stream.next();
            try (MongoCursor<ChangeStreamDocument<Document>> resumed =
                    c.watch().resumeAfter(first.getResumeToken()).cursor()) {
                for (int id = 3_001; id < next.get(); id++) {
                    assertThat(List.of(stream.next(), resumed.next()))
                            .extracting(event -> event.getFullDocument().getInteger("_id"))
                            .containsOnly(id);
                }
            }
            assertThat(stream.tryNext()).isNull();
        }
    }

    @Test
    void aRetryAfterAMoveGetsItsFirstAnswer() {
        fill(c, 40);
        MongoDatabase database = cluster.databaseOf(c);
        List<ClientSession> sessions =
                Stream.generate(cluster.client()::startSession).limit(40).toList();
        IntFunction<Object> increment = k -> database.runCommand(
                        sessions.get(k),
                        doc(
                                        "{findAndModify: 'c', query: {%s: %d}, update: {$inc: {n: 1}}, new: true, txnNumber: {$numberLong: '100'}}",
                                        k % 2 == 0 ? "k" : "email", k)
                                .append("query", k % 2 == 0 ? doc("{k: %d}", k) : doc("{email: 'e%d'}", k)))
                .getEmbedded(List.of("value", "n"), Integer.class);
        assertThat(IntStream.range(0, 40).mapToObj(increment)).containsOnly(1);
        shards.remove("shard-1");
        shards.remove("shard-2");
        assertThat(IntStream.range(0, 40).mapToObj(increment)).containsOnly(1);
        assertThat(c.countDocuments(doc("{n: 1}"))).isEqualTo(40);
    }

    @Test
    void aFenceWaitsForAPreparedTransactionAndAbortsAnOpenOne() {
        fill(c, 100);
        LocalCluster.Held decision =
                cluster.holdFirst((shard, request) -> request instanceof TransactionRequest.Decide);
        CompletableFuture<Void> prepared = Background.start(() -> {
            try (ClientSession session = cluster.client().startSession()) {
                session.withTransaction(() -> c.updateMany(session, doc("{_id: {$lt: 50}}"), doc("{$inc: {n: 1}}")));
            }
        });
        decision.awaitArrival();
        try (ClientSession open = cluster.client().startSession()) {
            open.startTransaction();
            c.updateMany(open, doc("{_id: {$gte: 50}}"), doc("{$inc: {n: 1}}"));
            shards.add();
            decision.release();
            shards.awaitBalance();
            prepared.join();
            assertFails(251, "aborted", open::commitTransaction);
        }
        assertThat(c.countDocuments(doc("{n: 1}"))).isEqualTo(50);
        assertThat(c.countDocuments(doc("{n: 0, _id: {$gte: 50}}"))).isEqualTo(50);
    }

    @Test
    void aSnapshotFromBeforeAMoveIsRefusedRatherThanShortOfDocuments() {
        fill(c, 100);
        try (ClientSession session = cluster.client()
                .startSession(ClientSessionOptions.builder().snapshot(true).build())) {
            assertThat(c.countDocuments(session)).isEqualTo(100);
            shards.remove("shard-3");
            assertFails(239, "moved", () -> c.countDocuments(session));
        }
    }

    @Test
    void countsLeaveOutWhatAMoveHasBroughtOrLeft() {
        fill(c, 1_000);
        LocalCluster.Held fence = cluster.holdFirst((shard, request) -> is(request, JobRequest.Side.FENCED));
        LocalCluster.Held sweep = cluster.holdFirst((shard, request) -> request instanceof JobRequest.Sweep);
        assertThat(shards.admin("{removeShard: 'shard-1'}").getString("state")).isEqualTo("started");
        for (LocalCluster.Held step : List.of(fence, sweep)) {
            step.awaitArrival();
            assertThat(c.estimatedDocumentCount()).isEqualTo(1_000);
            assertThat(countsByShard(c).stream().mapToInt(Integer::intValue).sum())
                    .isEqualTo(1_000);
            assertThat(shards.orphans()).isPositive();
            assertThat(shards.admin("{removeShard: 'shard-1'}").getString("state"))
                    .isEqualTo("ongoing");
            assertThat(shards.admin("{currentOp: 1, desc: 'bucket move'}").getList("inprog", Document.class))
                    .singleElement()
                    .extracting(job -> job.get("fromShard"))
                    .isEqualTo("shard-1");
            step.release();
        }
    }

    @Test
    void unshardedAndCappedCollectionsGoWithTheirBucketAndCanComeBack() {
        MongoDatabase database = cluster.newDatabase();
        database.createCollection(
                "log",
                new CreateCollectionOptions().capped(true).sizeInBytes(1 << 20).maxDocuments(3));
        MongoCollection<Document> log = database.getCollection("log");
        Stream.of(9, 3, 7).forEach(id -> log.insertOne(doc("{_id: %d}", id)));
        log.createIndex(doc("{x: 1}"));
        shards.admin("{moveCollection: '%s', toShard: 'shard-1'}", log.getNamespace());
        shards.admin("{moveCollection: '%s', toShard: 'shard-2'}", log.getNamespace());
        assertThat(shardsAsked(log, doc("{}")))
                .extracting(shard -> shard.get("shardName"))
                .containsExactly("shard-2");
        shards.remove("shard-2");
        shards.add();
        shards.awaitBalance();
        shards.remove("shard-4");
        shards.remove("shard-3");
        log.insertOne(doc("{_id: 1}"));
        assertThat(all(log.find())).extracting(document -> document.get("_id")).containsExactly(3, 7, 1);
        assertThat(all(log.find().hint(doc("{x: 1}")))).hasSize(3);
        assertFails(20, "last shard", () -> shards.admin("{removeShard: 'shard-1'}"));
        assertFails(70, "no shard", () -> shards.admin("{removeShard: 'shard-9'}"));
    }

    @Test
    void aWriteToManyThroughAStaleRouterReachesDocumentsThatTheOldKeyWouldRefuse() {
        MongoCollection<Document> stale = cluster.onSecondRouter(c);
        fill(stale, 30);
        cluster.reshard(c, "_id");
        c.insertOne(doc("{k: [1, 2]}"));
        assertThat(stale.updateMany(doc("{}"), doc("{$set: {k: 'same'}}")).getModifiedCount())
                .isEqualTo(31);
    }

    @Test
    void collectionsCanBeMadeAndDroppedWhileAMoveWaitsToCleanUp() {
        fill(c, 100);
        LocalCluster.Held sweep = cluster.holdFirst((shard, request) -> request instanceof JobRequest.Sweep);
        shards.add();
        sweep.awaitArrival();
        MongoCollection<Document> made = cluster.newDatabase().getCollection("made");
        fill(made, 10);
        c.drop();
        sweep.release();
        shards.awaitBalance();
        assertThat(made.countDocuments(doc("{n: 0}"))).isEqualTo(10);
    }

    @Test
    void aFenceThatWaitsForAWriteLetsThatWritesLockHolderGoOn() {
        fill(c, 30);
        try (ClientSession session = cluster.client().startSession()) {
            session.startTransaction();
            c.updateMany(session, doc("{}"), doc("{$inc: {n: 1}}"));
            AtomicInteger arrived = new AtomicInteger();
            cluster.intercept((shard, request, deliver) -> {
                CompletableFuture<? extends Record> reply = deliver.get();
                arrived.addAndGet(
                        request instanceof WriteRequest.Write || request instanceof JobRequest.Quiesce ? 1 : 0);
                return reply;
            });
            CompletableFuture<Void> blocked = Background.start(() -> c.updateMany(doc("{}"), doc("{$inc: {n: 10}}")));
            Shards.await(() -> arrived.get() >= 3);
            CompletableFuture<Void> reshard = Background.start(() -> cluster.reshard(c, "email"));
            Shards.await(() -> arrived.get() >= 6);
            c.updateMany(session, doc("{}"), doc("{$inc: {n: 1}}"));
            session.commitTransaction();
            CompletableFuture.allOf(blocked, reshard).join();
        }
        assertThat(c.countDocuments(doc("{n: 12}"))).isEqualTo(30);
    }

    @Test
    void aStoppedBalancerMovesNothing() {
        fill(c, 300);
        shards.admin("{balancerStop: 1}");
        shards.add();
        assertThat(shards.admin("{balancerStatus: 1}").getString("mode")).isEqualTo("off");
        assertThat(cluster.client()
                        .getDatabase("config")
                        .getCollection("settings")
                        .find(doc("{_id: 'balancer'}"))
                        .first()
                        .getBoolean("stopped"))
                .isTrue();
        // A shard without buckets takes no new collection either.
        IntStream.range(0, 5)
                .forEach(i -> cluster.newDatabase().getCollection("c").insertOne(doc("{}")));
        assertThat(countsByShard(c)).hasSize(3);
        shards.admin("{balancerStart: 1}");
        shards.awaitBalance();
        assertThat(countsByShard(c)).hasSize(4);
    }

    @Test
    void aShardPastItsLimitSplits() {
        String text = "x".repeat(1_000);
        c.insertMany(
                IntStream.range(0, 4_500)
                        .mapToObj(i -> doc("{_id: %d, k: %d}", i, i).append("text", text))
                        .toList(),
                new InsertManyOptions().ordered(false));
        shards.admin("{setClusterParameter: {maxShardBytes: %d}}", 1 << 20);
        shards.awaitBalance();
        assertThat(shards.names()).hasSize(6);
        assertThat(countsByShard(c)).hasSize(6).allSatisfy(count -> assertThat(count)
                .isBetween(600, 900));
        assertThat(c.countDocuments()).isEqualTo(4_500);
        assertThat(shards.admin("{getClusterParameter: 'maxShardBytes'}")
                        .getList("clusterParameters", Document.class)
                        .get(0)
                        .getLong("value"))
                .isEqualTo(1 << 20);
        assertFails(2, "whole number", () -> shards.admin("{setClusterParameter: {maxShardBytes: '1GB'}}"));
        assertFails(4, "maxShardBytes", () -> shards.admin("{getClusterParameter: 'other'}"));
    }

    @Test
    void unshardingGathersACollectionUnlessTwoDocumentsShareAnId() {
        fill(c, 200);
        c.createIndex(doc("{email: 1}"), new IndexOptions().unique(true));
        c.insertOne(doc("{_id: 0, k: 'twin'}"));
        assertFails(11000, "twin", () -> shards.admin("{unshardCollection: '%s'}", c.getNamespace()));
        c.deleteOne(doc("{k: 'twin'}"));
        assertFails(
                26,
                "unshardCollection",
                () -> shards.admin("{moveCollection: '%s', toShard: 'shard-1'}", c.getNamespace()));
        assertFails(
                70, "no shard", () -> shards.admin("{unshardCollection: '%s', toShard: 'config'}", c.getNamespace()));
        shards.admin("{unshardCollection: '%s', toShard: 'shard-3'}", c.getNamespace());
        assertThat(countsByShard(c)).containsExactly(200);
        assertFails(11000, "email", () -> c.insertOne(doc("{email: 'e1'}")));
        assertFails(118, "not sharded", () -> shards.admin("{unshardCollection: '%s'}", c.getNamespace()));
    }

    @Test
    void aReshardShowsItsProgressAndCanBeAborted() {
        fill(c, 500);
        assertFails(339, "not being", () -> shards.admin("{abortReshardCollection: '%s'}", c.getNamespace()));
        LocalCluster.Held catchUp = cluster.holdFirst((shard, request) -> request instanceof JobRequest.ExportRetries);
        CompletableFuture<Void> reshard =
                Background.start(() -> assertFails(341, "aborted", () -> cluster.reshard(c, "email")));
        catchUp.awaitArrival();
        Document job = shards.admin("{currentOp: 1, desc: 'resharding'}")
                .getList("inprog", Document.class)
                .get(0);
        assertThat(job)
                .containsEntry("phase", "fence")
                .containsEntry("documentsCopied", 500L)
                .containsEntry("approxDocumentsToCopy", 500L)
                .containsEntry("remainingOperationTimeEstimatedSecs", 0L);
        cluster.intercept((shard, request, deliver) -> {
            CompletableFuture<? extends Record> reply = deliver.get();
            if (request instanceof CatalogRequest.AbortCopy) {
                SystemEnv.INSTANCE.delay(200).thenRun(catchUp::release);
            }
            return reply;
        });
        shards.admin("{abortReshardCollection: '%s'}", c.getNamespace());
        reshard.join();
        c.insertOne(doc("{k: 'after'}"));
        assertThat(shardsAsked(c, doc("{k: 1}"))).hasSize(1);
        assertThat(c.countDocuments()).isEqualTo(501);
    }
}

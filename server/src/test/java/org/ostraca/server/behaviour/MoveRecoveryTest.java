package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.countsByShard;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.link.Request;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** A move ends well whichever of its three nodes stops at whichever step. */
@Tag("long")
class MoveRecoveryTest {
    private static final List<String> STEPS = List.of(
            "RECEIVING",
            "SENDING",
            "scan",
            "Receive",
            "NextWindow",
            "ExportRetries",
            "ImportRetries",
            "FENCED",
            "follow",
            "SWEEPING",
            "settled",
            "Sweep");

    private static String stepOf(Request<?> request) {
        if (request instanceof JobRequest.Own own) {
            return own.transit() != null
                    ? own.transit().side().name()
                    : own.epoch().term() == 0 ? "first" : "settled";
        }
        if (request instanceof JobRequest.ReadPage page) {
            return page.changed() == null ? "scan" : "follow";
        }
        return request.getClass().getSimpleName();
    }

    /** The catalog is on node 0. Shards come and go on node 2, and exchange buckets with shard-2 on node 1. */
    @ParameterizedTest(name = "node {0}")
    @ValueSource(ints = {0, 1, 2})
    void theMoveFinishesAfterARestartAtEachStep(int node) {
        try (LocalCluster cluster = new LocalCluster(EngineKind.ROCKSDB, 2, 3)) {
            Shards shards = new Shards(cluster.client());
            MongoCollection<Document> c = cluster.sharded("k");
            c.createIndex(doc("{email: 1}"), new IndexOptions().unique(true));
            c.insertMany(IntStream.range(0, 200)
                    .mapToObj(i -> doc("{_id: %d, k: %d, email: %d, n: 0}", i, i, i))
                    .toList());
            shards.remove("shard-1");
            shards.admin("{balancerStop: 1}");
            shards.add();
            String recipient = shards.add();
            shards.admin("{removeShard: 'shard-3'}");
            Queue<String> due = new ConcurrentLinkedQueue<>(STEPS);
            AtomicInteger updates = new AtomicInteger();
            cluster.intercept((shard, request, deliver) -> {
                String step = stepOf(request);
                if (!due.remove(step)) {
                    return deliver.get();
                }
                // The step takes effect, and its answer is lost.
                // Changes before the fence give the move something to follow.
                return CompletableFuture.runAsync(
                                () -> {
                                    if (step.equals("FENCED")) {
                                        c.updateMany(doc("{}"), doc("{$inc: {n: 1, email: 1000}}"));
                                        updates.incrementAndGet();
                                    }
                                    deliver.get().join();
                                    cluster.restartNode(node);
                                },
                                task -> new Thread(task).start())
                        .thenCompose(restarted -> CompletableFuture.<Record>failedFuture(
                                ErrorCode.HOST_UNREACHABLE.error("The node stopped")));
            });
            shards.admin("{balancerStart: 1}");
            Shards.await(due::isEmpty);
            shards.awaitBalance();
            assertThat(shards.names()).containsExactly("shard-2", recipient);
            assertThat(countsByShard(c)).hasSize(2).allSatisfy(count -> assertThat(count)
                    .isBetween(70, 130));
            assertThat(countsByShard(c).stream().mapToInt(Integer::intValue).sum())
                    .isEqualTo(200);
            assertThat(updates).hasValue(1);
            assertThat(c.countDocuments(doc("{n: 1, email: {$gte: 1000}}"))).isEqualTo(200);
            assertThat(IntStream.range(1_000, 1_200).mapToLong(email -> c.countDocuments(doc("{email: %d}", email))))
                    .containsOnly(1L);
            assertFails(11000, "email", () -> c.insertOne(doc("{k: -1, email: 1007}")));
        }
    }
}

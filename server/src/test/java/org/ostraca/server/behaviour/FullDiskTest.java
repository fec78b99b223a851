package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.keyOnEachShard;

import com.mongodb.client.MongoCollection;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** A disk is full when it has less free space than a parameter says, so raising that fills it. */
class FullDiskTest {
    @AutoClose
    private final LocalCluster cluster = new LocalCluster(EngineKind.MEMORY, 2);

    @Test
    void aFullDiskRefusesMoreDataAndRecovers() {
        MongoCollection<Document> c = cluster.sharded("k");
        MongoCollection<Document> other = cluster.sharded("k");
        List<Integer> keys = keyOnEachShard(c, "k");
        c.insertMany(
                IntStream.range(0, 20).mapToObj(i -> doc("{k: %d, n: 0}", i)).toList());

        new Shards(cluster.client()).admin("{setClusterParameter: {minFreeDiskBytes: %d}}", 1L << 60);
        for (int key : keys) {
            await().untilAsserted(
                            () -> assertFails(14031, "The disk of local", () -> other.insertOne(doc("{k: %d}", key))));
        }
        assertFails(14031, "minFreeDiskBytes", () -> c.updateOne(doc("{k: 1}"), doc("{$inc: {n: 1}}")));
        assertFails(14031, "minFreeDiskBytes", () -> c.updateMany(doc("{}"), doc("{$inc: {n: 1}}")));
        assertFails(14031, "minFreeDiskBytes", () -> c.createIndex(doc("{n: 1}")));
        assertFails(14031, "minFreeDiskBytes", () -> cluster.reshard(c, "n"));
        assertThat(new Shards(cluster.client()).admin("{listNodes: 1}").getList("nodes", Document.class))
                .singleElement()
                .satisfies(node -> assertThat(node).containsEntry("diskFull", true));
        assertThat(c.countDocuments(doc("{n: 0}"))).isEqualTo(20);
        assertThat(c.deleteMany(doc("{k: {$lt: 10}}")).getDeletedCount()).isEqualTo(10);
        other.drop();

        new Shards(cluster.client()).admin("{setClusterParameter: {minFreeDiskBytes: 0}}");
        await().ignoreExceptions()
                .until(() -> c.updateMany(doc("{}"), doc("{$set: {n: 1}}")).getMatchedCount() == 10);
    }
}

package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.countsByShard;
import static org.ostraca.server.harness.Sharding.setKey;
import static org.ostraca.server.harness.Sharding.shardsAsked;

import com.mongodb.client.MongoCollection;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** Ranges split and move with no command. */
class RangeBalancingTest {
    @AutoClose
    private final LocalCluster cluster = new LocalCluster(EngineKind.MEMORY, 2);

    private final Shards shards = new Shards(cluster.client());
    private final MongoCollection<Document> items = cluster.newDatabase().getCollection("c");

    private void fill(int bytesEach) {
        setKey(cluster.client(), "shardCollection", items, "{k: 1}");
        items.insertMany(IntStream.range(0, 120)
                .mapToObj(i -> new Document("k", i * 7 % 120).append("text", "x".repeat(bytesEach)))
                .toList());
    }

    @Test
    void theyFollowSizesZonesAndDrains() {
        fill(100_000);
        String added = shards.add();
        Shards.await(() -> countsByShard(items).size() == 3);
        shards.awaitBalance();
        assertThat(countsByShard(items)).hasSize(3).allMatch(count -> count >= 20);

        shards.admin("{addShardToZone: '%s', zone: 'high'}", added);
        shards.admin(
                "{updateZoneKeyRange: '%s', min: {k: 110}, max: {k: {$maxKey: 1}}, zone: 'high'}",
                items.getNamespace());
        shards.awaitBalance();
        assertThat(shardsAsked(items, doc("{k: {$gte: 110}}")))
                .extracting(shard -> shard.getString("shardName"))
                .containsExactly(added);

        shards.remove("shard-1");
        assertThat(countsByShard(items)).hasSize(2);
        assertThat(items.countDocuments(doc("{k: {$gte: 0}}"))).isEqualTo(120);
        assertThat(shards.orphans()).isZero();
    }

    @Test
    void aShardWithoutBucketsCanBeGivenARange() {
        shards.admin("{balancerStop: 1}");
        fill(1);
        String added = shards.add();
        shards.admin("{moveRange: '%s', min: {k: 100}, toShard: '%s'}", items.getNamespace(), added);
        assertThat(countsByShard(items)).containsExactly(100, 20);
    }

    @Test
    @Tag("long")
    void aBusyRangeSplitsHoweverSmallItIs() {
        fill(1);
        Random random = new Random(1);
        Shards.await(() -> {
            IntStream.range(0, 200).forEach(i -> items.find(new Document("k", random.nextInt(120)))
                    .first());
            return countsByShard(items).size() == 2;
        });
        assertThat(countsByShard(items)).allMatch(count -> count >= 30);
    }

    @Test
    @Tag("long")
    void rangesThatFillEveryShardAddAnother() {
        fill(25_000);
        shards.admin("{setClusterParameter: {maxShardBytes: %d}}", 1 << 20);
        Shards.await(() -> countsByShard(items).stream().allMatch(count -> count * 25_000 <= 1 << 20));
        shards.awaitBalance();
        assertThat(shards.names()).hasSizeBetween(3, 4);
    }
}

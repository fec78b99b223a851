package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.countsByShard;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.InsertManyOptions;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** What the cluster says about a collection's keys. */
class InsightTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 3);

    private final Shards shards = new Shards(CLUSTER.client());
    private final MongoCollection<Document> food = CLUSTER.sharded("group");
    private final MongoCollection<Document> elsewhere = CLUSTER.onSecondRouter(food);

    /** Of 1,000 documents, 600 are in group 0 and 40 in each of ten others. */
    @BeforeEach
    void fill() {
        food.insertMany(
                IntStream.range(0, 1_000)
                        .mapToObj(i -> doc(
                                "{_id: %d, group: %d, maker: {id: %d}, tags: [1]}",
                                i, i < 600 ? 0 : 1 + i % 10, i % 500))
                        .toList(),
                new InsertManyOptions().ordered(false));
    }

    private Document stats() {
        return CLUSTER.databaseOf(food).runCommand(doc("{partitionStats: 'c', top: 2}"));
    }

    private Document analyze(String key) {
        return shards.admin("{analyzeShardKey: '%s', key: %s}", food.getNamespace(), key);
    }

    @Test
    void partitionStatsNamesTheLargeAndTheHotKeysOfAllRouters() {
        IntStream.range(0, 1_500).forEach(i -> elsewhere.find(doc("{group: 7}")).first());
        IntStream.range(0, 500).forEach(i -> food.find(doc("{_id: %d}", i)).first());
        shards.admin("{setClusterParameter: {logicalShardWarningBytes: 30000}}");
        Document stats = stats();
        assertThat(stats.getList("shards", Document.class))
                .hasSize(3)
                .anyMatch(shard -> shard.getInteger("opsPerSecond") > 0)
                .extracting(shard -> shard.getInteger("documents"))
                .isEqualTo(countsByShard(food));
        assertThat(stats.getList("largestKeys", Document.class))
                .hasSize(2)
                .first()
                .satisfies(key ->
                        assertThat(key).containsEntry("key", doc("{group: 0}")).containsEntry("documents", 600));
        Document hottest = stats.getList("hottestKeys", Document.class).get(0);
        assertThat(hottest).containsEntry("key", doc("{group: 7}")).containsEntry("share", 1_540 / 2_500.0);
        assertThat(stats.getDouble("crossShardQueryShare")).isBetween(0.17, 0.33);
        assertThat(stats.getList("warnings", String.class))
                .anyMatch(warning -> warning.matches(".*\\{\"group\": 7} is hot.*"))
                .anyMatch(warning -> warning.matches(".*\\{\"group\": 0} has .* logicalShardWarningBytes.*"));
        food.deleteMany(doc("{group: 0}"));
        assertThat(stats().getList("largestKeys", Document.class).get(0)).containsEntry("documents", 40);
    }

    @Test
    void analyzeShardKeyComparesKeysByTheirValuesAndByTheRecentQueries() {
        IntStream.range(0, 90)
                .forEach(i -> elsewhere.find(doc("{'maker.id': %d}", i)).first());
        Document current = shards.admin(
                "{analyzeShardKey: '%s', key: {group: 'hashed'}, keyCharacteristics: false}", food.getNamespace());
        assertThat(current.get("readDistribution", Document.class))
                .containsEntry("percentageOfScatterGatherReads", 100.0)
                .containsEntry("sampleSize", doc("{total: 90}"));
        Document better = analyze("{'maker.id': 'hashed'}");
        assertThat(better.getEmbedded(List.of("readDistribution", "percentageOfSingleShardReads"), Double.class))
                .isGreaterThan(98);
        assertThat(better.get("keyCharacteristics", Document.class))
                .containsEntry("numDistinctValues", 500)
                .containsEntry("numDocsSampled", 1_000);
        assertThat(better.getList("warnings", String.class)).isEmpty();

        Document skewed = analyze("{group: 'hashed'}");
        assertThat(skewed.get("keyCharacteristics", Document.class)
                        .getList("mostCommonValues", Document.class)
                        .get(0))
                .isEqualTo(doc("{value: {group: 0}, frequency: 600}"));
        assertThat(skewed.getList("warnings", String.class)).hasSize(2);
        assertThat(analyze("{tags: 'hashed'}").get("keyCharacteristics", Document.class))
                .containsEntry("numDocsWithInvalidValue", 1_000);

        CLUSTER.reshard(food, "maker.id");
        assertThat(better.getList("spread", Document.class))
                .extracting(shard -> shard.getInteger("documents"))
                .isEqualTo(countsByShard(food));
        food.insertOne(doc("{maker: {id: '%s'}}", "x".repeat(5_000)));
        assertThat(analyze("{'maker.id': 'hashed'}").get("keyCharacteristics", Document.class))
                .containsEntry("numValuesAbove2048Bytes", 1);
        assertFails(2, "", () -> analyze("{group: -1}"));
    }
}

package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Sharding.countsByShard;
import static org.ostraca.server.harness.Sharding.shardsAsked;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.InsertManyOptions;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** Keys of several fields, on four shards. */
class HierarchicalKeyTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 4);

    private static final String KEY = "{tenant: 'hashed', user: 'hashed', day: 'hashed'}";

    private static MongoCollection<Document> events(LocalCluster cluster, String options) {
        MongoCollection<Document> events = cluster.newDatabase().getCollection("events");
        new Shards(cluster.client()).admin("{shardCollection: '%s', key: %s, %s}", events.getNamespace(), KEY, options);
        events.insertMany(
                IntStream.range(0, 3_000)
                        .mapToObj(i -> doc("{tenant: %d, user: %d, day: %d}", i % 100, i / 100 % 10, i / 1_000))
                        .toList(),
                new InsertManyOptions().ordered(false));
        return events;
    }

    @Test
    void theMoreLevelsAFilterFixesTheFewerShardsAndDocumentsItReads() {
        MongoCollection<Document> events = events(CLUSTER, "hierarchical: true");
        Map<String, Integer> matches =
                Map.of("{tenant: %d, user: 2, day: 1}", 1, "{tenant: %d, user: 2}", 3, "{tenant: %d}", 30);
        IntStream.range(0, 100)
                .forEach(tenant -> matches.forEach((filter, count) -> {
                    assertThat(shardsAsked(events, doc(filter, tenant))).hasSizeBetween(1, count == 1 ? 1 : 2);
                    assertThat(events.find(doc(filter, tenant)).explain().get("executionStats", Document.class))
                            .containsEntry("nReturned", count)
                            .containsEntry("totalDocsExamined", count);
                }));
        assertThat(shardsAsked(events, doc("{tenant: 1}"))
                        .get(0)
                        .getEmbedded(List.of("winningPlan", "stage"), String.class))
                .isEqualTo("KEY_PREFIX_SCAN");
        assertThat(shardsAsked(events, doc("{user: 2}"))).hasSize(4);
        assertThat(events.countDocuments(doc("{tenant: {$in: [1, 1.0, 2, 3]}, day: 0}")))
                .isEqualTo(30);
        assertThat(events.updateMany(doc("{tenant: 7}"), doc("{$set: {seen: true}}"))
                        .getModifiedCount())
                .isEqualTo(30);
        assertThat(events.deleteOne(doc("{tenant: 7, user: 3}")).getDeletedCount())
                .isOne();
    }

    @Test
    void aSyntheticKeyIsRoutedOnlyWhole() {
        MongoCollection<Document> events = events(CLUSTER, "hierarchical: false");
        assertThat(shardsAsked(events, doc("{tenant: 1, user: 2, day: 1}"))).hasSize(1);
        assertThat(shardsAsked(events, doc("{tenant: 1, user: 2}"))).hasSize(4);
        Shards shards = new Shards(CLUSTER.client());
        assertFails(
                23,
                "reshardCollection",
                () -> shards.admin("{shardCollection: '%s', key: %s, hierarchical: true}", events.getNamespace(), KEY));
        assertFails(
                2,
                "3 levels",
                () -> shards.admin(
                        "{shardCollection: 'a.b', key: {a: 'hashed', b: 'hashed', c: 'hashed', d: 'hashed'}, hierarchical: true}"));
        shards.admin("{reshardCollection: '%s', key: %s, hierarchical: true}", events.getNamespace(), KEY);
        assertThat(shardsAsked(events, doc("{tenant: 1, user: 2}"))).hasSize(1);
        assertThat(events.countDocuments(doc("{tenant: 1, user: 2}"))).isEqualTo(3);
    }

    @Test
    void aSplitDividesOneLargeTenant() {
        try (LocalCluster cluster = new LocalCluster(EngineKind.MEMORY, 1)) {
            Shards shards = new Shards(cluster.client());
            MongoCollection<Document> events = cluster.newDatabase().getCollection("events");
            shards.admin(
                    "{shardCollection: '%s', key: {tenant: 'hashed', user: 'hashed'}, hierarchical: true}",
                    events.getNamespace());
            events.insertMany(IntStream.range(0, 1_400)
                    .mapToObj(user -> doc("{tenant: 'big', user: %d, text: '%s'}", user, "x".repeat(1_000)))
                    .toList());
            shards.admin("{setClusterParameter: {maxShardBytes: %d}}", 1 << 20);
            shards.awaitBalance();
            assertThat(countsByShard(events)).hasSize(2).allSatisfy(count -> assertThat(count)
                    .isBetween(600, 800));
            assertThat(shardsAsked(events, doc("{tenant: 'big'}"))).hasSize(2);
            assertThat(events.countDocuments(doc("{tenant: 'big'}"))).isEqualTo(1_400);
        }
    }
}

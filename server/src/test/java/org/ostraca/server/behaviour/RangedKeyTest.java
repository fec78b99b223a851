package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;
import static org.ostraca.server.harness.Sharding.countsByShard;
import static org.ostraca.server.harness.Sharding.setKey;
import static org.ostraca.server.harness.Sharding.shardsAsked;

import com.mongodb.ExplainVerbosity;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.bson.Document;
import org.bson.types.MinKey;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Shards;
import org.ostraca.storage.EngineKind;

/** Ranged keys and zones, placed by hand. */
class RangedKeyTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.MEMORY, 3);

    private static final Shards SHARDS = new Shards(CLUSTER.client());

    @BeforeAll
    static void stopBalancer() {
        SHARDS.admin("{balancerStop: 1}");
    }

    /** Has k from 0 to 299, cut evenly by the key. */
    private static MongoCollection<Document> filled(String key) {
        MongoCollection<Document> items = CLUSTER.newDatabase().getCollection("c");
        items.insertMany(IntStream.range(0, 300)
                .mapToObj(i -> doc("{_id: %d, k: %d, g: %d, u: %d}", 299 - i, i, i / 100, i))
                .toList());
        setKey(CLUSTER.client(), "shardCollection", items, key);
        return items;
    }

    private static List<Document> chunks(MongoCollection<Document> items) {
        MongoDatabase config = CLUSTER.client().getDatabase("config");
        Document collection = config.getCollection("collections")
                .find(new Document("_id", items.getNamespace().getFullName()))
                .first();
        return all(config.getCollection("chunks")
                .find(new Document("uuid", collection.get("uuid")))
                .sort(doc("{min: 1}")));
    }

    private static String shardOf(MongoCollection<Document> items, String filter) {
        List<Document> asked = shardsAsked(items, doc(filter));
        assertThat(asked).hasSize(1);
        return asked.get(0).getString("shardName");
    }

    private static Document admin(String command, MongoCollection<Document> items, String rest, Object... arguments) {
        return SHARDS.admin("{%s: '%s', %s}", command, items.getNamespace(), rest.formatted(arguments));
    }

    private static List<Integer> keys(Iterable<Document> found) {
        return StreamSupport.stream(found.spliterator(), false)
                .map(document -> document.getInteger("k"))
                .toList();
    }

    @Test
    void aFullCollectionIsCutEvenlyAndARangeAsksOnlyItsShards() {
        MongoCollection<Document> items = filled("{k: 1}");
        assertThat(countsByShard(items)).containsExactly(100, 100, 100);
        assertThat(shardsAsked(items, doc("{k: {$gte: 10, $lt: 100}}"))).hasSize(1);
        assertThat(shardsAsked(items, doc("{k: {$gte: 10, $lte: 100}}"))).hasSize(2);
        assertThat(shardsAsked(items, doc("{$or: [{k: {$lt: 5}}, {k: 299}]}"))).hasSize(2);
        assertThat(shardsAsked(items, doc("{u: 5}"))).hasSize(3);
        assertThat(items.countDocuments(doc("{k: {$gt: 5, $lt: 3}}"))).isZero();
        Document work = items.find(doc("{k: {$gte: 95, $lt: 105}}"))
                .explain(ExplainVerbosity.EXECUTION_STATS)
                .get("executionStats", Document.class);
        assertThat(work).containsEntry("nReturned", 10).containsEntry("totalDocsExamined", 10);
        assertThat(items.deleteMany(doc("{k: {$gte: 95, $lt: 105}}")).getDeletedCount())
                .isEqualTo(10);
        assertThat(items.estimatedDocumentCount()).isEqualTo(290);
    }

    @ParameterizedTest
    @ValueSource(strings = {"{k: 1}", "{g: 1, k: 1}", "{g: 1, k: 'hashed'}", "{k: 'hashed', g: 1}", "{_id: 1}"})
    void sortsGiveTheSameUnderEveryKey(String key) {
        MongoCollection<Document> items = filled(key);
        List<Integer> rising = IntStream.range(0, 300).boxed().toList();
        assertThat(keys(items.find().sort(doc("{k: 1}")).batchSize(7))).isEqualTo(rising);
        assertThat(keys(items.find().sort(doc("{g: 1, k: 1}")))).isEqualTo(rising);
        assertThat(keys(items.find().sort(doc("{_id: -1}")))).isEqualTo(rising);
        assertThat(keys(items.find(doc("{k: {$in: [5, 150, 250]}}")).sort(doc("{k: -1}"))))
                .containsExactly(250, 150, 5);
        assertThat(keys(items.find(doc("{g: 1}")).sort(doc("{g: -1, k: -1}")).skip(98)))
                .containsExactly(101, 100);
        assertThat(keys(items.find(doc("{_id: {$lt: 2}}")).sort(doc("{g: 1, k: -1}"))))
                .containsExactly(299, 298);
        assertThat(all(items.distinct("g", Integer.class))).containsExactlyInAnyOrder(0, 1, 2);
    }

    @Test
    void aSortOnTheKeyReadsTheShardsInTurn() {
        MongoCollection<Document> items = filled("{k: 1}");
        for (String sort : List.of("{k: 1}", "{k: -1}")) {
            Document plan = items.find().sort(doc(sort)).limit(5).explain(ExplainVerbosity.EXECUTION_STATS);
            assertThat(plan.get("executionStats", Document.class)).containsEntry("totalDocsExamined", 5);
        }
        admin("moveRange", items, "min: {k: 20}, max: {k: 30}, toShard: '%s'", shardOf(items, "{k: 299}"));
        assertThat(keys(items.find(doc("{k: {$gte: 18}}")).sort(doc("{k: 1}")).limit(14)))
                .isEqualTo(IntStream.range(18, 32).boxed().toList());
    }

    @Test
    void chunksAreSplitMovedAndMerged() {
        MongoCollection<Document> items = filled("{k: 1}");
        MongoCollection<Document> stale = CLUSTER.onSecondRouter(items);
        assertThat(stale.countDocuments(doc("{k: {$lt: 100}}"))).isEqualTo(100);
        String first = shardOf(items, "{k: 0}");
        String second = shardOf(items, "{k: 100}");
        admin("split", items, "find: {k: 3}");
        admin("split", items, "middle: {k: 75}");
        assertThat(chunks(items))
                .extracting(chunk -> chunk.getEmbedded(List.of("min", "k"), Object.class))
                .containsExactly(new MinKey(), 50, 75, 100, 200);
        try (MongoCursor<Document> open =
                items.find(doc("{k: {$lt: 100}}")).batchSize(2).cursor()) {
            assertThat(admin("moveChunk", items, "find: {k: 80}, to: '%s'", second))
                    .containsKey("millis");
            assertThat(keys(() -> open)).hasSize(100).doesNotHaveDuplicates();
        }
        assertThat(stale.updateMany(doc("{k: {$lt: 100}}"), doc("{$inc: {n: 1}}"))
                        .getModifiedCount())
                .isEqualTo(100);
        assertThat(countsByShard(items)).containsExactlyInAnyOrder(75, 125, 100);
        assertFails(20, "one shard", () -> admin("mergeChunks", items, "bounds: [{k: 50}, {k: 100}]"));
        admin("mergeChunks", items, "bounds: [{k: 75}, {k: 200}]");
        admin("mergeAllChunksOnShard", items, "shard: '%s'", first);
        assertThat(chunks(items)).hasSize(3);
        assertThat(SHARDS.orphans()).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            split                    | middle: {u: 1}                                  | 2   | each field
            split                    | middle: {k: {$maxKey: 1}}                       | 2   | boundary
            split                    | middle: {k: [1]}                                | 2   | no bound
            split                    | find: {k: {$gt: 1}}                             | 2   | one value
            split                    | find: {k: 1}                                    | 72  | middle
            moveChunk                | find: {k: 1}, to: 'none'                        | 70  | none
            moveChunk                | bounds: [{k: 1}, {k: 2}], to: 'shard-1'         | 2   | No chunk
            moveRange                | toShard: 'shard-1'                              | 72  | min
            moveRange                | min: {k: 2}, max: {k: 1}, toShard: 'shard-1'    | 2   | below
            updateZoneKeyRange       | min: {k: 1}, max: {k: 2}, zone: 'none'          | 177 | addShardToZone
            updateZoneKeyRange       | min: {k: 2}, max: {k: 1}, zone: 'none'          | 9   | below
            updateZoneKeyRange       | min: {u: 1}, max: {u: 2}, zone: 'none'          | 61  | prefix
            refineCollectionShardKey | key: {u: 1, k: 1}                               | 72  | reshardCollection
            shardCollection          | key: {k: 1}, unique: true                       | 23  | unique
            """)
    void misuseIsRefused(String command, String rest, int code, String advice) {
        MongoCollection<Document> items = CLUSTER.newDatabase().getCollection("c");
        setKey(CLUSTER.client(), "shardCollection", items, "{k: 1}");
        assertFails(code, advice, () -> admin(command, items, rest));
        assertThat(chunks(items)).hasSize(1);
    }

    @Test
    void uniquenessHoldsThroughAChangeOfKeyAndARefinement() {
        MongoCollection<Document> items = filled("{k: 1}, unique: true");
        items.createIndex(doc("{u: 1}"), new IndexOptions().unique(true));
        assertFails(11000, "k_1", () -> items.insertOne(doc("{k: 5, u: -1}")));
        assertFails(11000, "u_1", () -> items.insertOne(doc("{k: 1000, u: 5}")));
        assertFails(11000, "k_1", () -> items.updateOne(doc("{k: 5}"), doc("{$set: {k: 250}}")));
        items.updateOne(doc("{k: 5}"), doc("{$set: {k: 1000}}"));
        assertThat(keys(items.find(doc("{u: 5}")))).containsExactly(1000);
        List<Integer> counts = countsByShard(items);
        assertThat(counts).containsExactlyInAnyOrder(99, 100, 101);
        admin("refineCollectionShardKey", items, "key: {k: 1, g: 1}");
        assertThat(countsByShard(items)).isEqualTo(counts);
        assertThat(chunks(items).get(1).get("min")).isEqualTo(doc("{k: 100, g: {$minKey: 1}}"));
        assertFails(11000, "k_1", () -> items.insertOne(doc("{k: 6, g: 9, u: -1}")));
    }

    @Test
    void anIndexOfTheShortestValuesIsBuilt() {
        MongoCollection<Document> items = CLUSTER.newDatabase().getCollection("c");
        setKey(CLUSTER.client(), "shardCollection", items, "{k: 1}");
        items.insertOne(doc("{_id: null}"));
        assertThat(all(items.find().hintString(items.createIndex(doc("{u: 1}")))))
                .hasSize(1);
    }

    @Test
    void reshardingGoesBetweenAnyTwoKinds() {
        MongoCollection<Document> items = filled("{k: 'hashed'}");
        for (String key : List.of("{k: 1}", "{u: 1, g: 1}", "{u: 'hashed'}")) {
            setKey(CLUSTER.client(), "reshardCollection", items, key);
            assertThat(keys(items.find())).hasSize(300).doesNotHaveDuplicates();
            assertThat(countsByShard(items)).hasSize(3).allMatch(count -> count > 70);
        }
        assertFails(20, "hashed", () -> admin("split", items, "middle: {u: 1}"));
    }

    @Test
    void joinsOutputsAndGlobalIndexesWork() {
        MongoCollection<Document> items = filled("{k: 1}");
        MongoDatabase database = CLUSTER.databaseOf(items);
        MongoCollection<Document> other = database.getCollection("other");
        setKey(CLUSTER.client(), "shardCollection", other, "{k: 1}");
        items.aggregate(docs("[{$out: 'other'}]")).toCollection();
        assertThat(all(items.aggregate(docs(
                        "[{$lookup: {from: 'other', localField: 'k', foreignField: 'k', as: 'o'}}, {$unwind: '$o'}]"))))
                .hasSize(300);
        database.runCommand(doc("{createGlobalIndex: 'byU', source: 'c', key: {u: 1}}"));
        items.updateOne(doc("{k: 1}"), doc("{$set: {u: 500}}"));
        Shards.await(() -> keys(database.getCollection("byU")
                        .find(doc("{u: {$gte: 299}}"))
                        .sort(doc("{u: 1}")))
                .equals(List.of(299, 1)));
        assertThat(countsByShard(database.getCollection("byU"))).containsExactlyInAnyOrder(99, 100, 101);
    }

    @Test
    void zonesFromBeforeShardingPlaceTheFirstDocument() {
        MongoCollection<Document> items = CLUSTER.newDatabase().getCollection("c");
        SHARDS.admin("{addShardToZone: 'shard-2', zone: 'eu'}");
        admin("updateZoneKeyRange", items, "min: {country: 'de'}, max: {country: 'fs'}, zone: 'eu'");
        assertFails(61, "prefix", () -> setKey(CLUSTER.client(), "shardCollection", items, "{user: 1}"));
        setKey(CLUSTER.client(), "shardCollection", items, "{country: 1, user: 'hashed'}");
        assertThat(shardOf(items, "{country: 'fr'}")).isEqualTo("shard-2");
        assertThat(CLUSTER.client()
                        .getDatabase("config")
                        .getCollection("tags")
                        .find(doc("{ns: '%s'}", items.getNamespace()))
                        .first())
                .containsEntry("tag", "eu")
                .containsEntry("min", doc("{country: 'de', user: {$minKey: 1}}"));
        assertFails(
                178,
                "overlaps",
                () -> admin("updateZoneKeyRange", items, "min: {country: 'e'}, max: {country: 'z'}, zone: 'eu'"));
        assertFails(20, "zone", () -> admin("moveChunk", items, "find: {country: 'fr', user: 1}, to: 'shard-1'"));
        assertFails(163, "last shard", () -> SHARDS.admin("{removeShardFromZone: 'shard-2', zone: 'eu'}"));
        assertFails(163, "last shard", () -> SHARDS.admin("{removeShard: 'shard-2'}"));
        assertFails(2, "zones", () -> setKey(CLUSTER.client(), "reshardCollection", items, "{k: 1}"));
        setKey(CLUSTER.client(), "reshardCollection", items, "{k: 1}, zones: [{min: {k: 0}, max: {k: 9}, zone: 'eu'}]");
        assertThat(shardOf(items, "{k: 3}")).isEqualTo("shard-2");
        admin("updateZoneKeyRange", items, "min: {k: 0}, max: {k: 9}, zone: null");
        SHARDS.admin("{removeShardFromZone: 'shard-2', zone: 'eu'}");
    }

    @Test
    void aKeyThatOnlyGrowsIsNamed() {
        MongoCollection<Document> items = CLUSTER.newDatabase().getCollection("c");
        setKey(CLUSTER.client(), "shardCollection", items, "{at: 1}");
        Random random = new Random(1);
        items.insertMany(IntStream.range(0, 300)
                .mapToObj(i -> doc("{at: %d, r: %d}", i, random.nextInt()))
                .toList());
        List<String> type = List.of("keyCharacteristics", "monotonicity", "type");
        assertThat(admin("analyzeShardKey", items, "key: {at: 1}").getEmbedded(type, String.class))
                .isEqualTo("monotonic");
        assertThat(admin("analyzeShardKey", items, "key: {r: 1}").getEmbedded(type, String.class))
                .isEqualTo("not monotonic");
        assertThat(admin("analyzeShardKey", items, "key: {r: 1}").getList("spread", Document.class))
                .allMatch(shard -> shard.getInteger("documents") == 100);
        assertThat(CLUSTER.databaseOf(items)
                        .runCommand(doc("{partitionStats: 'c'}"))
                        .getList("warnings", String.class))
                .anyMatch(warning -> warning.contains("only grows"));
    }
}

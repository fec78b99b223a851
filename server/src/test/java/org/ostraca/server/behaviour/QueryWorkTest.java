package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexModel;
import com.mongodb.client.model.InsertManyOptions;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Sharding;
import org.ostraca.storage.EngineKind;

/** How many keys and documents the queries of applications examine, on one shard and on three. */
class QueryWorkTest {
    private static final int PARCELS = 1_500;
    private static final long HOUR_MILLIS = 3_600_000;

    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private static final Map<String, MongoCollection<Document>> LAYOUTS = new TreeMap<>();

    @BeforeAll
    static void load() {
        LAYOUTS.put("unsharded", CLUSTER.newDatabase().getCollection("c"));
        LAYOUTS.put("sharded", CLUSTER.sharded("sender"));
        List<Document> indexes = docs("""
                [{carrier: 1}, {service: 1}, {weight: 1}, {code: 1}, {lane: 1}, {hub: 1, slot: 1}, {bin: 1, price: 1},
                 {fleet: 1, stop: 1, _id: 1}, {owner: 1, price: 1}, {paid: 1}, {phase: 1, depot: 1}, {scanned: 1},
                 {'extra.$**': 1}, {spot: '2d'}, {labels: 1}]""");
        List<Document> parcels =
                IntStream.range(0, PARCELS).mapToObj(QueryWorkTest::parcel).toList();
        for (MongoCollection<Document> collection : LAYOUTS.values()) {
            collection.createIndexes(indexes.stream().map(IndexModel::new).toList());
            collection.insertMany(parcels, new InsertManyOptions().ordered(false));
            Map.of(
                            "renamed", "[{$project: {name: '$code', step: '$depot', phase: 1, weight: 1}}]",
                            "trimmed", "[{$unset: 'owner'}]",
                            "sorted", "[{$sort: {slot: 1}}]")
                    .forEach((view, pipeline) -> CLUSTER.databaseOf(collection).createView(view, "c", docs(pipeline)));
        }
    }

    private static Document parcel(int id) {
        return new Document("_id", id)
                .append("sender", id * 7)
                .append("carrier", id % 500 == 1 ? "mule" : "van")
                .append("service", id % 500 == 2 ? "urgent" : id % 2 == 0 ? "plain" : "tracked")
                .append("weight", id)
                .append("code", "p" + (1000 + id * 11 % PARCELS))
                .append("lane", id % 4)
                .append("hub", id % 3)
                .append("slot", id / 3)
                .append("bin", "abc".substring(id % 3, id % 3 + 1))
                .append("price", id * 13 % PARCELS)
                .append("fleet", "north")
                .append("stop", id / 4)
                .append("owner", "shop")
                .append("paid", id % 3 > 0)
                .append("phase", id % 7 == 0 ? "lost" : "moving")
                .append("depot", id % 5)
                .append("scanned", new Date(System.currentTimeMillis() - (id < 3 ? 0 : 5 * HOUR_MILLIS)))
                .append("extra", new Document("height", id))
                .append("spot", List.of(id % 40, id / 40))
                .append("labels", List.of("t" + id % 2, "u" + id % 5));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            # results | most keys | most documents | command
            3   | 100  | 100 | find: 'c', filter: {carrier: 'van', service: 'urgent'}
            3   | 100  | 100 | find: 'c', filter: {carrier: 'mule', service: 'tracked'}
            2   | 100  | 100 | find: 'c', filter: {service: 'plain', weight: {$gte: 700, $lt: 704}}
            9   | 100  | 100 | find: 'c', filter: {service: 'tracked'}, sort: {_id: 1}, limit: 9
            3   | 100  | 100 | find: 'c', filter: {carrier: 'mule'}, sort: {price: 1}, limit: 9
            3   | 100  | 100 | find: 'c', filter: {carrier: 'mule'}, sort: {weight: -1}, limit: 9
            3   | 100  | 100 | find: 'c', filter: {lane: {$gte: 0}}, sort: {code: 1}, limit: 3
            3   | 100  | 100 | find: 'c', filter: {hub: {$gte: 0}, slot: 7}
            3   | 100  | 100 | find: 'c', filter: {slot: 5}
            100 | 100  | 0   | find: 'c', filter: {weight: {$lt: 100}}, projection: {weight: 1, _id: 0}
            100 | 100  | 0   | find: 'c', filter: {weight: {$lt: 100}}, projection: {weight: 1}
            4   | 100  | 100 | find: 'c', filter: {bin: {$in: ['a', 'b']}}, sort: {price: 1}, limit: 4
            4   | 100  | 100 | find: 'c', filter: {$or: [{bin: 'a'}, {owner: 'shop'}]}, sort: {price: -1}, limit: 4
            4   | 100  | 100 | find: 'c', filter: {fleet: 'north', $or: [{stop: {$gt: 200}}, {stop: 200, _id: {$gt: 801}}]}, sort: {stop: 1, _id: 1}, limit: 4
            3   | 6000 | 100 | find: 'c', filter: {owner: 'shop'}, sort: {price: 1}, skip: 1400, limit: 3
            3   | 3000 | 100 | find: 'c', filter: {paid: true}, skip: 900, limit: 3
            15  | 1500 | 15  | find: 'c', filter: {code: /77$/}
            3   | 1500 | 3   | find: 'c', filter: {owner: 'shop', price: {$mod: [500, 1]}}
            5   | 100  | 100 | find: 'c', filter: {'extra.height': {$gt: 10}}, sort: {'extra.height': -1}, limit: 5
            2   | 100  | 100 | find: 'c', filter: {spot: {$near: [20, 20]}}, limit: 2
            1   | 1000 | 0   | aggregate: 'c', pipeline: [{$match: {paid: true}}, {$group: {_id: 1, n: {$sum: 1}}}]
            1   | 750  | 0   | aggregate: 'c', pipeline: [{$match: {labels: 't1'}}, {$count: 'n'}]
            1   | 1000 | 0   | count: 'c', query: {paid: true}
            5   | 100  | 100 | distinct: 'c', key: 'depot', query: {phase: 'moving'}
            4   | 100  | 100 | distinct: 'c', key: 'lane'
            7   | 100  | 100 | distinct: 'c', key: 'labels'
            3   | 100  | 100 | aggregate: 'c', pipeline: [{$sort: {bin: 1, price: 1}}, {$group: {_id: '$bin', cheapest: {$first: '$code'}}}]
            1   | 100  | 100 | aggregate: 'c', pipeline: [{$project: {code: 1, lane: 1}}, {$match: {code: 'p1007'}}]
            1   | 100  | 100 | aggregate: 'c', pipeline: [{$addFields: {seen: true}}, {$match: {code: 'p1007'}}]
            1   | 100  | 100 | aggregate: 'c', pipeline: [{$sort: {weight: 1}}, {$match: {code: 'p1007'}}]
            1   | 100  | 100 | aggregate: 'c', pipeline: [{$lookup: {from: 'c', localField: 'slot', foreignField: '_id', as: 'j'}}, {$unwind: '$j'}, {$match: {_id: 7}}]
            3   | 100  | 100 | aggregate: 'c', pipeline: [{$match: {$expr: {$gte: ['$scanned', {$subtract: ['$$NOW', 3600000]}]}}}]
            2   | 100  | 100 | aggregate: 'c', pipeline: [{$match: {$expr: {$in: ['$code', ['p1001', 'p1002']]}}}]
            2   | 100  | 100 | aggregate: 'c', pipeline: [{$match: {$expr: {$in: ['$code', [{$literal: 'p1001'}, {$literal: 'p1002'}]]}}}]
            2   | 100  | 100 | find: 'c', filter: {$expr: {$or: [{$eq: ['$code', 'p1001']}, {$eq: ['$weight', 5]}]}}
            1   | 100  | 100 | aggregate: 'c', pipeline: [{$group: {_id: '$code', n: {$sum: 1}}}, {$match: {_id: 'p1007'}}]
            5   | 500  | 100 | aggregate: 'c', pipeline: [{$sample: {size: 5}}]
            2   | 100  | 100 | find: 'renamed', filter: {$expr: {$in: ['$name', ['p1001', 'p1002']]}}
            5   | 100  | 100 | distinct: 'renamed', key: 'step', query: {phase: 'moving'}
            100 | 100  | 0   | find: 'renamed', filter: {weight: {$lt: 100}}, projection: {weight: 1, _id: 0}
            100 | 100  | 0   | find: 'trimmed', filter: {weight: {$lt: 100}}, projection: {weight: 1, _id: 0}
            3   | 100  | 100 | aggregate: 'trimmed', pipeline: [{$sort: {bin: 1, price: 1}}, {$group: {_id: '$bin', cheapest: {$first: '$code'}}}]
            3   | 100  | 100 | find: 'sorted', filter: {owner: 'shop'}, sort: {price: 1}, limit: 3
            1   | 100  | 100 | aggregate: 'c', pipeline: [{$set: {'extra.seen': true}}, {$match: {'extra.height': 7}}]
            1   | 100  | 100 | aggregate: 'c', pipeline: [{$project: {parcel: '$$ROOT'}}, {$match: {'parcel.weight': 7}}]
            1   | 100  | 100 | aggregate: 'c', pipeline: [{$group: {_id: '$code', n: {$sum: 1}}}, {$match: {$expr: {$eq: ['$_id', 'p1007']}}}]
            3   | 100  | 100 | aggregate: 'c', pipeline: [{$unionWith: 'c'}, {$sort: {weight: 1}}, {$limit: 3}]
            """)
    void aQueryExaminesNoMoreThanItsBound(int results, long keys, long documents, String fields) {
        Document command = doc("{" + fields + (fields.startsWith("aggregate") ? ", cursor: {}}" : "}"));
        LAYOUTS.forEach((layout, collection) -> {
            Document explained = explain(collection, command);
            Document stats = explained.get("executionStats", Document.class);
            String description = layout + ": " + explained.toJson();

            assertThat(size(CLUSTER.databaseOf(collection).runCommand(command)))
                    .as(layout)
                    .isEqualTo(results);
            assertThat(count(stats, "totalKeysExamined")).as(description).isLessThanOrEqualTo(keys);
            assertThat(count(stats, "totalDocsExamined")).as(description).isLessThanOrEqualTo(documents);
        });
    }

    @Test
    void explainShowsTheRivalsAndTheFiguresOfEachStage() {
        Document explained = explain(
                LAYOUTS.get("unsharded"),
                doc("{find: 'c', filter: {carrier: 'van', service: 'urgent'}, sort: {price: 1}}"));

        Document plans = onlyShard(explained, "queryPlanner", "winningPlan");
        assertThat(plans.getList("rejectedPlans", Document.class))
                .extracting(plan -> plan.getEmbedded(List.of("inputStage", "inputStage", "indexName"), String.class))
                .containsExactly("carrier_1");
        Document shard = onlyShard(explained, "executionStats", "executionStages");
        Document sort = shard.get("executionStages", Document.class);
        Document fetch = sort.get("inputStage", Document.class);
        assertThat(sort)
                .containsEntry("stage", "SORT")
                .containsEntry("nReturned", 3)
                .containsKey("executionTimeMillisEstimate");
        assertThat(fetch).containsEntry("stage", "FETCH").containsEntry("docsExamined", 3);
        assertThat(fetch.get("inputStage", Document.class))
                .containsEntry("indexName", "service_1")
                .containsEntry("keysExamined", 3);
        assertThat(shard.getList("allPlansExecution", Document.class))
                .singleElement()
                .satisfies(
                        loser -> assertThat(count(loser, "totalKeysExamined")).isBetween(1L, 5L));
    }

    @Test
    void aUniqueEqualityTriesNoOtherPlan() {
        Document explained =
                explain(LAYOUTS.get("unsharded"), doc("{find: 'c', filter: {carrier: 'van', _id: 9, weight: 9}}"));

        assertThat(onlyShard(explained, "queryPlanner", "winningPlan").getList("rejectedPlans", Document.class))
                .isEmpty();
        assertThat(explained.get("executionStats", Document.class)).containsEntry("totalDocsExamined", 1);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{$expr: {$eq: ['$sender', 14]}}",
                "{$expr: {$in: ['$sender', [14]]}}",
                "{$or: [{sender: 14, lane: 1}, {sender: 14, hub: 2}]}",
                "{$expr: {$or: [{$eq: ['$sender', 14]}, {$eq: [14, '$sender']}]}}"
            })
    void aConditionOnTheShardKeyReachesOneShard(String filter) {
        assertThat(Sharding.shardsAsked(LAYOUTS.get("sharded"), doc(filter))).hasSize(1);
        assertThat(LAYOUTS.get("sharded").countDocuments(doc(filter))).isOne();
    }

    @Test
    void aLongListOfIdsReadsEachKeyOnce() {
        Document filter = new Document(
                "_id",
                new Document(
                        "$in",
                        IntStream.range(0, 20_000).map(i -> i * 10).boxed().toList()));
        LAYOUTS.values().forEach(collection -> {
            Document stats = explain(collection, doc("{find: 'c'}").append("filter", filter))
                    .get("executionStats", Document.class);

            assertThat(stats).containsEntry("nReturned", PARCELS / 10).containsEntry("totalDocsExamined", PARCELS / 10);
            assertThat(count(stats, "totalKeysExamined")).isLessThanOrEqualTo(PARCELS);
        });
    }

    @Test
    void unsortedPagesHoldEachMatchOnce() {
        LAYOUTS.values().forEach(collection -> {
            List<Document> paged = new ArrayList<>();
            for (int skip = 0; skip < 1_200; skip += 150) {
                collection.find(doc("{paid: true}")).skip(skip).limit(150).into(paged);
            }
            assertThat(paged).hasSize(1_000).doesNotHaveDuplicates();
        });
    }

    @Test
    void aSampleCanHoldAnyDocument() {
        LAYOUTS.values().forEach(collection -> {
            int[] byThird = new int[3];
            for (int i = 0; i < 40; i++) {
                List<Document> sample = all(collection.aggregate(docs("[{$sample: {size: 15}}]")));
                assertThat(sample).hasSize(15).doesNotHaveDuplicates();
                sample.forEach(parcel -> byThird[parcel.getInteger("_id") * 3 / PARCELS]++);
            }
            assertThat(IntStream.of(byThird))
                    .allSatisfy(drawn -> assertThat(drawn).isBetween(100, 300));
        });
    }

    private static Document explain(MongoCollection<Document> collection, Document command) {
        return CLUSTER.databaseOf(collection)
                .runCommand(new Document("explain", command).append("verbosity", "allPlansExecution"));
    }

    private static Document onlyShard(Document explained, String... path) {
        return explained
                .getEmbedded(List.of(path), Document.class)
                .getList("shards", Document.class)
                .get(0);
    }

    private static long count(Document figures, String name) {
        return figures.get(name, Number.class).longValue();
    }

    private static int size(Document reply) {
        if (reply.containsKey("cursor")) {
            return reply.get("cursor", Document.class)
                    .getList("firstBatch", Document.class)
                    .size();
        }
        return reply.containsKey("values")
                ? reply.getList("values", Object.class).size()
                : 1;
    }
}

package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.ExplainVerbosity;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.BulkWriteOptions;
import com.mongodb.client.model.DeleteOneModel;
import com.mongodb.client.model.InsertManyOptions;
import com.mongodb.client.model.ReplaceOneModel;
import com.mongodb.client.model.ReplaceOptions;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.WriteModel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.server.harness.Sharding;
import org.ostraca.storage.EngineKind;

/** Graphs that follow writes, transactions, restarts and moves. Answers are compared with those of a search in the test. */
class VectorUpkeepTest {
    private static final int DIMENSIONS = 12;
    private static final int DOCUMENTS = 6_000;
    private static final int TENANTS = 50;

    @AutoClose
    private final LocalCluster cluster = new LocalCluster(EngineKind.ROCKSDB, 2);

    private final MongoCollection<Document> items = cluster.sharded("tenant");
    private final Random random = new Random(20);
    private final Map<Integer, Document> model = new HashMap<>();

    /** Far from the origin, which codes must not spend their few bits on. */
    private List<Double> vector() {
        return IntStream.range(0, DIMENSIONS)
                .mapToObj(i -> (double) (float) (100 * i + random.nextGaussian()))
                .toList();
    }

    private Document item(int id) {
        Document item = new Document("_id", id)
                .append("tenant", id % TENANTS)
                .append("kept", random.nextInt(10))
                .append("plain", random.nextInt(10))
                .append("rare", random.nextInt(400))
                .append("v", vector());
        model.put(id, item);
        return item;
    }

    private void load(int documents) {
        items.insertMany(
                IntStream.range(0, documents).mapToObj(this::item).toList(), new InsertManyOptions().ordered(false));
        items.createIndex(doc("{rare: 1}"));
        cluster.databaseOf(items).runCommand(doc("""
            {createSearchIndexes: 'c', indexes: [{name: 'v', type: 'vectorSearch', definition: {fields: [
              {type: 'vector', path: 'v', numDimensions: %d, similarity: 'euclidean', hnswOptions: {maxEdges: 8, numEdgeCandidates: 40}},
              {type: 'filter', path: 'kept'}]}}]}
            """, DIMENSIONS));
    }

    private static List<Document> search(List<Double> vector, Document filter, boolean exact) {
        return List.of(new Document(
                "$vectorSearch",
                doc("{index: 'v', path: 'v', limit: 10, %s}", exact ? "exact: true" : "numCandidates: 40")
                        .append("queryVector", vector)
                        .append("filter", filter)));
    }

    private List<Document> expected(List<Double> vector, Document filter) {
        return model.values().stream()
                .filter(item -> item.entrySet().containsAll(filter.entrySet()))
                .map(item -> Map.entry(distance(vector, item.getList("v", Double.class)), item))
                .sorted(Map.Entry.comparingByKey())
                .limit(10)
                .map(Map.Entry::getValue)
                .toList();
    }

    private static double distance(List<Double> one, List<Double> other) {
        double sum = 0;
        for (int i = 0; i < DIMENSIONS; i++) {
            sum += (one.get(i) - other.get(i)) * (one.get(i) - other.get(i));
        }
        return sum;
    }

    private void checkSearches() {
        int found = 0;
        int wanted = 0;
        for (String condition : List.of(
                "{}",
                "{}",
                "{kept: 3}",
                "{plain: 3}",
                "{rare: 7}",
                "{tenant: 7}",
                "{kept: 1, plain: 2}",
                "{plain: 10}")) {
            List<Double> vector = vector();
            Document filter = doc(condition);
            List<Document> expected = expected(vector, filter);
            assertThat(all(items.aggregate(search(vector, filter, true))))
                    .as(condition)
                    .isEqualTo(expected);
            List<Document> approximate = all(items.aggregate(search(vector, filter, false)));
            assertThat(approximate)
                    .as(condition)
                    .hasSameSizeAs(expected)
                    .doesNotHaveDuplicates()
                    .allMatch(item -> item.equals(model.get(item.getInteger("_id"))));
            found += (int) approximate.stream().filter(expected::contains).count();
            wanted += expected.size();
        }
        assertThat(found).isGreaterThanOrEqualTo(wanted * 95 / 100);
    }

    private void churn(int writes) {
        List<WriteModel<Document>> changes = new ArrayList<>();
        random.ints(0, 2 * model.size())
                .distinct()
                .limit(writes)
                .boxed()
                .toList()
                .forEach(id -> {
                    Document key = doc("{_id: %d, tenant: %d}", id, id % TENANTS);
                    if (random.nextInt(3) == 0) {
                        model.remove(id);
                        changes.add(new DeleteOneModel<>(key));
                    } else if (model.containsKey(id) && random.nextBoolean()) {
                        Document change = new Document(random.nextBoolean() ? "kept" : "plain", random.nextInt(10));
                        model.get(id).putAll(change);
                        changes.add(new UpdateOneModel<>(key, new Document("$set", change)));
                    } else {
                        changes.add(new ReplaceOneModel<>(key, item(id), new ReplaceOptions().upsert(true)));
                    }
                });
        items.bulkWrite(changes, new BulkWriteOptions().ordered(false));
    }

    private String plan(String filter) {
        return items.aggregate(search(vector(), doc(filter), false))
                .explain(ExplainVerbosity.EXECUTION_STATS)
                .toJson();
    }

    private void awaitGraphs() {
        Awaitility.await()
                .atMost(Duration.ofSeconds(60))
                .pollDelay(Duration.ZERO)
                .ignoreExceptions()
                .until(() -> {
                    cluster.skipSeconds(1);
                    return !Pattern.compile("\"graphs\": 0|\"recentChanges\": [1-9]")
                            .matcher(plan("{}"))
                            .find();
                });
    }

    @Test
    void searchesSeeEveryWriteThroughMergesAndARestart() {
        load(DOCUMENTS);
        assertThat(plan("{}")).contains("\"graphs\": 1").doesNotContain("\"graphs\": 0");
        assertThat(plan("{rare: 7}")).contains("\"answeredBy\": \"filter\"");
        checkSearches();
        for (int writes : List.of(5, 1_500)) {
            churn(writes);
            checkSearches();
            awaitGraphs();
            checkSearches();
        }
        churn(50);
        cluster.restartNode();
        checkSearches();
        awaitGraphs();
        checkSearches();
        assertThat(cluster.databaseOf(items)
                        .runCommand(doc("{validate: 'c', full: true}"))
                        .getBoolean("valid"))
                .isTrue();
    }

    @Test
    void aTransactionSeesItsSnapshotAndItsOwnWritesAndNobodyElseDoes() {
        load(200);
        List<Double> vector = vector();
        Document none = new Document();
        List<Document> before = expected(vector, none);
        try (ClientSession session = cluster.client().startSession()) {
            session.startTransaction();
            assertThat(all(items.aggregate(session, search(vector, none, false))))
                    .isEqualTo(before);
            items.deleteOne(before.get(0));
            model.remove(before.get(0).getInteger("_id"));
            Awaitility.await().pollDelay(Duration.ZERO).until(() -> {
                cluster.skipSeconds(1);
                return !plan("{}").contains("\"recentChanges\": 1");
            });
            Document own = new Document("_id", -1).append("tenant", 1).append("v", vector);
            items.insertOne(session, own);
            items.deleteOne(session, before.get(1));

            assertThat(all(items.aggregate(session, search(vector, none, false))))
                    .startsWith(own, before.get(0), before.get(2));
            assertThat(all(items.aggregate(search(vector, none, false)))).isEqualTo(expected(vector, none));
        }
    }

    @Test
    void theIndexGoesWithAReshardAndWithMovedRanges() {
        load(600);
        Sharding.setKey(cluster.client(), "reshardCollection", items, "{tenant: 1}");
        checkSearches();
        for (String shard : List.of("shard-2", "shard-1")) {
            cluster.client()
                    .getDatabase("admin")
                    .runCommand(doc(
                            "{moveRange: '%s', min: {tenant: 5}, max: {tenant: 9}, toShard: '%s'}",
                            items.getNamespace(), shard));
            checkSearches();
            churn(40);
        }
        checkSearches();
    }
}

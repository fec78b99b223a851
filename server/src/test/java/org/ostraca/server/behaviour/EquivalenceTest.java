package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.doc;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** Neither indexes nor sharding change an answer. Try other workloads with {@code -Dseed=}. */
class EquivalenceTest {
    private static final int DOCUMENTS = 80;
    private static final int INDEXES = 8;
    private static final int COMMANDS = 250;

    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    static LongStream seeds() {
        long first = Long.getLong("seed", 1);
        return LongStream.range(first, first + Long.getLong("seeds", 3));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyLayoutGivesTheSameReplies(long seed) {
        System.out.println("EquivalenceTest seed " + seed);
        RandomWorkload workload = new RandomWorkload(seed);
        List<Document> documents = IntStream.range(0, DOCUMENTS)
                .mapToObj(id -> doc(workload.document(id)))
                .toList();
        List<String> indexes =
                Stream.generate(workload::index).limit(INDEXES).distinct().toList();
        MongoDatabase plain = load(CLUSTER.newDatabase().getCollection("c"), documents, List.of());
        Map<String, MongoDatabase> others = new LinkedHashMap<>();
        others.put("indexed", load(CLUSTER.newDatabase().getCollection("c"), documents, indexes));
        others.put("sharded by _id", load(CLUSTER.sharded("_id"), documents, List.of()));
        others.put("sharded by k and indexed", load(CLUSTER.sharded("k"), documents, indexes));
        others.put(
                "in ranges of k and _id",
                load(CLUSTER.ranged("{k: 1, _id: 1}", "null", "1", "2", "'a'"), documents, indexes.subList(0, 2)));
        for (int i = 0; i < COMMANDS; i++) {
            String command = workload.command();
            String expected = reply(plain, command);
            others.forEach((layout, database) -> assertThat(reply(database, command))
                    .as("seed %d, %s, indexes %s: %s", seed, layout, indexes, command)
                    .isEqualTo(expected));
        }
    }

    private static MongoDatabase load(
            MongoCollection<Document> collection, List<Document> documents, List<String> indexes) {
        MongoDatabase database = CLUSTER.databaseOf(collection);
        BsonArray specs = BsonArray.parse(indexes.toString());
        specs.add(BsonDocument.parse("{key: {t: 'text'}}"));
        for (int i = 0; i < specs.size(); i++) {
            specs.get(i).asDocument().put("name", new BsonString("index" + i));
        }
        database.runCommand(doc("{createIndexes: 'c'}").append("indexes", specs));
        collection.insertMany(documents);
        return database;
    }

    /** With the types of the values and the order of the fields. */
    private static String reply(MongoDatabase database, String command) {
        BsonDocument reply = database.runCommand(BsonDocument.parse(command), BsonDocument.class);
        assertThat(reply).as(command).doesNotContainKey("writeErrors");
        if (reply.containsKey("cursor")) {
            return reply.getDocument("cursor").getArray("firstBatch").toString();
        }
        reply.keySet().retainAll(Set.of("n", "nModified", "value", "values"));
        return reply.toString();
    }
}

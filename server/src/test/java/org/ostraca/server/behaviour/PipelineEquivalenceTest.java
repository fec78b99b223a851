package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.FieldPath;
import org.ostraca.execution.operator.Environment;
import org.ostraca.execution.operator.Pipeline;
import org.ostraca.execution.operator.StageProfile;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.stage.Foreign;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.stage.RandomPipelines;
import org.ostraca.query.stage.Stage;
import org.ostraca.query.stage.StageParser;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** Random pipelines give what they give as written, whatever the rules, indexes and shards do. Try others with {@code -Dseed=}. */
class PipelineEquivalenceTest {

    private static final int DOCUMENTS = 60;
    private static final int PIPELINES = 150;

    private static final List<String> INDEXES = List.of(
            "{a: 1}", "{b: 1, _id: 1}", "{c: -1, b: 1}", "{k: 1, c: 1, _id: 1}", "{'o.x': 1, b: 1}", "{'$**': 1}");

    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    static LongStream seeds() {
        long first = Long.getLong("seed", 1);
        return LongStream.range(first, first + Long.getLong("seeds", 2));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyLayoutGivesTheSameDocuments(long seed) {
        RandomPipelines random = new RandomPipelines(seed);
        List<Document> documents = IntStream.range(0, DOCUMENTS)
                .mapToObj(id -> doc(random.document(id)))
                .toList();
        Map<String, MongoCollection<Document>> layouts = Map.of(
                "plain",
                CLUSTER.newDatabase().getCollection("c"),
                "indexed",
                indexed(CLUSTER.newDatabase().getCollection("c")),
                "sharded by _id",
                CLUSTER.sharded("_id"),
                "in ranges of k",
                CLUSTER.ranged("{k: 1}", "0", "1", "2", "3"),
                "sharded by k and indexed",
                indexed(CLUSTER.sharded("k")));
        layouts.values().forEach(collection -> collection.insertMany(documents));
        AsWritten reference =
                new AsWritten(documents.stream().map(Document::toBsonDocument).toList());

        for (int i = 0; i < PIPELINES; i++) {
            String text = random.pipeline();
            List<BsonDocument> stages =
                    BsonArray.parse(text).stream().map(BsonValue::asDocument).toList();
            reference
                    .run(stages)
                    .map(PipelineEquivalenceTest::canonical)
                    .ifPresent(expected -> layouts.forEach((layout, collection) -> assertThat(
                                    canonical(all(collection.aggregate(stages, BsonDocument.class))))
                            .as("seed %d, %s: %s", seed, layout, text)
                            .isEqualTo(expected)));
        }
    }

    @Test
    void aPatternOnAGroupsKeyLeavesTheGroupWhole() {
        MongoDatabase database = CLUSTER.newDatabase();
        database.getCollection("c").insertMany(docs("[{_id: 1, a: 'x'}, {_id: 2, a: 'X'}]"));

        Document reply = database.runCommand(doc("""
                {aggregate: 'c', cursor: {}, collation: {locale: 'en', strength: 2},
                 pipeline: [{$group: {_id: '$a', n: {$sum: 1}}}, {$match: {_id: {$in: [/^x/, 'y']}}}]}"""));

        assertThat(reply.get("cursor", Document.class).getList("firstBatch", Document.class))
                .containsExactly(doc("{_id: 'x', n: 2}"));
    }

    private static MongoCollection<Document> indexed(MongoCollection<Document> collection) {
        INDEXES.forEach(key -> collection.createIndex(doc(key)));
        return collection;
    }

    /** Of equal numbers in a group, any may stand for all. */
    private static List<String> canonical(List<BsonDocument> results) {
        return results.stream()
                .map(result -> result.toJson().replace("1.0", "1"))
                .sorted()
                .toList();
    }

    /** Runs stages over a list, with no rule, index or shard. */
    private record AsWritten(List<BsonDocument> documents) implements Environment {

        /** Empty if the pipeline fails. */
        Optional<List<BsonDocument>> run(List<BsonDocument> stages) {
            QueryContext context = QueryContext.simple();
            try {
                return Optional.of(read(
                                new Foreign(null, "c"),
                                new StageParser(new ParseCache(context)).parse(stages),
                                context,
                                new StageProfile())
                        .toList());
            } catch (OstracaException failed) {
                return Optional.empty();
            }
        }

        @Override
        public DocumentStream read(Foreign from, List<Stage> stages, QueryContext context, StageProfile profile) {
            return new Pipeline(stages, new ParseCache(context), this).run(DocumentStream.of(documents));
        }

        @Override
        public boolean isIndexed(Foreign from, FieldPath path) {
            return false;
        }
    }
}

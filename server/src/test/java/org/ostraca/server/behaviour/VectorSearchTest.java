package org.ostraca.server.behaviour;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.server.harness.Errors.assertFails;
import static org.ostraca.server.harness.Json.all;
import static org.ostraca.server.harness.Json.doc;
import static org.ostraca.server.harness.Json.docs;

import com.mongodb.ExplainVerbosity;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.SearchIndexModel;
import com.mongodb.client.model.SearchIndexType;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.bson.BinaryVector;
import org.bson.Document;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.ostraca.server.harness.LocalCluster;
import org.ostraca.storage.EngineKind;

/** Both dialects of vector search, and {@code $rankFusion}, on a collection that lies on three shards. */
class VectorSearchTest {
    @AutoClose
    private static final LocalCluster CLUSTER = new LocalCluster(EngineKind.ROCKSDB, 3);

    private static final String ATLAS =
            "{fields: [{type: 'vector', path: 'v', numDimensions: 2, similarity: '%s'}, {type: 'filter', path: 'lang'}]}";

    private static MongoCollection<Document> notes;

    @BeforeAll
    static void load() {
        notes = notes();
        for (String similarity : List.of("cosine", "dotProduct", "euclidean")) {
            createSearchIndex(notes, similarity, ATLAS.formatted(similarity));
        }
        notes.createIndex(doc("{text: 'text'}"));
    }

    private static MongoCollection<Document> notes() {
        MongoCollection<Document> collection = CLUSTER.sharded("_id");
        collection.insertMany(docs("""
            [{_id: 1, v: [1.0, 0.0], lang: 'en', year: 1, text: 'pears'},
             {_id: 2, v: [3, 4], lang: 'de', year: 2, text: 'apples and pears'},
             {_id: 3, v: [0.0, 2.0], lang: 'en', year: 3, text: 'apples'},
             {_id: 4, v: [-1.0, 0.0], lang: 'de', year: 4},
             {_id: 5, v: null, lang: 'en'},
             {_id: 6, lang: 'en'}]
            """));
        return collection;
    }

    private static void createSearchIndex(MongoCollection<Document> collection, String name, String definition) {
        assertThat(collection.createSearchIndexes(
                        List.of(new SearchIndexModel(name, doc(definition), SearchIndexType.vectorSearch()))))
                .containsExactly(name);
    }

    private static void createAzureIndex(MongoCollection<Document> collection, String options) {
        CLUSTER.databaseOf(collection)
                .runCommand(doc(
                        "{createIndexes: 'c', indexes: [{name: 'v', key: {v: 'cosmosSearch'}, cosmosSearchOptions: {%s}}]}",
                        options));
    }

    private static String search(String index, String more) {
        return "{$vectorSearch: {index: '%s', path: 'v', queryVector: [1, 0], numCandidates: 10, limit: 3, %s}}"
                .formatted(index, more);
    }

    private static List<Object> ids(MongoCollection<Document> collection, String stages) {
        return all(collection.aggregate(docs("[" + stages + "]")).map(found -> found.get("_id")));
    }

    /** Each result as its {@code _id} and its score. */
    private static String scores(MongoCollection<Document> collection, String stages, String kind) {
        return String.join(
                " ",
                all(collection
                        .aggregate(docs("[" + stages + ", {$project: {s: {$meta: '" + kind + "'}}}]"))
                        .map(found -> String.format(Locale.ROOT, "%s=%.4f", found.get("_id"), found.getDouble("s")))));
    }

    @ParameterizedTest
    @CsvSource({
        "cosine, 1=1.0000 2=0.8000 3=0.5000",
        "dotProduct, 2=2.0000 1=1.0000 3=0.5000",
        "euclidean, 1=1.0000 4=0.2000 3=0.1667"
    })
    void atlasScoresAreNormalised(String similarity, String expected) {
        assertThat(scores(notes, search(similarity, "filter: {}"), "vectorSearchScore"))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        kind: 'vector-hnsw', similarity: 'COS', m: 4, efConstruction: 16 | efSearch: 5 | 1=1.0000 2=0.6000 3=0.0000
        kind: 'vector-ivf', similarity: 'IP', numLists: 1                | nProbes: 1  | 2=3.0000 1=1.0000 3=0.0000
        kind: 'vector-diskann', similarity: 'L2', maxDegree: 20          | lSearch: 10 | 1=0.0000 4=2.0000 3=2.2361
        """)
    void azureScoresAreRaw(String options, String tuning, String expected) {
        MongoCollection<Document> collection = notes();
        createSearchIndex(collection, "other", ATLAS.formatted("cosine"));
        createAzureIndex(collection, "dimensions: 2, " + options);
        String search = "{$search: {cosmosSearch: {vector: [1, 0], path: 'v', k: 3, " + tuning
                + "}, returnStoredSource: true}}";
        assertThat(scores(collection, search, "searchScore")).isEqualTo(expected);
        assertThat(all(collection.listIndexes().map(index -> index.get("key")))).contains(doc("{v: 'cosmosSearch'}"));
        assertThat(collection
                        .aggregate(docs("[" + search
                                + ", {$project: {s: {$meta: 'searchScore'}, document: '$$ROOT'}}, {$match: {_id: 1}}]"))
                        .first()
                        .get("document"))
                .isEqualTo(collection.find(doc("{_id: 1}")).first());
    }

    @Test
    void aFilterAppliesBeforeTheLimitAndLaterStagesAfterIt() {
        assertThat(ids(notes, search("cosine", "filter: {lang: 'de'}"))).containsExactly(2, 4);
        assertThat(ids(notes, search("cosine", "filter: {lang: 'de', year: {$gt: 2}}")))
                .containsExactly(4);
        assertThat(ids(notes, search("cosine", "filter: {_id: {$in: [4, 5, 3]}}")))
                .containsExactly(3, 4);
        assertThat(ids(notes, search("cosine", "exact: false") + ", {$match: {lang: 'de'}}"))
                .containsExactly(2);
        assertThat(ids(notes, search("cosine", "exact: false") + ", {$sort: {year: -1}}, {$skip: 1}"))
                .containsExactly(2, 1);
        assertThat(ids(
                        notes,
                        "{$match: {_id: 6}}, {$unionWith: {coll: 'c', pipeline: [" + search("cosine", "exact: false")
                                + "]}}"))
                .containsExactly(6, 1, 2, 3);
        assertThat(ids(
                        notes,
                        "{$lookup: {from: 'c', localField: '_id', foreignField: '_id', as: 'hit', pipeline: ["
                                + search("cosine", "exact: false") + "]}}, {$unwind: '$hit'}, {$sort: {_id: 1}}"))
                .containsExactly(1, 2, 3);
    }

    @Test
    void aFilterOnTheShardKeyAsksOneShard() {
        String plan = notes.aggregate(docs("[" + search("cosine", "filter: {_id: 2}") + "]"))
                .explain(ExplainVerbosity.EXECUTION_STATS)
                .toJson();
        assertThat(plan).contains("VECTOR_SEARCH", "\"indexName\": \"cosine\"", "vectorsCompared");
        assertThat(Pattern.compile("shard-\\d")
                        .matcher(plan)
                        .results()
                        .map(MatchResult::group)
                        .distinct())
                .hasSize(1);
    }

    @Test
    void binaryVectorsAndNestedPathsAreSearched() {
        MongoCollection<Document> collection = CLUSTER.newDatabase().getCollection("c");
        createSearchIndex(collection, "two", """
            {fields: [{type: 'vector', path: 'a.v', numDimensions: 3, similarity: 'euclidean'},
                      {type: 'vector', path: 'w', numDimensions: 1, similarity: 'euclidean'}]}
            """);
        collection.insertMany(List.of(
                doc("{_id: 1, w: [5]}").append("a", new Document("v", BinaryVector.floatVector(new float[] {1, 0, 3}))),
                doc("{_id: 2}").append("a", new Document("v", BinaryVector.int8Vector(new byte[] {1, 0, -1}))),
                doc("{_id: 3, w: [1]}")
                        .append(
                                "a",
                                new Document("v", BinaryVector.packedBitVector(new byte[] {(byte) 0b1010_0000}, (byte)
                                        5)))));
        String exact = "{$vectorSearch: {index: 'two', path: '%s', queryVector: %s, exact: true, limit: 5}}";
        assertThat(scores(collection, exact.formatted("a.v", "[1, 0, 2.5]"), "searchScore"))
                .isEqualTo("1=0.5000 3=1.5000 2=3.5000");
        assertThat(ids(collection, exact.formatted("w", "[0]"))).containsExactly(3, 1);
        assertFails(2, "through an array", () -> collection.insertOne(doc("{a: [{v: [1, 2, 3]}]}")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
        [1.0, 2.0, 3.0]                                | has 3 dimensions
        [1.0]                                          | has 1 dimensions
        [1.0, NaN]                                     | NaN
        [1.0, 1e300]                                   | beyond the range
        [1.0, 'two']                                   | must be a number
        [0.0, 0]                                       | all zeros
        'text'                                         | an array of numbers
        {$binary: {base64: 'JwAAAA==', subType: '00'}} | or a binary vector
        """)
    void aBadVectorIsRefusedAndStoresNothing(String vector, String message) {
        assertFails(2, message, () -> notes.insertOne(doc("{_id: 9, v: %s}", vector)));
        assertFails(2, message, () -> notes.updateOne(doc("{_id: 1}"), doc("{$set: {v: %s}}", vector)));
        assertFails(2, message, () -> ids(notes, search("cosine", "filter: {}").replace("[1, 0]", vector)));
        assertThat(all(notes.find(doc("{_id: {$in: [1, 9]}}")).projection(doc("{v: 1}"))))
                .isEqualTo(docs("[{_id: 1, v: [1.0, 0.0]}]"));
    }

    @Test
    void badOptionsAreRefused() {
        MongoCollection<Document> collection = notes();
        assertFails(
                2,
                "from 1 to 8192",
                () -> createAzureIndex(collection, "kind: 'vector-hnsw', similarity: 'COS', dimensions: 8193"));
        assertFails(
                2,
                "efConstruction",
                () -> createAzureIndex(
                        collection,
                        "kind: 'vector-hnsw', similarity: 'COS', dimensions: 2, m: 50, efConstruction: 64"));
        assertFails(
                2,
                "one of [COS, IP, L2]",
                () -> createAzureIndex(collection, "kind: 'vector-ivf', similarity: 'cos', dimensions: 2"));
        assertFails(
                2,
                "has 2 dimensions",
                () -> createAzureIndex(collection, "kind: 'vector-ivf', similarity: 'L2', dimensions: 3"));
        assertFails(67, "cosmosSearchOptions", () -> collection.createIndex(doc("{v: 'cosmosSearch'}")));
        assertFails(238, "Only vector", () -> collection.createSearchIndex(doc("{mappings: {dynamic: true}}")));
        assertThat(collection.listIndexes())
                .noneMatch(index -> index.getString("name").equals("v"));

        assertFails(27, "no vector index 'other'", () -> ids(notes, search("other", "filter: {}")));
        assertFails(2, "no numCandidates", () -> ids(notes, search("cosine", "exact: true")));
        assertFails(
                2,
                "from 3 to 10000",
                () -> ids(notes, search("cosine", "filter: {}").replace("10", "2")));
        assertFails(2, "no argument 'k'", () -> ids(notes, search("cosine", "k: 1")));
        assertFails(40602, "first stage", () -> ids(notes, "{$limit: 1}, " + search("cosine", "filter: {}")));
        assertFails(238, "only cosmosSearch", () -> ids(notes, "{$search: {text: {query: 'a', path: 'text'}}}"));
        assertThat(ids(CLUSTER.newDatabase().getCollection("none"), search("cosine", "filter: {}")))
                .isEmpty();
    }

    @Test
    void searchIndexesHaveCommandsOfTheirOwn() {
        MongoCollection<Document> collection = notes();
        createSearchIndex(collection, "s", ATLAS.formatted("cosine"));
        createSearchIndex(collection, "s", ATLAS.formatted("cosine"));
        assertFails(68, "other options", () -> createSearchIndex(collection, "s", ATLAS.formatted("euclidean")));
        collection.dropIndexes();
        assertFails(27, "dropSearchIndex", () -> collection.dropIndex("s"));
        assertFails(27, "dropSearchIndex", () -> CLUSTER.databaseOf(collection)
                .runCommand(doc("{dropIndexes: 'c', index: ['s']}")));
        createAzureIndex(collection, "kind: 'vector-hnsw', similarity: 'COS', dimensions: 2");
        assertFails(27, "no search index 'v'", () -> collection.dropSearchIndex("v"));
        assertThat(CLUSTER.databaseOf(collection).runCommand(doc("{dropIndexes: 'c', index: 'v'}")))
                .containsEntry("nIndexesWas", all(collection.listIndexes()).size() + 1);

        assertThat(collection.listIndexes())
                .noneMatch(index -> index.getString("name").equals("s"));
        assertThat(collection.listSearchIndexes().name("s").first())
                .containsKey("id")
                .containsAllEntriesOf(doc(
                        "{name: 's', type: 'vectorSearch', status: 'READY', queryable: true, latestDefinition: %s}",
                        ATLAS.formatted("cosine")));

        assertFails(2, "dimensions", () -> collection.updateSearchIndex("s", doc(ATLAS.replace("2", "3"), "cosine")));
        assertThat(ids(collection, search("s", "filter: {}"))).containsExactly(1, 2, 3);
        collection.updateSearchIndex("s", doc(ATLAS, "euclidean"));
        assertThat(ids(collection, search("s", "filter: {}"))).containsExactly(1, 4, 3);

        collection.dropSearchIndex("s");
        assertThat(collection.listSearchIndexes()).isEmpty();
        assertFails(27, "no search index 's'", () -> collection.dropSearchIndex("s"));
    }

    @Test
    void aHiddenSearchIndexIsNotQueryable() {
        MongoCollection<Document> collection = notes();
        createSearchIndex(collection, "v", ATLAS.formatted("cosine"));
        CLUSTER.databaseOf(collection).runCommand(doc("{collMod: 'c', index: {name: 'v', hidden: true}}"));
        assertFails(27, "no vector index", () -> ids(collection, search("v", "")));
        assertThat(collection.listSearchIndexes().first()).containsEntry("queryable", false);
    }

    @Test
    void rankFusionJoinsVectorsAndText() {
        String fusion = """
            {$rankFusion: {input: {pipelines: {
                near: [%s],
                words: [{$match: {$text: {$search: 'apples'}}}, {$sort: {s: {$meta: 'textScore'}}}, {$limit: 5}]}}, %s}}
            """;
        assertFails(73, "needs its name", () -> CLUSTER.databaseOf(notes)
                .aggregate(docs("[" + fusion.formatted(search("cosine", ""), "") + "]"))
                .first());
        assertFails(
                2, "takes no hint", () -> notes.aggregate(docs("[" + fusion.formatted("{$sort: {year: 1}}", "") + "]"))
                        .hintString("_id_")
                        .first());
        String weighted = fusion.formatted(
                search("cosine", "filter: {}"), "combination: {weights: {words: 3}}, scoreDetails: true");
        // 1/63 + 3/61, 1/62 + 3/62 and 1/61.
        assertThat(scores(notes, weighted, "score")).isEqualTo("3=0.0651 2=0.0645 1=0.0164");
        assertThat(notes.aggregate(docs("[" + weighted + "]")).first())
                .isEqualTo(notes.find(doc("{_id: 3}")).first());
        assertThat(notes.aggregate(docs("[" + weighted + ", {$skip: 2}, {$replaceWith: {$meta: 'scoreDetails'}}]"))
                        .first()
                        .get("details"))
                .isEqualTo(
                        docs(
                                "[{inputPipelineName: 'near', rank: 1, weight: 1.0}, {inputPipelineName: 'words', rank: 'NA', weight: 3.0}]"));
        assertFails(
                2,
                "must rank",
                () -> ids(notes, fusion.formatted("{$sort: {year: 1}}, {$project: {v: 0}}", "scoreDetails: false")));
        assertFails(
                2,
                "weights only",
                () -> ids(notes, fusion.formatted("{$sort: {year: 1}}", "combination: {weights: {other: 1}}")));
    }

    @Test
    void theFilesOfSegmentsCountInTheSizeOfTheirIndex() {
        MongoCollection<Document> collection = CLUSTER.sharded("_id");
        collection.insertMany(IntStream.range(0, 100)
                .mapToObj(id -> new Document("_id", id).append("v", Collections.nCopies(200, id + 1.0)))
                .toList());
        createAzureIndex(collection, "kind: 'vector-hnsw', similarity: 'L2', dimensions: 200");
        Document stats = CLUSTER.databaseOf(collection).runCommand(doc("{collStats: 'c'}"));
        long size =
                stats.get("indexSizes", Document.class).get("v", Number.class).longValue();
        assertThat(size).isBetween(100L * 200 * 5, 100L * 200 * 7);
        assertThat(stats.get("totalIndexSize", Number.class).longValue()).isGreaterThanOrEqualTo(size);
        assertThat(CLUSTER.databaseOf(collection).runCommand(doc("{dbStats: 1}")))
                .containsEntry("indexSize", stats.get("totalIndexSize"));
    }
}

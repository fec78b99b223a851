package org.ostraca.bench.workload;

import static java.util.Objects.requireNonNull;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.SearchIndexModel;
import com.mongodb.client.model.SearchIndexType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.bson.BinaryVector;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.Document;
import org.ostraca.bench.measure.Clients;
import org.ostraca.bench.measure.Figure;

/**
 * Builds an HNSW index of embeddings, and measures searches for the ten nearest with the fewest candidates that find 95% of
 * them. It does the same to a PostgreSQL with pgvector, if it is given one.
 */
final class VectorSearches {
    static final int LINKS = 16;
    static final int BUILD_WIDTH = 64;

    private static final int DOCUMENTS = 200_000;
    private static final int CLIENTS = 8;
    private static final int QUERIES = 2_000;
    private static final int QUERIES_FOR_RECALL = 200;
    private static final double RECALL = 0.95;
    private static final List<Integer> CANDIDATES =
            List.of(10, 15, 20, 30, 40, 50, 60, 80, 100, 120, 160, 200, 300, 400, 600, 1_000);

    private final Trial trial;
    private final Embeddings embeddings = new Embeddings();
    private final List<float[]> queries =
            IntStream.range(0, QUERIES).mapToObj(embeddings::query).toList();
    private final int documents;
    private final List<Map<Embeddings.Filter, Set<Long>>> truth;

    /** A server under test. */
    interface Store {
        /** With an ordinary index of each filter's field. */
        void load(Embeddings embeddings, int documents);

        void buildIndex();

        /** The numbers of the nearest documents that have the value. */
        List<Long> search(float[] vector, Embeddings.Filter filter, int value, int candidates, boolean titles);
    }

    private VectorSearches(Trial trial) {
        this.trial = trial;
        documents = trial.scaled(DOCUMENTS);
        truth = embeddings.truth(documents, QUERIES_FOR_RECALL);
    }

    /** Vectors are arrays of doubles, as most frameworks send them, or else binary. */
    static List<Figure> run(Trial trial, boolean binary) {
        VectorSearches searches = new VectorSearches(trial);
        List<Figure> figures = new ArrayList<>(searches.measure(new Atlas(trial.sharded("items", "_id"), binary), ""));
        String url = trial.pgvector();
        if (url != null) {
            // Or its upkeep would be charged to the other.
            trial.database().drop();
            try (Pgvector peer = new Pgvector(url, trial.database().getName())) {
                figures.addAll(searches.measure(peer, "pgvector "));
            }
        }
        return figures;
    }

    private List<Figure> measure(Store store, String name) {
        store.load(embeddings, documents);
        List<Figure> figures = new ArrayList<>();
        figures.add(new Figure(
                name + "s to build",
                new Clients(1, once -> store.buildIndex()).runTimes(1).seconds()));
        for (Embeddings.Filter filter : Embeddings.Filter.values()) {
            int tried = 0;
            double recall = recall(store, filter, CANDIDATES.get(0));
            while (recall < RECALL && tried < CANDIDATES.size() - 1) {
                recall = recall(store, filter, CANDIDATES.get(++tried));
            }
            int candidates = CANDIDATES.get(tried);
            String label = name + filter.label;
            figures.add(new Figure(label + " candidates", candidates));
            figures.add(new Figure(label + " recall %", 100 * recall));
            figures.add(rate(store, filter, candidates, false).rate(label + " queries/s", 1));
            if (filter == Embeddings.Filter.NONE) {
                figures.add(rate(store, filter, candidates, true).rate(name + "with titles/s", 1));
            }
        }
        return figures;
    }

    private Clients.Run rate(Store store, Embeddings.Filter filter, int candidates, boolean titles) {
        return trial.measure(
                new Clients(CLIENTS, number -> search(store, filter, (int) (number % QUERIES), candidates, titles)));
    }

    private List<Long> search(Store store, Embeddings.Filter filter, int query, int candidates, boolean titles) {
        int value = filter.valueOf(query);
        List<Long> found = store.search(queries.get(query), filter, value, candidates, titles);
        WrongAnswer.checkNumber(
                "The number of different results that pass the filter",
                found.size(),
                found.stream()
                        .filter(number -> filter.valueOf(number) == value)
                        .distinct()
                        .count());
        return found;
    }

    private double recall(Store store, Embeddings.Filter filter, int candidates) {
        long found = 0;
        long wanted = 0;
        for (int query = 0; query < truth.size(); query++) {
            Set<Long> nearest = requireNonNull(truth.get(query).get(filter));
            found += search(store, filter, query, candidates, false).stream()
                    .filter(nearest::contains)
                    .count();
            wanted += nearest.size();
        }
        return (double) found / wanted;
    }

    /** A server that speaks Atlas's dialect, and has built an index when its command returns. */
    private record Atlas(MongoCollection<Document> items, boolean binary) implements Store {
        private BsonValue encode(float[] vector) {
            if (binary) {
                return new BsonBinary(BinaryVector.floatVector(vector));
            }
            BsonArray array = new BsonArray(vector.length);
            for (float element : vector) {
                array.add(new BsonDouble(element));
            }
            return array;
        }

        @Override
        public void load(Embeddings embeddings, int documents) {
            Trial.load(items, documents, number -> {
                Document item = new Document("_id", number)
                        .append("title", "Item " + number)
                        .append("v", encode(embeddings.document(number)));
                narrowing().forEach(filter -> item.put(filter.field(), filter.valueOf(number)));
                return item;
            });
            narrowing().forEach(filter -> items.createIndex(new Document(filter.field(), 1)));
        }

        @Override
        public void buildIndex() {
            List<Document> fields = new ArrayList<>(List.of(new Document("type", "vector")
                    .append("path", "v")
                    .append("numDimensions", Embeddings.DIMENSIONS)
                    .append("similarity", "cosine")
                    .append("hnswOptions", new Document("maxEdges", LINKS).append("numEdgeCandidates", BUILD_WIDTH))));
            narrowing().forEach(filter -> fields.add(new Document("type", "filter").append("path", filter.field())));
            items.createSearchIndexes(
                    List.of(new SearchIndexModel("v", new Document("fields", fields), SearchIndexType.vectorSearch())));
        }

        @Override
        public List<Long> search(float[] vector, Embeddings.Filter filter, int value, int candidates, boolean titles) {
            BsonDocument search = new BsonDocument("index", new BsonString("v"))
                    .append("path", new BsonString("v"))
                    .append("queryVector", encode(vector))
                    .append("limit", new BsonInt32(Embeddings.WANTED))
                    .append("numCandidates", new BsonInt32(candidates));
            if (filter != Embeddings.Filter.NONE) {
                search.put("filter", new BsonDocument(filter.field(), new BsonInt32(value)));
            }
            return items.aggregate(List.of(
                            new BsonDocument("$vectorSearch", search),
                            new BsonDocument("$project", new BsonDocument(titles ? "title" : "_id", new BsonInt32(1)))))
                    .map(found -> found.getLong("_id"))
                    .into(new ArrayList<>());
        }
    }

    static List<Embeddings.Filter> narrowing() {
        return List.of(Embeddings.Filter.TENTH, Embeddings.Filter.THOUSANDTH);
    }
}

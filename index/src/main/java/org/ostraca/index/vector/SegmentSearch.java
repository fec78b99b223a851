package org.ostraca.index.vector;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.IntConsumer;
import java.util.function.Predicate;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.TopKnnCollector;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.hnsw.HnswGraphSearcher;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.query.vector.Similarity;

/** One query's searches of one segment: by its graph, or node by node where few can match. */
public final class SegmentSearch {
    /** About how many nodes a walk of the graph compares for each that it finds. */
    private static final int VISITS = 20;

    private static final int SAMPLES = 64;
    private static final int NODES_PER_CHECK = 4_096;

    private final VectorSegment segment;
    private final float[] query;
    private final float[] vector;
    private final Similarity similarity;
    private final @Nullable Predicate<BsonDocument> filter;
    private final Runnable check;
    /** The start and end of each run of nodes that is in scope. */
    private final int[] runs;

    private final int inScope;
    private final double matches;
    private long compared;
    private @Nullable CodeScorer scorer;

    /** A node and how near its vector is. */
    public record Hit(VectorSegment segment, int node, double closeness) {
        public static final Comparator<Hit> ORDER = Comparator.comparingDouble(Hit::closeness);

        public byte[] locator() {
            return segment.locator(node);
        }

        /** The fields of its document that are kept beside the vector. */
        public RawDocument fields() {
            return new RawDocument(segment.vectors.excerpt(node), 0);
        }
    }

    /**
     * @param scope the first locator of each range, and the one that ends it or null, all ascending
     * @param filter tests the fields that are kept beside a vector
     * @param check throws to stop the work
     */
    public SegmentSearch(
            VectorSegment segment,
            float[] query,
            List<byte @Nullable []> scope,
            @Nullable Predicate<BsonDocument> filter,
            Runnable check) {
        this.segment = segment;
        this.query = query;
        this.filter = filter;
        this.check = check;
        vector = new float[query.length];
        similarity = segment.vectors.quantizer.similarity();
        runs = new int[scope.size()];
        int count = 0;
        for (int i = 0; i < runs.length; i++) {
            byte[] bound = scope.get(i);
            runs[i] = bound == null ? segment.size() : segment.vectors.ceiling(bound);
            count += i % 2 == 0 ? -runs[i] : runs[i];
        }
        inScope = count;
        matches = filter == null ? (double) inScope * segment.live() / segment.size() : sample();
    }

    private double sample() {
        int samples = Math.min(SAMPLES, inScope);
        int accepted = 0;
        int run = 0;
        int passed = 0;
        for (int i = 0; i < samples; i++) {
            // Multiples of the golden ratio fall in step with no pattern of the data.
            int position = (int) ((i + i * 0.618_033_988_75 % 1) * inScope / samples);
            while (position - passed >= runs[run + 1] - runs[run]) {
                passed += runs[run + 1] - runs[run];
                run += 2;
            }
            accepted += accepts(runs[run] + position - passed) ? 1 : 0;
        }
        return (double) inScope * accepted / Math.max(1, samples);
    }

    private boolean accepts(int node) {
        return segment.isLive(node)
                && (filter == null || filter.test(new RawDocument(segment.vectors.excerpt(node), 0)));
    }

    private boolean isInScope(int node) {
        for (int run = 0; run < runs.length && node >= runs[run]; run += 2) {
            if (node < runs[run + 1]) {
                return true;
            }
        }
        return false;
    }

    /** About how many nodes are in scope and pass the filter. */
    public double matches() {
        return matches;
    }

    /** About how many nodes a search for so many has to look at. */
    public long cost(int width, boolean exact) {
        return exact || segment.graph == null || matches == 0
                ? inScope
                : (long) Math.min(inScope, (double) VISITS * width * segment.size() / matches);
    }

    /** How many vectors it has compared with the query. */
    public long compared() {
        return compared;
    }

    /**
     * Up to {@code width} of the nearest nodes, in no order, and fewer than {@code beam} only if there are no more.
     *
     * @param beam how many a walk of the graph goes on from
     */
    public List<Hit> nearest(int beam, int width, boolean exact) {
        boolean byVectors = exact || inScope <= width;
        if (!byVectors && segment.graph != null && cost(beam, false) < inScope) {
            TopKnnCollector found = walk(segment.graph, beam, width);
            if (!found.earlyTerminated() && found.numCollected() >= beam) {
                return hitsOf(found);
            }
        }
        Selection all = new Selection(width, byVectors);
        forEach(all::add);
        return all.hits();
    }

    private CodeScorer scorer() {
        if (scorer == null) {
            scorer = new CodeScorer(segment.vectors).from(query);
        }
        return scorer;
    }

    private List<Hit> hitsOf(TopKnnCollector found) {
        List<Hit> hits = new ArrayList<>(found.numCollected());
        for (ScoreDoc node : found.topDocs().scoreDocs) {
            hits.add(hit(node.doc));
        }
        return hits;
    }

    /** It keeps so many of the nodes that it is given. */
    public Selection select(int width, boolean exact) {
        return new Selection(Math.max(1, Math.min(width, inScope)), exact);
    }

    /** The nearest of some nodes, by their vectors or else by their codes. */
    public final class Selection {
        private final int width;
        private final PriorityQueue<Hit> byVectors = new PriorityQueue<>(Hit.ORDER);
        private final @Nullable TopKnnCollector byCodes;

        private Selection(int width, boolean exact) {
            this.width = width;
            byCodes = exact ? null : new TopKnnCollector(width, Integer.MAX_VALUE);
        }

        /** Returns whether the document has a live node here. */
        public boolean add(byte[] locator) {
            int node = segment.find(locator);
            if (node >= 0) {
                add(node);
            }
            return node >= 0;
        }

        private void add(int node) {
            if (byCodes != null) {
                compared++;
                byCodes.collect(node, scorer().score(node));
                return;
            }
            byVectors.add(hit(node));
            if (byVectors.size() > width) {
                byVectors.remove();
            }
        }

        /** In no order. It ends the selection. */
        public List<Hit> hits() {
            return byCodes != null ? hitsOf(byCodes) : List.copyOf(byVectors);
        }
    }

    /** It gives up once it has cost as much as a look at every node. */
    private TopKnnCollector walk(GraphFile graph, int beam, int width) {
        TopKnnCollector leading = new TopKnnCollector(beam, inScope);
        TopKnnCollector found = new TopKnnCollector(width, inScope) {
            @Override
            public boolean collect(int node, float similarity) {
                super.collect(node, similarity);
                return leading.collect(node, similarity);
            }

            @Override
            public float minCompetitiveSimilarity() {
                return leading.minCompetitiveSimilarity();
            }
        };
        Bits accepted = new Bits() {
            @Override
            public boolean get(int node) {
                return isInScope(node) && accepts(node);
            }

            @Override
            public int length() {
                return segment.size();
            }
        };
        try {
            HnswGraphSearcher.search(scorer(), found, graph.open(), accepted);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        compared += found.visitedCount();
        return found;
    }

    private void forEach(IntConsumer action) {
        for (int run = 0; run < runs.length; run += 2) {
            for (int node = runs[run]; node < runs[run + 1]; node++) {
                if (node % NODES_PER_CHECK == 0) {
                    check.run();
                }
                if (accepts(node)) {
                    action.accept(node);
                }
            }
        }
    }

    private Hit hit(int node) {
        compared++;
        return new Hit(segment, node, similarity.closeness(query, segment.vectors.vector(node, vector)));
    }
}

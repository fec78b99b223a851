package org.ostraca.index.vector;

import java.io.IOException;
import java.io.UncheckedIOException;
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

    /** Codes are not exact, so a few more candidates are kept than were asked for, and a few are always weighed. */
    private static final int SPARE = 6;

    private static final int MIN_WEIGHED = 8;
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
        matches = filter == null ? (double) inScope * segment.live() / segment.size() : sample(SAMPLES);
    }

    /** Two or three hits may be chance, and would send a narrow filter into the graph, so they are followed by a larger sample. */
    private double sample(int size) {
        int samples = Math.min(size, inScope);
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
        boolean doubtful = size == SAMPLES && inScope > SAMPLES && accepted > 1 && accepted < 4;
        return doubtful ? sample(8 * SAMPLES) : (double) inScope * accepted / Math.max(1, samples);
    }

    private boolean accepts(int node) {
        return segment.isLive(node)
                && (filter == null || filter.test(new RawDocument(segment.vectors.excerpt(node), 0)));
    }

    private boolean isInScope(int node) {
        int low = 0;
        int high = runs.length;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (runs[middle] <= node) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low % 2 == 1;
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
        return compared + (scorer == null ? 0 : scorer.compared());
    }

    /**
     * The nearest nodes, in no order: fewer than are needed only if there are no more.
     *
     * @param beam how many candidates are kept on the way, which is no fewer than are needed
     */
    public List<Hit> nearest(int needed, int beam, boolean exact) {
        if (segment.graph != null && cost(beam, exact) < inScope) {
            Blurred blurred = new Blurred(needed);
            TopKnnCollector found = walk(segment.graph, beam, blurred);
            if (!found.earlyTerminated() && found.numCollected() >= beam) {
                return rescored(found, blurred);
            }
        }
        Selection all = select(needed, beam, exact);
        forEach(all::add);
        return all.hits();
    }

    private CodeScorer scorer() {
        if (scorer == null) {
            scorer = new CodeScorer(segment.vectors, segment.vectors.quantizer.probe(query));
        }
        return scorer;
    }

    /** The nearest of the nodes that lie too close together for their codes, as in a tight cluster. All of those are weighed by their vectors, and take no candidate's place. */
    private final class Blurred {
        private final int needed;
        private final PriorityQueue<Hit> best = new PriorityQueue<>(Hit.ORDER);

        /** No distance is below zero, while an inner product has no bound. */
        private float highest = similarity == Similarity.DOT_PRODUCT ? Float.NEGATIVE_INFINITY : 0;

        Blurred(int needed) {
            this.needed = needed;
        }

        boolean takes(int node, float byCodes) {
            highest = Math.max(highest, byCodes);
            boolean blurred = byCodes > highest - scorer().blur();
            if (blurred) {
                keep(best, hit(node), needed);
            }
            return blurred;
        }
    }

    /** Weighs candidates by their vectors, best code first, until the codes' errors so far leave the rest no chance. */
    private List<Hit> rescored(TopKnnCollector found, Blurred blurred) {
        PriorityQueue<Hit> best = blurred.best;
        int needed = blurred.needed;
        double least = Double.POSITIVE_INFINITY;
        double most = Double.NEGATIVE_INFINITY;
        int weighed = 0;
        for (ScoreDoc node : found.topDocs().scoreDocs) {
            double estimate = segment.vectors.quantizer.estimate(node.score);
            if (weighed++ >= Math.max(needed, MIN_WEIGHED)
                    && estimate + most + (most - least) / 2 < best.element().closeness) {
                break;
            }
            Hit hit = hit(node.doc);
            least = Math.min(least, hit.closeness - estimate);
            most = Math.max(most, hit.closeness - estimate);
            keep(best, hit, needed);
        }
        return List.copyOf(best);
    }

    private static void keep(PriorityQueue<Hit> best, Hit hit, int needed) {
        best.add(hit);
        if (best.size() > needed) {
            best.remove();
        }
    }

    /** It keeps so many of the nodes that it is given. */
    public Selection select(int needed, int beam, boolean exact) {
        return new Selection(
                needed,
                exact || inScope <= needed
                        ? null
                        : new TopKnnCollector(Math.min(inScope, beam + SPARE), Integer.MAX_VALUE));
    }

    /** The nearest of some nodes, by their vectors or else by their codes. */
    public final class Selection {
        private final Blurred byVectors;
        private final @Nullable TopKnnCollector byCodes;

        private Selection(int needed, @Nullable TopKnnCollector byCodes) {
            byVectors = new Blurred(needed);
            this.byCodes = byCodes;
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
            if (byCodes == null) {
                keep(byVectors.best, hit(node), byVectors.needed);
                return;
            }
            float score = scorer().score(node);
            if (!byVectors.takes(node, score)) {
                byCodes.collect(node, score);
            }
        }

        /** In no order. It ends the selection. */
        public List<Hit> hits() {
            return byCodes != null ? rescored(byCodes, byVectors) : List.copyOf(byVectors.best);
        }
    }

    /** It gives up once it has cost as much as a look at every node. */
    private TopKnnCollector walk(GraphFile graph, int beam, Blurred blurred) {
        TopKnnCollector leading = new TopKnnCollector(beam, inScope);
        TopKnnCollector found = new TopKnnCollector(beam + SPARE, inScope) {
            @Override
            public boolean collect(int node, float similarity) {
                if (blurred.takes(node, similarity)) {
                    return false;
                }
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
            HnswGraphSearcher.search(scorer(), found, graph.near(scorer()), accepted);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }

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

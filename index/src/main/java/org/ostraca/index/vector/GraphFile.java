package org.ostraca.index.vector;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.util.FixedBitSet;
import org.apache.lucene.util.SparseFixedBitSet;
import org.apache.lucene.util.hnsw.HnswGraph;
import org.apache.lucene.util.hnsw.HnswGraphBuilder;
import org.apache.lucene.util.hnsw.HnswGraphSearcher;
import org.apache.lucene.util.hnsw.InitializedHnswGraphBuilder;
import org.apache.lucene.util.hnsw.NeighborArray;
import org.apache.lucene.util.hnsw.NeighborQueue;
import org.apache.lucene.util.hnsw.OnHeapHnswGraph;
import org.apache.lucene.util.hnsw.RandomVectorScorer;
import org.apache.lucene.util.hnsw.RandomVectorScorerSupplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.vector.VectorField;

/**
 * An HNSW graph as 32-bit numbers: the version, the count of nodes, the width of a row, the entry node, the count of levels
 * and the size of each. Each level then has its nodes in order, which the lowest leaves out, and a row for each: a count, and
 * that many neighbours.
 */
final class GraphFile {
    private static final int VERSION = 1;
    private static final int SIZES_AT = 5;
    private static final int DESCENT_BEAM = 6;

    private final IntBuffer numbers;
    private final int width;
    /** Where each level's rows start. Its nodes lie just before. */
    private final int[] rows;

    private GraphFile(ByteBuffer file) {
        numbers = file.asIntBuffer();
        width = numbers.get(2);
        rows = new int[numbers.get(4)];
        int at = SIZES_AT + rows.length;
        for (int level = 0; level < rows.length; level++) {
            rows[level] = at + (level == 0 ? 0 : sizeOf(level));
            at = rows[level] + sizeOf(level) * width;
        }
    }

    private int sizeOf(int level) {
        return numbers.get(SIZES_AT + level);
    }

    /** Null if the file is not sound. */
    static @Nullable GraphFile read(VectorFolder folder, String name) throws IOException {
        ByteBuffer file = CheckedFile.read(folder, name);
        return file != null && file.getInt(0) == VERSION ? new GraphFile(file) : null;
    }

    /**
     * Builds the graph of some vectors, and writes it.
     *
     * @param start a graph of some of them, which the others are added to
     * @param places for each node of that, which node it is now
     * @param check throws to stop the work
     */
    static GraphFile build(
            VectorFolder folder,
            String name,
            VectorField field,
            VectorFile vectors,
            @Nullable GraphFile start,
            int[] places,
            Runnable check)
            throws IOException {
        boolean byDistance = vectors.quantizer.linksByDistance(
                vectors.size, node -> vectors.vector(node, new float[field.dimensions()]));
        RandomVectorScorerSupplier scorers = new RandomVectorScorerSupplier() {
            @Override
            public RandomVectorScorer scorer(int node) {
                return new CodeScorer(
                        vectors,
                        new Quantizer.Probe(vectors.code(node, new long[vectors.quantizer.words()]), byDistance));
            }

            @Override
            public RandomVectorScorerSupplier copy() {
                return this;
            }
        };
        FixedBitSet placed = new FixedBitSet(vectors.size);
        Arrays.stream(places).forEach(placed::set);
        // The seed differs from one merge to the next, or the same few nodes of each would rise to the same levels.
        HnswGraphBuilder builder = start == null
                ? HnswGraphBuilder.create(scorers, field.links(), field.buildWidth(), vectors.size, vectors.size)
                : InitializedHnswGraphBuilder.fromGraph(
                        scorers,
                        field.links(),
                        field.buildWidth(),
                        vectors.size,
                        start.whole(),
                        places,
                        placed,
                        vectors.size);
        for (int node = 0; node < vectors.size; node++) {
            check.run();
            builder.addGraphNode(node);
        }
        return new GraphFile(
                CheckedFile.write(folder, name, out -> write(builder.getGraph(), 2 * field.links() + 1, out)));
    }

    private static void write(OnHeapHnswGraph graph, int width, CheckedFile out) throws IOException {
        out.next(SIZES_AT * Integer.BYTES)
                .putInt(VERSION)
                .putInt(graph.size())
                .putInt(width)
                .putInt(graph.entryNode())
                .putInt(graph.numLevels());
        for (int level = 0; level < graph.numLevels(); level++) {
            out.next(Integer.BYTES).putInt(graph.getNodesOnLevel(level).size());
        }
        for (int level = 0; level < graph.numLevels(); level++) {
            int[] nodes = HnswGraph.NodesIterator.getSortedNodes(graph.getNodesOnLevel(level));
            if (level > 0) {
                out.next(nodes.length * Integer.BYTES).asIntBuffer().put(nodes);
            }
            for (int node : nodes) {
                NeighborArray neighbours = graph.getNeighbors(level, node);
                out.next(width * Integer.BYTES)
                        .asIntBuffer()
                        .put(neighbours.size())
                        .put(Arrays.copyOf(neighbours.nodes(), width - 1));
            }
        }
    }

    /**
     * The lowest level, entered near the scorer's vector, for one thread. Lucene would go down by one node on each level, and
     * among clusters that often ends in the wrong one.
     */
    HnswGraph near(RandomVectorScorer scorer) throws IOException {
        Walk all = whole();
        HnswGraphSearcher searcher =
                new HnswGraphSearcher(new NeighborQueue(DESCENT_BEAM, true), new SparseFixedBitSet(all.size()));
        int[] entries = {all.entryNode()};
        int entry = entries[0];
        for (int level = rows.length - 1; level > 1; level--) {
            entries = searcher.searchLevel(scorer, DESCENT_BEAM / 2, level, entries, all)
                    .popUntilNearestKNodes();
        }
        if (rows.length > 1) {
            HnswGraphBuilder.GraphBuilderKnnCollector found =
                    searcher.searchLevel(scorer, DESCENT_BEAM, 1, entries, all);
            while (found.size() > 0) {
                entry = found.popNode();
            }
        }
        return new Walk(entry, 1);
    }

    private Walk whole() {
        return new Walk(numbers.get(3), rows.length);
    }

    private final class Walk extends HnswGraph {
        private final int entry;
        private final int levels;
        private int next;
        private int end;

        Walk(int entry, int levels) {
            this.entry = entry;
            this.levels = levels;
        }

        @Override
        public void seek(int level, int node) {
            int row = rows[level] + (level == 0 ? node : rowOf(level, node)) * width;
            next = row + 1;
            end = next + numbers.get(row);
        }

        private int rowOf(int level, int node) {
            int nodes = rows[level] - sizeOf(level);
            int low = 0;
            int high = sizeOf(level) - 1;
            while (low < high) {
                int middle = (low + high) >>> 1;
                if (numbers.get(nodes + middle) < node) {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            return low;
        }

        @Override
        public int nextNeighbor() {
            return next < end ? numbers.get(next++) : DocIdSetIterator.NO_MORE_DOCS;
        }

        @Override
        public int size() {
            return numbers.get(1);
        }

        @Override
        public int numLevels() {
            return levels;
        }

        @Override
        public int entryNode() {
            return entry;
        }

        @Override
        public NodesIterator getNodesOnLevel(int level) {
            if (level == 0) {
                return new ArrayNodesIterator(size());
            }
            int[] nodes = new int[sizeOf(level)];
            numbers.get(rows[level] - nodes.length, nodes);
            return new ArrayNodesIterator(nodes, nodes.length);
        }
    }

    long bytes() {
        return (long) numbers.limit() * Integer.BYTES;
    }
}

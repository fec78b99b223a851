package org.ostraca.index.vector;

import org.apache.lucene.util.hnsw.RandomVectorScorer;

/** Tells Lucene how near the nodes of a file are to one code. */
final class CodeScorer implements RandomVectorScorer {
    private final VectorFile file;
    private final Quantizer.Probe probe;
    private final long[] other;
    private long compared;

    CodeScorer(VectorFile file) {
        this.file = file;
        other = new long[file.quantizer.words()];
        probe = new Quantizer.Probe(other.length);
    }

    CodeScorer from(float[] vector) {
        probe.set(file.quantizer.encode(vector));
        return this;
    }

    CodeScorer from(int node) {
        probe.set(file.code(node, other));
        return this;
    }

    @Override
    public float score(int node) {
        compared++;
        return probe.similarity(file.code(node, other));
    }

    long compared() {
        return compared;
    }

    @Override
    public int maxOrd() {
        return file.size;
    }
}

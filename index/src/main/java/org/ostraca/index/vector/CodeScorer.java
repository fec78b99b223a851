package org.ostraca.index.vector;

import org.apache.lucene.util.hnsw.RandomVectorScorer;

/** Tells Lucene how near the nodes of a file are to one code. */
final class CodeScorer implements RandomVectorScorer {
    private final VectorFile file;
    private final Quantizer.Probe probe;
    private final long[] other;
    private long compared;

    CodeScorer(VectorFile file, Quantizer.Probe probe) {
        this.file = file;
        this.probe = probe;
        other = new long[file.quantizer.words()];
    }

    float blur() {
        return probe.blur;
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

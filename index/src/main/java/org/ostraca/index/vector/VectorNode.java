package org.ostraca.index.vector;

/** A document as one field of a vector index has it. See {@code VectorOptions} for the fingerprint and the excerpt. */
public record VectorNode(byte[] locator, long fingerprint, float[] vector, byte[] excerpt) {
    /** What it takes in a file. */
    public long bytes() {
        return VectorFile.NODE_BYTES + locator.length + excerpt.length + (long) vector.length * (Float.BYTES + 1);
    }
}

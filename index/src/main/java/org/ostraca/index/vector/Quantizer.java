package org.ostraca.index.vector;

import java.util.Arrays;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.ostraca.query.vector.Similarity;

/**
 * Makes codes of vectors: 7 bits for each element of their difference from a centre, in a step of each vector's own. A code
 * is longs of eight elements, then the step and a bias, then the sum of the elements.
 *
 * @param scale brings a usual difference to about 1, so that products stay within floats
 */
record Quantizer(Similarity similarity, float[] centre, double scale) {
    static final int TRAILER_WORDS = 2;

    private static final int ZERO = 64;
    private static final int MOST = 63;
    private static final int SAMPLES = 63;
    private static final double MAX_STEP = 1e12;
    private static final double MAX_BIAS = 1e36;
    private static final long EVEN_BYTES = 0x00FF00FF00FF00FFL;
    private static final int TOP_LANE = 48;

    /** Medians, since one wild vector would move a mean away from all the others. */
    static Quantizer fit(Similarity similarity, List<VectorNode> nodes) {
        int count = Math.min(SAMPLES, nodes.size());
        List<float[]> samples = IntStream.range(0, count)
                .mapToObj(i -> prepared(
                        similarity,
                        nodes.get((int) ((long) i * nodes.size() / count)).vector()))
                .toList();
        float[] centre = new float[samples.get(0).length];
        for (int i = 0; i < centre.length; i++) {
            int dimension = i;
            centre[i] = (float) median(samples, sample -> sample[dimension]);
        }
        double spread = median(samples, sample -> reach(sample, centre));
        return new Quantizer(similarity, centre, spread == 0 ? 1 : 1 / spread);
    }

    private static double median(List<float[]> samples, ToDoubleFunction<float[]> value) {
        double[] values = new double[samples.size()];
        Arrays.setAll(values, i -> value.applyAsDouble(samples.get(i)));
        Arrays.sort(values);
        return values[values.length / 2];
    }

    private static double reach(float[] vector, float[] centre) {
        double reach = 0;
        for (int i = 0; i < vector.length; i++) {
            double difference = Math.abs((double) vector[i] - centre[i]);
            reach = difference > reach ? difference : reach;
        }
        return reach;
    }

    /** Among vectors of length 1, the highest cosine is the least distance. */
    private static float[] prepared(Similarity similarity, float[] vector) {
        if (similarity != Similarity.COSINE) {
            return vector;
        }
        double factor = 1 / Math.sqrt(Similarity.dot(vector, vector));
        float[] unit = new float[vector.length];
        for (int i = 0; i < unit.length; i++) {
            unit[i] = (float) (vector[i] * factor);
        }
        return unit;
    }

    /** The closeness that a {@link Probe}'s similarity stands for, but for a constant that depends on the query. */
    double estimate(float byCodes) {
        return (similarity == Similarity.EUCLIDEAN ? 2.0 : 1.0) * byCodes / scale / scale;
    }

    /** The length of a code. */
    int words() {
        return (centre.length + Long.BYTES - 1) / Long.BYTES + TRAILER_WORDS;
    }

    long[] encode(float[] given) {
        float[] vector = prepared(similarity, given);
        double unit = reach(vector, centre) / MOST;
        double perUnit = unit == 0 ? 0 : 1 / unit;
        long[] code = new long[words()];
        int packed = code.length - TRAILER_WORDS;
        long sum = 0;
        long squares = 0;
        double alongCentre = 0;
        for (int i = 0; i < packed * Long.BYTES; i++) {
            long level = 0;
            if (i < vector.length) {
                double difference = (double) vector[i] - centre[i];
                level = (long) (difference * perUnit + ZERO + 0.5) - ZERO;
                alongCentre += difference * centre[i];
            }
            code[i / Long.BYTES] |= (level + ZERO) << (i % Long.BYTES * Byte.SIZE);
            sum += level;
            squares += level * level;
        }
        double step = Math.min(MAX_STEP, unit * scale);
        double bias = similarity == Similarity.DOT_PRODUCT ? alongCentre * scale * scale : -step * step * squares / 2;
        code[packed] = (long) Float.floatToIntBits((float) step) << Integer.SIZE
                | Integer.toUnsignedLong(Float.floatToIntBits((float) Math.max(-MAX_BIAS, Math.min(MAX_BIAS, bias))));
        code[packed + 1] = sum;
        return code;
    }

    /**
     * Compares one code with others. Java 17 has no vector instructions to call, so a multiplication of longs stands for
     * four: with one factor's lanes reversed, the top lane of the product is the sum of the lanes' products. The compiler
     * then vectorises that loop.
     */
    static final class Probe {
        private final long[] even;
        private final long[] odd;
        private float step;
        private float bias;
        private long offset;

        Probe(int words) {
            even = new long[words - TRAILER_WORDS];
            odd = new long[words - TRAILER_WORDS];
        }

        Probe set(long[] code) {
            for (int i = 0; i < even.length; i++) {
                long reversed = Long.reverseBytes(code[i]);
                even[i] = (reversed >>> Byte.SIZE) & EVEN_BYTES;
                odd[i] = reversed & EVEN_BYTES;
            }
            step = Float.intBitsToFloat((int) (code[even.length] >>> Integer.SIZE));
            bias = Float.intBitsToFloat((int) code[even.length]);
            offset = ZERO * code[even.length + 1] + (long) ZERO * ZERO * Long.BYTES * even.length;
            return this;
        }

        /** Rises with the closeness of the two vectors, and is the same from either side. */
        float similarity(long[] code) {
            long product = product(code, even, odd) - offset - ZERO * code[even.length + 1];
            long trailer = code[even.length];
            return step * Float.intBitsToFloat((int) (trailer >>> Integer.SIZE)) * product
                    + (bias + Float.intBitsToFloat((int) trailer));
        }

        private static long product(long[] code, long[] even, long[] odd) {
            long sum = 0;
            for (int i = 0; i < even.length; i++) {
                long word = code[i];
                sum += (((word & EVEN_BYTES) * even[i]) >>> TOP_LANE)
                        + ((((word >>> Byte.SIZE) & EVEN_BYTES) * odd[i]) >>> TOP_LANE);
            }
            return sum;
        }
    }
}

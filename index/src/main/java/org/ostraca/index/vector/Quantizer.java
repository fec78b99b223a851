package org.ostraca.index.vector;

import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.ostraca.query.vector.Similarity;

/**
 * Makes codes of vectors: 7 bits for each element of their difference from a centre, in a step of each vector's own. A code
 * is longs of eight elements, then the step and a bias, then the difference's product with the centre and the sum of the
 * elements.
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

    /** Within four times the usual error of two codes, their distance says little. This is half its square, in steps for each element. */
    private static final double BLUR_OF_DISTANCES = 16.0 / 6 / 2;

    /** Six deviations of an inner product's error, for a query of length 1 and a node of the usual step. */
    private static final double BLUR_OF_PRODUCTS = Math.sqrt(6) / MOST;

    /** Vectors whose lengths differ by no more than this factor count as equally long. */
    private static final double SIMILAR_LENGTHS = 1.5;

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
        double spread = median(samples, sample -> reach(sample, centre, 1));
        return new Quantizer(similarity, centre, spread == 0 ? 1 : 1 / spread);
    }

    private static double median(List<float[]> samples, ToDoubleFunction<float[]> value) {
        double[] values = new double[samples.size()];
        Arrays.setAll(values, i -> value.applyAsDouble(samples.get(i)));
        Arrays.sort(values);
        return values[values.length / 2];
    }

    private static double reach(float[] vector, float[] centre, double centres) {
        double reach = 0;
        for (int i = 0; i < vector.length; i++) {
            double difference = Math.abs(vector[i] - centres * centre[i]);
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
        return encode(prepared(similarity, given), 1);
    }

    /** Whether a graph is to link these vectors by distance, or else by the inner product of their differences from the centre. Among equally long vectors distance ranks as the inner product does, and its codes err far less between neighbours. */
    boolean linksByDistance(int count, IntFunction<float[]> vectors) {
        int samples = Math.min(SAMPLES, count);
        DoubleSummaryStatistics lengths = IntStream.range(0, samples)
                .mapToObj(i -> vectors.apply((int) ((long) i * count / samples)))
                .mapToDouble(vector -> Math.sqrt(Similarity.dot(vector, vector)))
                .summaryStatistics();
        return similarity != Similarity.DOT_PRODUCT || lengths.getMax() <= SIMILAR_LENGTHS * lengths.getMin();
    }

    /** An inner product's query may have any length, and lie far from the nodes. So only what it has beside the centre's direction is coded, and the nodes' products with the centre give the rest. */
    Probe probe(float[] query) {
        float[] vector = prepared(similarity, query);
        boolean product = similarity == Similarity.DOT_PRODUCT;
        double square = product ? Similarity.dot(centre, centre) : 0;
        double centres = square == 0 ? 1 : Similarity.dot(vector, centre) / square;
        int differing = 0;
        double squares = 0;
        for (int i = 0; i < vector.length; i++) {
            double difference = vector[i] - centres * centre[i];
            differing += difference == 0 ? 0 : 1;
            squares += difference * difference;
        }
        long[] code = encode(vector, centres);
        double step = highOf(code[code.length - TRAILER_WORDS]);
        return product
                ? new Probe(code, false, bounded(centres), bounded(BLUR_OF_PRODUCTS * Math.sqrt(squares) * scale))
                : new Probe(code, true, 0, bounded(BLUR_OF_DISTANCES * differing * step * step));
    }

    /** The code of its difference from a multiple of the centre. */
    private long[] encode(float[] vector, double centres) {
        double unit = reach(vector, centre, centres) / MOST;
        double perUnit = unit == 0 ? 0 : 1 / unit;
        long[] code = new long[words()];
        int packed = code.length - TRAILER_WORDS;
        long sum = 0;
        long squares = 0;
        double alongCentre = 0;
        for (int i = 0; i < packed * Long.BYTES; i++) {
            long level = 0;
            if (i < vector.length) {
                double difference = vector[i] - centres * centre[i];
                level = (long) (difference * perUnit + ZERO + 0.5) - ZERO;
                alongCentre += difference * centre[i];
            }
            code[i / Long.BYTES] |= (level + ZERO) << (i % Long.BYTES * Byte.SIZE);
            sum += level;
            squares += level * level;
        }
        double step = Math.min(MAX_STEP, unit * scale);
        code[packed] = word(step, Float.floatToIntBits(bounded(-step * step * squares / 2)));
        code[packed + 1] = word(alongCentre * scale * scale, (int) sum);
        return code;
    }

    private static long word(double high, int low) {
        return (long) Float.floatToIntBits(bounded(high)) << Integer.SIZE | Integer.toUnsignedLong(low);
    }

    private static float highOf(long word) {
        return Float.intBitsToFloat((int) (word >>> Integer.SIZE));
    }

    private static float bounded(double value) {
        return (float) Math.max(-MAX_BIAS, Math.min(MAX_BIAS, value));
    }

    /**
     * Compares one code with others. Java 17 has no vector instructions to call, so a multiplication of longs stands for
     * four: with one factor's lanes reversed, the top lane of the product is the sum of the lanes' products. The compiler
     * then vectorises that loop.
     */
    static final class Probe {
        private final long[] even;
        private final long[] odd;
        private final float step;
        private final float bias;
        private final long offset;
        private final boolean byDistance;
        private final float centres;

        /** For a query, how far below the highest similarity the codes still cannot tell which node is nearer. */
        final float blur;

        /** For a node. */
        Probe(long[] code, boolean byDistance) {
            this(code, byDistance, 0, 0);
        }

        /** @param centres the multiple of the centre that an inner product's code leaves out */
        private Probe(long[] code, boolean byDistance, float centres, float blur) {
            this.byDistance = byDistance;
            this.centres = centres;
            this.blur = blur;
            even = new long[code.length - TRAILER_WORDS];
            odd = new long[even.length];
            for (int i = 0; i < even.length; i++) {
                long reversed = Long.reverseBytes(code[i]);
                even[i] = (reversed >>> Byte.SIZE) & EVEN_BYTES;
                odd[i] = reversed & EVEN_BYTES;
            }
            step = highOf(code[even.length]);
            bias = Float.intBitsToFloat((int) code[even.length]);
            offset = (long) ZERO * (int) code[even.length + 1] + (long) ZERO * ZERO * Long.BYTES * even.length;
        }

        /** Rises with the closeness of the two vectors, and between nodes is the same from either side. */
        float similarity(long[] code) {
            long product = product(code, even, odd) - offset - (long) ZERO * (int) code[even.length + 1];
            long trailer = code[even.length];
            return step * highOf(trailer) * product
                    + (byDistance
                            ? bias + Float.intBitsToFloat((int) trailer)
                            : centres * highOf(code[even.length + 1]));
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

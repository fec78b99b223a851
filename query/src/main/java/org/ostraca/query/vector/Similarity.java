package org.ostraca.query.vector;

/** How near two vectors are. Sums are taken in doubles, which no floats can overflow. */
public enum Similarity {
    COSINE,
    DOT_PRODUCT,
    EUCLIDEAN;

    /** Higher is nearer: the cosine, the inner product, or the square of the distance with its sign turned. */
    public double closeness(float[] one, float[] other) {
        return switch (this) {
            case COSINE -> cosine(one, other);
            case DOT_PRODUCT -> dot(one, other);
            case EUCLIDEAN -> -squareDistance(one, other);
        };
    }

    /** The {@code searchScore}: the cosine, the inner product or the distance. */
    public double measure(double closeness) {
        return this == EUCLIDEAN ? Math.sqrt(Math.abs(closeness)) : closeness;
    }

    /** The {@code vectorSearchScore}, which is from 0 to 1 unless an inner product's vectors are longer than 1. */
    public double score(double closeness) {
        return this == EUCLIDEAN ? 1 / (1 - closeness) : (1 + closeness) / 2;
    }

    /** Four sums, so that no addition waits for the one before it. */
    public static double dot(float[] one, float[] other) {
        double first = 0;
        double second = 0;
        double third = 0;
        double fourth = 0;
        int i = 0;
        for (; i < one.length - 3; i += 4) {
            first += (double) one[i] * other[i];
            second += (double) one[i + 1] * other[i + 1];
            third += (double) one[i + 2] * other[i + 2];
            fourth += (double) one[i + 3] * other[i + 3];
        }
        for (; i < one.length; i++) {
            first += (double) one[i] * other[i];
        }
        return first + second + third + fourth;
    }

    private static double cosine(float[] one, float[] other) {
        double product = 0;
        double own = 0;
        double others = 0;
        for (int i = 0; i < one.length; i++) {
            double x = one[i];
            double y = other[i];
            product += x * y;
            own += x * x;
            others += y * y;
        }
        return Math.max(-1, Math.min(1, product / Math.sqrt(own * others)));
    }

    private static double squareDistance(float[] one, float[] other) {
        double sum = 0;
        for (int i = 0; i < one.length; i++) {
            double difference = (double) one[i] - other[i];
            sum += difference * difference;
        }
        return sum;
    }
}

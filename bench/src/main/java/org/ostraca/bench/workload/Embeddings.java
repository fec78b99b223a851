package org.ostraca.bench.workload;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Vectors that follow from their number: a mixture of Gaussian clusters, scaled to the length 1. */
final class Embeddings {
    static final int DIMENSIONS = 384;
    static final int WANTED = 10;

    private static final int CLUSTERS = 200;
    /** Of a cluster along each axis, where its centre has 1. */
    private static final double SPREAD = 1;

    private final float[][] centres = new float[CLUSTERS][DIMENSIONS];

    /** A filter that keeps one document in so many, by a field that has nothing to do with its vector. */
    enum Filter {
        NONE("all", 1),
        TENTH("10%", 10),
        THOUSANDTH("0.1%", 1_000);

        final String label;
        final int values;

        Filter(String label, int values) {
            this.label = label;
            this.values = values;
        }

        String field() {
            return name().toLowerCase(Locale.ROOT);
        }

        /** That of a document, and the one that a query asks for. */
        int valueOf(long number) {
            return (int) (number % values);
        }
    }

    Embeddings() {
        SplittableRandom random = new SplittableRandom(Long.MIN_VALUE);
        for (float[] centre : centres) {
            for (int i = 0; i < DIMENSIONS; i++) {
                centre[i] = (float) random.nextGaussian();
            }
        }
    }

    float[] document(long number) {
        SplittableRandom random = new SplittableRandom(number).split();
        float[] vector = centres[random.nextInt(CLUSTERS)].clone();
        for (int i = 0; i < DIMENSIONS; i++) {
            vector[i] += (float) (SPREAD * random.nextGaussian());
        }
        float length = (float) Math.sqrt(dot(vector, vector));
        for (int i = 0; i < DIMENSIONS; i++) {
            vector[i] /= length;
        }
        return vector;
    }

    /** It comes from the same clusters, and is none of the documents. */
    float[] query(long number) {
        return document(-1 - number);
    }

    static double dot(float[] one, float[] other) {
        double even = 0;
        double odd = 0;
        for (int i = 0; i < DIMENSIONS; i += 2) {
            even += one[i] * other[i];
            odd += one[i + 1] * other[i + 1];
        }
        return even + odd;
    }

    /** For each of the first queries and each filter, the nearest documents. */
    List<Map<Filter, Set<Long>>> truth(int documents, int queries) {
        List<float[]> vectors =
                IntStream.range(0, queries).mapToObj(this::query).toList();
        float[][] closeness = new float[queries][documents];
        IntStream.range(0, documents).parallel().forEach(number -> {
            float[] document = document(number);
            for (int query = 0; query < queries; query++) {
                closeness[query][number] = (float) dot(document, vectors.get(query));
            }
        });
        return IntStream.range(0, queries)
                .mapToObj(query -> Stream.of(Filter.values())
                        .collect(Collectors.toMap(
                                filter -> filter,
                                filter -> nearest(closeness[query], filter.valueOf(query), filter.values))))
                .toList();
    }

    private static Set<Long> nearest(float[] closeness, int first, int step) {
        PriorityQueue<Integer> best = new PriorityQueue<>(Comparator.comparingDouble(number -> closeness[number]));
        for (int number = first; number < closeness.length; number += step) {
            if (best.size() < WANTED || closeness[number] > closeness[best.element()]) {
                best.add(number);
            }
            if (best.size() > WANTED) {
                best.remove();
            }
        }
        return best.stream().map(Integer::longValue).collect(Collectors.toSet());
    }
}

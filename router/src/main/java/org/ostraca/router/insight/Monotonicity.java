package org.ostraca.router.insight;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.bson.BsonDouble;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.router.routing.Cluster;

/**
 * How closely a key follows the order in which documents were inserted. That order is told by their {@code _id} where those
 * are ObjectIds, and otherwise by their latest write.
 *
 * @param correlation Spearman's, over a sample of each shard; absent where a hash comes first, or nothing differs
 */
public record Monotonicity(boolean hashed, @Nullable Double correlation) {
    private static final double THRESHOLD = 0.7;
    private static final int SAMPLED_KEYS = 1_000;
    private static final long SAMPLED_BYTES = 32L << 20;

    public static Monotonicity of(Cluster cluster, Census census, ShardKey key) {
        double sum = 0;
        int count = 0;
        for (Census.Part part : key.orderedPaths().isEmpty() ? List.<Census.Part>of() : census.parts()) {
            long everyBytes = Math.max(1, Math.min(SAMPLED_BYTES, part.tally().bytes()) / SAMPLED_KEYS);
            List<InsightRequest.SampledKey> keys = cluster.env()
                    .await(cluster.ask(
                            part.shard(),
                            new InsightRequest.SampleKeys(part.collection().id(), key, null, everyBytes, null)))
                    .keys();
            double correlation = correlation(keys);
            if (!Double.isNaN(correlation)) {
                sum += correlation * keys.size();
                count += keys.size();
            }
        }
        return new Monotonicity(key.orderedPaths().isEmpty(), count == 0 ? null : sum / count);
    }

    private static double correlation(List<InsightRequest.SampledKey> keys) {
        double[] byKey = ranks(keys, Comparator.comparing(InsightRequest.SampledKey::bound));
        double[] byAge = ranks(
                keys,
                keys.stream().allMatch(key -> key.id() != null)
                        ? Comparator.comparing(
                                key -> requireNonNull(key.id()).asObjectId().getValue())
                        : Comparator.comparing(InsightRequest.SampledKey::writtenAt, Timestamps.ORDER));
        return product(byKey, byAge) / Math.sqrt(product(byKey, byKey) * product(byAge, byAge));
    }

    /** Around zero. Equal keys share the mean of their ranks. */
    private static double[] ranks(List<InsightRequest.SampledKey> keys, Comparator<InsightRequest.SampledKey> order) {
        Map<InsightRequest.SampledKey, IntSummaryStatistics> positions = new TreeMap<>(order);
        List<InsightRequest.SampledKey> sorted = keys.stream().sorted(order).toList();
        for (int i = 0; i < sorted.size(); i++) {
            positions
                    .computeIfAbsent(sorted.get(i), first -> new IntSummaryStatistics())
                    .accept(i);
        }
        return keys.stream()
                .mapToDouble(key -> requireNonNull(positions.get(key)).getAverage() - (keys.size() - 1) / 2.0)
                .toArray();
    }

    private static double product(double[] one, double[] other) {
        return IntStream.range(0, one.length)
                .mapToDouble(i -> one[i] * other[i])
                .sum();
    }

    boolean isMonotonic() {
        return correlation != null && Math.abs(correlation) >= THRESHOLD;
    }

    Doc toDocument() {
        String known = isMonotonic() ? "monotonic" : "not monotonic";
        return Doc.doc()
                .add("type", correlation == null && !hashed ? "unknown" : known)
                .add("correlationCoefficient", correlation == null ? null : new BsonDouble(correlation));
    }
}

package org.ostraca.cluster.protocol;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What finding documents took, for the slow log and the statistics of queries.
 *
 * @param plan as MongoDB's {@code planSummary}; absent if there was no search
 * @param matched the documents that met the filter
 * @param sorted whether the matches had to be sorted
 * @param waitedMicros for the locks of transactions
 */
public record Effort(
        @Nullable String plan, long keys, long documents, long matched, boolean sorted, long waitedMicros) {
    public static final Effort NONE = new Effort(null, 0, 0, 0, false, 0);

    private static final int MAX_PLAN_CHARACTERS = 300;

    public static Effort waiting(long nanos) {
        return new Effort(null, 0, 0, 0, false, TimeUnit.NANOSECONDS.toMicros(nanos));
    }

    /** Lists each plan once. Null stands for none, which is how a message leaves it out. */
    public Effort plus(@Nullable Effort other) {
        if (other == null || isNone()) {
            return other == null ? this : other;
        }
        String plans = plan == null
                ? other.plan
                : other.plan == null || plan.contains(other.plan) || plan.length() > MAX_PLAN_CHARACTERS
                        ? plan
                        : plan + ", " + other.plan;
        return new Effort(
                plans,
                keys + other.keys,
                documents + other.documents,
                matched + other.matched,
                sorted || other.sorted,
                waitedMicros + other.waitedMicros);
    }

    /** What has been added since it was the other. */
    public Effort since(Effort earlier) {
        return earlier.isNone()
                ? this
                : new Effort(
                        plan,
                        keys - earlier.keys,
                        documents - earlier.documents,
                        matched - earlier.matched,
                        sorted,
                        waitedMicros - earlier.waitedMicros);
    }

    public boolean isNone() {
        return plan == null && (keys | documents | matched | waitedMicros) == 0;
    }
}

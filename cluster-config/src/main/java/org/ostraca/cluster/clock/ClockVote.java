package org.ostraca.cluster.clock;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the nodes said of the date, each as its difference from this host's clock in milliseconds.
 *
 * @param voters how many nodes hold the catalog
 * @param hosts the clocks of those of them that answered
 * @param agreed the cluster's date, from each node that knew it
 */
record ClockVote(int voters, List<Long> hosts, List<Long> agreed) {
    /** Clocks that differ by more than this are not both right. */
    static final Duration TOLERANCE = Duration.ofMinutes(5);

    /** The cluster's date, or null if the answers tell no better than the process knows already. */
    @Nullable
    Long result(boolean knownAlready) {
        Long majority = majority();
        if (majority != null && isComplete()) {
            return majority;
        }
        if (knownAlready) {
            return null;
        }
        return agreed.isEmpty() ? majority : Long.valueOf(median(agreed));
    }

    boolean isComplete() {
        return voters > 0 && hosts.size() == voters;
    }

    private @Nullable Long majority() {
        if (hosts.isEmpty()) {
            return null;
        }
        long median = median(hosts);
        long near = hosts.stream()
                .filter(host -> Math.abs(host - median) <= TOLERANCE.toMillis())
                .count();
        return near > voters / 2 ? median : null;
    }

    /** Of two, the earlier: timestamps can wait for the date, but never come back from it. */
    private static long median(List<Long> values) {
        return values.stream().sorted().toList().get((values.size() - 1) / 2);
    }
}

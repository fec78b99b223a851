package org.ostraca.coordinator;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.membership.Member;

/**
 * How a new cluster is laid out. It has no say once the cluster has formed.
 *
 * @param seeds the membership addresses of the nodes that start it; the first three hold the catalog
 * @param fixed whether the number of replicas was asked for, and so does not grow with the nodes
 */
public record ClusterPlan(List<String> seeds, int shards, int replicas, boolean fixed) {
    private static final int CATALOG_REPLICAS = 3;

    public ClusterPlan(List<String> seeds, int shards, int replicas) {
        this(seeds, shards, replicas, false);
    }

    public List<String> founders() {
        return seeds.subList(0, Math.min(CATALOG_REPLICAS, seeds.size()));
    }

    /** The members at these addresses, in their order, or null while one is missing. */
    static @Nullable List<Member> find(List<String> addresses, List<Member> members) {
        List<Member> found = addresses.stream()
                .flatMap(address -> members.stream()
                        .filter(member -> member.address().equals(address))
                        .limit(1))
                .toList();
        return found.size() == addresses.size() ? found : null;
    }
}

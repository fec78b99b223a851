package org.ostraca.shard;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Quota;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.protocol.RequestUnits;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Budget;
import org.ostraca.shard.layout.LocalCollection;

/** Holds a leader's requests to its even share of each collection's budget. */
record Throttle(AppliedState state, ClusterClient cluster, Map<Long, Integer> rangeOwners) {
    /** After this a delayed request goes back to its router, which keeps its time limit and sends it again. */
    private static final long LONGEST_DELAY_MILLIS = 50;

    Throttle(AppliedState state, ClusterClient cluster) {
        this(state, cluster, new ConcurrentHashMap<>());
    }

    /** Runs the request if the budget allows. Otherwise it has no effect. */
    <R> CompletableFuture<R> admit(long id, Supplier<CompletableFuture<R>> request) {
        LocalCollection collection = state.collection(id);
        if (collection == null || collection.definition().quota().throughput() == 0) {
            return request.get();
        }
        return cluster.knownTopology().thenCompose(topology -> {
            Quota quota = collection.definition().quota();
            double share = (double) quota.throughput()
                    / rangeOwners.getOrDefault(
                            id, topology.holders(collection.definition()).size());
            Budget budget = state.usage(id).budget();
            budget.limitTo(RequestUnits.ONE * Math.min(share, (double) topology.setting(Setting.MAX_SHARD_THROUGHPUT)));
            long wait = budget.waitMillis();
            if (wait == 0) {
                return request.get();
            }
            if (!quota.waits()) {
                // Clients of Cosmos DB parse the start of this message.
                throw ErrorCode.REQUEST_RATE_TOO_LARGE.error("Error=16500, RetryAfterMs=" + wait
                        + ", Details='This shard has spent its share of the budget of "
                        + collection.definition().namespace() + "'");
            }
            return cluster.env()
                    .delay(Math.min(wait, LONGEST_DELAY_MILLIS))
                    .thenCompose(later -> budget.waitMillis() == 0
                            ? request.get()
                            : failedFuture(
                                    ErrorCode.TEMPORARILY_UNAVAILABLE.error("The request is waiting for its budget")));
        });
    }

    /** Called every second, so that the shares follow the number of shards. */
    void refresh() {
        List<CollectionDefinition> limited = state.collections().stream()
                .map(LocalCollection::definition)
                .filter(collection -> collection.quota().throughput() != 0)
                .toList();
        rangeOwners.keySet().removeIf(id -> state.collection(id) == null);
        if (!limited.isEmpty()) {
            cluster.currentTopology();
        }
        limited.stream().filter(collection -> collection.placement().isRanged()).forEach(collection -> cluster.lookup(
                        collection.namespace(), null)
                .thenAccept(listing -> listing.collections()
                        .forEach(found -> rangeOwners.put(
                                found.id(), listing.topology().owners(found).size()))));
    }
}

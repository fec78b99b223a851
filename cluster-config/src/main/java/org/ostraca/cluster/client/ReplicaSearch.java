package org.ostraca.cluster.client;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.link.Link;

/** Finds a replica for one read whose preference is not the primary. */
final class ReplicaSearch {
    /** How long a read waits for a replica that suits it, if it cannot go to the leader instead. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private static final long RECHECK_MILLIS = 1_000;

    private final ClusterClient cluster;
    private final Link link;
    private final LeaderFinder finder;
    private final String shard;
    private final ReadRequest.Read read;
    private final ReadPreference preference;
    private final Backoff backoff;
    private final Set<String> tried = ConcurrentHashMap.newKeySet();

    ReplicaSearch(
            ClusterClient cluster,
            Link link,
            LeaderFinder finder,
            String shard,
            ReadRequest.Read read,
            ReadPreference preference) {
        this.cluster = cluster;
        backoff = new Backoff(cluster.env(), PATIENCE);
        this.link = link;
        this.finder = finder;
        this.shard = shard;
        this.read = read;
        this.preference = preference;
    }

    CompletableFuture<ReadRequest.Batch> start() {
        if (preference.mode() != ReadPreference.Mode.PRIMARY_PREFERRED) {
            return next();
        }
        return cluster.ask(shard, read)
                .exceptionallyCompose(failure ->
                        GroupClient.isTransient(OstracaException.from(failure)) ? next() : failedFuture(failure));
    }

    private CompletableFuture<ReadRequest.Batch> next() {
        return cluster.knownTopology().thenCompose(topology -> {
            List<Node> nodes =
                    topology.findGroup(shard).map(ReplicaGroup::nodes).orElse(List.of());
            // A lone replica stands in for the secondaries, so that an application runs unchanged on a laptop.
            boolean secondaryOnly = nodes.size() > 1
                    && (preference.mode() == ReadPreference.Mode.SECONDARY
                            || preference.mode() == ReadPreference.Mode.SECONDARY_PREFERRED);
            if (nodes.stream().anyMatch(node -> finder.isAbsent(node.linkAddress()))) {
                finder.pollEvery(RECHECK_MILLIS);
            }
            List<Node> chosen = preference.choose(
                    nodes.stream()
                            .filter(node -> isWorthAsking(node.linkAddress(), secondaryOnly))
                            .toList(),
                    cluster.env().random());
            return chosen.isEmpty() ? withNoneLeft() : ask(chosen.get(0).linkAddress(), secondaryOnly);
        });
    }

    private boolean isWorthAsking(String address, boolean secondaryOnly) {
        return !tried.contains(address)
                && !finder.isAbsent(address)
                && !(secondaryOnly && address.equals(finder.leader()));
    }

    private CompletableFuture<ReadRequest.Batch> ask(String address, boolean secondaryOnly) {
        tried.add(address);
        return link.call(
                        address,
                        shard,
                        new ReadRequest.ReadReplica(
                                read, secondaryOnly, preference.causal(), preference.maxStalenessSeconds()))
                .exceptionallyCompose(failure -> {
                    OstracaException error = OstracaException.from(failure);
                    if (!GroupClient.isTransient(error)) {
                        return failedFuture(error);
                    }
                    if (error.is(ErrorCode.HOST_UNREACHABLE)) {
                        finder.heard(address, null);
                    }
                    finder.poll();
                    return next();
                });
    }

    private CompletableFuture<ReadRequest.Batch> withNoneLeft() {
        if (preference.mode() == ReadPreference.Mode.SECONDARY_PREFERRED) {
            return cluster.ask(shard, read);
        }
        if (backoff.exhausted()) {
            return failedFuture(ErrorCode.FAILED_TO_SATISFY_READ_PREFERENCE.error("No replica of '" + shard
                    + "' that suits the read preference is able to answer. The only tag is 'zone'"));
        }
        tried.clear();
        finder.poll();
        return backoff.pause().thenCompose(later -> next());
    }
}

package org.ostraca.router.monitor;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.router.insight.PartitionStats;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Need;

/**
 * The cluster at one moment.
 *
 * @param catalogAnswers if it does not, the topology and the names of collections are as last seen
 * @param collections all of them, the largest first
 * @param jobs as {@code currentOp} gives them
 */
public record Overview(
        boolean catalogAnswers,
        Topology topology,
        Health health,
        List<Shard> shards,
        List<Summary> collections,
        List<BsonDocument> jobs,
        List<CatalogRequest.Failure> failures) {
    /** Bounds the requests for one viewer, and the series of the metrics. */
    private static final int MAX_WATCHED = 100;

    /** The figures of one that does not answer are zero. */
    public record Shard(String name, boolean answers, long documents, long bytes, long opsPerSecond) {}

    /** The tallies are by shard, of those that answer. */
    public record Summary(CollectionDefinition collection, Map<String, Tally> tallies, long bytes, long opsPerSecond) {}

    /**
     * What it takes a question to each of a collection's shards to know.
     *
     * @param lagMillis only a global index that is ready has one
     */
    public record Detail(PartitionStats stats, @Nullable Long lagMillis) {}

    public static boolean isOpenTo(Caller caller, Namespace namespace) {
        return caller.may(Need.on("collStats", namespace));
    }

    public List<Summary> openTo(Caller caller) {
        return collections.stream()
                .filter(summary -> isOpenTo(caller, summary.collection.namespace()))
                .toList();
    }

    /** Of these collections, the busiest and the largest. */
    public static List<Summary> watched(List<Summary> bySize) {
        Stream<Summary> busiest = bySize.stream()
                .filter(summary -> summary.opsPerSecond > 0)
                .sorted(Comparator.comparingLong(summary -> -summary.opsPerSecond))
                .limit(MAX_WATCHED / 2);
        Map<Long, Summary> chosen = new LinkedHashMap<>();
        Stream.concat(busiest, bySize.stream().limit(MAX_WATCHED))
                .forEach(summary -> chosen.putIfAbsent(summary.collection.id(), summary));
        return chosen.values().stream().limit(MAX_WATCHED).toList();
    }
}

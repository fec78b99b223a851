package org.ostraca.router.monitor;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.router.insight.Census;
import org.ostraca.router.insight.JobReports;
import org.ostraca.router.insight.NodeReports;
import org.ostraca.router.insight.PartitionStats;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Route;

/** Takes overviews. All who ask within a second share one, so the cluster's work does not grow with their number. */
public final class Observer {
    /** Bounds the requests of one overview, and the series of the metrics. */
    private static final int MAX_DETAILED_COLLECTIONS = 100;

    /** Finding the largest keys takes a scan, so smaller collections have one only if a key of theirs may be oversized. */
    private static final int ALWAYS_SCANNED_COLLECTIONS = 10;

    private static final int KEYS = 5;
    private static final long FRESH_MILLIS = 1_000;
    private static final long PATIENCE_MILLIS = 3_000;

    /** A scan that takes longer shows in a later overview. */
    private static final long SCAN_PATIENCE_MILLIS = 500;

    private final Cluster cluster;
    private final Deadline age;
    private final Map<Part, List<InsightRequest.LargeKey>> largest = new ConcurrentHashMap<>();
    private List<CollectionDefinition> collections = List.of();
    private @Nullable Overview last;

    private record Part(long collection, String shard) {}

    public Observer(Cluster cluster) {
        this.cluster = cluster;
        age = new Deadline(cluster.env(), 0);
    }

    public synchronized Overview look() {
        if (last == null || age.elapsedMillis() > FRESH_MILLIS) {
            last = survey(last == null ? List.of() : last.nodes());
            age.restart(0);
        }
        return last;
    }

    private Overview survey(List<BsonDocument> knownNodes) {
        CompletableFuture<Optional<List<BsonDocument>>> nodes = briefly(NodeReports.of(cluster));
        CompletableFuture<Optional<CatalogRequest.Jobs>> jobs = briefly(cluster.jobs());
        Optional<CatalogRequest.Listing> listing = cluster.env().await(briefly(cluster.list(null)));
        listing.ifPresent(found -> collections = found.collections().stream()
                .filter(collection -> collection.kind().isStored())
                .toList());
        Topology topology = cluster.env().await(cluster.client().knownTopology());

        Map<String, Map<Long, Tally>> tallies = measure(topology);
        Map<Long, Long> bytes = tallies.values().stream()
                .flatMap(its -> its.values().stream())
                .collect(Collectors.toMap(Tally::collection, Tally::bytes, Long::sum));
        List<CollectionDefinition> bySize = collections.stream()
                .sorted(Comparator.comparing(
                                (CollectionDefinition collection) -> bytes.getOrDefault(collection.id(), 0L))
                        .reversed())
                .limit(MAX_DETAILED_COLLECTIONS)
                .toList();
        Set<Long> ids = bySize.stream().map(CollectionDefinition::id).collect(Collectors.toSet());
        largest.keySet()
                .removeIf(part -> !ids.contains(part.collection)
                        || topology.findGroup(part.shard).isEmpty());
        List<Supplier<Overview.Detail>> asked = IntStream.range(0, bySize.size())
                .mapToObj(rank -> ask(Route.of(bySize.get(rank), topology), tallies, rank < ALWAYS_SCANNED_COLLECTIONS))
                .toList();
        List<Overview.Detail> details = asked.stream().map(Supplier::get).toList();
        return new Overview(
                listing.isPresent(),
                topology,
                cluster.env().await(nodes).orElse(knownNodes),
                topology.shardNames().stream()
                        .map(shard -> total(shard, tallies.get(shard), details))
                        .toList(),
                details,
                collections.size(),
                cluster.env()
                        .await(jobs)
                        .map(running -> JobReports.of(cluster.env(), running))
                        .orElse(List.of()));
    }

    /** By shard and collection, for the shards that answer. */
    private Map<String, Map<Long, Tally>> measure(Topology topology) {
        Map<String, List<CollectionDefinition>> held = Census.held(topology, collections);
        Map<String, CompletableFuture<Optional<ReadRequest.Sizes>>> calls = new HashMap<>();
        for (String shard : topology.shardNames()) {
            calls.put(
                    shard,
                    briefly(cluster.ask(
                            shard,
                            new ReadRequest.Measure(held.getOrDefault(shard, List.of()).stream()
                                    .map(CollectionDefinition::id)
                                    .toList()))));
        }
        Map<String, Map<Long, Tally>> tallies = new HashMap<>();
        calls.forEach((shard, call) -> cluster.env()
                .await(call)
                .ifPresent(sizes -> tallies.put(
                        shard,
                        sizes.tallies().stream().collect(Collectors.toMap(Tally::collection, Function.identity())))));
        return tallies;
    }

    /** Sends the questions about one collection. What it returns waits for the answers. */
    private Supplier<Overview.Detail> ask(Route route, Map<String, Map<Long, Tally>> tallies, boolean alwaysScanned) {
        CollectionDefinition collection = route.collection();
        Map<String, CompletableFuture<Optional<PartitionStats.Reading>>> calls = new HashMap<>();
        tallies.forEach((shard, its) -> {
            Tally tally = its.get(collection.id());
            if (tally != null) {
                boolean scanned = collection.isSharded()
                        && (alwaysScanned
                                || tally.bytes() >= route.topology().setting(Setting.LOGICAL_SHARD_WARNING_BYTES));
                calls.put(shard, briefly(read(new Part(collection.id(), shard), tally, scanned)));
            }
        });
        CompletableFuture<Optional<CatalogRequest.GlobalIndexState>> index = collection.globalIndex() == null
                ? completedFuture(Optional.empty())
                : briefly(cluster.ask(
                        ReplicaGroup.CATALOG, new CatalogRequest.InspectGlobalIndex(collection.namespace())));
        return () -> {
            Map<String, PartitionStats.Reading> readings = new TreeMap<>();
            calls.forEach(
                    (shard, call) -> cluster.env().await(call).ifPresent(reading -> readings.put(shard, reading)));
            return new Overview.Detail(
                    PartitionStats.from(route, readings, KEYS),
                    cluster.env()
                            .await(index)
                            .filter(CatalogRequest.GlobalIndexState::ready)
                            .map(CatalogRequest.GlobalIndexState::lagMillis)
                            .orElse(null));
        };
    }

    private CompletableFuture<PartitionStats.Reading> read(Part part, Tally tally, boolean scanned) {
        CompletableFuture<?> scan = completedFuture(null);
        if (scanned) {
            scan = within(
                    SCAN_PATIENCE_MILLIS,
                    cluster.ask(part.shard, new InsightRequest.FindLargest(part.collection, true))
                            .thenAccept(found -> largest.put(
                                    part,
                                    found.keys().stream()
                                            .sorted(Comparator.comparingLong(InsightRequest.LargeKey::bytes)
                                                    .reversed())
                                            .limit(KEYS)
                                            .toList())));
        } else {
            largest.remove(part);
        }
        return cluster.ask(part.shard, new InsightRequest.ReportHeat(part.collection, KEYS))
                .thenCombine(
                        scan,
                        (heat, done) -> new PartitionStats.Reading(tally, heat, largest.getOrDefault(part, List.of())));
    }

    private static Overview.Shard total(
            String shard, @Nullable Map<Long, Tally> tallies, List<Overview.Detail> details) {
        if (tallies == null) {
            return new Overview.Shard(shard, false, 0, 0, 0);
        }
        return new Overview.Shard(
                shard,
                true,
                tallies.values().stream().mapToLong(Tally::documents).sum(),
                tallies.values().stream()
                        .mapToLong(tally -> tally.bytes() + tally.indexBytes())
                        .sum(),
                details.stream()
                        .flatMap(detail -> detail.stats().shards().stream())
                        .filter(its -> its.name().equals(shard))
                        .mapToLong(PartitionStats.Shard::opsPerSecond)
                        .sum());
    }

    private <T> CompletableFuture<Optional<T>> briefly(CompletableFuture<T> call) {
        return within(PATIENCE_MILLIS, call);
    }

    /** Empty if the call fails or is late. The call itself goes on. */
    private <T> CompletableFuture<Optional<T>> within(long millis, CompletableFuture<T> call) {
        return cluster.env()
                .completeOnTimeout(
                        call.handle((answer, failure) -> Optional.ofNullable(answer)), Optional.empty(), millis);
    }
}

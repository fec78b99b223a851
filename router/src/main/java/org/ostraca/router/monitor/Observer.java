package org.ostraca.router.monitor;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.router.insight.Census;
import org.ostraca.router.insight.JobReports;
import org.ostraca.router.insight.PartitionStats;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Route;

/** Takes overviews. All who ask within a second share one, and its details. */
public final class Observer {
    /** Finding the largest keys takes a scan, so smaller collections have one only if a key of theirs may be oversized. */
    private static final int ALWAYS_SCANNED_COLLECTIONS = 10;

    private static final int KEYS = 5;
    private static final long FRESH_MILLIS = 1_000;
    private static final long PATIENCE_MILLIS = 3_000;

    /** A scan that takes longer shows in a later overview. */
    private static final long SCAN_PATIENCE_MILLIS = 500;

    private final Cluster cluster;
    private final Shared<Overview> latest;
    private final Map<Part, List<InsightRequest.LargeKey>> largest = new ConcurrentHashMap<>();
    private final Map<Question, Supplier<Overview.Detail>> details = new ConcurrentHashMap<>();
    private volatile List<CollectionDefinition> collections = List.of();

    private record Part(long collection, String shard) {}

    private record Question(long collection, boolean alwaysScanned) {}

    private record Measured(List<Tally> tallies, List<InsightRequest.Rate> rates) {}

    public Observer(Cluster cluster) {
        this.cluster = cluster;
        latest = new Shared<>(cluster.env(), FRESH_MILLIS, this::survey);
    }

    public Overview look() {
        return latest.get();
    }

    private Overview survey() {
        Env env = cluster.env();
        CompletableFuture<Optional<CatalogRequest.Nodes>> nodes =
                briefly(cluster.ask(ReplicaGroup.CATALOG, new CatalogRequest.ListNodes()));
        CompletableFuture<Optional<CatalogRequest.Jobs>> jobs = briefly(cluster.jobs());
        CompletableFuture<Optional<CatalogRequest.Failures>> failures =
                briefly(cluster.ask(ReplicaGroup.CATALOG, new CatalogRequest.ListFailures()));
        Optional<CatalogRequest.Listing> listing = env.await(briefly(cluster.list(null)));
        listing.ifPresent(found -> collections = found.collections().stream()
                .filter(collection -> collection.kind().isStored())
                .toList());
        Topology topology = env.await(cluster.client().knownTopology());
        CompletableFuture<Health> health =
                nodes.thenCompose(listed -> listed.map(found -> completedFuture(Health.of(topology, found.nodes())))
                        .orElseGet(() -> probe(topology)));
        Map<String, Measured> measured = measure(topology);
        Set<Long> ids = collections.stream().map(CollectionDefinition::id).collect(Collectors.toSet());
        largest.keySet()
                .removeIf(part -> !ids.contains(part.collection)
                        || topology.findGroup(part.shard).isEmpty());
        Overview overview = new Overview(
                listing.isPresent(),
                topology,
                env.await(health),
                topology.shardNames().stream()
                        .map(shard -> total(shard, measured.get(shard)))
                        .toList(),
                summaries(measured),
                env.await(jobs).map(running -> JobReports.of(env, running)).orElse(List.of()),
                env.await(failures).map(CatalogRequest.Failures::failures).orElse(List.of()));
        details.clear();
        return overview;
    }

    private CompletableFuture<Health> probe(Topology topology) {
        Map<String, Node> known = new LinkedHashMap<>();
        Stream.concat(
                        topology.groups().stream().flatMap(group -> group.holders().stream()),
                        cluster.members(Role.SHARD_NODE).stream().map(Node::of))
                .forEach(node -> known.putIfAbsent(node.name(), node));
        return Futures.all(known.values().stream()
                        .map(node -> briefly(
                                cluster.askNode(node.linkAddress(), ReplicaGroup.CATALOG, new NodeRequest.Introduce())))
                        .toList())
                .thenApply(replies -> Health.probed(
                        topology,
                        List.copyOf(known.values()),
                        replies.stream()
                                .flatMap(Optional::stream)
                                .map(NodeRequest.Introduction::node)
                                .toList()));
    }

    /** By shard, for those that answer. */
    private Map<String, Measured> measure(Topology topology) {
        Map<String, List<CollectionDefinition>> held = Census.held(topology, collections);
        Map<String, CompletableFuture<Optional<Measured>>> calls = new HashMap<>();
        for (String shard : topology.shardNames()) {
            calls.put(
                    shard,
                    briefly(cluster.ask(
                                    shard,
                                    new ReadRequest.Measure(held.getOrDefault(shard, List.of()).stream()
                                            .map(CollectionDefinition::id)
                                            .toList()))
                            .thenCombine(
                                    cluster.ask(shard, new InsightRequest.ReportRates()),
                                    (sizes, rates) -> new Measured(sizes.withFiles(), rates.rates()))));
        }
        Map<String, Measured> measured = new HashMap<>();
        calls.forEach((shard, call) -> cluster.env().await(call).ifPresent(its -> measured.put(shard, its)));
        return measured;
    }

    private List<Overview.Summary> summaries(Map<String, Measured> measured) {
        Map<Long, Map<String, Tally>> tallies = new HashMap<>();
        Map<Long, Long> rates = new HashMap<>();
        measured.forEach((shard, its) -> {
            its.tallies.forEach(tally -> tallies.computeIfAbsent(tally.collection(), first -> new TreeMap<>())
                    .put(shard, tally));
            its.rates.forEach(rate -> rates.merge(rate.collection(), rate.operationsPerSecond(), Long::sum));
        });
        return collections.stream()
                .map(collection -> {
                    Map<String, Tally> its = tallies.getOrDefault(collection.id(), Map.of());
                    return new Overview.Summary(
                            collection,
                            its,
                            its.values().stream().mapToLong(Tally::bytes).sum(),
                            rates.getOrDefault(collection.id(), 0L));
                })
                .sorted(Comparator.comparingLong(summary -> -summary.bytes()))
                .toList();
    }

    /** In the order of the summaries. */
    public List<Overview.Detail> details(Overview overview, List<Overview.Summary> wanted) {
        Set<Long> scanned = wanted.stream()
                .sorted(Comparator.comparingLong(summary -> -summary.bytes()))
                .limit(ALWAYS_SCANNED_COLLECTIONS)
                .map(summary -> summary.collection().id())
                .collect(Collectors.toSet());
        List<Supplier<Overview.Detail>> asked = wanted.stream()
                .map(summary -> details.computeIfAbsent(
                        new Question(
                                summary.collection().id(),
                                scanned.contains(summary.collection().id())),
                        question -> ask(
                                Route.of(summary.collection(), overview.topology()),
                                summary.tallies(),
                                question.alwaysScanned)))
                .toList();
        return asked.stream().map(Supplier::get).toList();
    }

    /** Sends the questions about one collection. What it returns waits for the answers. */
    private Supplier<Overview.Detail> ask(Route route, Map<String, Tally> tallies, boolean alwaysScanned) {
        CollectionDefinition collection = route.collection();
        Map<String, CompletableFuture<Optional<PartitionStats.Reading>>> calls = new HashMap<>();
        tallies.forEach((shard, tally) -> {
            boolean scanned = collection.isSharded()
                    && (alwaysScanned
                            || tally.bytes() >= route.topology().setting(Setting.LOGICAL_SHARD_WARNING_BYTES));
            calls.put(shard, briefly(read(new Part(collection.id(), shard), tally, scanned)));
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
                    PartitionStats.from(route, readings, KEYS).withoutChance(readings.values()),
                    cluster.env()
                            .await(index)
                            .filter(CatalogRequest.GlobalIndexState::ready)
                            .map(CatalogRequest.GlobalIndexState::lagMillis)
                            .orElse(null));
        };
    }

    private CompletableFuture<PartitionStats.Reading> read(Part part, Tally tally, boolean scanned) {
        CompletableFuture<?> scan = !scanned
                ? completedFuture(null)
                : within(
                        SCAN_PATIENCE_MILLIS,
                        cluster.ask(part.shard, new InsightRequest.FindLargest(part.collection, true))
                                .thenAccept(found -> largest.put(
                                        part,
                                        found.keys().stream()
                                                .sorted(Comparator.comparingLong(InsightRequest.LargeKey::bytes)
                                                        .reversed())
                                                .limit(KEYS)
                                                .toList())));
        return cluster.ask(part.shard, new InsightRequest.ReportHeat(part.collection, KEYS))
                .thenCombine(
                        scan,
                        (heat, done) -> new PartitionStats.Reading(
                                tally, heat, scanned ? largest.getOrDefault(part, List.of()) : List.of()));
    }

    private static Overview.Shard total(String shard, @Nullable Measured its) {
        return its == null
                ? new Overview.Shard(shard, false, 0, 0, 0)
                : new Overview.Shard(
                        shard,
                        true,
                        its.tallies.stream().mapToLong(Tally::documents).sum(),
                        its.tallies.stream()
                                .mapToLong(tally -> tally.bytes() + tally.indexBytes())
                                .sum(),
                        its.rates.stream()
                                .mapToLong(InsightRequest.Rate::operationsPerSecond)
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

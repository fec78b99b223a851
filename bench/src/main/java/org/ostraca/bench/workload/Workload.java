package org.ostraca.bench.workload;

import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.ostraca.bench.measure.Figure;

/** A named benchmark. Its body throws {@link WrongAnswer}, or the driver's exception if the server refuses. */
public record Workload(String name, Body body) {
    /** The shop and the sensors are shared by all workloads of a run. */
    public interface Body {
        List<Figure> run(Trial trial, Shop shop, Sensors sensors);
    }

    Workload(String name, BiFunction<Trial, Shop, List<Figure>> body) {
        this(name, (trial, shop, sensors) -> body.apply(trial, shop));
    }

    /** One that loads data of its own. */
    Workload(String name, Function<Trial, List<Figure>> body) {
        this(name, (trial, shop) -> body.apply(trial));
    }

    /** Each gives one rate. They run unless others are named, and their ratios make the mean. */
    public static final List<Workload> SPEED = List.of(
            new Workload("bulk-load", Writes::bulkLoad),
            new Workload("point-read-16", trial -> Reads.pointRead(trial, 16)),
            new Workload("point-read-1", trial -> Reads.pointRead(trial, 1)),
            new Workload("read-update", Reads::readAndUpdate),
            new Workload("insert-16", trial -> Writes.insert(trial, 16)),
            new Workload("insert-1", trial -> Writes.insert(trial, 1)),
            new Workload("key-read", Reads::keyRead),
            new Workload("aggregate", Reads::aggregate),
            new Workload("transaction", Writes::transaction));

    /** Each gives one rate, and their ratios make a second mean. */
    public static final List<Workload> SHOP = List.of(
            new Workload("shop-load", (trial, shop) -> ShopUpkeep.load(shop)),
            new Workload("index-build", (trial, shop) -> ShopUpkeep.buildIndex(shop)),
            new Workload("latest-20", ShopQueries::latest),
            new Workload("in-100", ShopQueries::customersByIds),
            new Workload("by-sku", ShopQueries::bySku),
            new Workload("late-page", ShopQueries::latePage),
            new Workload("count-status", ShopQueries::countStatus),
            new Workload("count-all", ShopQueries::countAll),
            new Workload("distinct", ShopQueries::distinct),
            new Workload("scan-equal", ShopReports::equality),
            new Workload("scan-regex", ShopReports::pattern),
            new Workload("top-10", ShopReports::largest),
            new Workload("group-customer", ShopReports::bestCustomers),
            new Workload("unwind-group", ShopReports::bestItems),
            new Workload("group-day", ShopReports::daily),
            new Workload("lookup", ShopQueries::lookup),
            new Workload("export", ShopReports::export),
            new Workload("text", ShopQueries::text),
            new Workload("geo-near", ShopQueries::nearest),
            new Workload("hot-counter", ShopUpkeep::hotCounter),
            new Workload("large-inc", ShopUpkeep::largeDocument),
            new Workload("bulk-update", (trial, shop) -> ShopUpkeep.bulkUpdate(trial, shop, false)),
            new Workload("ordered-insert", (trial, shop) -> ShopUpkeep.insertMany(trial, shop, true)),
            new Workload("create-drop", ShopUpkeep::createAndDrop),
            new Workload("update-many", (trial, shop) -> ShopUpkeep.updateMany(shop)),
            new Workload("delete-many", (trial, shop) -> ShopUpkeep.deleteMany(shop)));

    /** Each gives one rate, and their ratios make a third mean. */
    private static final List<Workload> SERIES = List.of(
            new Workload("series-load", (trial, shop, sensors) -> sensors.load()),
            new Workload("series-hour", (trial, shop, sensors) -> sensors.hourOfOne(trial)),
            new Workload("series-last", (trial, shop, sensors) -> sensors.lastPoints(trial)),
            new Workload("series-means", (trial, shop, sensors) -> sensors.hourlyMeans(trial)));

    /** The sets that can be named as a whole. */
    public static final SortedMap<String, List<Workload>> SETS =
            new TreeMap<>(Map.of("speed", SPEED, "shop", SHOP, "series", SERIES));

    public static final List<Workload> SCALE = List.of(
            new Workload("unordered-insert", (trial, shop) -> ShopUpkeep.insertMany(trial, shop, false)),
            new Workload("ordered-update", (trial, shop) -> ShopUpkeep.bulkUpdate(trial, shop, true)),
            new Workload("live-report", ShopReports::live),
            new Workload("series-disk", (trial, shop, sensors) -> sensors.disk()),
            new Workload("data-growth", Growth::tenfold),
            new Workload("sort-group", Growth::sortAndGroup),
            new Workload("index-lookup", Growth::indexLookup),
            new Workload("job-queue", Growth::jobQueue),
            new Workload("capacity", Capacity::manyConnections),
            new Workload("reshard", Reshaping::reshard),
            new Workload("add-shard", Reshaping::addShard));

    /** To be compared with each other, on Ostraca. */
    private static final List<Workload> TRANSFERS = List.of(
            new Workload("transfer-client", trial -> Transfers.run(trial, 16, false, false)),
            new Workload("transfer-procedure", trial -> Transfers.run(trial, 16, true, false)),
            new Workload("hot-transfer-client", trial -> Transfers.run(trial, 16, false, true)),
            new Workload("hot-transfer-procedure", trial -> Transfers.run(trial, 16, true, true)),
            new Workload("transfer-client-64", trial -> Transfers.run(trial, 64, false, false)),
            new Workload("transfer-procedure-64", trial -> Transfers.run(trial, 64, true, false)),
            new Workload("hot-transfer-client-64", trial -> Transfers.run(trial, 64, false, true)),
            new Workload("hot-transfer-procedure-64", trial -> Transfers.run(trial, 64, true, true)));

    private static final List<Workload> VECTORS = List.of(
            new Workload("vectors", trial -> VectorSearches.run(trial, false)),
            new Workload("binary-vectors", trial -> VectorSearches.run(trial, true)));

    /** The workload or the set of this name. */
    public static List<Workload> named(String name) {
        List<Workload> named = SETS.getOrDefault(
                name, all().filter(workload -> workload.name.equals(name)).toList());
        if (named.isEmpty()) {
            throw new IllegalArgumentException("the workloads are " + String.join(", ", names()));
        }
        return named;
    }

    public static List<String> names() {
        return Stream.concat(SETS.keySet().stream(), all().map(Workload::name)).toList();
    }

    private static Stream<Workload> all() {
        return Stream.of(SPEED, SHOP, SERIES, SCALE, TRANSFERS, VECTORS).flatMap(List::stream);
    }
}

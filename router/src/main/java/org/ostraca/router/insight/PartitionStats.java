package org.ostraca.router.insight;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.cluster.protocol.RequestUnits;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.link.Request;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Route;

/** Where a collection's data and traffic are, and what is wrong with that. An unsharded collection has no keys to list. */
public record PartitionStats(
        CollectionDefinition collection,
        List<Shard> shards,
        List<InsightRequest.LargeKey> largestKeys,
        List<HotKey> hottestKeys,
        double crossShardQueryShare,
        List<Warning> warnings) {
    /** Shares of fewer operations or documents than this are chance. */
    static final int SIGNIFICANT = 200;

    static final double HOT_SHARE = 0.2;
    private static final int SHOWN_KEY_CHARACTERS = 100;
    private static final double UNEVEN = 1.5;
    private static final double BUDGET_NEARLY_SPENT = 0.9;
    private static final double MOSTLY = 0.5;

    /** The budget used is the part of the shard's share, or zero without a budget. */
    public record Shard(String name, long documents, long bytes, long opsPerSecond, double budgetUsed) {}

    /** The share is of the operations that name a shard-key value. The key is unknown if no document has it. */
    public record HotKey(@Nullable BsonDocument key, String shard, double share) {}

    /** What one shard says of the collection. */
    public record Reading(Tally tally, InsightRequest.Heat heat, List<InsightRequest.LargeKey> largest) {}

    /** A sentence, whose subject may be followed by a shard-key value. */
    public record Warning(String subject, @Nullable BsonDocument key, String predicate) {
        Warning(String subject, String predicate) {
            this(subject, null, predicate);
        }

        /** Key values are data, which not everybody may see. */
        public String text(boolean withKey) {
            return subject + (key == null ? "" : withKey ? " " + shortened(key.toJson()) : " (hidden)") + " "
                    + predicate;
        }
    }

    /** Asks every shard of the collection, and fails unless all answer. */
    public static PartitionStats of(Cluster cluster, Route route, int top) {
        CollectionDefinition collection = route.collection().stored();
        Map<String, InsightRequest.Heat> heat =
                askEach(cluster, route, new InsightRequest.ReportHeat(collection.id(), top));
        Map<String, InsightRequest.Largest> largest = collection.isSharded()
                ? askEach(cluster, route, new InsightRequest.FindLargest(collection.id(), false))
                : Map.of();
        Map<String, Reading> readings = new TreeMap<>();
        for (Census.Part part :
                Census.take(cluster, route.topology(), List.of(collection)).parts()) {
            InsightRequest.Largest found = largest.get(part.shard());
            readings.put(
                    part.shard(),
                    new Reading(
                            part.tally(),
                            requireNonNull(heat.get(part.shard())),
                            found == null ? List.of() : found.keys()));
        }
        return from(route, readings, top);
    }

    /** Judges the readings, by shard. Where some are missing, the shares are among the rest. */
    public static PartitionStats from(Route route, Map<String, Reading> readings, int top) {
        CollectionDefinition collection = route.collection();
        int owners = route.owners().size();
        double share = Math.min((double) collection.quota().throughput() / owners, (double)
                route.topology().setting(Setting.MAX_SHARD_THROUGHPUT));
        List<Shard> shards = new ArrayList<>();
        readings.forEach((shard, its) -> shards.add(new Shard(
                shard,
                its.tally.documents(),
                its.tally.bytes(),
                its.heat.operationsPerSecond(),
                share == 0 ? 0 : its.heat.unitsPerSecond() / share / RequestUnits.ONE)));
        List<Warning> warnings = new ArrayList<>();
        shards.stream()
                .filter(shard -> shard.budgetUsed >= BUDGET_NEARLY_SPENT)
                .forEach(shard -> warnings.add(
                        new Warning(shard.name, "uses " + percent(shard.budgetUsed) + " of its share of the budget")));
        if (!collection.isSharded()) {
            shards.stream()
                    .filter(shard -> shard.bytes >= route.topology().setting(Setting.LOGICAL_SHARD_WARNING_BYTES))
                    .forEach(shard -> warnings.add(new Warning(
                            "It",
                            "is not sharded, so its " + shard.bytes
                                    + " bytes are one logical shard, past logicalShardWarningBytes")));
            return new PartitionStats(collection, shards, List.of(), List.of(), 0, warnings);
        }
        List<InsightRequest.LargeKey> largest = readings.values().stream()
                .flatMap(its -> its.largest.stream())
                .sorted(Comparator.comparingLong(InsightRequest.LargeKey::bytes).reversed())
                .limit(top)
                .toList();
        List<InsightRequest.Heat> heat =
                readings.values().stream().map(Reading::heat).toList();
        long keyed = heat.stream().mapToLong(InsightRequest.Heat::keyed).sum();
        List<HotKey> hottest = readings.entrySet().stream()
                .flatMap(shard -> shard.getValue().heat.hottest().stream()
                        .map(hot -> new HotKey(hot.key(), shard.getKey(), (double) hot.operations() / keyed)))
                .sorted(Comparator.comparingDouble(HotKey::share).reversed())
                .limit(top)
                .toList();
        RecentQueries queries = new RecentQueries(route, heat);
        PartitionStats stats = new PartitionStats(
                collection,
                shards,
                largest,
                hottest,
                owners > 1 ? queries.under(collection.placement()).crossShard() : 0,
                warnings);
        readings.forEach((shard, its) -> {
            if (its.heat.oneSided() && collection.placement() instanceof ShardKey key) {
                warnings.add(new Warning(
                        "The shard key " + Values.show(key.pattern()),
                        "only grows or only falls, so all inserts go to one shard: now " + shard));
            }
        });
        stats.warnOfKeys(route.topology(), keyed, queries.count());
        if (shards.size() == owners) {
            stats.warnOfSkew();
        }
        return stats;
    }

    /** A key as far as a line has room for it. */
    public static String shortened(String key) {
        return key.codePointCount(0, key.length()) <= SHOWN_KEY_CHARACTERS
                ? key
                : key.substring(0, key.offsetByCodePoints(0, SHOWN_KEY_CHARACTERS)) + "\u2026";
    }

    private void warnOfKeys(Topology topology, long keyedOperations, long queries) {
        largestKeys.stream()
                .filter(key -> key.bytes() >= topology.setting(Setting.LOGICAL_SHARD_WARNING_BYTES))
                .forEach(key -> warnings.add(new Warning(
                        "The logical shard",
                        key.key(),
                        "has " + key.bytes() + " bytes, past logicalShardWarningBytes, and cannot be split")));
        hottestKeys.stream()
                .filter(hot -> keyedOperations >= SIGNIFICANT && hot.share >= HOT_SHARE)
                .forEach(hot -> warnings.add(new Warning(
                        hot.key == null ? "A key that no document has" : "The key",
                        hot.key,
                        "is hot: it takes " + percent(hot.share) + " of the operations, all on " + hot.shard)));
        if (queries >= SIGNIFICANT && crossShardQueryShare > MOSTLY) {
            warnings.add(new Warning(percent(crossShardQueryShare), "of the queries ask more than one shard"));
        }
    }

    private void warnOfSkew() {
        Shard heaviest = Collections.max(shards, Comparator.comparingLong(Shard::bytes));
        double bytes = shards.stream().mapToLong(Shard::bytes).sum();
        if (heaviest.documents >= SIGNIFICANT && heaviest.bytes > UNEVEN * bytes / shards.size()) {
            warnings.add(new Warning(heaviest.name, "holds " + percent(heaviest.bytes / bytes) + " of the data"));
        }
    }

    /** The same without hottest keys, if too few operations named a key for any to stand out. */
    public PartitionStats withoutChance(Collection<Reading> readings) {
        return readings.stream().mapToLong(reading -> reading.heat.keyed()).sum() >= SIGNIFICANT
                ? this
                : new PartitionStats(collection, shards, largestKeys, List.of(), crossShardQueryShare, warnings);
    }

    static String percent(double share) {
        return Math.round(100 * share) + "%";
    }

    static <R extends Record> Map<String, R> askEach(Cluster cluster, Route route, Request<R> request) {
        Map<String, CompletableFuture<R>> calls = new TreeMap<>();
        route.owners().keySet().forEach(shard -> calls.put(shard, cluster.ask(shard, request)));
        Map<String, R> replies = new TreeMap<>();
        calls.forEach((shard, call) -> replies.put(shard, cluster.env().await(call)));
        return replies;
    }

    public Doc toDocument() {
        return Doc.doc()
                .add("ns", collection.namespace().toString())
                .add("shardKey", collection.placement() instanceof ShardKey key ? key.pattern() : null)
                .addArray(
                        "shards",
                        shards.stream()
                                .map(shard -> Doc.doc()
                                        .add("shard", shard.name)
                                        .addCount("documents", shard.documents)
                                        .addCount("bytes", shard.bytes)
                                        .addCount("opsPerSecond", shard.opsPerSecond)
                                        .add("budgetUsed", shard.budgetUsed)
                                        .build())
                                .toList())
                .addArray(
                        "largestKeys",
                        largestKeys.stream()
                                .map(key -> Doc.doc()
                                        .add("key", key.key())
                                        .addCount("documents", key.documents())
                                        .addCount("bytes", key.bytes())
                                        .build())
                                .toList())
                .addArray(
                        "hottestKeys",
                        hottestKeys.stream()
                                .map(hot -> Doc.doc()
                                        .add("key", hot.key == null ? BsonNull.VALUE : hot.key)
                                        .add("share", hot.share)
                                        .add("shard", hot.shard)
                                        .build())
                                .toList())
                .add("crossShardQueryShare", crossShardQueryShare)
                .add(
                        "warnings",
                        Doc.strings(warnings.stream()
                                .map(warning -> warning.text(true))
                                .toList()));
    }
}

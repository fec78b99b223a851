package org.ostraca.router.monitor;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.env.Env;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.GlobalIndex;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.router.insight.JobReports;
import org.ostraca.router.insight.PartitionStats;
import org.ostraca.router.insight.Product;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Need;

/** What the dashboard draws of an overview, less what the caller may not see. Key values are JSON text, so no digit is lost. */
public record OverviewPage(Observer observer, Env env, Caller caller) {
    private static final int PAGE_ROWS = 20;
    private static final int HOT_KEYS = 5;
    private static final double LEAST_LISTED_SHARE = 0.01;

    /** It lists one page of the collections whose names have this text, those in use first. Pages count from zero. */
    public Doc draw(String search, int page) {
        Overview overview = observer.look();
        Topology topology = overview.topology();
        List<Overview.Summary> open = overview.openTo(caller);
        List<Overview.Summary> found = open.stream()
                .filter(summary -> summary.collection()
                        .namespace()
                        .toString()
                        .toLowerCase(Locale.ROOT)
                        .contains(search.toLowerCase(Locale.ROOT)))
                .sorted(Comparator.comparing(summary -> summary.opsPerSecond() == 0))
                .toList();
        int shownPage = Math.max(0, Math.min(page, (found.size() - 1) / PAGE_ROWS));
        List<Overview.Summary> rows = found.stream()
                .skip((long) shownPage * PAGE_ROWS)
                .limit(PAGE_ROWS)
                .toList();
        List<Overview.Summary> watched = Overview.watched(open);
        List<Overview.Detail> details = observer.details(
                overview,
                Stream.concat(rows.stream(), watched.stream().filter(summary -> rows.stream()
                                .noneMatch(row -> row.collection().id()
                                        == summary.collection().id())))
                        .toList());
        Access.User user = caller.user();
        return Doc.doc()
                .add("version", Product.VERSION)
                .add("user", user == null ? null : new BsonString(user.name().name()))
                .add("catalogAnswers", overview.catalogAnswers())
                .add("maxShardBytes", topology.setting(Setting.MAX_SHARD_BYTES))
                .addArray("nodes", overview.health().nodes())
                .addArray(
                        "groups",
                        overview.health().groups().stream()
                                .map(group -> Doc.doc()
                                        .add("name", group.name())
                                        .add("replicas", group.replicas())
                                        .add("up", group.up())
                                        .build())
                                .toList())
                .addArray(
                        "buckets",
                        topology.buckets().runs().stream()
                                .map(run -> Doc.doc()
                                        .add("from", run.buckets().from())
                                        .add("to", run.buckets().to())
                                        .add("shard", run.shard())
                                        .build())
                                .toList())
                .addArray(
                        "shards",
                        overview.shards().stream()
                                .map(shard -> describe(shard, topology))
                                .toList())
                .addArray(
                        "collections",
                        details.subList(0, rows.size()).stream()
                                .map(detail -> describe(detail, topology))
                                .toList())
                .add(
                        "paging",
                        Doc.doc()
                                .add("page", shownPage)
                                .add("rows", PAGE_ROWS)
                                .add("found", found.size())
                                .add("open", open.size())
                                .add("closed", overview.collections().size() - open.size()))
                .addArray(
                        "warnings",
                        details.stream()
                                .map(Overview.Detail::stats)
                                .sorted(Comparator.comparing(OverviewPage::nameOf))
                                .flatMap(this::warnings)
                                .toList())
                .addArray("hotKeys", hotKeys(details))
                .addArray("jobs", overview.jobs().stream().filter(this::isOpen).toList())
                .addArray(
                        "failures",
                        overview.failures().stream()
                                .flatMap(failure -> JobReports.of(env, failure.job())
                                        .filter(this::isOpen)
                                        .map(job -> describe(job, failure))
                                        .stream())
                                .toList());
    }

    private static String nameOf(PartitionStats stats) {
        return stats.collection().namespace().toString();
    }

    private boolean mayFind(Namespace namespace) {
        return caller.may(Need.on("find", namespace));
    }

    /** A move of buckets is no one collection's. */
    private boolean isOpen(BsonDocument job) {
        return !(job.get("ns") instanceof BsonString name)
                || Overview.isOpenTo(caller, Namespace.parse(name.getValue()));
    }

    /** An error may quote a document. */
    private BsonDocument describe(BsonDocument job, CatalogRequest.Failure failure) {
        boolean withText = job.get("ns") instanceof BsonString name
                ? mayFind(Namespace.parse(name.getValue()))
                : caller.may(Need.onDatabase("find", ""));
        return Doc.doc()
                .addAll(job)
                .add("failedMillis", failure.millis())
                .add("error", failure.error().get(withText ? "errmsg" : "codeName"))
                .build();
    }

    private Stream<BsonDocument> warnings(PartitionStats stats) {
        return stats.warnings().stream().map(warning -> Doc.doc()
                .add("ns", nameOf(stats))
                .add("text", warning.text(mayFind(stats.collection().namespace())))
                .build());
    }

    /** The keys that take the most operations, of all collections. */
    private List<BsonDocument> hotKeys(List<Overview.Detail> details) {
        record Ranked(PartitionStats stats, PartitionStats.HotKey hot, double rate) {}
        return details.stream()
                .map(Overview.Detail::stats)
                .flatMap(stats -> stats.hottestKeys().stream()
                        .filter(hot -> hot.share() >= LEAST_LISTED_SHARE)
                        .map(hot -> new Ranked(
                                stats,
                                hot,
                                hot.share()
                                        * Math.max(
                                                1,
                                                stats.shards().stream()
                                                        .mapToLong(PartitionStats.Shard::opsPerSecond)
                                                        .sum()))))
                .sorted(Comparator.comparingDouble(ranked -> -ranked.rate))
                .limit(HOT_KEYS)
                .map(ranked -> {
                    BsonDocument key = ranked.hot.key();
                    return Doc.doc()
                            .add("ns", nameOf(ranked.stats))
                            .add("shard", ranked.hot.shard())
                            .add("share", ranked.hot.share())
                            .add(
                                    "key",
                                    !mayFind(ranked.stats.collection().namespace())
                                            ? "(hidden)"
                                            : key == null ? "(no document)" : PartitionStats.shortened(key.toJson()))
                            .build();
                })
                .toList();
    }

    private static BsonDocument describe(Overview.Shard shard, Topology topology) {
        return Doc.doc()
                .add("name", shard.name())
                .add("answers", shard.answers())
                .add("draining", !topology.stayingShards().contains(shard.name()))
                .add("buckets", topology.buckets().countOf(shard.name()))
                .add("documents", shard.documents())
                .add("bytes", shard.bytes())
                .add("opsPerSecond", shard.opsPerSecond())
                .build();
    }

    private static BsonDocument describe(Overview.Detail detail, Topology topology) {
        PartitionStats stats = detail.stats();
        CollectionDefinition collection = stats.collection();
        GlobalIndex index = collection.globalIndex();
        Long lag = detail.lagMillis();
        return Doc.doc()
                .add("ns", nameOf(stats))
                .add("shards", stats.toDocument().build().get("shards"))
                .add("crossShardQueryShare", stats.crossShardQueryShare())
                .add(
                        "shardKey",
                        collection.placement() instanceof ShardKey key
                                ? new BsonString(
                                        key.isRanged()
                                                ? Values.show(key.pattern())
                                                : String.join(key.hierarchical() ? " / " : " + ", key.paths()))
                                : null)
                .add(
                        "largestKeyBytes",
                        stats.largestKeys().isEmpty()
                                ? null
                                : Doc.count(stats.largestKeys().get(0).bytes()))
                .add(
                        "complete",
                        stats.shards().size() == topology.owners(collection).size())
                .add("throughput", collection.quota().throughput())
                .add(
                        "source",
                        index == null ? null : new BsonString(index.source().toString()))
                .add("lagMillis", lag == null ? null : Doc.count(lag))
                .build();
    }
}

package org.ostraca.router.monitor;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.GlobalIndex;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.router.insight.PartitionStats;
import org.ostraca.router.insight.Product;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Need;

/**
 * The cluster at one moment.
 *
 * @param catalogAnswers if it does not, the topology, the nodes and the names of collections are as last seen
 * @param nodes as {@code listNodes} gives them
 * @param details of the largest collections
 * @param collections how many there are in all
 * @param jobs as {@code currentOp} gives them
 */
public record Overview(
        boolean catalogAnswers,
        Topology topology,
        List<BsonDocument> nodes,
        List<Shard> shards,
        List<Detail> details,
        int collections,
        List<BsonDocument> jobs) {

    /** The figures of one that does not answer are zero. Operations are those on the collections that have details. */
    public record Shard(String name, boolean answers, long documents, long bytes, long opsPerSecond) {}

    /** Only a global index that is ready has a lag. */
    public record Detail(PartitionStats stats, @Nullable Long lagMillis) {
        public boolean isOpenTo(Caller caller) {
            return caller.may(Need.on("collStats", stats.collection().namespace()));
        }
    }

    /** What the dashboard draws, less what the caller may not see. Key values are JSON text, so no digit is lost. */
    public BsonDocument shownTo(Caller caller) {
        List<BsonDocument> shown = details.stream()
                .filter(detail -> detail.isOpenTo(caller))
                .map(detail -> describe(
                        detail,
                        caller.may(Need.on("find", detail.stats.collection().namespace()))))
                .toList();
        return Doc.doc()
                .add("version", Product.VERSION)
                .add("catalogAnswers", catalogAnswers)
                .add("maxShardBytes", topology.setting(Setting.MAX_SHARD_BYTES))
                .addArray("nodes", nodes)
                .addArray(
                        "buckets",
                        topology.buckets().runs().stream()
                                .map(run -> Doc.doc()
                                        .add("from", run.buckets().from())
                                        .add("to", run.buckets().to())
                                        .add("shard", run.shard())
                                        .build())
                                .toList())
                .addArray("shards", shards.stream().map(this::describe).toList())
                .addArray("collections", shown)
                .add("unlisted", collections - shown.size())
                .addArray("jobs", jobs)
                .build();
    }

    private BsonDocument describe(Shard shard) {
        return Doc.doc()
                .add("name", shard.name)
                .add("answers", shard.answers)
                .add("draining", !topology.stayingShards().contains(shard.name))
                .add("buckets", topology.buckets().countOf(shard.name))
                .add("documents", shard.documents)
                .add("bytes", shard.bytes)
                .add("opsPerSecond", shard.opsPerSecond)
                .build();
    }

    private BsonDocument describe(Detail detail, boolean withKeys) {
        PartitionStats stats = detail.stats;
        CollectionDefinition collection = stats.collection();
        GlobalIndex index = collection.globalIndex();
        BsonDocument description = stats.toDocument()
                .add(
                        "warnings",
                        Doc.strings(stats.warnings().stream()
                                .map(warning -> warning.text(withKeys))
                                .toList()))
                .add(
                        "complete",
                        stats.shards().size() == topology.owners(collection).size())
                .add("throughput", collection.quota().throughput())
                .add(
                        "source",
                        index == null ? null : new BsonString(index.source().toString()))
                .add("lagMillis", detail.lagMillis == null ? null : Doc.count(detail.lagMillis))
                .build();
        if (collection.placement() instanceof ShardKey key) {
            description.put(
                    "shardKey",
                    new BsonString(
                            key.isRanged()
                                    ? Values.show(key.pattern())
                                    : String.join(key.hierarchical() ? " / " : " + ", key.paths())));
        }
        for (String list : List.of("hottestKeys", "largestKeys")) {
            for (BsonValue entry : description.getArray(list)) {
                entry.asDocument()
                        .computeIfPresent(
                                "key",
                                (name, key) -> new BsonString(
                                        !withKeys
                                                ? "(hidden)"
                                                : key.isDocument()
                                                        ? key.asDocument().toJson()
                                                        : "(no document)"));
            }
        }
        return description;
    }
}

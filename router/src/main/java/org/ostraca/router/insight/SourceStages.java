package org.ostraca.router.insight;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.GlobalIndex;
import org.ostraca.cluster.catalog.Quota;
import org.ostraca.cluster.catalog.Routine;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.router.routing.Cluster;

/** The first stages of a pipeline that report on the cluster instead of reading a collection. */
public final class SourceStages {

    private final Cluster cluster;
    private final OfOperations operations;

    /** Reads the stages that are about clients, for the command with this id. */
    public interface OfOperations {
        List<BsonDocument> read(String stage, BsonValue spec, Namespace namespace, long operation);
    }

    public SourceStages(Cluster cluster, OfOperations operations) {
        this.cluster = cluster;
        this.operations = operations;
    }

    public List<BsonDocument> read(String stage, BsonValue spec, Namespace namespace, long operation) {
        return switch (stage) {
            case "$collStats" -> new CollectionStages(cluster, namespace).collectionStats(spec);
            case "$indexStats" -> new CollectionStages(cluster, namespace).indexStats(spec);
            case "$currentOp", "$listSessions", "$listLocalSessions", "$queryStats" ->
                operations.read(stage, spec, namespace, operation);
            case "$shardedDataDistribution" -> dataDistribution();
            case "$listSearchIndexes" -> SearchIndexes.list(cluster, namespace, spec);
            case "$listCatalog" -> new CatalogStages(cluster, namespace).listCatalog(spec);
            case "$planCacheStats" -> new CatalogStages(cluster, namespace).planCache(spec);
            case "$querySettings" -> new CatalogStages(cluster, namespace).querySettings(spec);
            case "$listClusterCatalog" -> clusterCatalog(namespace.database());
            default -> throw ErrorCode.NOT_IMPLEMENTED.error(stage + " is not supported");
        };
    }

    private List<BsonDocument> dataDistribution() {
        List<BsonDocument> reports = new ArrayList<>();
        Census.ofDatabase(cluster, null)
                .by(part -> part.collection().namespace().toString())
                .forEach((name, parts) -> {
                    if (parts.get(0).collection().isSharded()) {
                        reports.add(Doc.doc()
                                .add("ns", name)
                                .addArray(
                                        "shards",
                                        parts.stream().map(SourceStages::share).toList())
                                .build());
                    }
                });
        return reports;
    }

    private static BsonDocument share(Census.Part part) {
        return Doc.doc()
                .add("shardName", part.shard())
                .addCount("numOrphanedDocs", part.orphans().documents())
                .addCount("numOwnedDocuments", part.tally().documents())
                .addCount("ownedSizeBytes", part.tally().bytes())
                .addCount("orphanedSizeBytes", part.orphans().bytes())
                .build();
    }

    private List<BsonDocument> clusterCatalog(String database) {
        CatalogRequest.Listing listing = cluster.env().await(cluster.list(database.equals("admin") ? null : database));
        return listing.collections().stream()
                .map(collection -> Doc.doc()
                        .add("ns", collection.namespace().toString())
                        .add("db", collection.namespace().database())
                        .add("type", collection.kind().type())
                        .add("options", collection.options())
                        .add("sharded", collection.isSharded())
                        .add("shardKey", collection.placement() instanceof ShardKey key ? key.pattern() : null)
                        .addAll(ownOptions(collection))
                        .add(
                                "shards",
                                Doc.strings(
                                        listing.topology().owners(collection).keySet()))
                        .build())
                .toList();
    }

    /** What MongoDB has no field for, under the names of the options that set it. */
    private static BsonDocument ownOptions(CollectionDefinition collection) {
        Doc options = Doc.doc().add("uuid", new BsonBinary(collection.uuid()));
        if (collection.placement() instanceof ShardKey key) {
            options.add("hierarchical", key.hierarchical()).add("globalId", key.globalId());
        }
        if (!collection.routines().isEmpty()) {
            options.add(
                    collection.namespace().holdsProcedures() ? "procedures" : "triggers",
                    Doc.strings(
                            collection.routines().stream().map(Routine::name).toList()));
        }
        List<BsonDocument> searchIndexes = new SearchIndexes(collection).describe(null, null);
        if (!searchIndexes.isEmpty()) {
            options.addArray(
                    "searchIndexes",
                    searchIndexes.stream().map(index -> index.getString("name")).toList());
        }
        GlobalIndex index = collection.globalIndex();
        if (index != null) {
            options.add(
                    "globalIndex",
                    Doc.doc()
                            .add("source", index.source().collection())
                            .add(
                                    "include",
                                    index.projection() == null
                                            ? null
                                            : Doc.strings(index.projection().keySet())));
        }
        if (!collection.ranges().zones().isEmpty()) {
            options.addArray(
                    "zones",
                    collection.ranges().zones().stream()
                            .map(zone -> Doc.doc()
                                    .add("min", zone.min().value())
                                    .add("max", zone.max().value())
                                    .add("zone", zone.name())
                                    .build())
                            .toList());
        }
        Quota quota = collection.quota();
        if (!quota.equals(Quota.NONE)) {
            options.add(
                    "quota",
                    Doc.doc()
                            .add(Quota.THROUGHPUT, quota.throughput())
                            .add(Quota.THROTTLE, quota.throttle())
                            .add(Quota.LOGICAL_SHARD_BYTES, quota.maxLogicalShardBytes()));
        }
        return options.build();
    }
}

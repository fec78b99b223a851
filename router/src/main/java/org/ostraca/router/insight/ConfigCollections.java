package org.ostraca.router.insight;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.bson.BsonObjectId;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.types.ObjectId;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.placement.Bound;
import org.ostraca.cluster.placement.BucketMap;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.router.routing.Cluster;

/** The {@code config} database and each database's {@code system.views}: read-only views of the catalog. */
public final class ConfigCollections {
    public static final List<String> NAMES =
            List.of("chunks", "collections", "databases", "mongos", "settings", "shards", "tags", "version");

    private final Cluster cluster;

    public ConfigCollections(Cluster cluster) {
        this.cluster = cluster;
    }

    public List<BsonDocument> read(Namespace namespace) {
        if (namespace.listsViews()) {
            return cluster.env().await(cluster.list(namespace.database())).collections().stream()
                    .filter(each -> each.kind() instanceof CollectionKind.View)
                    .map(view -> Doc.doc()
                            .add("_id", view.namespace().toString())
                            .addAll(view.options())
                            .build())
                    .toList();
        }
        return switch (namespace.collection()) {
            case "version" ->
                List.of(Doc.doc()
                        .add("_id", 1)
                        .add("clusterId", objectId(topology().clusterId()))
                        .build());
            case "shards" -> shards(topology());
            case "mongos" ->
                cluster.members(Role.ROUTER).stream().map(this::router).toList();
            case "settings" -> settings(topology().setting(Setting.BALANCER) != 0);
            case "databases" -> databases(everything());
            case "collections" ->
                sharded(everything()).map(ConfigCollections::collection).toList();
            case "chunks" -> chunks(everything());
            case "tags" ->
                everything().collections().stream()
                        .flatMap(ConfigCollections::zones)
                        .toList();
            default -> List.of();
        };
    }

    private static List<BsonDocument> settings(boolean balancing) {
        return List.of(
                Doc.doc()
                        .add("_id", "balancer")
                        .add("mode", balancing ? "full" : "off")
                        .add("stopped", !balancing)
                        .build(),
                Doc.doc().add("_id", "autosplit").add("enabled", balancing).build());
    }

    public static List<BsonDocument> shards(Topology topology) {
        return topology.shards().stream()
                .map(shard -> Doc.doc()
                        .add("_id", shard.name())
                        .add("host", shard.host())
                        .add("tags", shard.zones().isEmpty() ? null : Doc.strings(shard.zones()))
                        .add("state", 1)
                        .add(
                                "draining",
                                topology.reshaping().draining().contains(shard.name()) ? BsonBoolean.TRUE : null)
                        .add("topologyTime", new BsonTimestamp(topology.version()))
                        .build())
                .toList();
    }

    /** A router that is a member has answered a heartbeat within seconds. */
    private BsonDocument router(Member member) {
        return Doc.doc()
                .add("_id", member.name())
                .add("ping", new BsonDateTime(cluster.env().hostMillis()))
                .add("mongoVersion", Product.MONGODB_VERSION)
                .add("waiting", true)
                .build();
    }

    /** A database has no home shard here. Tools need one, so it is that of its first collection. */
    private static List<BsonDocument> databases(CatalogRequest.Listing listing) {
        Map<String, BsonDocument> databases = new LinkedHashMap<>();
        for (CollectionDefinition collection : listing.collections()) {
            String primary = listing.topology().owners(collection).keySet().stream()
                    .findFirst()
                    .orElse(listing.topology().shards().get(0).name());
            databases.computeIfAbsent(
                    collection.namespace().database(),
                    name -> Doc.doc().add("_id", name).add("primary", primary).build());
        }
        return List.copyOf(databases.values());
    }

    private static BsonDocument collection(CollectionDefinition collection) {
        BsonTimestamp created = new BsonTimestamp(collection.id());
        return Doc.doc()
                .add("_id", collection.namespace().toString())
                .add("lastmodEpoch", objectId(collection.uuid()))
                .add("lastmod", new BsonDateTime(HybridClock.toMillis(collection.id())))
                .add("timestamp", created)
                .add("uuid", new BsonBinary(collection.uuid()))
                .add("key", ((ShardKey) collection.placement()).pattern())
                .add("unique", collection.hasUniqueKey())
                .add("hierarchical", ((ShardKey) collection.placement()).hierarchical() ? BsonBoolean.TRUE : null)
                .add("noBalance", false)
                .build();
    }

    private static List<BsonDocument> chunks(CatalogRequest.Listing listing) {
        return sharded(listing)
                .flatMap(collection -> collection.placement().isRanged()
                        ? collection.ranges().chunks().stream().map(chunk -> chunk(collection, chunk))
                        : listing.topology().buckets().runs().stream()
                                .map(run -> chunk(collection, run, listing.topology())))
                .toList();
    }

    private static BsonDocument chunk(CollectionDefinition collection, RangeMap.Chunk chunk) {
        return Doc.doc()
                .add("_id", idOf(collection, chunk.min()))
                .add("uuid", new BsonBinary(collection.uuid()))
                .add("min", chunk.min().value())
                .add("max", chunk.max().value())
                .add("shard", chunk.shard())
                .add("lastmod", new BsonTimestamp(chunk.changed()))
                .build();
    }

    /** Of a hashed key, a chunk is a run of buckets. */
    private static BsonDocument chunk(CollectionDefinition collection, BucketMap.Run run, Topology topology) {
        return Doc.doc()
                .add("_id", collection.namespace() + "-" + run.buckets().from())
                .add("uuid", new BsonBinary(collection.uuid()))
                .add("min", bound(collection, run.buckets().from()))
                .add("max", bound(collection, run.buckets().to()))
                .add("shard", run.shard())
                .add("lastmod", new BsonTimestamp(topology.version()))
                .build();
    }

    private static Stream<BsonDocument> zones(CollectionDefinition collection) {
        return collection.ranges().zones().stream().map(zone -> Doc.doc()
                .add("_id", idOf(collection, zone.min()))
                .add("ns", collection.namespace().toString())
                .add("min", zone.min().value())
                .add("max", zone.max().value())
                .add("tag", zone.name())
                .build());
    }

    private static BsonObjectId idOf(CollectionDefinition collection, Bound min) {
        return new BsonObjectId(new ObjectId(Arrays.copyOf(
                Token.of(Token.of(collection.uuid()).followedBy(min.place())).toBytes(), 12)));
    }

    /** MongoDB shows hashes as signed numbers, so the first bucket begins at the lowest long. */
    private static BsonDocument bound(CollectionDefinition collection, int bucket) {
        BsonValue hash =
                switch (bucket) {
                    case 0 -> new BsonMinKey();
                    case BucketRange.BUCKETS -> new BsonMaxKey();
                    default -> new BsonInt64(Token.firstIn(bucket).high() ^ Long.MIN_VALUE);
                };
        BsonDocument bound = new BsonDocument();
        ((ShardKey) collection.placement()).paths().forEach(path -> bound.put(path, hash));
        return bound;
    }

    private static Stream<CollectionDefinition> sharded(CatalogRequest.Listing listing) {
        return listing.collections().stream().filter(CollectionDefinition::isSharded);
    }

    private static BsonObjectId objectId(UUID uuid) {
        return new BsonObjectId(new ObjectId(Arrays.copyOf(new BsonBinary(uuid).getData(), 12)));
    }

    private Topology topology() {
        return cluster.env().await(cluster.topology());
    }

    private CatalogRequest.Listing everything() {
        return cluster.env().await(cluster.list(null));
    }
}

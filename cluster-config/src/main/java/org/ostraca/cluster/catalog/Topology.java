package org.ostraca.cluster.catalog;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.placement.BucketMap;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.placement.Unsharded;

/**
 * The cluster's replica groups, its bucket map and its parameters.
 *
 * @param settings the parameters that were set, by name
 */
public record Topology(
        UUID clusterId,
        long version,
        ReplicaGroup catalog,
        List<ReplicaGroup> shards,
        BucketMap buckets,
        Reshaping reshaping,
        BsonDocument settings) {
    public static final int MAX_SHARDS = 256;

    /** Among the settings while the catalog keeps more replicas than the cluster was started with for its shards. */
    private static final String CATALOG_REPLICAS = "catalogReplicas";

    private static final String STEERING = "steering";

    /** Every router keeps the rules, and reads them with each change of the topology. */
    private static final int MAX_STEERING_BYTES = 256 << 10;

    /** A new cluster, whose shards have equal shares. */
    public static Topology formed(UUID clusterId, long version, ReplicaGroup catalog, List<ReplicaGroup> shards) {
        return new Topology(
                clusterId,
                version,
                catalog,
                shards,
                BucketMap.even(shards.stream().map(ReplicaGroup::name).toList()),
                Reshaping.none(shards.size()),
                RawDocument.EMPTY);
    }

    public static String shardName(int number) {
        return "shard-" + number;
    }

    public Optional<ReplicaGroup> findGroup(String name) {
        // Asked for each replica every second, and for each read from a secondary, so it builds no list.
        for (ReplicaGroup shard : shards) {
            if (shard.name().equals(name)) {
                return Optional.of(shard);
            }
        }
        return Stream.concat(Stream.of(catalog), reshaping.retired().stream().map(Reshaping.Retired::group))
                .filter(group -> group.name().equals(name))
                .findFirst();
    }

    public ReplicaGroup group(String name) {
        return findGroup(name).orElseThrow(() -> noShard(name));
    }

    public static OstracaException noShard(String name) {
        return ErrorCode.SHARD_NOT_FOUND.error("There is no shard named '" + name + "'");
    }

    /** All that has replicas: the catalog's group, the shards, and the removed shards that are still kept. */
    public List<ReplicaGroup> groups() {
        return Stream.of(
                        Stream.of(catalog),
                        shards.stream(),
                        reshaping.retired().stream().map(Reshaping.Retired::group))
                .flatMap(Function.identity())
                .toList();
    }

    public List<String> shardNames() {
        return shards.stream().map(ReplicaGroup::name).toList();
    }

    /** The shards that are not being removed. */
    public List<String> stayingShards() {
        return shardNames().stream()
                .filter(name -> !reshaping.draining().contains(name))
                .toList();
    }

    /** Each shard that holds a part of the collection, with that part. */
    public Map<String, Scope> owners(CollectionDefinition collection) {
        if (!collection.kind().isStored()) {
            return Map.of();
        }
        Scope sharded = collection.placement().isRanged() ? Scope.ALL_RANGES : Scope.ALL_BUCKETS;
        return divide(
                collection, collection.placement() instanceof Unsharded whole ? Scope.of(whole.token()) : sharded);
    }

    /** The shards that know a collection. Guards go by the buckets, and a shard without buckets is given no range. */
    public Set<String> holders(CollectionDefinition collection) {
        return (collection.placement().isRanged() ? buckets.divide(Scope.ALL_BUCKETS) : owners(collection)).keySet();
    }

    /** Splits a part of the collection among its owners, of which there is at least one. */
    public Map<String, Scope> divide(CollectionDefinition collection, Scope scope) {
        return scope.isRanged() ? collection.ranges().divide(scope) : buckets.divide(scope);
    }

    /** The shard of one of the collection's documents or guards. */
    public String owner(CollectionDefinition collection, Token token) {
        return token.isRanged() ? collection.ranges().owner(token) : buckets.owner(token);
    }

    /** The shards that may be given a range of the zone, or one of no zone. */
    public List<String> takers(@Nullable String zone) {
        return shards.stream()
                .filter(shard -> zone == null || shard.zones().contains(zone))
                .map(ReplicaGroup::name)
                .filter(shard -> !reshaping.draining().contains(shard) && buckets.countOf(shard) > 0)
                .toList();
    }

    public long setting(Setting setting) {
        return settings.get(setting.parameter()) instanceof BsonInt64 value ? value.getValue() : setting.standard();
    }

    /** As {@code getClusterParameter} shows it. */
    public BsonValue settingValue(Setting setting) {
        return settings.get(
                setting.parameter(),
                setting == Setting.REPLICAS ? new BsonInt64(mostReplicas()) : setting.standardValue());
    }

    public boolean isSet(Setting setting) {
        return settings.containsKey(setting.parameter());
    }

    /** How many replicas the shard with the most has now. */
    public int mostReplicas() {
        return shards.stream().mapToInt(shard -> shard.nodes().size()).max().orElseThrow();
    }

    /** How many replicas the group is to have, given nodes enough. Unless that was set, it never falls. */
    public int wantedReplicas(ReplicaGroup group) {
        if (group.name().equals(ReplicaGroup.CATALOG) && settings.get(CATALOG_REPLICAS) instanceof BsonInt64 own) {
            return own.intValue();
        }
        return (int) Math.max(
                setting(Setting.REPLICAS),
                isSet(Setting.REPLICAS) ? 0 : group.nodes().size());
    }

    /** Sets the replicas as a node's option does, which takes none from the catalog. */
    public Topology withFirstReplicas(int replicas) {
        return withSetting(Setting.REPLICAS, replicas)
                .withSettings(given -> given.put(
                        CATALOG_REPLICAS,
                        new BsonInt64(Math.max(replicas, catalog.nodes().size()))));
    }

    public List<String> leaderZones() {
        return settingValue(Setting.LEADER_ZONES).asArray().stream()
                .map(zone -> zone.asString().getValue())
                .toList();
    }

    public Topology withSetting(Setting setting, long value) {
        return withSetting(setting, new BsonInt64(value));
    }

    public Topology withSetting(Setting setting, BsonValue value) {
        return withSettings(given -> {
            given.put(setting.parameter(), value);
            if (setting == Setting.REPLICAS) {
                given.remove(CATALOG_REPLICAS);
            }
        });
    }

    /** Query settings and index filters, each under a key that stands for its shape. */
    public BsonDocument steering() {
        return settings.getDocument(STEERING, RawDocument.EMPTY);
    }

    public Topology withSteering(List<String> removed, BsonDocument added) {
        BsonDocument rules = Doc.doc().addAll(steering()).build();
        removed.forEach(rules::remove);
        rules.putAll(added);
        if (RawDocument.of(rules).toBytes().length > MAX_STEERING_BYTES) {
            throw ErrorCode.BAD_VALUE.error(
                    "Query settings and index filters may take " + (MAX_STEERING_BYTES >> 10) + " KiB in all");
        }
        return withSettings(given -> given.put(STEERING, rules));
    }

    private Topology withSettings(Consumer<BsonDocument> change) {
        BsonDocument changed = new BsonDocument();
        changed.putAll(settings);
        change.accept(changed);
        return new Topology(clusterId, version, catalog, shards, buckets, reshaping, changed);
    }

    public Topology withVersion(long newVersion) {
        return new Topology(clusterId, newVersion, catalog, shards, buckets, reshaping, settings);
    }

    public Topology withBuckets(BucketMap map) {
        return new Topology(clusterId, version, catalog, shards, map, reshaping, settings);
    }

    public Topology withReshaping(UnaryOperator<Reshaping> change) {
        return new Topology(clusterId, version, catalog, shards, buckets, change.apply(reshaping), settings);
    }

    /** Replaces the group of the same name. */
    public Topology withGroup(ReplicaGroup changed) {
        return withGroups(group -> group.name().equals(changed.name()) ? changed : group);
    }

    /** With each node as the function describes it. */
    public Topology relabelled(UnaryOperator<Node> current) {
        return withGroups(group -> group.relabelled(current)).withReshaping(old -> old.relabelled(current));
    }

    public Topology withGroups(UnaryOperator<ReplicaGroup> replace) {
        return new Topology(
                clusterId,
                version,
                replace.apply(catalog),
                shards.stream().map(replace).toList(),
                buckets,
                reshaping.withGroups(replace),
                settings);
    }

    public String nextShardName() {
        return shardName(reshaping.shardsCreated() + 1);
    }

    /** Adds a shard, which has no buckets yet. */
    public Topology withShard(ReplicaGroup added) {
        return new Topology(
                clusterId,
                version,
                catalog,
                Stream.concat(shards.stream(), Stream.of(added)).toList(),
                buckets,
                reshaping.withShardCreated(),
                settings);
    }

    /** Adds a shard that a lost part of the catalog's log had made. */
    public Topology withFoundShard(ReplicaGroup found) {
        int number = Integer.parseInt(found.name().replaceAll("\\D", ""));
        Topology added = withShard(found);
        return added.reshaping.shardsCreated() >= number
                ? added
                : added.withReshaping(old -> old.withShardsCreated(number));
    }

    /** Removes a shard that has given up all its buckets. */
    public Topology withRetired(String shard, long time) {
        return new Topology(
                clusterId,
                version,
                catalog,
                shards.stream().filter(other -> !other.name().equals(shard)).toList(),
                buckets,
                reshaping.withRetired(new Reshaping.Retired(group(shard), time)),
                settings);
    }
}

package org.ostraca.coordinator;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.catalog.IndexDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.RangeChange;
import org.ostraca.index.IndexSpec;

/** Plans the changes to where a collection's documents lie. All but the sharding of a new one are copies. */
record PlacementPlanner(CatalogLeader catalogLeader, NewCollections newCollections) {
    Transition shard(Ddl.Shard shard, @Nullable CollectionDefinition existing) {
        if (existing == null) {
            CollectionDefinition created = newCollections.placed(shard.namespace(), shard.key(), shard.options());
            return Transition.redefine(
                    withKeyUnique(created.withRanges(rangesFor(null, shard.key(), List.of())), shard.unique()),
                    Outcome.OK);
        }
        if (!shard.options().isEmpty()
                && !CollectionKind.of(shard.namespace(), shard.options()).equals(existing.kind())) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    shard.namespace() + " exists, and is no time series with these options");
        }
        if (existing.writable().kind().keepsInsertionOrder()) {
            throw ErrorCode.INVALID_OPTIONS.error("A capped collection keeps one order, so it cannot be sharded");
        }
        if (existing.placement() instanceof ShardKey current
                && current.equals(shard.key().withGlobalId(current.globalId()))
                && (current.globalId() || !shard.key().globalId())) {
            if (shard.unique() && !withKeyUnique(existing, true).equals(existing)) {
                throw ErrorCode.ALREADY_INITIALIZED.error(shard.namespace()
                        + " is already sharded, without 'unique': create an index on its key with {unique: true}");
            }
            return Transition.unchanged(RawDocument.EMPTY);
        }
        if (existing.placement() instanceof ShardKey current) {
            throw ErrorCode.ALREADY_INITIALIZED.error(shard.namespace() + " is already sharded by "
                    + current.pattern().toJson() + ": use reshardCollection to change its key");
        }
        List<RangeMap.Zone> zones = existing.ranges().zones();
        zones.forEach(zone -> RangePlanner.checkFits(zone, shard.key()));
        RangeMap ranges = rangesFor(
                existing, shard.key(), existing.ranges().extendedTo(shard.key()).zones());
        return copy(existing, shard.key(), ranges, existing.uuid(), shard.unique());
    }

    Transition reshard(Ddl.Reshard reshard, CollectionDefinition existing) {
        if (!(existing.placement() instanceof ShardKey current)) {
            throw ErrorCode.NAMESPACE_NOT_SHARDED.error(
                    reshard.namespace() + " is not sharded: use shardCollection first");
        }
        ShardKey key = reshard.keepGlobalId() ? reshard.key().withGlobalId(current.globalId()) : reshard.key();
        if (current.equals(key)
                && !reshard.force()
                && reshard.zones() == null
                && (!reshard.unique() || existing.hasUniqueKey())) {
            return Transition.unchanged(RawDocument.EMPTY);
        }
        Ddl.Zones given = reshard.zones();
        if (given == null && !existing.ranges().zones().isEmpty() && !current.equals(key)) {
            throw ErrorCode.BAD_VALUE.error(
                    reshard.namespace() + " has zones: give them anew for the new key in 'zones', or [] for none");
        }
        RangeMap zoned =
                given == null ? new RangeMap(List.of(), existing.ranges().zones()) : RangeMap.NONE;
        for (RangeChange.Pin pin : given == null ? List.<RangeChange.Pin>of() : given.pins()) {
            zoned = zoned.withZone(RangePlanner.zoneOf(pin, key, catalogLeader.catalog.topology()), 0);
        }
        return copy(
                existing, key, rangesFor(existing, key, zoned.zones()), catalogLeader.env.newUuid(), reshard.unique());
    }

    /** Every range stays on its shard, which copies it under the longer tokens. */
    Transition refine(Ddl.Refine refine, CollectionDefinition existing) {
        if (!(existing.placement() instanceof ShardKey current)) {
            throw ErrorCode.NAMESPACE_NOT_SHARDED.error(
                    refine.namespace() + " is not sharded: use shardCollection first");
        }
        ShardKey key = ShardKey.parse(refine.pattern(), current.globalId(), current.hierarchical());
        if (!key.startsWith(current)) {
            throw ErrorCode.INVALID_OPTIONS.error("The new key must begin with the fields of "
                    + Values.show(current.pattern()) + ": use reshardCollection for any other");
        }
        if (key.equals(current)) {
            return Transition.unchanged(RawDocument.EMPTY);
        }
        return copy(
                existing,
                key,
                current.isRanged() ? existing.ranges().extendedTo(key) : rangesFor(existing, key, List.of()),
                existing.uuid(),
                false);
    }

    /** As on MongoDB, the result is another collection, with no index but that on {@code _id}. */
    Transition convertToCapped(CollectionDefinition source, long maxBytes) {
        if (source.isSharded() || source.options().containsKey("clusteredIndex")) {
            throw ErrorCode.ILLEGAL_OPERATION.error("A sharded or clustered collection cannot be capped");
        }
        CollectionDefinition target = source.successor(
                catalogLeader.nextNumber(), catalogLeader.env.newUuid(), source.placement(), source.ranges());
        BsonDocument options = Doc.doc()
                .addAll(source.options())
                .add("capped", true)
                .addCount("size", maxBytes)
                .build();
        return Copier.begin(
                catalogLeader.env,
                new Job.Replacement(
                        source,
                        target.withOptions(target.version(), options).withIndexes(target.version(), List.of())));
    }

    private RangeMap rangesFor(@Nullable CollectionDefinition source, ShardKey key, List<RangeMap.Zone> zones) {
        return new RangeCutter(catalogLeader)
                .firstRanges(
                        source, key, zones, () -> newCollections.claimLeastLoaded(catalogLeader.catalog.topology()));
    }

    /** A plain index on the key gives way to the unique one. The copier fills it with the others. */
    private CollectionDefinition withKeyUnique(CollectionDefinition collection, boolean unique) {
        TimeSeriesRules.require(!unique || collection.kind().hasIdIndex(), "has no unique shard key");
        if (!unique || collection.hasUniqueKey()) {
            return collection;
        }
        ShardKey key = (ShardKey) collection.placement();
        if (key.paths().equals(List.of("_id"))) {
            return collection;
        }
        BsonDocument plain = Doc.doc()
                .add("key", key.pattern())
                .add("name", key.paths().stream().map(path -> path + "_1").collect(Collectors.joining("_")))
                .build();
        IndexSpec spec =
                IndexSpec.parse(Doc.doc().addAll(plain).add("unique", true).build(), Collation.SIMPLE);
        List<IndexDefinition> indexes = new ArrayList<>(collection.indexes());
        indexes.removeIf(index -> CollectionDefinition.specOf(index).equals(IndexSpec.parse(plain, Collation.SIMPLE)));
        if (!spec.existsAmong(
                collection.withIndexes(collection.version(), indexes).indexSpecs())) {
            indexes.add(new IndexDefinition(catalogLeader.nextIndexId(), spec.toDocument(), true));
        }
        return collection.withIndexes(collection.version(), indexes);
    }

    Transition gather(Ddl.Gather gather, CollectionDefinition existing) {
        if (gather.sharded() != existing.isSharded()) {
            throw gather.sharded()
                    ? ErrorCode.NAMESPACE_NOT_SHARDED.error(
                            gather.namespace() + " is not sharded: moveCollection places it")
                    : ErrorCode.NAMESPACE_NOT_FOUND.error(gather.namespace()
                            + " is sharded, so it is on every shard: unshardCollection puts it on one");
        }
        if (gather.sharded() && !existing.ranges().zones().isEmpty()) {
            throw ErrorCode.ILLEGAL_OPERATION.error(
                    gather.namespace() + " has ranges that are pinned to zones: unpin them first");
        }
        String shard = gather.shard();
        if (shard != null && !catalogLeader.catalog.topology().stayingShards().contains(shard)) {
            throw Topology.noShard(shard);
        }
        if (!existing.isSharded()
                && catalogLeader.catalog.topology().owners(existing).containsKey(shard)) {
            return Transition.unchanged(RawDocument.EMPTY);
        }
        return copy(
                existing,
                newCollections.placeOn(shard),
                gather.sharded() ? RangeMap.NONE : existing.ranges(),
                existing.uuid(),
                false);
    }

    private Transition copy(CollectionDefinition source, Placement key, RangeMap ranges, UUID uuid, boolean unique) {
        source.indexes().forEach(index -> IndexPlanner.checkEnforceable(CollectionDefinition.specOf(index), key));
        TimeSeriesRules.checkPlacement(source.kind(), key);
        source.quota().checkFits(catalogLeader.catalog.topology(), key);
        return Copier.begin(
                catalogLeader.env,
                new Job.Replacement(
                        source,
                        withKeyUnique(source.successor(catalogLeader.nextNumber(), uuid, key, ranges), unique)));
    }
}

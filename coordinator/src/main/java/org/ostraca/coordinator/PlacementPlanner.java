package org.ostraca.coordinator;

import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.Ddl;

/** Plans the changes to where a collection's documents lie. All but the sharding of a new one are copies. */
record PlacementPlanner(CatalogLeader catalogLeader, NewCollections newCollections) {
    Transition shard(Ddl.Shard shard, @Nullable CollectionDefinition existing) {
        if (existing == null) {
            return Transition.redefine(
                    newCollections.placed(shard.namespace(), shard.key(), RawDocument.EMPTY), Outcome.OK);
        }
        if (existing.writable().kind().keepsInsertionOrder()) {
            throw ErrorCode.INVALID_OPTIONS.error("A capped collection keeps one order, so it cannot be sharded");
        }
        if (existing.placement() instanceof ShardKey current
                && current.equals(shard.key().withGlobalId(current.globalId()))
                && (current.globalId() || !shard.key().globalId())) {
            return Transition.unchanged(RawDocument.EMPTY);
        }
        if (existing.placement() instanceof ShardKey current) {
            throw ErrorCode.ALREADY_INITIALIZED.error(shard.namespace() + " is already sharded by "
                    + current.pattern().toJson() + ": use reshardCollection to change its key");
        }
        return copy(existing, shard.key(), existing.uuid());
    }

    Transition reshard(Ddl.Reshard reshard, CollectionDefinition existing) {
        if (!(existing.placement() instanceof ShardKey current)) {
            throw ErrorCode.NAMESPACE_NOT_SHARDED.error(
                    reshard.namespace() + " is not sharded: use shardCollection first");
        }
        ShardKey key = reshard.keepGlobalId() ? reshard.key().withGlobalId(current.globalId()) : reshard.key();
        if (current.equals(key) && !reshard.force()) {
            return Transition.unchanged(RawDocument.EMPTY);
        }
        return copy(existing, key, catalogLeader.env.newUuid());
    }

    Transition gather(Ddl.Gather gather, CollectionDefinition existing) {
        if (gather.sharded() != existing.isSharded()) {
            throw gather.sharded()
                    ? ErrorCode.NAMESPACE_NOT_SHARDED.error(
                            gather.namespace() + " is not sharded: moveCollection places it")
                    : ErrorCode.NAMESPACE_NOT_FOUND.error(gather.namespace()
                            + " is sharded, so it is on every shard: unshardCollection puts it on one");
        }
        String shard = gather.shard();
        if (shard != null && !catalogLeader.catalog.topology().stayingShards().contains(shard)) {
            throw Topology.noShard(shard);
        }
        if (!existing.isSharded()
                && catalogLeader.catalog.topology().owners(existing).containsKey(shard)) {
            return Transition.unchanged(RawDocument.EMPTY);
        }
        return copy(existing, newCollections.placeOn(shard), existing.uuid());
    }

    private Transition copy(CollectionDefinition source, Placement key, UUID uuid) {
        source.indexes().forEach(index -> IndexPlanner.checkEnforceable(CollectionDefinition.specOf(index), key));
        source.quota().checkFits(catalogLeader.catalog.topology(), key);
        return Copier.begin(
                catalogLeader.env,
                new Job.Replacement(source, source.successor(catalogLeader.nextNumber(), uuid, key)));
    }
}

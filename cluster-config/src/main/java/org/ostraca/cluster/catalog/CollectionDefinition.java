package org.ostraca.cluster.catalog;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.Collation;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.index.IndexSpec;

/**
 * A collection as the catalog, the routers and its shards know it.
 *
 * @param id names its storage; a reshard gives it a new one
 * @param version changes with anything else here; a request that names another version is stale
 * @param options as {@code listCollections} shows them
 * @param indexes all but the one on {@code _id}
 * @param origin the id that it had before its first copy, or zero if it is no copy
 * @param ranges change without the version, since each shard checks that it owns what it is asked for
 * @param routines its triggers, or for {@link Namespace#PROCEDURES} the procedures, by name
 */
public record CollectionDefinition(
        long id,
        long version,
        UUID uuid,
        Namespace namespace,
        Placement placement,
        BsonDocument options,
        List<IndexDefinition> indexes,
        Quota quota,
        @Nullable GlobalIndex globalIndex,
        long origin,
        RangeMap ranges,
        List<Routine> routines) {
    /** Format 1 has no ranges. */
    public CollectionDefinition {
        ranges = requireNonNullElse(ranges, RangeMap.NONE);
    }

    /** Is the same through renames, reshards and all other copies, until the collection is dropped. */
    public long lineage() {
        return origin == 0 ? id : origin;
    }

    /** Throws for a global index, which only its source changes. */
    public CollectionDefinition writable() {
        if (globalIndex != null) {
            // Not IllegalOperation: on a write, Node's driver and mongosh replace its message with one about retries.
            throw ErrorCode.COMMAND_NOT_SUPPORTED_ON_VIEW.error(
                    namespace + " is a global index, so it is read-only: change " + globalIndex.source() + " instead");
        }
        return stored();
    }

    public boolean isSharded() {
        return placement instanceof ShardKey;
    }

    /** Whether an index on exactly the fields of its ranged key keeps that unique. */
    public boolean hasUniqueKey() {
        return placement instanceof ShardKey key
                && indexes.stream()
                        .filter(IndexDefinition::ready)
                        .map(CollectionDefinition::specOf)
                        .anyMatch(index -> index.unique()
                                && index.hasKeyPattern(key.pattern())
                                && !index.sparse()
                                && index.partialFilter() == null);
    }

    public CollectionKind kind() {
        return CollectionKind.of(namespace, options);
    }

    public List<Long> readyIndexIds() {
        return indexes.stream()
                .filter(IndexDefinition::ready)
                .map(IndexDefinition::id)
                .toList();
    }

    /** Throws for a view, which has no documents or indexes of its own. */
    public CollectionDefinition stored() {
        if (!kind().isStored()) {
            throw ErrorCode.COMMAND_NOT_SUPPORTED_ON_VIEW.error(namespace + " is a view, not a collection");
        }
        return this;
    }

    /** Throws for a time series, whose measurements the feature could not tell apart. */
    public CollectionDefinition identified(String feature) {
        if (kind() instanceof TimeSeries) {
            throw ErrorCode.COMMAND_NOT_SUPPORTED_ON_VIEW.error(
                    namespace + " is a time-series collection, which does not support " + feature);
        }
        return this;
    }

    /** The indexes as {@code listIndexes} shows them. */
    public List<BsonDocument> listedIndexes() {
        List<BsonDocument> listed = new ArrayList<>(indexSpecs().stream()
                .filter(index -> !index.isSearchIndex())
                .map(IndexSpec::toDocument)
                .toList());
        if (options.get("clusteredIndex") instanceof BsonDocument clustered) {
            listed.set(
                    0,
                    Doc.doc()
                            .addAll(clustered)
                            .add("collation", options.get("collation"))
                            .add("clustered", true)
                            .add("expireAfterSeconds", options.get("expireAfterSeconds"))
                            .build());
        }
        return listed;
    }

    public Collation collation() {
        return options.get("collation") instanceof BsonDocument given ? Collation.parse(given) : Collation.SIMPLE;
    }

    /** The index on {@code _id}, if it has one, then those that are ready. */
    public List<IndexSpec> indexSpecs() {
        Collation collation = collation();
        List<IndexSpec> specs = new ArrayList<>(kind().hasIdIndex() ? List.of(IndexSpec.id(collation)) : List.of());
        indexes.stream().filter(IndexDefinition::ready).forEach(index -> specs.add(specOf(index)));
        return specs;
    }

    /** A stored specification names its collation unless that is the simple one. */
    public static IndexSpec specOf(IndexDefinition index) {
        return IndexSpec.parse(index.spec(), Collation.SIMPLE);
    }

    public CollectionDefinition withIndexes(long newVersion, List<IndexDefinition> newIndexes) {
        return new CollectionDefinition(
                id,
                newVersion,
                uuid,
                namespace,
                placement,
                options,
                newIndexes,
                quota,
                globalIndex,
                origin,
                ranges,
                routines);
    }

    public CollectionDefinition withOptions(long newVersion, BsonDocument newOptions) {
        return new CollectionDefinition(
                id,
                newVersion,
                uuid,
                namespace,
                placement,
                newOptions,
                indexes,
                quota,
                globalIndex,
                origin,
                ranges,
                routines);
    }

    public CollectionDefinition withName(long newVersion, Namespace newName) {
        return new CollectionDefinition(
                id,
                newVersion,
                uuid,
                newName,
                placement,
                options,
                indexes,
                quota,
                globalIndex,
                origin,
                ranges,
                routines);
    }

    public CollectionDefinition withQuota(long newVersion, Quota newQuota) {
        return new CollectionDefinition(
                id,
                newVersion,
                uuid,
                namespace,
                placement,
                options,
                indexes,
                newQuota,
                globalIndex,
                origin,
                ranges,
                routines);
    }

    public CollectionDefinition withRanges(RangeMap newRanges) {
        return new CollectionDefinition(
                id,
                version,
                uuid,
                namespace,
                placement,
                options,
                indexes,
                quota,
                globalIndex,
                origin,
                newRanges,
                routines);
    }

    public CollectionDefinition withRoutines(long newVersion, List<Routine> newRoutines) {
        return new CollectionDefinition(
                id,
                newVersion,
                uuid,
                namespace,
                placement,
                options,
                indexes,
                quota,
                globalIndex,
                origin,
                ranges,
                newRoutines);
    }

    /** Throws if it has triggers, which this change would not keep or fire. */
    public CollectionDefinition withoutTriggers(String change) {
        if (!routines.isEmpty()) {
            throw ErrorCode.COMMAND_NOT_SUPPORTED.error(
                    change + " cannot replace " + namespace + ", which has triggers");
        }
        return this;
    }

    public CollectionDefinition asGlobalIndex(GlobalIndex of) {
        return new CollectionDefinition(
                id, version, uuid, namespace, placement, options, indexes, quota, of, origin, ranges, routines);
    }

    /** An empty collection like this one, to copy it into. */
    public CollectionDefinition successor(long newId, UUID newUuid, Placement newPlacement, RangeMap newRanges) {
        return new CollectionDefinition(
                newId,
                newId,
                newUuid,
                namespace,
                newPlacement,
                options,
                indexes,
                quota,
                globalIndex,
                lineage(),
                newRanges,
                routines);
    }
}

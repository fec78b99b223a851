package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.UnaryOperator;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.Bound;
import org.ostraca.cluster.placement.CollectionRange;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.placement.TokenRange;
import org.ostraca.cluster.protocol.RangeChange;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;

/** Plans a client's change to the ranges of a collection. Only a move concerns the shards: they know nothing of chunks. */
record RangePlanner(CatalogLeader catalogLeader, NewCollections newCollections, Namespace namespace) {
    Transition plan(RangeChange change) {
        CollectionDefinition collection = catalogLeader.catalog.collection(namespace);
        if (change instanceof RangeChange.Pin pin) {
            return pin(collection, pin);
        }
        if (collection == null || !(collection.placement() instanceof ShardKey key)) {
            throw ErrorCode.NAMESPACE_NOT_SHARDED.error(namespace + " is not sharded: use shardCollection first");
        }
        checkRanged(key);
        RangeMap ranges = collection.ranges();
        if (change instanceof RangeChange.SplitAt split) {
            return split(collection, key.wholeBound(split.middle()));
        }
        if (change instanceof RangeChange.SplitInHalf split) {
            Bound middle = new RangeCutter(catalogLeader).middleOf(collection, chunk(ranges, key, split.chunk()));
            if (middle == null) {
                throw ErrorCode.INVALID_OPTIONS.error(
                        "The chunk has too few values of the shard key to find its middle: give 'middle'");
            }
            return split(collection, middle);
        }
        if (change instanceof RangeChange.Merge merge) {
            return merge(collection, key.wholeBound(merge.min()), key.wholeBound(merge.max()));
        }
        if (change instanceof RangeChange.MergeAll merge) {
            String shard = catalogLeader.catalog.topology().group(merge.shard()).name();
            return store(collection, ranges.merge(chunk -> chunk.shard().equals(shard), catalogLeader.nextNumber()));
        }
        if (change instanceof RangeChange.MoveChunk move) {
            RangeMap.Chunk chunk = chunk(ranges, key, move.chunk());
            return move(collection, chunk.min(), chunk.max(), move.shard());
        }
        return moveRange(collection, key, (RangeChange.MoveRange) change);
    }

    private static void checkRanged(ShardKey key) {
        if (!key.isRanged()) {
            throw ErrorCode.ILLEGAL_OPERATION.error(
                    "The key " + Values.show(key.pattern())
                            + " is hashed, so it lies on the buckets that all such collections share. Only a key with a field of 1 has ranges and zones of its own");
        }
    }

    private RangeMap.Chunk chunk(RangeMap ranges, ShardKey key, RangeChange.Choice choice) {
        BsonDocument max = choice.max();
        if (max == null) {
            Token token = key.scopeOf(Filter.forFind(choice.min(), QueryContext.simple()), Collation.SIMPLE)
                    .onlyToken();
            if (token == null) {
                throw ErrorCode.BAD_VALUE.error(
                        "'find' must give one value for each field of the shard key " + Values.show(key.pattern()));
            }
            return ranges.chunkAt(token.toBytes());
        }
        TokenRange wanted = key.wholeBound(choice.min()).upTo(key.wholeBound(max));
        RangeMap.Chunk chunk = ranges.chunkAt(wanted.from());
        if (!chunk.tokens().equals(wanted)) {
            throw ErrorCode.BAD_VALUE.error(
                    "No chunk has these bounds. The one at the lower runs from " + chunk.min() + " to " + chunk.max());
        }
        return chunk;
    }

    private Transition split(CollectionDefinition collection, Bound at) {
        if (!collection.ranges().chunkAt(at.place()).tokens().isCutBy(at.place())) {
            throw ErrorCode.BAD_VALUE.error(at + " is a boundary key of an existing chunk");
        }
        return store(collection, collection.ranges().split(at, catalogLeader.nextNumber()));
    }

    private Transition merge(CollectionDefinition collection, Bound min, Bound max) {
        TokenRange wanted = min.upTo(max);
        RangeMap merged =
                collection.ranges().merge(chunk -> wanted.contains(chunk.tokens()), catalogLeader.nextNumber());
        if (!merged.chunkAt(min.place()).tokens().equals(wanted)) {
            throw ErrorCode.ILLEGAL_OPERATION.error("The range from " + min + " to " + max
                    + " must be whole chunks, on one shard and with no bound of a zone between them");
        }
        return store(collection, merged);
    }

    private Transition moveRange(CollectionDefinition collection, ShardKey key, RangeChange.MoveRange move) {
        Bound min = move.min() == null ? null : key.wholeBound(move.min());
        Bound max = move.max() == null ? null : key.wholeBound(move.max());
        if (min != null) {
            return move(
                    collection,
                    min,
                    max != null ? max : collection.ranges().chunkAt(min.place()).max(),
                    move.shard());
        }
        if (max == null) {
            throw ErrorCode.INVALID_OPTIONS.error("Give the range's 'min', its 'max' or both");
        }
        RangeMap.Chunk below = collection.ranges().chunks().stream()
                .filter(chunk -> chunk.max().compareTo(max) >= 0)
                .findFirst()
                .orElseThrow();
        return move(collection, below.min(), max, move.shard());
    }

    private Transition move(CollectionDefinition collection, Bound min, Bound max, String recipient) {
        Topology topology = catalogLeader.catalog.topology();
        if (!topology.shardNames().contains(recipient)) {
            throw Topology.noShard(recipient);
        }
        if (min.compareTo(max) >= 0) {
            throw ErrorCode.BAD_VALUE.error("The range's min " + min + " must be below its max " + max);
        }
        RangeMap ranges = collection.ranges();
        String donor = ranges.chunkAt(min.place()).shard();
        for (RangeMap.Chunk chunk : ranges.chunks().stream()
                .filter(each -> each.tokens().overlaps(min.upTo(max)))
                .toList()) {
            String zone = ranges.zoneOf(chunk);
            if (!chunk.shard().equals(donor)) {
                throw ErrorCode.ILLEGAL_OPERATION.error(
                        "The range lies on more than one shard: move it in parts, the first up to " + chunk.min());
            }
            if (!donor.equals(recipient) && !topology.takers(zone).contains(recipient)) {
                throw ErrorCode.ILLEGAL_OPERATION.error(recipient
                        + (topology.takers(null).contains(recipient)
                                ? " is not in the zone '" + zone + "', to which the range is pinned"
                                : " is being removed"));
            }
        }
        RangeMap cut = ranges.split(min, catalogLeader.nextNumber()).split(max, catalogLeader.nextNumber());
        return donor.equals(recipient)
                ? store(collection, cut)
                : Copier.begin(
                        catalogLeader.env,
                        new Job.Move(new CollectionRange(namespace, collection.id(), min, max), donor, recipient));
    }

    /** A collection that is missing is made, to hold its zones until it is sharded. A new topology wakes the balancer. */
    private Transition pin(@Nullable CollectionDefinition existing, RangeChange.Pin pin) {
        ShardKey key = existing != null && existing.placement() instanceof ShardKey current ? current : null;
        if (pin.zone() == null) {
            TokenRange range = boundOf(pin.min(), key).upTo(boundOf(pin.max(), key));
            return existing == null
                    ? Transition.unchanged(RawDocument.EMPTY)
                    : store(existing, existing.ranges().withoutZone(range));
        }
        RangeMap.Zone zone = zoneOf(pin, key, catalogLeader.catalog.topology());
        CollectionDefinition collection =
                existing != null ? existing.stored() : newCollections.unsharded(namespace, RawDocument.EMPTY);
        Transition pinned = Transition.redefine(
                collection.withRanges(collection.ranges().withZone(zone, catalogLeader.nextNumber())), Outcome.OK);
        return new Transition(pinned.changes(), UnaryOperator.identity(), pinned.next());
    }

    /** Without a key, its bounds are checked once there is one. */
    static RangeMap.Zone zoneOf(RangeChange.Pin pin, @Nullable ShardKey key, Topology topology) {
        String name = requireNonNull(pin.zone());
        RangeMap.Zone zone = new RangeMap.Zone(boundOf(pin.min(), key), boundOf(pin.max(), key), name);
        if (zone.tokens().isEmpty()) {
            throw ErrorCode.FAILED_TO_PARSE.error(
                    "The zone's min " + zone.min() + " must be below its max " + zone.max());
        }
        if (topology.takers(name).isEmpty()) {
            throw ErrorCode.ZONE_NOT_FOUND.error(
                    "There is no zone '" + name + "': give it a shard with addShardToZone first");
        }
        return zone;
    }

    private static Bound boundOf(BsonDocument value, @Nullable ShardKey key) {
        if (key == null) {
            return Bound.parse(value);
        }
        checkRanged(key);
        return key.boundFrom(value);
    }

    /** Throws unless a zone from before the collection was sharded can stay under this key. */
    static void checkFits(RangeMap.Zone zone, ShardKey key) {
        boundOf(zone.min().value(), key);
        boundOf(zone.max().value(), key);
    }

    static Transition store(CollectionDefinition collection, RangeMap ranges) {
        return new Transition(
                List.of(new CatalogChange.PutCollection(collection.withRanges(ranges))), Transition.end(Outcome.OK));
    }
}

package org.ostraca.cluster.placement;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonMaxKey;
import org.bson.BsonMinKey;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;

/**
 * Which shard owns each range of one collection's ranged key, and which ranges are pinned to zones.
 *
 * @param chunks in order and without a gap, and none across the bound of a zone. None unless the key is ranged
 * @param zones in order. A collection can have them before it is sharded
 */
public record RangeMap(List<Chunk> chunks, List<Zone> zones) {
    public static final RangeMap NONE = new RangeMap(List.of(), List.of());
    public static final int MAX_CHUNKS = 10_000;

    /** {@code changed} is when it got its bounds and its shard. */
    public record Chunk(Bound min, Bound max, String shard, long changed) {
        public TokenRange tokens() {
            return min.upTo(max);
        }
    }

    public record Zone(Bound min, Bound max, String name) {
        public TokenRange tokens() {
            return min.upTo(max);
        }
    }

    /** One range for all values of the key. */
    public static RangeMap whole(ShardKey key, String shard, long now) {
        Bound min = Bound.filled(key.paths(), RawDocument.EMPTY, new BsonMinKey());
        return new RangeMap(
                List.of(new Chunk(min, Bound.filled(key.paths(), RawDocument.EMPTY, new BsonMaxKey()), shard, now)),
                List.of());
    }

    /** The end of all ranges counts as a part of the last. */
    public Chunk chunkAt(byte[] place) {
        return chunks.get(positionOf(place));
    }

    private int positionOf(byte[] place) {
        return TokenRange.lastStartingUpTo(chunks, chunk -> chunk.min.place(), place);
    }

    public String owner(Token token) {
        return chunkAt(token.toBytes()).shard;
    }

    /** Neighbouring chunks are one range. */
    public List<TokenRange> rangesOf(String shard) {
        List<TokenRange> ranges = new ArrayList<>();
        chunks.stream()
                .filter(chunk -> chunk.shard.equals(shard))
                .forEach(chunk -> TokenRange.append(ranges, chunk.tokens()));
        return ranges;
    }

    /** Splits the scope among its owners, of which there is at least one. They come in the order of their first ranges. */
    public Map<String, Scope> divide(Scope whole) {
        Map<String, Scope> scopes = new LinkedHashMap<>();
        for (Token token : whole.tokens()) {
            scopes.computeIfAbsent(owner(token), shard -> new Scope(new ArrayList<>(), List.of()))
                    .tokens()
                    .add(token);
        }
        for (TokenRange wanted : whole.ranges()) {
            for (int i = positionOf(wanted.from());
                    i < chunks.size() && chunks.get(i).tokens().overlaps(wanted);
                    i++) {
                Scope scope = scopes.computeIfAbsent(chunks.get(i).shard, shard -> Scope.ofRanges(new ArrayList<>()));
                TokenRange.append(scope.ranges(), chunks.get(i).tokens().intersect(wanted));
            }
        }
        return scopes.isEmpty() ? Map.of(chunks.get(0).shard, whole) : scopes;
    }

    public @Nullable String zoneOf(Chunk chunk) {
        int at = TokenRange.lastStartingUpTo(zones, zone -> zone.min.place(), chunk.min.place());
        return at >= 0 && zones.get(at).tokens().contains(chunk.min.place()) ? zones.get(at).name : null;
    }

    /** Nothing changes if a chunk begins or ends there already. */
    public RangeMap split(Bound at, long now) {
        int position = positionOf(at.place());
        if (position < 0 || !chunks.get(position).tokens().isCutBy(at.place())) {
            return this;
        }
        if (chunks.size() >= MAX_CHUNKS) {
            throw ErrorCode.ILLEGAL_OPERATION.error(
                    "A collection has at most " + MAX_CHUNKS + " ranges: merge some with mergeAllChunksOnShard");
        }
        List<Chunk> result = new ArrayList<>(chunks);
        Chunk old = chunks.get(position);
        result.set(position, new Chunk(old.min, at, old.shard, now));
        result.add(position + 1, new Chunk(at, old.max, old.shard, now));
        return new RangeMap(result, zones);
    }

    /** Gives the shard all between the bounds, which become those of chunks. */
    public RangeMap reassign(Bound min, Bound max, String shard, long now) {
        return new RangeMap(
                split(min, now).split(max, now).chunks.stream()
                        .map(chunk -> min.upTo(max).contains(chunk.tokens())
                                ? new Chunk(chunk.min, chunk.max, shard, now)
                                : chunk)
                        .toList(),
                zones);
    }

    /** Makes one of any two neighbours that pass the test and share a shard, unless a zone begins or ends between them. */
    public RangeMap merge(Predicate<Chunk> wanted, long now) {
        Set<Bound> kept =
                zones.stream().flatMap(zone -> Stream.of(zone.min, zone.max)).collect(Collectors.toSet());
        List<Chunk> result = new ArrayList<>();
        for (int i = 0; i < chunks.size(); i++) {
            Chunk chunk = chunks.get(i);
            boolean joins = i > 0
                    && chunks.get(i - 1).shard.equals(chunk.shard)
                    && !kept.contains(chunk.min)
                    && wanted.test(chunk)
                    && wanted.test(chunks.get(i - 1));
            result.add(joins ? new Chunk(result.remove(result.size() - 1).min, chunk.max, chunk.shard, now) : chunk);
        }
        return new RangeMap(result, zones);
    }

    /** Pins a range. Its chunks are cut to fit, and stay where they are until the balancer moves them. */
    public RangeMap withZone(Zone added, long now) {
        for (Zone other : zones) {
            if (!other.equals(added) && other.tokens().overlaps(added.tokens())) {
                throw ErrorCode.RANGE_OVERLAP_CONFLICT.error("The range from " + added.min + " to " + added.max
                        + " overlaps that of the zone '" + other.name + "', from " + other.min + " to " + other.max);
            }
        }
        return new RangeMap(
                split(added.min, now).split(added.max, now).chunks,
                Stream.concat(zones.stream(), Stream.of(added))
                        .distinct()
                        .sorted(Comparator.comparing(Zone::min))
                        .toList());
    }

    public RangeMap withoutZone(TokenRange range) {
        return new RangeMap(
                chunks,
                zones.stream().filter(zone -> !zone.tokens().equals(range)).toList());
    }

    /** The same ranges, under a key with more fields. */
    public RangeMap extendedTo(ShardKey key) {
        return new RangeMap(
                chunks.stream()
                        .map(chunk -> new Chunk(
                                chunk.min.extendedTo(key), chunk.max.extendedTo(key), chunk.shard, chunk.changed))
                        .toList(),
                zones.stream()
                        .map(zone -> new Zone(zone.min.extendedTo(key), zone.max.extendedTo(key), zone.name))
                        .toList());
    }
}

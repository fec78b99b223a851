package org.ostraca.coordinator;

import static java.util.Objects.requireNonNullElse;

import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.Bound;
import org.ostraca.cluster.placement.CollectionRange;
import org.ostraca.cluster.placement.RangeMap;
import org.ostraca.cluster.placement.TokenRange;
import org.ostraca.cluster.protocol.JobRequest;

/**
 * Decides which range of one collection moves next. Those that may not stay where they are come first, then a busy shard
 * gives away some of its traffic, then a full one some of its bytes.
 *
 * @param loads by shard; one that has nothing of the collection may be absent
 * @param leastBytes smaller differences are not worth a move
 */
record RangeShares(
        Topology topology,
        CollectionDefinition collection,
        Map<String, JobRequest.RangeLoad> loads,
        long leastBytes,
        Scale scale) {
    /** A move takes up to about this much, since the collection's definition cannot change during one. */
    static final long SLICE_BYTES = 64L << 20;

    static final int BUSY_OPERATIONS = 100;

    /** A larger logical shard moves only if it must. */
    private static final long MAX_BALANCED_BYTES = 1L << 30;

    /** Two shards are even if they differ by less than this part of the larger. */
    private static final int TOLERANCE = 5;

    private static final double LEAST_RELIEF = 0.1;
    private static final int MAX_SKIPPED_LOGICAL_SHARDS = 4;

    interface Scale {
        JobRequest.Border walk(String shard, JobRequest.FindBorder request);
    }

    /** Neighbouring chunks of one shard and one zone. */
    private record Run(
            Bound min, Bound max, String shard, @Nullable String zone) {}

    private record Piece(Bound min, Bound max, long bytes) {}

    /** The move of a range that lies on a draining shard, or outside its zone. */
    Job.@Nullable Move relocation() {
        List<Run> runs = runs();
        for (int i = 0; i < runs.size(); i++) {
            Run run = runs.get(i);
            List<String> takers = topology.takers(run.zone);
            if (!takers.isEmpty() && !takers.contains(run.shard)) {
                String before = i == 0 ? "" : runs.get(i - 1).shard;
                String recipient = takers.contains(before) && bytes(before) < meanBytes(takers)
                        ? before
                        : Collections.min(takers, Comparator.comparingLong(this::bytes));
                long wanted = Math.min(SLICE_BYTES, Math.max(leastBytes, meanBytes(takers) - bytes(recipient)));
                Piece piece = walk(run, false, takers.size() == 1 ? SLICE_BYTES : wanted, 0);
                return move(run, requireNonNullElse(piece, new Piece(run.min, run.max, 0)), recipient);
            }
        }
        return null;
    }

    /** The shard with most of a busy collection's traffic, if another has less than half of that. */
    @Nullable
    String busiest() {
        String busiest = Collections.max(topology.shardNames(), Comparator.comparingLong(this::operations));
        return operations(busiest) >= BUSY_OPERATIONS
                        && topology.takers(null).stream().anyMatch(shard -> operations(shard) < operations(busiest) / 2)
                ? busiest
                : null;
    }

    /** Cuts the shard's busiest run at the middle of its traffic, and moves what lies on one side of that. */
    Job.@Nullable Move relief(String donor) {
        Run run = runs().stream()
                .filter(each -> each.shard.equals(donor))
                .max(Comparator.comparingInt(
                        each -> recentIn(donor, each.min, each.max).size()))
                .orElse(null);
        List<byte[]> places = run == null ? List.of() : recentIn(donor, run.min, run.max);
        String recipient = run == null
                ? null
                : topology.takers(run.zone).stream()
                        .min(Comparator.comparingLong(this::operations).thenComparingLong(this::bytes))
                        .orElse(null);
        if (run == null || recipient == null || places.isEmpty()) {
            return null;
        }
        Bound pivot = scale.walk(
                        donor,
                        new JobRequest.FindBorder(
                                collection.id(),
                                new TokenRange(places.get((places.size() - 1) / 2), run.max.place()),
                                false,
                                0,
                                0))
                .bound();
        if (pivot == null || !run.min.upTo(run.max).isCutBy(pivot.place())) {
            return null;
        }
        for (boolean below : List.of(false, true)) {
            Piece piece = walk(
                    new Run(below ? run.min : pivot, below ? pivot : run.max, donor, run.zone),
                    below,
                    SLICE_BYTES,
                    SLICE_BYTES);
            double moved = piece == null || piece.bytes > SLICE_BYTES ? 0 : operationsIn(donor, piece);
            double relief = LEAST_RELIEF * (double) operations(donor);
            if (piece != null
                    && moved >= relief
                    && (double) operations(recipient) + moved <= (double) operations(donor) - relief) {
                return move(run, piece, recipient);
            }
        }
        return null;
    }

    /** Shards whose ranges touch go first, so that a long series of moves leaves few chunks. */
    Job.@Nullable Move evening() {
        List<Run> runs = runs();
        for (boolean touching : List.of(true, false)) {
            for (Run run : runs.stream()
                    .sorted(Comparator.comparingLong(each -> -bytes(each.shard)))
                    .toList()) {
                for (boolean fromTop : List.of(false, true)) {
                    String recipient = touching
                            ? neighbourOf(run, fromTop)
                            : topology.takers(run.zone).stream()
                                    .min(Comparator.comparingLong(this::bytes))
                                    .orElse(null);
                    Job.Move move = recipient == null ? null : even(run, fromTop, recipient);
                    if (move != null) {
                        return move;
                    }
                }
            }
        }
        return null;
    }

    /** Null unless it may take the run, and has room. */
    private @Nullable String neighbourOf(Run run, boolean above) {
        List<String> takers = topology.takers(run.zone);
        return collection.ranges().chunks().stream()
                .filter(chunk ->
                        above ? chunk.min().equals(run.max) : chunk.max().equals(run.min))
                .map(RangeMap.Chunk::shard)
                .filter(shard -> takers.contains(shard) && bytes(shard) + leastBytes < meanBytes(takers))
                .findFirst()
                .orElse(null);
    }

    private Job.@Nullable Move even(Run run, boolean fromTop, String recipient) {
        long difference = bytes(run.shard) - bytes(recipient);
        if (difference < Math.max(2 * leastBytes, bytes(run.shard) / TOLERANCE)) {
            return null;
        }
        long room = meanBytes(topology.takers(run.zone)) - bytes(recipient);
        long wanted = Math.min(Math.min(SLICE_BYTES, difference / 2), Math.max(leastBytes, room));
        Piece piece = fitting(run, fromTop, wanted, Math.min(MAX_BALANCED_BYTES, difference / 4 * 3));
        if (piece == null) {
            return null;
        }
        // It must not undo a relief.
        double moved =
                operations(run.shard) + operations(recipient) < BUSY_OPERATIONS ? 0 : operationsIn(run.shard, piece);
        return moved > 0 && (double) operations(recipient) + moved > (double) operations(run.shard)
                ? null
                : move(run, piece, recipient);
    }

    /** Whether any of the shard's data that no zone pins could go to another. */
    boolean canShed(String shard, long most) {
        return runs().stream()
                .anyMatch(run -> run.shard.equals(shard)
                        && run.zone == null
                        && fitting(run, false, Math.min(most, leastBytes), Math.min(MAX_BALANCED_BYTES, most)) != null);
    }

    /** The piece with data that is nearest to an end of the run, past a few logical shards that are too large. */
    private @Nullable Piece fitting(Run run, boolean fromTop, long wanted, long most) {
        Run rest = run;
        for (int skipped = 0; skipped <= MAX_SKIPPED_LOGICAL_SHARDS && rest.min.compareTo(rest.max) < 0; skipped++) {
            Piece piece = walk(rest, fromTop, wanted, most);
            if (piece == null || piece.bytes <= most) {
                return piece == null || piece.bytes == 0 ? null : piece;
            }
            rest = new Run(fromTop ? rest.min : piece.max, fromTop ? piece.min : rest.max, run.shard, run.zone);
        }
        return null;
    }

    /** Null if the values there are too long to tell apart by a bound. */
    private @Nullable Piece walk(Run run, boolean fromTop, long wanted, long most) {
        TokenRange range = run.min.upTo(run.max);
        JobRequest.Border border =
                scale.walk(run.shard, new JobRequest.FindBorder(collection.id(), range, fromTop, wanted, most));
        Bound bound = border.bound();
        if (bound == null) {
            return new Piece(run.min, run.max, border.bytes());
        }
        return range.isCutBy(bound.place())
                ? new Piece(fromTop ? bound : run.min, fromTop ? run.max : bound, border.bytes())
                : null;
    }

    private Job.Move move(Run run, Piece piece, String recipient) {
        return new Job.Move(
                new CollectionRange(collection.namespace(), collection.id(), piece.min, piece.max),
                run.shard,
                recipient);
    }

    private List<Run> runs() {
        RangeMap ranges = collection.ranges();
        return ranges.merge(chunk -> true, 0).chunks().stream()
                .map(chunk -> new Run(chunk.min(), chunk.max(), chunk.shard(), ranges.zoneOf(chunk)))
                .toList();
    }

    private List<byte[]> recentIn(String shard, Bound min, Bound max) {
        return loadOf(shard).recent().stream()
                .filter(min.upTo(max)::contains)
                .sorted(Arrays::compareUnsigned)
                .toList();
    }

    private double operationsIn(String shard, Piece piece) {
        return (double) operations(shard)
                * recentIn(shard, piece.min, piece.max).size()
                / Math.max(1, loadOf(shard).recent().size());
    }

    private long meanBytes(List<String> shards) {
        boolean unpinned = shards.equals(topology.takers(null));
        return (unpinned ? topology.shardNames() : shards)
                        .stream().mapToLong(this::bytes).sum()
                / shards.size();
    }

    private long bytes(String shard) {
        return loadOf(shard).bytes();
    }

    private long operations(String shard) {
        return loadOf(shard).operationsPerSecond();
    }

    private JobRequest.RangeLoad loadOf(String shard) {
        return loads.getOrDefault(shard, new JobRequest.RangeLoad(collection.id(), 0, 0, 0, List.of()));
    }
}

package org.ostraca.coordinator;

import static java.util.Objects.requireNonNullElse;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Reshaping;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.BucketRange;

/**
 * Decides what the balancer does next. Drains come first, then splits, then equal shares of the buckets, as far as they
 * leave room on every shard; where they do not, it evens out bytes.
 *
 * @param bytes what each shard holds
 */
record Shares(Topology topology, Map<String, Long> bytes, Scale scale) {
    /** A move takes about this much, since no definition can change during one. */
    static final long SLICE_BYTES = 16L << 20;

    /** A split ends when the two halves differ by less than this part of {@code maxShardBytes}. */
    private static final int SPLIT_TOLERANCE = 20;

    interface Scale {
        /** The bytes in these buckets of the shard, or any number above the limit. */
        long weigh(String shard, BucketRange buckets, long limit);
    }

    sealed interface Action {}

    /** The bytes are known up to twice a slice's. */
    record Shift(Job.Move move, long bytes) implements Action {
        BucketRange buckets() {
            return (BucketRange) move.slice();
        }
    }

    record BeginSplit(String shard) implements Action {}

    record EndSplit() implements Action {}

    record Retire(String shard) implements Action {}

    /** Null when all is as it should be. */
    @Nullable
    Action next() {
        List<String> staying = topology.stayingShards();
        String poorest = Collections.min(staying, Comparator.comparingInt(this::count));
        if (!topology.reshaping().draining().isEmpty()) {
            String leaving = topology.reshaping().draining().get(0);
            return count(leaving) == 0
                    ? new Retire(leaving)
                    : slice(leaving, poorest, Math.max(1, share() - count(poorest)), true, Long.MAX_VALUE);
        }
        Reshaping.Split split = topology.reshaping().split();
        if (split != null) {
            return requireNonNullElse(evenBytes(split.donor(), split.recipient()), new EndSplit());
        }
        // A shard that was just added takes its share first, which may be relief enough.
        Action sharing = evenBuckets(staying);
        if (sharing != null && count(poorest) == 0) {
            return sharing;
        }
        for (String shard : staying) {
            if (size(shard) > maxBytes()
                    && count(shard) > 1
                    && staying.size() < Topology.MAX_SHARDS
                    && evenBytes(shard, null) != null) {
                return new BeginSplit(shard);
            }
        }
        if (sharing != null) {
            return sharing;
        }
        String heaviest = Collections.max(staying, Comparator.comparingLong(this::size));
        String lightest = Collections.min(staying, Comparator.comparingLong(this::size));
        return size(heaviest) > maxBytes() / 4 * 3 && size(lightest) < maxBytes() / 2
                ? evenBytes(heaviest, lightest)
                : null;
    }

    /** No shard is taken past half of its limit to become heavier than its donor: that would undo a split. */
    private @Nullable Shift evenBuckets(List<String> shards) {
        List<String> richestLast =
                shards.stream().sorted(Comparator.comparingInt(this::count)).toList();
        String donor = richestLast.get(richestLast.size() - 1);
        for (String recipient : richestLast) {
            int wanted = Math.min(count(donor) - share(), share() - count(recipient));
            if (count(donor) - count(recipient) <= 1 || count(recipient) > share()) {
                break;
            }
            long room = Math.max(maxBytes() / 2 - size(recipient), (size(donor) - size(recipient)) / 2);
            Shift shift = room < 0 ? null : fitting(donor, recipient, Math.max(1, wanted), room, room);
            if (shift != null
                    && (shift.bytes > 0
                            || shift.buckets().size() >= wanted
                            || size(recipient) + maxBytes() / SPLIT_TOLERANCE < maxBytes() / 2)) {
                return shift;
            }
        }
        return null;
    }

    /** A move that brings the two closer in bytes. No recipient stands for a new shard. */
    private @Nullable Shift evenBytes(String donor, @Nullable String recipient) {
        long difference = size(donor) - (recipient == null ? 0 : size(recipient));
        if (count(donor) <= 1 || difference < maxBytes() / SPLIT_TOLERANCE) {
            return null;
        }
        return fitting(
                donor,
                requireNonNullElse(recipient, topology.nextShardName()),
                count(donor) - 1,
                difference / 2,
                difference / 10 * 9);
    }

    /** A slice of about the wanted bytes from either end of the donor's buckets, if one is within the most. */
    private @Nullable Shift fitting(String donor, String recipient, int buckets, long wanted, long most) {
        for (boolean fromTop : List.of(true, false)) {
            Shift shift = slice(donor, recipient, buckets, fromTop, wanted);
            boolean known = shift.bytes <= 2 * SLICE_BYTES;
            if ((known ? shift.bytes : scale.weigh(donor, shift.buckets(), most)) <= most) {
                return shift;
            }
        }
        return null;
    }

    /** Up to this many buckets, and fewer if they hold more than is wanted or than a slice may. At least one. */
    private Shift slice(String donor, String recipient, int buckets, boolean fromTop, long wanted) {
        List<BucketRange> ranges = topology.buckets().rangesOf(donor);
        BucketRange end = ranges.get(fromTop ? ranges.size() - 1 : 0);
        long limit = Math.min(wanted, 2 * SLICE_BYTES);
        int size = Math.min(buckets, end.size());
        for (double guess = size(donor) / (double) count(donor) * size; size > 1 && guess > SLICE_BYTES; guess /= 2) {
            size = (size + 1) / 2;
        }
        while (true) {
            BucketRange range = fromTop
                    ? new BucketRange(end.to() - size, end.to())
                    : new BucketRange(end.from(), end.from() + size);
            long weight = scale.weigh(donor, range, 2 * SLICE_BYTES);
            if (weight <= limit || size == 1) {
                return new Shift(new Job.Move(range, donor, recipient), weight);
            }
            size /= 2;
        }
    }

    private int share() {
        return BucketRange.BUCKETS / topology.stayingShards().size();
    }

    private int count(String shard) {
        return topology.buckets().countOf(shard);
    }

    private long size(String shard) {
        return bytes.getOrDefault(shard, 0L);
    }

    private long maxBytes() {
        return topology.setting(Setting.MAX_SHARD_BYTES);
    }
}

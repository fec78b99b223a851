package org.ostraca.shard.layout;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.StoredAs;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.Slice;
import org.ostraca.cluster.placement.Unsharded;
import org.ostraca.cluster.protocol.JobRequest;

/**
 * A shard's stored record of its buckets, and of its moves. Its ranges are in each collection's {@link Holding}, which a move
 * stores after this: read that first.
 *
 * @param epoch of the latest step of a move that it took
 * @param since when the buckets last changed
 * @param historyFrom a move needs the versions since this time; zero if none does
 * @param arrivals the slices that came lately, of which it has no older snapshot
 */
public record Ownership(
        JobRequest.Epoch epoch,
        List<BucketRange> buckets,
        long since,
        JobRequest.@Nullable Transit transit,
        long historyFrom,
        List<Arrival> arrivals) {
    public static final Ownership NONE = new Ownership(new JobRequest.Epoch(0, 0), List.of(), 0, null, 0, List.of());

    public record Arrival(@StoredAs("buckets") Slice slice, long time) {}

    /** The record after the request. Arrivals below the horizon are forgotten, since no read can be that old. */
    public Ownership after(JobRequest.Own request, long now, long horizon) {
        List<Arrival> recent = new ArrayList<>(arrivals.stream()
                .filter(arrival -> Timestamps.isAfter(arrival.time, horizon))
                .toList());
        Slice received = on(JobRequest.Side.RECEIVING);
        JobRequest.Ranges ranges = request.ranges();
        if (received != null
                && (ranges == null
                        ? received.overlaps(0, new Scope(List.of(), request.buckets()))
                        : received.overlaps(ranges.collection(), Scope.ofRanges(ranges.owned())))) {
            recent.add(new Arrival(received, now));
        }
        JobRequest.Transit next = request.transit();
        boolean sending =
                next != null && (next.side() == JobRequest.Side.SENDING || next.side() == JobRequest.Side.FENCED);
        long keptFrom = historyFrom != 0 ? historyFrom : now;
        return new Ownership(
                request.epoch(),
                request.buckets(),
                buckets.equals(request.buckets()) ? since : now,
                next,
                sending ? keptFrom : 0,
                recent);
    }

    public Ownership after(JobRequest.Epoch step) {
        return new Ownership(step, buckets, since, transit, historyFrom, arrivals);
    }

    /** The slice in transit, if the shard is on this side of its move. */
    public @Nullable Slice on(JobRequest.Side side) {
        return transit != null && transit.side() == side ? transit.slice() : null;
    }

    /** The slice of which it may hold data without owning it. */
    public @Nullable Slice orphaned() {
        Slice receiving = on(JobRequest.Side.RECEIVING);
        return receiving != null ? receiving : on(JobRequest.Side.SWEEPING);
    }

    public boolean holdsPartOf(CollectionDefinition collection) {
        return collection.placement() instanceof Unsharded whole
                ? Scope.of(whole.token()).isWithin(buckets, List.of())
                : !buckets.isEmpty();
    }

    /** All that it owns of the collection. */
    public Scope partOf(LocalCollection collection) {
        if (collection.definition().placement() instanceof Unsharded whole) {
            return Scope.of(whole.token());
        }
        return collection.definition().placement().isRanged()
                ? Scope.ofRanges(collection.ranges())
                : new Scope(List.of(), buckets);
    }

    /** Without a collection, the scope is one of buckets. */
    public boolean owns(@Nullable LocalCollection collection, Scope scope) {
        return scope.isWithin(buckets, collection == null ? List.of() : collection.ranges());
    }

    /** Refuses a read of what it does not own, or did not at the time. Zero is the latest time. */
    public void checkReadable(@Nullable LocalCollection collection, Scope scope, long at) {
        if (!owns(collection, scope)) {
            throw LocalCollection.stale();
        }
        for (Arrival arrival : arrivals) {
            if (at != 0 && Timestamps.isBefore(at, arrival.time) && arrival.slice.overlaps(idOf(collection), scope)) {
                throw ErrorCode.SNAPSHOT_TOO_OLD.error(
                        "The data has moved to another shard since this snapshot: start again");
            }
        }
    }

    /** The time of the latest arrival in the scope, or zero. */
    public long ownedSince(long collection, Scope scope) {
        return Timestamps.max(arrivals.stream()
                .filter(arrival -> arrival.slice.overlaps(collection, scope))
                .mapToLong(Arrival::time));
    }

    public void checkWritable(@Nullable LocalCollection collection, Scope scope, long at) {
        checkReadable(collection, scope, at);
        Slice fenced = on(JobRequest.Side.FENCED);
        if (fenced != null && fenced.overlaps(idOf(collection), scope)) {
            throw LocalCollection.fenced();
        }
    }

    private static long idOf(@Nullable LocalCollection collection) {
        return collection == null ? 0 : collection.id();
    }
}

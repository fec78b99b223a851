package org.ostraca.shard.layout;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.Unsharded;
import org.ostraca.cluster.protocol.JobRequest;

/**
 * A shard's stored record of its buckets.
 *
 * @param epoch of the latest step of a move that it took
 * @param since when the buckets last changed
 * @param historyFrom a move needs the versions since this time; zero if none does
 * @param arrivals the buckets that came lately, of which it has no older snapshot
 */
public record Ownership(
        JobRequest.Epoch epoch,
        List<BucketRange> buckets,
        long since,
        JobRequest.@Nullable Transit transit,
        long historyFrom,
        List<Arrival> arrivals) {
    public static final Ownership NONE = new Ownership(new JobRequest.Epoch(0, 0), List.of(), 0, null, 0, List.of());

    public record Arrival(BucketRange buckets, long time) {}

    /** The record after the request. Arrivals below the horizon are forgotten, since no read can be that old. */
    public Ownership after(JobRequest.Own request, long now, long horizon) {
        List<Arrival> recent = new ArrayList<>(arrivals.stream()
                .filter(arrival -> Timestamps.isAfter(arrival.time, horizon))
                .toList());
        BucketRange received = on(JobRequest.Side.RECEIVING);
        if (received != null && request.buckets().stream().anyMatch(received::overlaps)) {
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

    /** The buckets in transit, if the shard is on this side of their move. */
    public @Nullable BucketRange on(JobRequest.Side side) {
        return transit != null && transit.side() == side ? transit.buckets() : null;
    }

    /** The buckets of which it may hold data without owning them. */
    public @Nullable BucketRange orphaned() {
        BucketRange receiving = on(JobRequest.Side.RECEIVING);
        return receiving != null ? receiving : on(JobRequest.Side.SWEEPING);
    }

    public boolean holdsPartOf(CollectionDefinition collection) {
        return collection.placement() instanceof Unsharded whole
                ? Scope.of(whole.token()).isWithin(buckets)
                : !buckets.isEmpty();
    }

    /** Refuses a read of what it does not own, or did not at the time. Zero is the latest time. */
    public void checkReadable(Scope scope, long at) {
        if (!scope.isWithin(buckets)) {
            throw LocalCollection.stale();
        }
        for (Arrival arrival : arrivals) {
            if (at != 0 && Timestamps.isBefore(at, arrival.time) && scope.overlaps(arrival.buckets)) {
                throw ErrorCode.SNAPSHOT_TOO_OLD.error(
                        "The data has moved to another shard since this snapshot: start again");
            }
        }
    }

    /** The time of the latest arrival in the scope, or zero. */
    public long ownedSince(Scope scope) {
        return Timestamps.max(arrivals.stream()
                .filter(arrival -> scope.overlaps(arrival.buckets))
                .mapToLong(Arrival::time));
    }

    public void checkWritable(Scope scope, long at) {
        checkReadable(scope, at);
        BucketRange fenced = on(JobRequest.Side.FENCED);
        if (fenced != null && scope.overlaps(fenced)) {
            throw LocalCollection.fenced();
        }
    }
}

package org.ostraca.shard.scan;

import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.index.IndexScan;
import org.ostraca.query.filter.Nearness;
import org.ostraca.query.geo.Near;

/** Reads a {@code $near} in ever wider circles, and stops at the first that holds as many matches as are wanted. */
final class NearSearch {
    private final AccessPath path;
    private final Nearness nearness;
    private final long wanted;
    private final Iterator<Near> circles;
    /** The distances of the nearest matches so far, farthest first. */
    private final PriorityQueue<Double> nearest = new PriorityQueue<>(Comparator.reverseOrder());
    /** Every match within this distance has been found. */
    private double reach = -1;

    private NearSearch(AccessPath path, Nearness nearness, long wanted) {
        this.path = path;
        this.nearness = nearness;
        this.wanted = wanted;
        circles = Stream.concat(nearness.near().narrower().stream(), Stream.of(nearness.near()))
                .iterator();
    }

    /** Null unless only so many of the nearest documents are wanted, and the index can tell near from far. */
    static @Nullable NearSearch of(AccessPath path, long wanted) {
        Nearness nearness = path.query.filter().nearness();
        List<IndexScan> scans = path.plan().scans();
        if (nearness == null || wanted == 0 || path.query.query().sort() != null || scans.isEmpty()) {
            return null;
        }
        boolean indexOnPlane = scans.get(0).index().placeField(true) != null;
        return indexOnPlane == nearness.near().isOnPlane() ? new NearSearch(path, nearness, wanted) : null;
    }

    void found(BsonDocument document) {
        nearest.add(nearness.distance(document));
        if (nearest.size() > wanted) {
            nearest.remove();
        }
    }

    /** What to read once all before it has been read. Nothing ends the search. */
    List<Segment> widen() {
        List<Segment> segments = List.of();
        while (segments.isEmpty() && circles.hasNext() && (nearest.size() < wanted || nearest.element() > reach)) {
            Near circle = circles.next();
            reach = circle.maxDistance();
            segments = path.segmentsWithin(circle);
        }
        return segments;
    }
}

package org.ostraca.shard.scan;

import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.filter.Nearness;
import org.ostraca.query.geo.Near;

/** Reads a {@code $near} in ever wider circles, and stops at the first that holds as many matches as are wanted. */
final class NearRows implements RowSource {
    /** As a part of the surface's extent: on the earth, about 60 metres. */
    private static final double FIRST_REACH = 1.6e-6;

    private final Nearness nearness;
    private final long wanted;
    private final double extent;
    private final Function<Near, IndexRows> open;

    /** The distances of the nearest matches so far, farthest first. */
    private final PriorityQueue<Double> nearest = new PriorityQueue<>(Comparator.reverseOrder());

    private IndexRows circle;

    /** How far beyond the least distance the circle reaches. */
    private double width;

    /** Every match within this distance has been found, once the circle is done. */
    private double reach;

    NearRows(Nearness nearness, long wanted, double planeWidth, Function<Near, IndexRows> open) {
        this.nearness = nearness;
        this.wanted = wanted;
        this.open = open;
        extent = nearness.near().extent(planeWidth);
        circle = widenTo(Math.max(Double.MIN_NORMAL, extent * FIRST_REACH));
    }

    private IndexRows widenTo(double newWidth) {
        Near whole = nearness.near();
        width = newWidth;
        reach = width > extent ? whole.maxDistance() : Math.min(whole.maxDistance(), whole.minDistance() + width);
        reach = nearest.size() < wanted ? reach : Math.min(reach, nearest.element());
        return open.apply(whole.within(reach));
    }

    @Override
    public boolean isDone() {
        return circle.isDone()
                && (reach >= nearness.near().maxDistance() || (nearest.size() == wanted && nearest.element() <= reach));
    }

    @Override
    public @Nullable Row poll() {
        if (circle.isDone()) {
            // Once there are matches, a circle of twice the width holds about four times as many.
            circle = widenTo(width * (nearest.isEmpty() ? 4 : 2));
            return null;
        }
        return circle.poll();
    }

    @Override
    public void found(BsonDocument document) {
        nearest.add(nearness.distance(document));
        if (nearest.size() > wanted) {
            nearest.remove();
        }
    }

    @Override
    public void pause() {
        circle.pause();
    }
}

package org.ostraca.query.geo;

import com.google.common.geometry.S2;
import com.google.common.geometry.S2Cap;
import com.google.common.geometry.S2Cell;
import com.google.common.geometry.S2Point;
import com.google.common.geometry.S2Polygon;
import com.google.common.geometry.S2Polyline;
import com.google.common.geometry.S2Region;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.OstracaException;

/**
 * Points, lines and polygons on the sphere. A boundary belongs to its shape.
 *
 * @param position the coordinates, if this is a single point. A legacy pair that is off the sphere has only these.
 */
record Geometry(
        List<S2Point> points,
        List<S2Polyline> lines,
        List<S2Polygon> polygons,
        @Nullable Position position) {
    /** Radians within which a point is on an edge: far above rounding error, and about six micrometres on Earth. */
    private static final double TOUCHING = 1e-12;

    static Geometry of(Position position) {
        return new Geometry(
                position.isOnSphere() ? List.of(position.onSphere()) : List.of(), List.of(), List.of(), position);
    }

    /** Reads a value of a document. */
    static Geometry parseStored(BsonValue value) {
        return Position.isLegacy(value) ? of(Position.leading(value)) : GeoJson.parse(value, false);
    }

    /** Null if the value is no geometry. */
    static @Nullable Geometry tryStored(@Nullable BsonValue value) {
        if (value == null || !(value.isDocument() || value.isArray())) {
            return null;
        }
        try {
            return parseStored(value);
        } catch (OstracaException malformed) {
            return null;
        }
    }

    boolean isOnSphere() {
        return position == null || position.isOnSphere();
    }

    /** Caps that together hold the geometry. */
    List<S2Cap> bounds() {
        List<S2Region> parts = new ArrayList<>(lines);
        parts.addAll(polygons);
        points.forEach(point -> parts.add(new S2Cell(point)));
        return parts.stream().map(S2Region::getCapBound).toList();
    }

    /** The angle in radians to the nearest part. */
    double distance(S2Point from) {
        double least = Double.POSITIVE_INFINITY;
        for (S2Point point : points) {
            least = Math.min(least, point.angle(from));
        }
        for (S2Polyline line : lines) {
            least = Math.min(least, line.project(from).angle(from));
        }
        for (S2Polygon polygon : polygons) {
            least = Math.min(least, polygon.getDistance(from).radians());
        }
        return least;
    }

    boolean isWithin(S2Point center, double radians) {
        if (!points.stream().allMatch(point -> point.angle(center) <= radians + TOUCHING)) {
            return false;
        }
        // The part that is farthest from the center is the one nearest to its antipode.
        return new Geometry(List.of(), lines, polygons, null).distance(S2Point.neg(center))
                >= S2.M_PI - radians - TOUCHING;
    }

    /** Whether each part of the other lies in one polygon of this. */
    boolean contains(Geometry other) {
        return other.points.stream()
                        .allMatch(point ->
                                anyPolygon(polygon -> polygon.getDistance(point).radians() <= TOUCHING))
                && other.lines.stream().allMatch(line -> anyPolygon(polygon -> contains(polygon, line)))
                && other.polygons.stream().allMatch(inner -> anyPolygon(polygon -> polygon.contains(inner)));
    }

    private static boolean contains(S2Polygon polygon, S2Polyline line) {
        return polygon.subtractFromPolyline(line).stream()
                .allMatch(outside -> outside.getArclengthAngle().radians() <= TOUCHING);
    }

    boolean intersects(Geometry other) {
        return touchesPointsOf(other)
                || other.touchesPointsOf(this)
                || meetsLinesOf(other)
                || other.meetsLinesOf(this)
                || other.polygons.stream().anyMatch(theirs -> anyPolygon(theirs::intersects));
    }

    private boolean touchesPointsOf(Geometry other) {
        return other.points.stream().anyMatch(point -> distance(point) <= TOUCHING);
    }

    private boolean meetsLinesOf(Geometry other) {
        return other.lines.stream()
                .anyMatch(line -> lines.stream().anyMatch(line::intersects)
                        || anyPolygon(
                                polygon -> !polygon.intersectWithPolyline(line).isEmpty()));
    }

    private boolean anyPolygon(Predicate<S2Polygon> test) {
        return polygons.stream().anyMatch(test);
    }
}

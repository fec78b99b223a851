package org.ostraca.query.geo;

import java.util.List;
import java.util.function.Predicate;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;

/** A legacy shape on a plane, within the box from {@code low} to {@code high}. It holds points only. */
record PlaneRegion(Position low, Position high, Predicate<Position> test) implements Region {
    /** Widens a circle's box by more than any rounding, in proportion to its numbers. */
    private static final double ROUNDING = 1e-12;

    @Override
    public boolean matches(@Nullable BsonValue value) {
        Geometry geometry = Geometry.tryStored(value);
        Position point = geometry == null ? null : geometry.position();
        return point != null
                && point.x() >= low.x()
                && point.x() <= high.x()
                && point.y() >= low.y()
                && point.y() <= high.y()
                && test.test(point);
    }

    static PlaneRegion box(BsonValue operand) {
        List<BsonValue> corners = Position.members(operand);
        if (corners.size() < 2) {
            throw ErrorCode.BAD_VALUE.error("$box takes two opposite corners");
        }
        return around(List.of(Position.pair(corners.get(0)), Position.pair(corners.get(1))), point -> true);
    }

    static PlaneRegion circle(BsonValue operand) {
        double radius = radius("$center", operand);
        return ring(Position.pair(Position.members(operand).get(0)), 0, radius);
    }

    static PlaneRegion ring(Position center, double min, double max) {
        double reach = max + ROUNDING * (max + Math.abs(center.x()) + Math.abs(center.y()));
        return new PlaneRegion(
                new Position(center.x() - reach, center.y() - reach),
                new Position(center.x() + reach, center.y() + reach),
                point -> beyond(center, min, point) >= 0 && beyond(center, max, point) <= 0);
    }

    /**
     * How far outside the circle a point is. Along an axis it adds the radius, as MongoDB does: 10 + 0.3 reaches 10.3,
     * though 10.3 - 10 exceeds 0.3.
     */
    private static double beyond(Position center, double radius, Position point) {
        if (center.x() == point.x()) {
            return Math.max(center.y(), point.y()) - (Math.min(center.y(), point.y()) + radius);
        }
        if (center.y() == point.y()) {
            return Math.max(center.x(), point.x()) - (Math.min(center.x(), point.x()) + radius);
        }
        return center.distance(point) - radius;
    }

    /** The second member of {@code [center, radius]}. */
    static double radius(String operator, BsonValue operand) {
        List<BsonValue> members = Position.members(operand);
        if (members.size() != 2 || !Numbers.isNumber(members.get(1)) || !(Numbers.toDouble(members.get(1)) >= 0)) {
            throw ErrorCode.BAD_VALUE.error(operator + " takes [center, radius], with a radius of zero or more");
        }
        return Numbers.toDouble(members.get(1));
    }

    static PlaneRegion polygon(BsonValue operand) {
        List<Position> corners =
                Position.members(operand).stream().map(Position::pair).toList();
        if (corners.size() < 3) {
            throw ErrorCode.BAD_VALUE.error("$polygon takes at least three points");
        }
        return around(corners, point -> isInside(point, corners));
    }

    private static PlaneRegion around(List<Position> corners, Predicate<Position> test) {
        Position low = corners.get(0);
        Position high = low;
        for (Position corner : corners) {
            low = new Position(Math.min(low.x(), corner.x()), Math.min(low.y(), corner.y()));
            high = new Position(Math.max(high.x(), corner.x()), Math.max(high.y(), corner.y()));
        }
        return new PlaneRegion(low, high, test);
    }

    /**
     * A point is inside if it is a corner or on an edge along an axis, or if a ray from it to the right meets an odd
     * number of edges. So, as in MongoDB, a sloping edge belongs to the polygon only on the polygon's right.
     */
    private static boolean isInside(Position point, List<Position> corners) {
        boolean inside = false;
        Position from = corners.get(corners.size() - 1);
        for (Position to : corners) {
            boolean level = from.y() == point.y() && to.y() == point.y() && isBetween(point.x(), from.x(), to.x());
            boolean upright = from.x() == point.x() && to.x() == point.x() && isBetween(point.y(), from.y(), to.y());
            if (level || upright || (point.x() == to.x() && point.y() == to.y())) {
                return true;
            }
            if ((from.y() < point.y()) != (to.y() < point.y()) && point.x() <= Math.max(from.x(), to.x())) {
                inside ^= point.x() <= from.x() + (point.y() - from.y()) * (to.x() - from.x()) / (to.y() - from.y());
            }
            from = to;
        }
        return inside;
    }

    private static boolean isBetween(double value, double one, double other) {
        return value >= Math.min(one, other) && value <= Math.max(one, other);
    }
}

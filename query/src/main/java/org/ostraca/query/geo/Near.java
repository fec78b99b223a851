package org.ostraca.query.geo;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;

/** {@code $near} and {@code $nearSphere}: places within a range of distances from a point, nearest first. */
public final class Near implements Region {
    public static final Set<String> OPERATORS = Set.of("$near", "$nearSphere", "$geoNear");

    private static final double EARTH_RADIUS_METRES = 6_378_100;

    private static final String MIN = "$minDistance";
    private static final String MAX = "$maxDistance";

    /** What a distance is measured in, which the form of the query decides. */
    private enum Unit {
        COORDINATES,
        RADIANS,
        METRES
    }

    private final Position center;
    private final Unit unit;
    private final double min;
    private final double max;
    private final Region ring;

    private Near(Position center, Unit unit, double min, double max) {
        this.center = center;
        this.unit = unit;
        this.min = min;
        this.max = max;
        this.ring = unit == Unit.COORDINATES
                ? PlaneRegion.ring(center, min, max)
                : SphereRegion.ring(center.onSphere(), min / perRadian(), max / perRadian());
    }

    /** Reads all that a filter says about the field, since legacy queries give their limits beside the operator. */
    public static Near parse(String operator, BsonDocument condition) {
        BsonValue operand = requireNonNull(condition.get(operator));
        if (operand instanceof BsonDocument inner && inner.containsKey("$geometry")) {
            return parseNested(requireNonNull(inner.get("$geometry")), inner, condition);
        }
        if (!Set.of(operator, MIN, MAX, "$uniqueDocs").containsAll(condition.keySet())) {
            throw NearError.OTHER_OPERATOR.error(operator + " allows only " + MIN + " and " + MAX + " beside it");
        }

        double min = limit(condition, MIN, 0, NearError.MIN_NOT_A_NUMBER, NearError.NEGATIVE_MIN);
        double max =
                limit(condition, MAX, Double.POSITIVE_INFINITY, NearError.MAX_NOT_A_NUMBER, NearError.NEGATIVE_MAX);
        if (!Position.isLegacy(operand)) {
            return new Near(point(operand), Unit.METRES, min, max);
        }
        Unit unit = operator.equals("$nearSphere") ? Unit.RADIANS : Unit.COORDINATES;
        List<BsonValue> members = Position.members(operand);
        if (members.size() == 3 && Numbers.isNumber(members.get(2))) {
            return new Near(Position.leading(operand), unit, min, Numbers.toDouble(members.get(2)));
        }
        return new Near(Position.pair(operand), unit, min, max);
    }

    private static Near parseNested(BsonValue point, BsonDocument inner, BsonDocument condition) {
        if (!Set.of("$geometry", MIN, MAX).containsAll(inner.keySet())) {
            throw ErrorCode.BAD_VALUE.error("Beside a $geometry, $near takes only " + MIN + " and " + MAX);
        }
        if (condition.size() > 1) {
            throw ErrorCode.BAD_VALUE.error("With a $geometry, $near stands alone and holds its own limits");
        }
        Coded invalid = ErrorCode.BAD_VALUE;
        return new Near(
                point(point),
                Unit.METRES,
                limit(inner, MIN, 0, invalid, invalid),
                limit(inner, MAX, Double.POSITIVE_INFINITY, invalid, invalid));
    }

    /** The type may be left out. */
    private static Position point(BsonValue geometry) {
        if (Position.isLegacy(geometry)) {
            return Position.pair(geometry);
        }
        BsonDocument asPoint = Values.shallowCopy(geometry instanceof BsonDocument given ? given : new BsonDocument());
        asPoint.putIfAbsent("type", new BsonString("Point"));
        Position position = GeoJson.parse(asPoint, true).position();
        if (position == null) {
            throw ErrorCode.BAD_VALUE.error("$near measures from a Point");
        }
        return position;
    }

    private static double limit(BsonDocument options, String name, double absent, Coded notNumber, Coded negative) {
        BsonValue limit = options.get(name);
        if (limit == null) {
            return absent;
        }
        if (!Numbers.isNumber(limit)) {
            throw notNumber.error(name + " takes a number");
        }
        double distance = Numbers.toDouble(limit);
        if (!(distance >= 0) || Double.isInfinite(distance)) {
            throw negative.error(name + " takes a finite distance, zero or more");
        }
        return distance;
    }

    @Override
    public boolean matches(@Nullable BsonValue value) {
        return ring.matches(value);
    }

    /** The distance to a value that {@link #matches}. */
    public double distance(BsonValue value) {
        Geometry geometry = Geometry.parseStored(value);
        return unit == Unit.COORDINATES
                ? center.distance(requireNonNull(geometry.position()))
                : geometry.distance(center.onSphere()) * perRadian();
    }

    /** The same search, up to this distance at most. */
    public Near within(double distance) {
        return new Near(center, unit, min, Math.min(max, distance));
    }

    /** The way round the sphere in this search's unit or, if it is on a plane, the given width of that. */
    public double extent(double planeWidth) {
        return unit == Unit.COORDINATES ? planeWidth : 2 * Math.PI * perRadian();
    }

    public double minDistance() {
        return min;
    }

    public double maxDistance() {
        return max;
    }

    private double perRadian() {
        return unit == Unit.METRES ? EARTH_RADIUS_METRES : 1;
    }

    Region ring() {
        return ring;
    }

    boolean hasLegacyCenter() {
        return unit != Unit.METRES;
    }

    private enum NearError implements Coded {
        MIN_NOT_A_NUMBER(16893),
        NEGATIVE_MIN(16894),
        MAX_NOT_A_NUMBER(16895),
        NEGATIVE_MAX(16896),
        OTHER_OPERATOR(34413);

        private final int code;

        NearError(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}

package org.ostraca.query.geo;

import com.google.common.geometry.S2LatLng;
import com.google.common.geometry.S2Point;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;

/** Two finite coordinates. On the sphere they are longitude and latitude, in degrees. */
record Position(double x, double y) {
    /** Whether the value has the form of a legacy pair, and not of GeoJSON. */
    static boolean isLegacy(BsonValue value) {
        return value.isArray()
                || (value instanceof BsonDocument document
                        && !document.isEmpty()
                        && Numbers.isNumber(document.get(document.getFirstKey())));
    }

    /** The members of an array or a document, which legacy shapes treat alike. Anything else has none. */
    static List<BsonValue> members(@Nullable BsonValue value) {
        if (value instanceof BsonDocument document) {
            return List.copyOf(document.values());
        }
        return value instanceof BsonArray array ? array : List.of();
    }

    /** Reads exactly two numbers. */
    static Position pair(BsonValue value) {
        if (members(value).size() > 2) {
            throw ErrorCode.BAD_VALUE.error("A point has two coordinates, unlike " + Values.show(value));
        }
        return leading(value);
    }

    /** Reads two numbers and ignores what follows, such as an altitude. */
    static Position leading(@Nullable BsonValue value) {
        List<BsonValue> members = members(value);
        if (members.size() < 2 || !isCoordinate(members.get(0)) || !isCoordinate(members.get(1))) {
            throw ErrorCode.BAD_VALUE.error("A point is two finite numbers, unlike " + Values.show(value));
        }
        return new Position(Numbers.toDouble(members.get(0)), Numbers.toDouble(members.get(1)));
    }

    private static boolean isCoordinate(BsonValue value) {
        return Numbers.isNumber(value) && Double.isFinite(Numbers.toDouble(value));
    }

    boolean isOnSphere() {
        return Math.abs(x) <= 180 && Math.abs(y) <= 90;
    }

    S2Point onSphere() {
        if (!isOnSphere()) {
            throw ErrorCode.BAD_VALUE.error(
                    "Longitude is from -180 to 180 and latitude from -90 to 90, unlike [" + x + ", " + y + "]");
        }
        return S2LatLng.fromDegrees(y, x).toPoint();
    }

    double distance(Position other) {
        double dx = x - other.x;
        double dy = y - other.y;
        // Math.hypot rounds differently from MongoDB, which moves points across the edge of a circle.
        return Math.sqrt(dx * dx + dy * dy);
    }
}

package org.ostraca.query.geo;

import com.google.common.geometry.S1Angle;
import com.google.common.geometry.S2Cap;
import com.google.common.geometry.S2Point;
import java.util.List;
import java.util.function.Predicate;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;

/** A condition on geometry on the sphere. Whatever passes it has a part in one of the caps. */
record SphereRegion(List<S2Cap> bounds, Predicate<Geometry> test) implements Region {
    @Override
    public boolean matches(@Nullable BsonValue value) {
        Geometry geometry = Geometry.tryStored(value);
        return geometry != null && geometry.isOnSphere() && test.test(geometry);
    }

    static SphereRegion cap(BsonValue operand) {
        double radius = PlaneRegion.radius("$centerSphere", operand);
        S2Point center = Position.pair(Position.members(operand).get(0)).onSphere();
        return new SphereRegion(around(center, radius), geometry -> geometry.isWithin(center, radius));
    }

    static SphereRegion ring(S2Point center, double min, double max) {
        return new SphereRegion(around(center, max), geometry -> {
            double distance = geometry.distance(center);
            return distance >= min && distance <= max;
        });
    }

    static SphereRegion within(Geometry area) {
        if (area.polygons().isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("$geoWithin needs a geometry with an inside, such as a Polygon");
        }
        return new SphereRegion(area.bounds(), area::contains);
    }

    static SphereRegion intersecting(Geometry other) {
        return new SphereRegion(other.bounds(), other::intersects);
    }

    private static List<S2Cap> around(S2Point center, double radians) {
        return List.of(radians >= Math.PI ? S2Cap.full() : S2Cap.fromAxisAngle(center, S1Angle.radians(radians)));
    }
}

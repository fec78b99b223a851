package org.ostraca.query.geo;

import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;

/** The places that a geospatial operator accepts. */
public interface Region {
    /** Whether the value is geometry that the operator accepts. */
    boolean matches(@Nullable BsonValue value);

    /** Reads {@code $geoWithin}. */
    static Region within(BsonValue operand) {
        Map.Entry<String, BsonValue> shape = shape(operand);
        return switch (shape.getKey()) {
            case "$box" -> PlaneRegion.box(shape.getValue());
            case "$center" -> PlaneRegion.circle(shape.getValue());
            case "$polygon" -> PlaneRegion.polygon(shape.getValue());
            case "$centerSphere" -> SphereRegion.cap(shape.getValue());
            case "$geometry" -> SphereRegion.within(GeoJson.parse(shape.getValue(), true));
            default ->
                throw ErrorCode.BAD_VALUE.error("$geoWithin takes $geometry, $box, $polygon, $center or $centerSphere");
        };
    }

    /** Reads {@code $geoIntersects}. */
    static Region intersecting(BsonValue operand) {
        Map.Entry<String, BsonValue> shape = shape(operand);
        if (!shape.getKey().equals("$geometry")) {
            throw ErrorCode.BAD_VALUE.error("$geoIntersects takes a $geometry");
        }
        BsonValue value = shape.getValue();
        Geometry geometry = Position.isLegacy(value) ? Geometry.of(Position.pair(value)) : GeoJson.parse(value, true);
        if (!geometry.isOnSphere()) {
            throw ErrorCode.BAD_VALUE.error("$geoIntersects needs a longitude and a latitude");
        }
        return SphereRegion.intersecting(geometry);
    }

    /** The obsolete {@code $uniqueDocs} means nothing. */
    private static Map.Entry<String, BsonValue> shape(BsonValue operand) {
        BsonDocument given = operand instanceof BsonDocument document ? document : new BsonDocument();
        List<Map.Entry<String, BsonValue>> shapes = given.entrySet().stream()
                .filter(shape -> !shape.getKey().equals("$uniqueDocs"))
                .toList();
        if (shapes.size() != 1) {
            throw ErrorCode.BAD_VALUE.error("A geospatial operator takes one shape, such as $geometry");
        }
        return shapes.get(0);
    }
}

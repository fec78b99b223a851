package org.ostraca.query.geo;

import com.google.common.geometry.S2Loop;
import com.google.common.geometry.S2Point;
import com.google.common.geometry.S2Polygon;
import com.google.common.geometry.S2Polyline;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;

/** Reads and checks GeoJSON geometry. */
final class GeoJson {
    private static final Set<String> SPHERE_SYSTEMS = Set.of("urn:ogc:def:crs:OGC:1.3:CRS84", "EPSG:4326");
    private static final String STRICT_WINDING = "urn:x-mongodb:crs:strictwinding:EPSG:4326";
    private static final FieldPath SYSTEM_NAME = FieldPath.of("properties.name");

    private final List<S2Point> points = new ArrayList<>();
    private final List<S2Polyline> lines = new ArrayList<>();
    private final List<S2Polygon> polygons = new ArrayList<>();

    private GeoJson() {}

    /** Only a query may name the reference system in which a ring's direction says which side is inside. */
    static Geometry parse(BsonValue value, boolean inQuery) {
        GeoJson parts = new GeoJson();
        parts.add(value, inQuery);
        BsonDocument geometry = value.asDocument();
        Position position = type(geometry).equals("Point") ? Position.leading(geometry.get("coordinates")) : null;
        return new Geometry(parts.points, parts.lines, parts.polygons, position);
    }

    private static String type(BsonDocument geometry) {
        return geometry.get("type") instanceof BsonString name ? name.getValue() : "";
    }

    private void add(BsonValue value, boolean allowsWinding) {
        if (!(value instanceof BsonDocument geometry)) {
            throw invalid("A GeoJSON geometry is a document with a type and coordinates");
        }
        String type = type(geometry);
        boolean wound = hasStrictWinding(geometry.get("crs"));
        if (wound && !(allowsWinding && type.equals("Polygon"))) {
            throw invalid("Strict winding is only for a Polygon in a query");
        }
        BsonValue coordinates = geometry.get("coordinates");
        switch (type) {
            case "Point" -> points.add(Position.leading(coordinates).onSphere());
            case "LineString" -> lines.add(line(coordinates));
            case "Polygon" -> polygons.add(polygon(coordinates, wound));
            case "MultiPoint" -> list(coordinates).forEach(point -> points.add(vertex(point)));
            case "MultiLineString" -> list(coordinates).forEach(line -> lines.add(line(line)));
            case "MultiPolygon" -> list(coordinates).forEach(polygon -> polygons.add(polygon(polygon, false)));
            case "GeometryCollection" -> list(geometry.get("geometries")).forEach(this::addMember);
            default -> throw invalid("Unknown GeoJSON type " + Values.show(geometry.get("type")));
        }
    }

    private void addMember(BsonValue member) {
        if (member instanceof BsonDocument geometry && type(geometry).equals("GeometryCollection")) {
            throw invalid("A GeometryCollection cannot hold another");
        }
        add(member, false);
    }

    private static boolean hasStrictWinding(@Nullable BsonValue system) {
        if (system == null) {
            return false;
        }
        if (system instanceof BsonDocument crs
                && type(crs).equals("name")
                && SYSTEM_NAME.get(crs) instanceof BsonString name
                && (SPHERE_SYSTEMS.contains(name.getValue()) || name.getValue().equals(STRICT_WINDING))) {
            return name.getValue().equals(STRICT_WINDING);
        }
        throw invalid("A crs is {type: 'name', properties: {name}} with the name EPSG:4326 or " + STRICT_WINDING);
    }

    private static S2Polyline line(@Nullable BsonValue coordinates) {
        List<S2Point> vertices = vertices(coordinates);
        if (vertices.size() < 2) {
            throw invalid("A line needs two different points");
        }
        for (int i = 1; i < vertices.size(); i++) {
            if (vertices.get(i).equalsPoint(S2Point.neg(vertices.get(i - 1)))) {
                throw invalid("A line cannot join two opposite points of the globe");
            }
        }
        return new S2Polyline(vertices);
    }

    private static S2Polygon polygon(@Nullable BsonValue coordinates, boolean wound) {
        List<S2Loop> rings = new ArrayList<>();
        for (BsonValue ring : list(coordinates)) {
            S2Loop loop = ring(ring);
            if (!wound) {
                loop.normalize();
            }
            if (!rings.isEmpty() && (wound || !rings.get(0).contains(loop))) {
                throw invalid("A polygon's later rings are holes inside its first, and strict winding allows none");
            }
            rings.add(loop);
        }
        S2Polygon polygon = wound ? new S2Polygon(rings.get(0)) : new S2Polygon(rings);
        if (!wound && (!polygon.isValid() || polygon.getLoops().stream().anyMatch(loop -> loop.depth() > 1))) {
            throw invalid("A polygon's rings cannot cross or share an edge, and a hole cannot hold another");
        }
        return polygon;
    }

    private static S2Loop ring(BsonValue coordinates) {
        List<S2Point> vertices = vertices(coordinates);
        if (vertices.size() < 4 || !vertices.get(0).equalsPoint(vertices.get(vertices.size() - 1))) {
            throw invalid("A ring has at least three different points and ends where it starts");
        }
        S2Loop loop = new S2Loop(vertices.subList(0, vertices.size() - 1));
        if (!loop.isValid()) {
            throw invalid("A ring cannot cross or touch itself");
        }
        return loop;
    }

    /** The points without immediate repeats. */
    private static List<S2Point> vertices(@Nullable BsonValue coordinates) {
        List<S2Point> vertices = new ArrayList<>();
        for (BsonValue position : list(coordinates)) {
            S2Point vertex = vertex(position);
            if (vertices.isEmpty() || !vertex.equalsPoint(vertices.get(vertices.size() - 1))) {
                vertices.add(vertex);
            }
        }
        return vertices;
    }

    private static S2Point vertex(BsonValue position) {
        return Position.leading(list(position)).onSphere();
    }

    private static BsonArray list(@Nullable BsonValue value) {
        if (value instanceof BsonArray array && !array.isEmpty()) {
            return array;
        }
        throw invalid("GeoJSON needs an array with something in it, not " + Values.show(value));
    }

    private static OstracaException invalid(String message) {
        return ErrorCode.BAD_VALUE.error(message);
    }
}

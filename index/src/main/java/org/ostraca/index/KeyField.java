package org.ostraca.index;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.geo.Grid;

/** One field of a key pattern. A geospatial one has a grid. */
record KeyField(
        FieldPath path,
        Kind kind,
        boolean descending,
        @Nullable Grid grid) {
    private static final String WILDCARD_PART = "$**";

    private static final int MAX_FIELDS = 32;
    private static final int MAX_DEGREES = 180;

    /** How a field's values become key bytes. */
    enum Kind {
        ORDERED,
        /** Stored like an ordered field: placement spreads the load, and a hash would only add collisions. */
        HASHED,
        WILDCARD,
        PLANE,
        SPHERE,
        TEXT,
        VECTOR
    }

    static List<KeyField> parseAll(BsonDocument options) {
        BsonDocument pattern = options.getDocument("key");
        if (pattern.isEmpty()) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error("An index needs at least one field in its key");
        }
        List<KeyField> fields = new ArrayList<>();
        pattern.forEach((name, type) -> fields.add(parse(name, type, options)));
        if (fields.size() > MAX_FIELDS) {
            throw IndexError.TOO_MANY_FIELDS.error("An index has at most " + MAX_FIELDS + " fields");
        }
        List<Kind> special = fields.stream()
                .map(KeyField::kind)
                .filter(kind -> kind != Kind.ORDERED)
                .toList();
        if (Set.copyOf(special).size() > 1) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error("One index cannot mix the kinds " + special);
        }
        if (special.contains(Kind.PLANE) && (special.size() > 1 || fields.get(0).kind() != Kind.PLANE)) {
            throw (special.size() > 1 ? IndexError.SECOND_PLANE_FIELD : IndexError.PLANE_FIELD_NOT_FIRST)
                    .error("Only the first field of an index can be '2d'");
        }
        if (special.size() > 1 && !special.contains(Kind.SPHERE) && !special.contains(Kind.VECTOR)) {
            throw (special.get(0) == Kind.HASHED ? IndexError.SECOND_HASHED_FIELD : IndexError.SECOND_WILDCARD_FIELD)
                    .error("An index has at most one hashed or wildcard field");
        }
        return List.copyOf(fields);
    }

    private static KeyField parse(String name, BsonValue type, BsonDocument options) {
        FieldPath path = FieldPath.of(name);
        boolean wildcard = path.part(path.size() - 1).equals(WILDCARD_PART);
        for (String part : path.parts().subList(0, path.size() - (wildcard ? 1 : 0))) {
            if (part.isEmpty() || (part.startsWith("$") && (path.size() == 1 || !FieldPath.isDbRefField(part)))) {
                throw ErrorCode.CANNOT_CREATE_INDEX.error(
                        "Cannot index '" + name + "': a field name is empty or starts with '$'");
            }
        }
        if (Numbers.isNumber(type) && !Numbers.isZero(type) && !Numbers.isNaN(type)) {
            boolean descending = Numbers.compare(type, new BsonInt32(0)) < 0;
            return new KeyField(path, wildcard ? Kind.WILDCARD : Kind.ORDERED, descending, null);
        }
        String named = type instanceof BsonString text ? text.getValue() : "";
        if (named.equals("hashed") && !wildcard) {
            return new KeyField(path, Kind.HASHED, false, null);
        }
        if (named.equals("text")) {
            return new KeyField(path, Kind.TEXT, false, null);
        }
        if (List.of(VectorOptions.AZURE_KEY, VectorOptions.ATLAS_KEY).contains(named) && !wildcard) {
            return new KeyField(path, Kind.VECTOR, false, null);
        }
        if (named.equals("2dsphere") && !wildcard) {
            return new KeyField(path, Kind.SPHERE, false, Grid.sphere());
        }
        if (named.equals("2d") && !wildcard) {
            return new KeyField(path, Kind.PLANE, false, plane(options));
        }
        if (named.equals("wildcard") && !wildcard) {
            throw IndexError.WILDCARD_AS_TYPE.error("A wildcard index is written {'" + name + ".$**': 1}");
        }
        throw ErrorCode.CANNOT_CREATE_INDEX.error("Cannot index '" + name + "' as " + Values.show(type)
                + ": Ostraca's indexes take 1, -1, 'hashed', 'text', '2d', '2dsphere' or 'cosmosSearch'");
    }

    /** The option {@code bits} tunes MongoDB's grid and changes no result, so it is only checked. */
    private static Grid plane(BsonDocument options) {
        double min = planeMin(options);
        double max = planeMax(options);
        int bits = options.getNumber("bits", new BsonInt32(1)).intValue();
        if (bits < 1 || bits > Integer.SIZE || !(min < max) || Double.isInfinite(max - min)) {
            throw ErrorCode.INVALID_OPTIONS.error("A 2d index has 1 to 32 bits, and a finite min below a finite max");
        }
        return Grid.plane(min, max);
    }

    static double planeMin(BsonDocument options) {
        return options.getNumber("min", new BsonInt32(-MAX_DEGREES)).doubleValue();
    }

    static double planeMax(BsonDocument options) {
        return options.getNumber("max", new BsonInt32(MAX_DEGREES)).doubleValue();
    }

    byte[] directed(byte[] ascending) {
        return descending ? KeyEncoding.invert(ascending) : ascending;
    }
}

package org.ostraca.query.stage;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Objects;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.geo.Near;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.Operands;

/** A parsed {@code $geoNear}. */
public final class GeoNearSpec {

    private final Arguments arguments;
    private final QueryContext context;
    private final BsonDocument condition = new BsonDocument();
    private final BsonDocument query;
    private final FieldPath distanceField;
    private final @Nullable FieldPath placeField;
    private final @Nullable FieldPath key;
    private final double multiplier;

    public GeoNearSpec(BsonValue spec, QueryContext context) {
        this.context = context;
        arguments = Arguments.of(
                "$geoNear",
                spec.isArray() ? new BsonDocument() : spec,
                Problem.NOT_OBJECT,
                ErrorCode.BAD_VALUE,
                "near",
                "distanceField",
                "spherical",
                "minDistance",
                "maxDistance",
                "query",
                "distanceMultiplier",
                "includeLocs",
                "uniqueDocs",
                "key");
        BsonValue near = constant(arguments.require("near", Problem.NO_NEAR), Problem.NEAR_VARIES, "near");
        distanceField = path(
                "distanceField",
                arguments.require("distanceField", Problem.NO_DISTANCE_FIELD),
                Problem.DISTANCE_FIELD_TYPE);
        placeField = arguments.has("includeLocs")
                ? path("includeLocs", arguments.get("includeLocs"), Problem.PLACE_FIELD_TYPE)
                : null;
        if (new BsonString("").equals(arguments.get("key"))) {
            throw ErrorCode.BAD_VALUE.error(arguments.describe("key") + " cannot be empty");
        }
        key = arguments.has("key") ? path("key", arguments.get("key"), ErrorCode.TYPE_MISMATCH) : null;
        multiplier = nonNegative("distanceMultiplier", arguments.fields().get("distanceMultiplier", new BsonInt32(1)));
        query = Operands.document(
                arguments.fields().get("query", RawDocument.EMPTY),
                ErrorCode.TYPE_MISMATCH,
                arguments.describe("query"));
        Filter.forMatch(query, context);
        limit("minDistance", Problem.MIN_VARIES);
        limit("maxDistance", Problem.MAX_VARIES);
        if (near != null) {
            if (!near.isArray() && !near.isDocument()) {
                throw Operands.mismatch(Problem.NEAR_TYPE, arguments.describe("near"), "a point", near);
            }
            String operator = Values.isTruthy(arguments.get("spherical")) ? "$nearSphere" : "$near";
            Near.parse(operator, condition.append(operator, near));
        }
    }

    private FieldPath path(String name, @Nullable BsonValue value, Coded notString) {
        FieldPath path = FieldPath.parse(Operands.string(value, notString, arguments.describe(name)));
        if (path.size() >= BsonLimits.MAX_DEPTH) {
            throw Problem.TOO_DEEP.error(arguments.describe(name) + " has too many parts for a document");
        }
        return path;
    }

    /** Null while the variables of an enclosing {@code $lookup} have no values. */
    private @Nullable BsonValue constant(BsonValue spec, Coded varies, String name) {
        Expression expression = Expression.parse(spec, context);
        if (expression.isConstant()) {
            return Values.orNull(expression.constant());
        }
        if (context.variables().containsValue(QueryContext.UNBOUND)) {
            return null;
        }
        throw varies.error(arguments.describe(name) + " cannot depend on a document");
    }

    private void limit(String name, Coded varies) {
        BsonValue limit = arguments.has(name) ? constant(arguments.require(name), varies, name) : null;
        if (limit != null) {
            condition.put("$" + name, new BsonDouble(Math.min(nonNegative(name, limit), Double.MAX_VALUE)));
        }
    }

    private double nonNegative(String name, BsonValue value) {
        double number = Numbers.toDouble(Operands.number(value, ErrorCode.TYPE_MISMATCH, arguments.describe(name)));
        if (!(number >= 0)) {
            throw ErrorCode.BAD_VALUE.error(arguments.describe(name) + " is zero or more");
        }
        return number;
    }

    /** The search, as the filter of a find. */
    public BsonDocument filter() {
        BsonDocument near = new BsonDocument((key != null ? key : indexedField()).toString(), condition);
        return query.isEmpty() ? near : Shorthands.call("$and", near, query);
    }

    /** The field of the one 2d index, or else of the one 2dsphere index. */
    private FieldPath indexedField() {
        for (boolean onPlane : List.of(true, false)) {
            List<FieldPath> fields = context.indexes().stream()
                    .filter(index -> !index.hidden())
                    .map(index -> index.placeField(onPlane))
                    .filter(Objects::nonNull)
                    .toList();
            if (fields.size() > 1) {
                throw ErrorCode.INDEX_NOT_FOUND.error("Several indexes could serve $geoNear: name a field in 'key'");
            }
            if (fields.size() == 1) {
                return fields.get(0);
            }
        }
        throw ErrorCode.INDEX_NOT_FOUND.error("$geoNear needs a 2d or 2dsphere index");
    }

    /** Copies what the search found from the document's metadata into its fields. */
    public BsonDocument measure(BsonDocument document) {
        double distance = Numbers.toDouble(
                requireNonNull(Metadata.GEO_NEAR_DISTANCE.path().get(document)));
        BsonDocument measured = distanceField.with(document, new BsonDouble(distance * multiplier));
        return placeField == null
                ? measured
                : placeField.with(measured, Metadata.GEO_NEAR_POINT.path().get(document));
    }

    private enum Problem implements Coded {
        NOT_OBJECT(10065),
        DISTANCE_FIELD_TYPE(16606),
        PLACE_FIELD_TYPE(16607),
        NO_DISTANCE_FIELD(25278),
        NO_NEAR(5860400),
        NEAR_TYPE(5860401),
        NEAR_VARIES(5860402),
        TOO_DEEP(5984700),
        MIN_VARIES(7555701),
        MAX_VARIES(7555702);

        private final int code;

        Problem(int code) {
            this.code = code;
        }

        @Override
        public int code() {
            return code;
        }
    }
}

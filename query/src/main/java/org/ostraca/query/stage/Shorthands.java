package org.ostraca.query.stage;

import java.util.Comparator;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.group.Grouping;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** Stages that stand for other stages. Expanding them lets shards do their grouping too. */
final class Shorthands {

    private Shorthands() {}

    /** The stages that this one stands for, or null if it is not a shorthand. */
    static @Nullable List<BsonDocument> expand(String name, BsonValue spec, QueryContext context) {
        return switch (name) {
            case "$count" -> count(spec);
            case "$sortByCount" -> sortByCount(spec);
            case "$bucket" -> bucket(spec, context);

            case "$fill" -> Fill.expand(spec);
            default -> null;
        };
    }

    static BsonDocument counter() {
        return new BsonDocument("$sum", new BsonInt32(1));
    }

    private static List<BsonDocument> count(BsonValue spec) {
        String field = Operands.string(spec, Problem.COUNT_NOT_STRING, "The argument of $count");
        Coded problem = null;
        if (field.isEmpty()) {
            problem = Problem.COUNT_EMPTY;
        } else if (field.startsWith("$")) {
            problem = Problem.COUNT_DOLLAR;
        } else if (field.indexOf(0) >= 0) {
            problem = Problem.COUNT_NULL_BYTE;
        } else if (field.contains(".")) {
            problem = Problem.COUNT_DOT;
        } else if (field.equals("_id")) {
            problem = Problem.SECOND_ID;
        }
        if (problem != null) {
            throw problem.error("$count takes a plain field name other than _id, not '" + field + "'");
        }
        return List.of(
                new BsonDocument("$group", new BsonDocument("_id", BsonNull.VALUE).append(field, counter())),
                new BsonDocument("$project", new BsonDocument("_id", BsonBoolean.FALSE)));
    }

    private static List<BsonDocument> sortByCount(BsonValue spec) {
        if (!Grouping.isComputed(spec)) {
            Coded problem = spec.isDocument()
                    ? Problem.BY_COUNT_OBJECT
                    : spec.isString() ? Problem.BY_COUNT_STRING : Problem.BY_COUNT_TYPE;
            throw Operands.mismatch(problem, "The argument of $sortByCount", "a field path or an operator", spec);
        }
        return List.of(
                new BsonDocument("$group", new BsonDocument("_id", spec).append("count", counter())),
                new BsonDocument("$sort", new BsonDocument("count", new BsonInt32(-1))));
    }

    private static List<BsonDocument> bucket(BsonValue spec, QueryContext context) {
        Arguments arguments = Arguments.of(
                "$bucket",
                spec,
                Problem.BUCKET_NOT_OBJECT,
                Problem.BUCKET_UNKNOWN,
                "groupBy",
                "boundaries",
                "default",
                "output");
        BsonValue groupBy = arguments.get("groupBy");
        if (groupBy != null && !Grouping.isComputed(groupBy)) {
            throw Operands.mismatch(
                    Problem.GROUP_BY_LITERAL, arguments.describe("groupBy"), "a field path or an operator", groupBy);
        }
        List<BsonValue> bounds = boundaries(arguments.require("boundaries", Problem.BUCKET_INCOMPLETE), context);
        BsonValue key = arguments.require("groupBy", Problem.BUCKET_INCOMPLETE);
        BsonArray branches = new BsonArray();
        for (int i = 1; i < bounds.size(); i++) {
            BsonValue lower = new BsonDocument("$literal", bounds.get(i - 1));
            BsonValue upper = new BsonDocument("$literal", bounds.get(i));
            branches.add(new BsonDocument("case", call("$and", call("$gte", key, lower), call("$lt", key, upper)))
                    .append("then", lower));
        }
        BsonDocument choice = new BsonDocument("branches", branches);
        if (arguments.has("default")) {
            BsonValue fallback = constant(arguments.require("default"), context, Problem.DEFAULT_NOT_CONSTANT);
            Comparator<BsonValue> order = BsonOrder.comparator(context.collation());
            if (order.compare(fallback, bounds.get(0)) >= 0
                    && order.compare(fallback, bounds.get(bounds.size() - 1)) < 0) {
                throw Problem.DEFAULT_INSIDE.error("The default of $bucket must lie outside its boundaries");
            }
            choice.put("default", new BsonDocument("$literal", fallback));
        }
        BsonDocument group = new BsonDocument("_id", new BsonDocument("$switch", choice));
        BsonDocument output = Operands.document(
                arguments.fields().get("output", new BsonDocument("count", counter())),
                Problem.OUTPUT_NOT_OBJECT,
                arguments.describe("output"));
        if (output.containsKey("_id")) {
            throw Problem.SECOND_ID.error("The output of $bucket cannot name _id");
        }
        group.putAll(output);
        return List.of(
                new BsonDocument("$group", group),
                new BsonDocument("$sort", new BsonDocument("_id", new BsonInt32(1))));
    }

    private static List<BsonValue> boundaries(BsonValue spec, QueryContext context) {
        List<BsonValue> bounds = Operands.array(spec, Problem.BOUNDS_NOT_ARRAY, "'boundaries' of $bucket").stream()
                .map(bound -> constant(bound, context, Problem.BOUND_NOT_CONSTANT))
                .toList();
        if (bounds.size() < 2) {
            throw Problem.TOO_FEW_BOUNDS.error("$bucket needs at least two boundaries");
        }
        for (int i = 1; i < bounds.size(); i++) {
            if (BsonOrder.rank(bounds.get(i - 1)) != BsonOrder.rank(bounds.get(i))) {
                throw Problem.MIXED_BOUNDS.error("The boundaries of $bucket must be of one type");
            }
            if (BsonOrder.compare(bounds.get(i - 1), bounds.get(i), context.collation()) >= 0) {
                throw Problem.UNSORTED_BOUNDS.error("The boundaries of $bucket must ascend");
            }
        }
        return bounds;
    }

    private static BsonValue constant(BsonValue spec, QueryContext context, Coded problem) {
        BsonValue value = Expression.parse(spec, context).constant();
        if (value == null) {
            throw problem.error("$bucket needs a constant, not " + Values.show(spec));
        }
        return value;
    }

    static BsonDocument call(String operator, BsonValue... operands) {
        return new BsonDocument(operator, new BsonArray(List.of(operands)));
    }

    private enum Problem implements Coded {
        SECOND_ID(15948),
        BY_COUNT_OBJECT(40147),
        BY_COUNT_STRING(40148),
        BY_COUNT_TYPE(40149),
        COUNT_NOT_STRING(40156),
        COUNT_EMPTY(40157),
        COUNT_DOLLAR(40158),
        COUNT_NULL_BYTE(40159),
        COUNT_DOT(40160),
        BOUND_NOT_CONSTANT(40191),
        TOO_FEW_BOUNDS(40192),
        MIXED_BOUNDS(40193),
        UNSORTED_BOUNDS(40194),
        DEFAULT_NOT_CONSTANT(40195),
        OUTPUT_NOT_OBJECT(40196),
        BUCKET_UNKNOWN(40197),
        BUCKET_INCOMPLETE(40198),
        DEFAULT_INSIDE(40199),
        BOUNDS_NOT_ARRAY(40200),
        BUCKET_NOT_OBJECT(40201),
        GROUP_BY_LITERAL(40202);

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

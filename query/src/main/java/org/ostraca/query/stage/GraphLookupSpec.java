package org.ostraca.query.stage;

import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** A parsed {@code $graphLookup}. */
public record GraphLookupSpec(
        Foreign from,
        Expression start,
        FieldPath connectFrom,
        FieldPath connectTo,
        FieldPath as,
        long maxDepth,
        @Nullable FieldPath depthField,
        BsonDocument restriction) {
    public static GraphLookupSpec parse(BsonValue spec, QueryContext context) {
        Arguments arguments = Arguments.of(
                "$graphLookup",
                spec,
                ErrorCode.FAILED_TO_PARSE,
                Problem.UNKNOWN,
                "from",
                "startWith",
                "connectFromField",
                "connectToField",
                "as",
                "maxDepth",
                "depthField",
                "restrictSearchWithMatch");
        Foreign from = Foreign.parse(arguments.require("from", ErrorCode.FAILED_TO_PARSE), arguments.describe("from"));
        BsonValue depth = Operands.number(
                arguments.fields().get("maxDepth", new BsonInt64(Long.MAX_VALUE)),
                Problem.DEPTH_NOT_NUMBER,
                arguments.describe("maxDepth"));
        if (Numbers.truncate(depth) < 0) {
            throw Problem.DEPTH_NEGATIVE.error("'maxDepth' of $graphLookup cannot be negative");
        }
        BsonDocument restriction = Operands.document(
                arguments.fields().get("restrictSearchWithMatch", new BsonDocument()),
                Problem.RESTRICTION_NOT_OBJECT,
                arguments.describe("restrictSearchWithMatch"));
        Filter.parse(restriction, context);
        return new GraphLookupSpec(
                from,
                Expression.parse(arguments.require("startWith", Problem.INCOMPLETE), context),
                path(arguments, "connectFromField"),
                path(arguments, "connectToField"),
                path(arguments, "as"),
                Operands.int64(depth, Problem.DEPTH_NOT_WHOLE, arguments.describe("maxDepth")),
                arguments.has("depthField") ? path(arguments, "depthField") : null,
                restriction);
    }

    private static FieldPath path(Arguments arguments, String name) {
        String path = Operands.string(
                arguments.require(name, Problem.INCOMPLETE), Problem.NOT_STRING, arguments.describe(name));
        if (path.isEmpty() && !name.equals("depthField")) {
            throw Problem.INCOMPLETE.error(arguments.describe(name) + " cannot be empty");
        }
        return FieldPath.parse(path);
    }

    private enum Problem implements Coded {
        DEPTH_NOT_NUMBER(40100),
        DEPTH_NEGATIVE(40101),
        DEPTH_NOT_WHOLE(40102),
        NOT_STRING(40103),
        UNKNOWN(40104),
        INCOMPLETE(40105),
        RESTRICTION_NOT_OBJECT(40185);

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

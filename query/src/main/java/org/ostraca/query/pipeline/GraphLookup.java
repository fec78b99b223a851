package org.ostraca.query.pipeline;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.MemoryBudget;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.ValueKey;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.value.Arguments;
import org.ostraca.query.value.Operands;

/** {@code $graphLookup}: a breadth-first search that asks the other collection once for each level. */
record GraphLookup(
        Foreign from,
        Expression start,
        FieldPath connectFrom,
        FieldPath connectTo,
        FieldPath as,
        long maxDepth,
        @Nullable FieldPath depthField,
        BsonDocument restriction,
        Setting setting) {
    static Stage parse(BsonValue spec, Setting setting) {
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
        Filter.parse(restriction, setting.context());
        GraphLookup lookup = new GraphLookup(
                from,
                setting.expression(arguments.require("startWith", Problem.INCOMPLETE)),
                path(arguments, "connectFromField"),
                path(arguments, "connectToField"),
                path(arguments, "as"),
                Operands.int64(depth, Problem.DEPTH_NOT_WHOLE, arguments.describe("maxDepth")),
                arguments.has("depthField") ? path(arguments, "depthField") : null,
                restriction,
                setting);
        return Stage.onRouter(Stage.mapping(document -> lookup.as.with(document, lookup.search(document))));
    }

    private static FieldPath path(Arguments arguments, String name) {
        String path = Operands.string(
                arguments.require(name, Problem.INCOMPLETE), Problem.NOT_STRING, arguments.describe(name));
        if (path.isEmpty() && !name.equals("depthField")) {
            throw Problem.INCOMPLETE.error(arguments.describe(name) + " cannot be empty");
        }
        return FieldPath.parse(path);
    }

    private BsonArray search(BsonDocument document) {
        QueryContext context = setting.context();
        MemoryBudget memory = new MemoryBudget("$graphLookup", Problem.TOO_LARGE);
        Set<ValueKey> asked = new HashSet<>();
        Set<ValueKey> visited = new HashSet<>();
        BsonArray reached = new BsonArray();
        BsonValue first = start.evaluate(document);
        List<BsonValue> frontier =
                first instanceof BsonArray array ? array : first == null ? List.of() : List.of(first);
        for (long depth = 0; depth <= maxDepth; depth++) {
            List<BsonValue> fresh = frontier.stream()
                    .filter(value -> asked.add(ValueKey.of(value, context.collation())))
                    .toList();
            if (fresh.isEmpty()) {
                break;
            }
            frontier = new ArrayList<>();
            List<BsonDocument> stages = List.of(
                    new BsonDocument("$match", Foreign.equalToAny(connectTo, fresh)),
                    new BsonDocument("$match", restriction));
            for (BsonDocument match :
                    Foreign.read(from, stages, context, setting).toList(memory, context)) {
                if (visited.add(ValueKey.of(match.get("_id", match), Collation.SIMPLE))) {
                    reached.add(depthField == null ? match : depthField.with(match, new BsonInt64(depth)));
                    frontier.addAll(connectFrom.valuesIn(match));
                } else {
                    memory.add(-MemoryBudget.sizeOf(match));
                }
            }
        }
        return reached;
    }

    private enum Problem implements Coded {
        TOO_LARGE(40099),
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

package org.ostraca.query.filter;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.SearchIndex;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.expression.Term;
import org.ostraca.query.text.TextFields;
import org.ostraca.query.text.TextSearch;
import org.ostraca.query.value.Effects;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.Operands;
import org.ostraca.query.value.PathSet;
import org.ostraca.script.Script;

/** Reads the level of a filter that holds field names and operators such as {@code $or}. */
final class ClauseParser {
    /** Where a filter stands, which decides the operators that it may use. */
    enum Place {
        FIND,
        MATCH,
        TOP,
        ELEMENT,
        PLAIN,
        PLAIN_ELEMENT;

        boolean isPlain() {
            return this == PLAIN || this == PLAIN_ELEMENT;
        }

        boolean isElement() {
            return this == ELEMENT || this == PLAIN_ELEMENT;
        }
    }

    static final Set<String> OPERATORS = Set.of(
            "$and",
            "$or",
            "$nor",
            "$expr",
            "$jsonSchema",
            "$comment",
            "$alwaysTrue",
            "$alwaysFalse",
            "$sampleRate",
            "$where",
            "$text");

    private final QueryContext context;
    private final Place place;

    ClauseParser(QueryContext context, Place place) {
        this.context = context;
        this.place = place;
    }

    Clause parse(BsonDocument filter) {
        List<Clause> clauses = new ArrayList<>(2);
        // A script sees only the documents that pass the rest.
        List<Clause> last = new ArrayList<>(0);
        for (Map.Entry<String, BsonValue> field : filter.entrySet()) {
            String name = field.getKey();
            if (FieldPath.isOperator(name)) {
                (name.equals("$where") ? last : clauses).add(operator(name, field.getValue()));
            } else {
                clauses.add(new OperatorParser(context, place, path(name)).condition(field.getValue()));
            }
        }
        clauses.addAll(last);
        return Clause.allOf(clauses);
    }

    private static FieldPath path(String name) {
        FieldPath path = FieldPath.of(name);
        if (path.size() > BsonLimits.MAX_DEPTH) {
            throw ErrorCode.BAD_VALUE.error("A field path has at most " + BsonLimits.MAX_DEPTH + " parts");
        }
        return path;
    }

    private Clause operator(String name, BsonValue operand) {
        return switch (name) {
            case "$and" -> Clause.allOf(branches(name, operand));
            case "$or" -> Clause.anyOf(branches(name, operand));
            case "$nor" -> new Clause.Not(Clause.anyOf(branches(name, operand)));
            case "$comment" -> Clause.always();
            case "$alwaysTrue" -> constant(name, operand, Clause.always());
            case "$alwaysFalse" -> constant(name, operand, Clause.never());
            case "$expr" -> expression(operand);
            case "$jsonSchema" -> schema(operand);
            case "$sampleRate" -> sample(operand);
            case "$where" -> where(operand);
            case "$text" -> text(operand);
            default ->
                throw ErrorCode.BAD_VALUE.error("Unknown top-level operator " + name
                        + ": for a field whose name starts with '$', use $getField in $expr");
        };
    }

    private Clause where(BsonValue operand) {
        if (place != Place.FIND) {
            throw ErrorCode.BAD_VALUE.error("$where is not allowed in this kind of filter: use $expr");
        }
        Script script = context.script(Operands.code(
                operand,
                operand.isJavaScriptWithScope() ? FilterError.WHERE_WITH_SCOPE : ErrorCode.BAD_VALUE,
                "$where"));
        if (script.source().isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("$where cannot be empty");
        }
        return new Clause.Whole(
                new Effects(PathSet.ALL, true, true),
                document -> script.test(context.scriptHost(), Metadata.without(document)));
    }

    private Clause text(BsonValue operand) {
        if (place != Place.FIND && place != Place.MATCH) {
            throw ErrorCode.BAD_VALUE.error("$text searches a collection, so it is not allowed in this kind of filter");
        }
        TextFields fields = context.indexes().stream()
                .map(SearchIndex::textFields)
                .filter(Objects::nonNull)
                .findAny()
                .orElse(null);
        return new Clause.Text(new TextSearch(operand, fields));
    }

    private List<Clause> branches(String name, BsonValue operand) {
        if (!(operand instanceof BsonArray array)
                || array.isEmpty()
                || !array.stream().allMatch(BsonValue::isDocument)) {
            throw ErrorCode.BAD_VALUE.error(name + " takes an array of one or more filters");
        }
        return array.stream().map(branch -> parse(branch.asDocument())).toList();
    }

    private static Clause constant(String name, BsonValue operand, Clause result) {
        if (!Numbers.isLong(operand) || Numbers.truncate(operand) != 1) {
            throw ErrorCode.FAILED_TO_PARSE.error(name + " takes the number 1");
        }
        return result;
    }

    private Clause expression(BsonValue operand) {
        requireWholeDocument("$expr");
        Expression expression = Expression.parse(operand, context);
        Term term = expression.term();
        if (term instanceof Term.Call call
                && (call.operator().equals("$and") || call.operator().equals("$or"))
                && operand.asDocument().get(call.operator()) instanceof BsonArray operands) {
            List<Clause> parts = operands.stream().map(this::expression).toList();
            return call.operator().equals("$and") ? Clause.allOf(parts) : Clause.anyOf(parts);
        }
        return new Clause.Whole(
                term,
                term.effects(),
                document -> Values.isTruthy(expression.evaluate(document)),
                PathComparisons.restate(term, context.collation()));
    }

    private Clause schema(BsonValue operand) {
        refuseIfPlain("$jsonSchema");
        Predicate<BsonValue> schema = JsonSchema.parse("$jsonSchema", operand, context);
        return new Clause.Whole(Effects.reading(PathSet.ALL), document -> schema.test(Metadata.without(document)));
    }

    private Clause sample(BsonValue operand) {
        requireWholeDocument("$sampleRate");
        double rate = Numbers.isNumber(operand) ? Numbers.toDouble(operand) : Double.NaN;
        if (!(rate >= 0 && rate <= 1)) {
            throw ErrorCode.BAD_VALUE.error("$sampleRate takes a number from 0 to 1");
        }
        return new Clause.Whole(
                new Effects(PathSet.NONE, true, false),
                document -> context.env().random().nextDouble() < rate);
    }

    private void requireWholeDocument(String name) {
        if (place.isElement()) {
            throw ErrorCode.BAD_VALUE.error(name + " applies to the whole document, so not inside $elemMatch");
        }
        refuseIfPlain(name);
    }

    private void refuseIfPlain(String name) {
        if (place.isPlain()) {
            throw ErrorCode.QUERY_FEATURE_NOT_ALLOWED.error(name + " is not allowed in this kind of filter");
        }
    }
}

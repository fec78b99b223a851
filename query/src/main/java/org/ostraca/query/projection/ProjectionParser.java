package org.ostraca.query.projection;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.expression.Term;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.projection.Projection.Mode;

/** Reads the specification of a find's projection or of {@code $project}, and works out if it includes or excludes. */
final class ProjectionParser {
    private static final String ID = "_id";

    /** Null for {@code $project}, which has none of find's array operators. */
    private final @Nullable Filter filter;

    private final QueryContext context;
    private final Level root = new Level();
    private @Nullable Mode mode;
    private @Nullable Boolean includesId;
    private @Nullable MatchedElement positional;
    private boolean hasSlice;
    private boolean hasMetadata;
    private boolean hasElementMatch;

    ProjectionParser(@Nullable Filter filter, QueryContext context) {
        this.filter = filter;
        this.context = context;
    }

    Projection parse(BsonDocument spec) {
        spec.forEach(this::field);
        boolean includesByDefault =
                Boolean.TRUE.equals(includesId) || (hasElementMatch && !hasSlice) || (hasMetadata && filter == null);
        Mode decided = mode != null ? mode : includesByDefault ? Mode.INCLUDE : Mode.EXCLUDE;
        if (includesId != null && includesId != (decided == Mode.INCLUDE)) {
            root.remove(ID);
        } else if (decided == Mode.INCLUDE && !root.has(ID)) {
            root.add(FieldPath.of(ID), Rule.NAMED);
        }
        return new Projection(root, decided, positional);
    }

    private void field(String name, BsonValue value) {
        if (name.contains(".$.")) {
            throw ProjectionError.POSITIONAL_NOT_LAST.error("In a projection, '$' can only end a path: " + name);
        }
        if (name.endsWith(".$")) {
            positional(name.substring(0, name.length() - ".$".length()), value);
        } else if (value instanceof BsonDocument nested) {
            document(name.equals(Projection.RECORD_ID) ? FieldPath.of(name) : FieldPath.parse(name), nested);
        } else if (isFlag(value)) {
            flag(FieldPath.parse(name), Values.isTruthy(value));
        } else {
            FieldPath path = FieldPath.parse(name);
            decide(Mode.INCLUDE, ProjectionError.LITERAL_IN_EXCLUSION, path);
            root.add(path, new Rule.Computed(Expression.parse(value, context)));
        }
    }

    private static boolean isFlag(BsonValue value) {
        return value.isBoolean() || Numbers.isNumber(value);
    }

    private void flag(FieldPath path, boolean include) {
        root.add(path, Rule.NAMED);
        if (path.toString().equals(ID)) {
            includesId = include;
        } else if (include) {
            decide(Mode.INCLUDE, ProjectionError.INCLUSION_IN_EXCLUSION, path);
        } else {
            decide(Mode.EXCLUDE, ProjectionError.EXCLUSION_IN_INCLUSION, path);
        }
    }

    private void decide(Mode wanted, Coded conflict, FieldPath path) {
        if (mode != null && mode != wanted) {
            throw conflict.error("A projection either excludes fields or includes and computes them (_id aside), and '"
                    + path + "' does the other");
        }
        mode = wanted;
    }

    private void positional(String name, BsonValue value) {
        if (value.isDocument()) {
            throw ProjectionError.POSITIONAL_WITH_DOCUMENT.error("'" + name + ".$' takes 1 or true, not a document");
        }
        if (!isFlag(value)) {
            throw ProjectionError.POSITIONAL_WITH_LITERAL.error("'" + name + ".$' takes 1 or true");
        }
        if (filter == null) {
            throw ProjectionError.POSITIONAL_IN_PIPELINE.error("Only find has the positional '$': use $filter");
        }
        if (!Values.isTruthy(value)) {
            throw ProjectionError.POSITIONAL_EXCLUSION.error("The positional '$' cannot exclude");
        }
        if (positional != null) {
            throw ProjectionError.SECOND_POSITIONAL.error("A projection has at most one positional '$'");
        }
        if (hasElementMatch) {
            throw ProjectionError.POSITIONAL_AFTER_ELEM_MATCH.error("A projection has '$' or $elemMatch, not both");
        }
        FieldPath path = FieldPath.parse(name);
        root.add(path, Rule.NAMED);
        decide(Mode.INCLUDE, ProjectionError.INCLUSION_IN_EXCLUSION, path);
        positional = new MatchedElement(path, filter);
    }

    private void document(FieldPath path, BsonDocument nested) {
        if (nested.isEmpty()) {
            throw ProjectionError.EMPTY_NESTED.error("'" + path + "' is an empty document: use {$literal: {}}");
        }
        String first = nested.getFirstKey();
        if (nested.size() > 1 || !FieldPath.isOperator(first)) {
            nested.forEach((name, value) -> {
                if (FieldPath.isOperator(name) || name.isEmpty()) {
                    FieldPath.parse(name);
                }
                field(path + "." + name, value);
            });
            return;
        }
        BsonValue operand = requireNonNull(nested.get(first));
        Rule slice = filter != null && first.equals("$slice") ? slice(operand) : null;
        if (slice != null) {
            hasSlice = true;
            // After a collision MongoDB reads it again as the expression of that name, and reports what that gives.
            if (mode == Mode.EXCLUDE) {
                root.add(path, slice, ProjectionError.EXPRESSION_IN_EXCLUSION, ProjectionError.EXPRESSION_IN_EXCLUSION);
            } else if (!operand.isArray()) {
                root.add(path, slice, ProjectionError.SLICE_COLLIDES, ProjectionError.SLICE_COLLIDES);
            } else {
                root.add(path, slice);
            }
        } else if (filter != null && first.equals("$elemMatch")) {
            root.add(path, elementMatch(path, operand));
        } else {
            root.add(path, expression(nested));
            if (first.equals("$meta")) {
                hasMetadata = true;
            } else {
                decide(Mode.INCLUDE, ProjectionError.EXPRESSION_IN_EXCLUSION, path);
            }
        }
    }

    private Rule expression(BsonDocument operator) {
        String name = operator.getFirstKey();
        if (!Expression.isOperator(name) && !name.equals("$elemMatch")) {
            throw ProjectionError.UNKNOWN_OPERATOR.error("There is no expression operator " + name);
        }
        return new Rule.Computed(Expression.parse(operator, context));
    }

    /** Find's own {@code $slice}, or null if the operand can only be meant for the expression of that name. */
    private static @Nullable Rule slice(BsonValue operand) {
        if (Numbers.isNumber(operand)) {
            long count = clamp(operand);
            return new Rule.Slice(Math.min(count, 0), Math.abs(count));
        }
        if (operand instanceof BsonArray pair
                && pair.size() == 2
                && pair.stream().allMatch(Numbers::isNumber)
                && clamp(pair.get(1)) > 0) {
            return new Rule.Slice(clamp(pair.get(0)), clamp(pair.get(1)));
        }
        return null;
    }

    private static long clamp(BsonValue number) {
        return Math.max(Integer.MIN_VALUE, Math.min(Integer.MAX_VALUE, Numbers.truncate(number)));
    }

    private Rule elementMatch(FieldPath path, BsonValue condition) {
        if (!condition.isDocument()) {
            throw ProjectionError.ELEM_MATCH_NOT_DOCUMENT.error("$elemMatch takes a document");
        }
        if (path.size() > 1) {
            throw ProjectionError.NESTED_ELEM_MATCH.error("$elemMatch projects only top-level fields, not " + path);
        }
        if (positional != null) {
            throw ProjectionError.ELEM_MATCH_AFTER_POSITIONAL.error("A projection has '$' or $elemMatch, not both");
        }
        hasElementMatch = true;
        String name = path.toString();
        Filter test = Filter.parsePlain(new BsonDocument(name, new BsonDocument("$elemMatch", condition)), context);
        return new Rule.Computed(
                document -> {
                    int position = test.matchedPosition(document);
                    return position < 0
                            ? null
                            : new BsonArray(List.of(document.getArray(name).get(position)));
                },
                new Term.Field(path));
    }
}

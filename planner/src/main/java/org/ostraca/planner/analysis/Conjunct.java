package org.ostraca.planner.analysis;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.query.value.PathSet;

/** One of the conditions that a filter joins with "and", as a filter of its own. */
public record Conjunct(BsonDocument source, Clause clause) {

    private static final Set<String> LOGICAL = Set.of("$and", "$or", "$nor");

    /** With these, an expression can read the document without a path that starts with one dollar sign. */
    private static final Set<String> INDIRECT = Set.of("$getField", "CURRENT");

    /** In the order in which they are tested. */
    public static List<Conjunct> allIn(BsonDocument filter, ParseCache parsed) {
        List<BsonDocument> parts = new ArrayList<>();
        filter.forEach((name, value) -> split(name, value, parts));
        if (parts.size() == 1) {
            return List.of(new Conjunct(parts.get(0), parsed.filter(filter).root()));
        }
        return parts.stream()
                .map(part -> new Conjunct(part, parsed.filter(part).root()))
                .toList();
    }

    private static void split(String name, BsonValue value, List<BsonDocument> parts) {
        if (name.equals("$and")) {
            value.asArray().forEach(branch -> branch.asDocument()
                    .forEach((inner, condition) -> split(inner, condition, parts)));
        } else if (name.equals("$expr")
                && value instanceof BsonDocument call
                && call.get("$and") instanceof BsonArray operands
                && !operands.isEmpty()) {
            operands.forEach(operand -> split(name, operand, parts));
        } else {
            parts.add(new BsonDocument(name, value));
        }
    }

    /** The filter that tests these in turn. There must be one at least. */
    public static BsonDocument join(List<BsonDocument> filters) {
        return filters.size() == 1 ? filters.get(0) : new BsonDocument("$and", new BsonArray(filters));
    }

    /** The same condition on other paths, or null if the function has none for one of them. */
    public @Nullable BsonDocument renamed(Function<FieldPath, @Nullable FieldPath> rename) {
        PathSet reads = clause.effects().reads();
        if (reads.isAll()) {
            return null;
        }
        return reads.paths().stream().allMatch(path -> path.equals(rename.apply(path)))
                ? source
                : renamed(source, rename);
    }

    private static @Nullable BsonDocument renamed(
            BsonDocument filter, Function<FieldPath, @Nullable FieldPath> rename) {
        BsonDocument result = new BsonDocument();
        for (Map.Entry<String, BsonValue> field : filter.entrySet()) {
            String name = field.getKey();
            if (LOGICAL.contains(name)) {
                BsonArray branches = new BsonArray();
                for (BsonValue branch : field.getValue().asArray()) {
                    BsonDocument other = renamed(branch.asDocument(), rename);
                    if (other == null) {
                        return null;
                    }
                    branches.add(other);
                }
                result.put(name, branches);
            } else if (name.equals("$expr")) {
                BsonValue other = renamedExpression(field.getValue(), rename);
                if (other == null) {
                    return null;
                }
                result.put(name, other);
            } else {
                FieldPath other = FieldPath.isOperator(name) ? null : rename.apply(FieldPath.of(name));
                if (other == null || result.put(other.toString(), field.getValue()) != null) {
                    return null;
                }
            }
        }
        return result;
    }

    private static @Nullable BsonValue renamedExpression(
            BsonValue expression, Function<FieldPath, @Nullable FieldPath> rename) {
        if (expression instanceof BsonString string && string.getValue().startsWith("$")) {
            String text = string.getValue();
            if (text.startsWith("$$")) {
                return text.startsWith("$$ROOT") || text.startsWith("$$CURRENT") ? null : expression;
            }
            FieldPath other = rename.apply(FieldPath.of(text.substring(1)));
            return other == null ? null : new BsonString("$" + other);
        }
        if (expression instanceof BsonArray operands) {
            BsonArray result = new BsonArray();
            for (BsonValue operand : operands) {
                BsonValue other = renamedExpression(operand, rename);
                if (other == null) {
                    return null;
                }
                result.add(other);
            }
            return result;
        }
        if (!(expression instanceof BsonDocument call) || call.containsKey("$literal") || call.containsKey("$const")) {
            return expression;
        }
        BsonDocument result = new BsonDocument();
        for (Map.Entry<String, BsonValue> field : call.entrySet()) {
            BsonValue other = INDIRECT.contains(field.getKey()) ? null : renamedExpression(field.getValue(), rename);
            if (other == null) {
                return null;
            }
            result.put(field.getKey(), other);
        }
        return result;
    }
}

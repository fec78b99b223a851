package org.ostraca.query.filter;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.ValueKey;
import org.ostraca.query.QueryContext;
import org.ostraca.query.text.TextSearch;
import org.ostraca.query.value.PathSet;

/** A parsed query predicate. */
public final class Filter {
    private final BsonDocument source;
    private final Clause root;
    private final QueryContext context;
    private final Supplier<PathSet> reads;
    private final @Nullable TextSearch text;

    private Filter(BsonDocument source, Clause root, QueryContext context) {
        this.source = source;
        this.root = root;
        this.context = context;
        this.reads = () -> root.effects().reads();
        this.text = textOf(root);
    }

    private static @Nullable TextSearch textOf(Clause clause) {
        TextSearch found = clause instanceof Clause.Text own ? own.search() : null;
        for (Clause child : clause.children()) {
            TextSearch inner = textOf(child);
            if (inner != null && (found != null || clause instanceof Clause.Not)) {
                throw ErrorCode.BAD_VALUE.error("A filter has at most one $text, outside $nor");
            }
            found = inner == null ? found : inner;
        }
        return found;
    }

    public static Filter parse(BsonDocument filter, QueryContext context) {
        return new Filter(filter, new ClauseParser(context, ClauseParser.Place.TOP).parse(filter), context);
    }

    /** Also allows {@code $text}. */
    public static Filter forMatch(BsonDocument filter, QueryContext context) {
        return new Filter(filter, new ClauseParser(context, ClauseParser.Place.MATCH).parse(filter), context);
    }

    /** Allows {@code $text} and {@code $near}. The caller then owes the order of {@link #nearness}, unless it has another sort. */
    public static Filter forFind(BsonDocument filter, QueryContext context) {
        Clause root = new ClauseParser(context, ClauseParser.Place.FIND).parse(filter);
        boolean seen = false;
        for (Clause conjunct : root.conjuncts()) {
            if (has(conjunct, clause -> Nearness.of(clause) != null)) {
                if (seen || Nearness.of(conjunct) == null) {
                    throw ErrorCode.BAD_VALUE.error("A filter has at most one $near, outside $or, $nor and $not");
                }
                seen = true;
            }
        }
        if (seen && textOf(root) != null) {
            throw ErrorCode.BAD_VALUE.error("A filter has $text or $near, not both");
        }
        return new Filter(filter, root, context);
    }

    /** Parses a filter on part of a document, where {@code $expr} and {@code $jsonSchema} are not allowed. */
    public static Filter parsePlain(BsonDocument filter, QueryContext context) {
        Clause root = new ClauseParser(context, ClauseParser.Place.PLAIN).parse(filter);
        return new Filter(filter, root, context);
    }

    /** Whether the first field is an operator on one value, such as {@code $gt}, and not a field or {@code $or}. */
    public static boolean startsWithValueOperator(BsonDocument condition) {
        return OperatorParser.startsWithOperator(condition);
    }

    public boolean matches(BsonDocument document) {
        context.examine(document, reads);
        return root.matches(document, null);
    }

    /** The position in an array at which the document matches, as {@code $} means it, or -1 if there is none. */
    public int matchedPosition(BsonDocument document) {
        return ArrayPosition.find(root, document);
    }

    /** The document that this was parsed from. */
    public BsonDocument source() {
        return source;
    }

    public Clause root() {
        return root;
    }

    public Collation collation() {
        return context.collation();
    }

    public @Nullable Nearness nearness() {
        for (Clause conjunct : root.conjuncts()) {
            Nearness nearness = Nearness.of(conjunct);
            if (nearness != null) {
                return nearness;
            }
        }
        return null;
    }

    public @Nullable TextSearch text() {
        return text;
    }

    /** Whether the filter has no conditions. */
    public boolean isEmpty() {
        return root.conjuncts().isEmpty();
    }

    /** Whether any clause, however deep in logical operators, passes the test. */
    public boolean has(Predicate<Clause> test) {
        return has(root, test);
    }

    public static boolean has(Clause clause, Predicate<Clause> test) {
        for (Clause child : clause.children()) {
            if (has(child, test)) {
                return true;
            }
        }
        return test.test(clause);
    }

    /**
     * Values of which every matching document has one at the path, unless the path crosses an array there. Missing
     * counts as null, and values are equal as the filter's collation has it. Null if the filter gives no such set.
     */
    public @Nullable List<BsonValue> equalities(String path) {
        return equalities(root, path);
    }

    private static @Nullable List<BsonValue> equalities(Clause clause, String path) {
        if (clause instanceof Clause.Whole whole && whole.restated() != null) {
            return equalities(whole.restated(), path);
        }
        if (clause instanceof Clause.Field field) {
            return field.path().toString().equals(path) ? allowedValues(field.test()) : null;
        }
        if (clause instanceof Clause.And and) {
            List<BsonValue> fewest = null;
            for (Clause child : and.children()) {
                List<BsonValue> values = equalities(child, path);
                if (values != null && (fewest == null || values.size() < fewest.size())) {
                    fewest = values;
                }
            }
            return fewest;
        }
        if (clause instanceof Clause.Or or) {
            List<BsonValue> union = new ArrayList<>();
            for (Clause child : or.children()) {
                List<BsonValue> values = equalities(child, path);
                if (values == null) {
                    return null;
                }
                union.addAll(values);
            }
            return union.stream()
                    .map(value -> ValueKey.of(value, Collation.SIMPLE))
                    .distinct()
                    .map(ValueKey::value)
                    .toList();
        }
        return null;
    }

    private static @Nullable List<BsonValue> allowedValues(ValueTest test) {
        if (test instanceof Comparison comparison && comparison.operator() == Comparison.Operator.EQ) {
            return List.of(comparison.operand());
        }
        if (test instanceof ValueTest.In in && in.patterns().isEmpty()) {
            return in.values().stream().map(ValueKey::value).toList();
        }
        return null;
    }
}

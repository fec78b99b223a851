package org.ostraca.query.filter;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Collation;
import org.ostraca.query.filter.Comparison.Operator;

/**
 * Receives the position of the array element that made a filter match.
 *
 * <p>If several conditions meet arrays, the last wins in the order in which MongoDB normalizes a filter: by operator,
 * then by path, then by the conditions inside. A negation gives no position, and an {@code $or} only where MongoDB turns it into {@code $in}.
 */
public final class ArrayPosition {
    private static final List<Class<?>> KINDS = List.of(
            Clause.And.class,
            Clause.Or.class,
            ElementMatch.class,
            ValueTest.Size.class,
            Clause.Not.class,
            Comparison.class,
            ValueTest.Regex.class,
            ValueTest.Mod.class,
            ValueTest.Exists.class,
            ValueTest.In.class,
            BitTest.class,
            ValueTest.Type.class,
            GeoTest.class);
    private static final List<Operator> COMPARISONS =
            List.of(Operator.EQ, Operator.LTE, Operator.LT, Operator.GT, Operator.GTE);

    /** A clause's place in the normal order. */
    private record Rank(Clause clause, int kind, int variant, String path, List<Rank> inner) {
        static final Comparator<Rank> ORDER = Comparator.comparingInt(Rank::kind)
                .thenComparingInt(Rank::variant)
                .thenComparing(Rank::path, Collation.SIMPLE::compare)
                .thenComparing(Rank::compareInner);

        static List<Rank> inOrder(List<Clause> clauses) {
            return clauses.stream().map(Rank::of).sorted(ORDER).toList();
        }

        private static Rank of(Clause clause) {
            if (!(clause instanceof Clause.Field field)) {
                return new Rank(clause, KINDS.indexOf(clause.getClass()), 0, "", inOrder(clause.children()));
            }
            List<Clause> inner = List.of();
            if (field.test() instanceof ElementMatch match) {
                Clause condition = NormalForm.of(match.condition());
                inner = match.onFields() ? List.of(condition) : condition.conjuncts();
            }
            return new Rank(
                    field,
                    KINDS.indexOf(field.test().getClass()),
                    variantOf(field.test()),
                    field.path().toString(),
                    inOrder(inner));
        }

        private int compareInner(Rank other) {
            return Arrays.compare(inner.toArray(Rank[]::new), other.inner.toArray(Rank[]::new), ORDER);
        }
    }

    private int index = -1;

    /** The position, or -1 if the document does not match or matches without an array. */
    static int find(Clause root, BsonDocument document) {
        if (!root.matches(document, null)) {
            return -1;
        }
        ArrayPosition position = new ArrayPosition();
        Rank.inOrder(NormalForm.of(root).conjuncts()).forEach(conjunct -> conjunct.clause.matches(document, position));
        return position.index;
    }

    private static int variantOf(ValueTest test) {
        if (test instanceof ElementMatch match) {
            return match.onFields() ? 0 : 1;
        }
        if (test instanceof BitTest bits) {
            return (bits.all() ? 0 : 2) + (bits.set() ? 0 : 1);
        }
        return test instanceof Comparison comparison ? COMPARISONS.indexOf(comparison.operator()) : 0;
    }

    static void record(@Nullable ArrayPosition position, int index) {
        if (position != null) {
            position.index = index;
        }
    }
}

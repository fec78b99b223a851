package org.ostraca.index;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonNull;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.ElementMatch;
import org.ostraca.query.filter.ValueTest;

/**
 * Something that a filter requires of one path.
 *
 * @param conjunct the position of the top-level clause that says exactly this, or -1 if it is part of a larger one
 * @param element the {@code $elemMatch} whose one element this is about, if there is one
 */
record Constraint(
        FieldPath path,
        ValueTest test,
        boolean negated,
        int conjunct,
        @Nullable ElementMatch element) {
    private static final Bounds NULL = Bounds.of(Interval.point(BsonNull.VALUE, Collation.SIMPLE), false);

    static List<Constraint> allIn(List<Clause> conjuncts) {
        List<Constraint> constraints = new ArrayList<>();
        for (int i = 0; i < conjuncts.size(); i++) {
            if (conjuncts.get(i) instanceof Clause.Field field) {
                add(new Constraint(field.path(), field.test(), false, i, null), constraints);
            } else if (conjuncts.get(i) instanceof Clause.Text text) {
                constraints.add(new Constraint(
                        FieldPath.of(TextKeys.TERM),
                        new TextKeys.Terms(text.search().indexTerms()),
                        false,
                        -1,
                        null));
            } else if (conjuncts.get(i) instanceof Clause.Not not && not.child() instanceof Clause.Field field) {
                constraints.add(new Constraint(field.path(), field.test(), true, i, null));
            }
        }
        return constraints;
    }

    private static void add(Constraint constraint, List<Constraint> constraints) {
        constraints.add(constraint);
        if (!(constraint.test instanceof ElementMatch match) || constraint.mayNamePosition()) {
            return;
        }
        for (Clause clause : match.condition().conjuncts()) {
            if (!(clause instanceof Clause.Field inner)) {
                continue;
            }
            if (match.onFields()) {
                FieldPath path = FieldPath.of(constraint.path + "." + inner.path());
                Constraint nested = new Constraint(
                        path, inner.test(), false, -1, inner.path().size() == 1 ? match : null);
                if (!nested.mayNamePosition()) {
                    add(nested, constraints);
                }
            } else if (!(inner.test() instanceof ElementMatch)) {
                constraints.add(new Constraint(constraint.path, inner.test(), false, -1, match));
            }
        }
    }

    /** Keys read such a part as a position where they can, but a filter also reads it as a field of each element. */
    boolean mayNamePosition() {
        return path.parts().stream().skip(1).anyMatch(FieldPath::isDigits);
    }

    /** Whether a document without the path cannot match, and so a sparse index holds all that do. */
    boolean needsValue() {
        return !negated && !test.test(null);
    }

    /** Whether both are about one and the same array element. */
    @SuppressWarnings("ReferenceEquality") // Equal conditions on two paths are about two elements.
    boolean sharesElementWith(Constraint other) {
        return element != null && element == other.element;
    }

    /** Whether both are about one key of a multikey field, so that their bounds may be intersected. */
    boolean sharesKeyWith(Constraint other) {
        return element != null && !element.onFields() && sharesElementWith(other);
    }

    @Nullable
    Bounds bounds(Collation collation, boolean multikey) {
        if (negated && test instanceof ValueTest.Exists) {
            return multikey && mayNamePosition() ? null : NULL;
        }
        Bounds bounds = ValueBounds.of(test, collation);
        if (bounds == null) {
            return null;
        }
        if (negated) {
            return !multikey && bounds.exact() ? bounds.complement() : null;
        }
        return multikey && mayNamePosition() && test.test(null) ? null : bounds;
    }
}

package org.ostraca.index;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonArray;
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
 * @param conjunct the position of the top-level clause that it comes from
 * @param element the {@code $elemMatch} whose one element this is about, if there is one
 */
record Constraint(
        FieldPath path,
        ValueTest test,
        Origin origin,
        int conjunct,
        @Nullable ElementMatch element) {
    private static final Bounds NULL = Bounds.of(Interval.point(BsonNull.VALUE, Collation.SIMPLE), false);

    /** The gaps between more values than this are not worth their memory. */
    private static final int MAX_EXCLUDED_VALUES = 4096;

    /** How the test relates to its conjunct. */
    enum Origin {
        /** The conjunct is this test. */
        STATED,
        NEGATED,
        /** The conjunct is an {@code $expr}, which does not look into arrays and tells missing from null. */
        EXPRESSION,
        /** The conjunct requires this and more. */
        PART
    }

    static List<Constraint> allIn(List<Clause> conjuncts) {
        List<Constraint> constraints = new ArrayList<>(conjuncts.size());
        for (int i = 0; i < conjuncts.size(); i++) {
            Clause clause = conjuncts.get(i);
            if (clause instanceof Clause.Field field) {
                add(new Constraint(field.path(), field.test(), Origin.STATED, i, null), constraints);
            } else if (clause instanceof Clause.Text text) {
                ValueTest terms = new TextMethod.Terms(text.search().indexTerms());
                constraints.add(new Constraint(FieldPath.of(TextOptions.TERM), terms, Origin.PART, i, null));
            } else if (clause instanceof Clause.Not not && not.child() instanceof Clause.Field field) {
                constraints.add(new Constraint(field.path(), field.test(), Origin.NEGATED, i, null));
            } else if (clause instanceof Clause.Whole whole && whole.restated() != null) {
                constraints.add(
                        new Constraint(whole.restated().path(), whole.restated().test(), Origin.EXPRESSION, i, null));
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
                        path,
                        inner.test(),
                        Origin.PART,
                        constraint.conjunct,
                        inner.path().size() == 1 ? match : null);
                if (!nested.mayNamePosition()) {
                    add(nested, constraints);
                }
            } else if (!(inner.test() instanceof ElementMatch)) {
                constraints.add(new Constraint(constraint.path, inner.test(), Origin.PART, constraint.conjunct, match));
            }
        }
    }

    boolean negated() {
        return origin == Origin.NEGATED;
    }

    /** Keys read such a part as a position where they can, but a filter also reads it as a field of each element. */
    boolean mayNamePosition() {
        return path.size() > 1 && path.parts().stream().skip(1).anyMatch(FieldPath::isDigits);
    }

    /** Whether a document without the path cannot match, and so a sparse index holds all that do. */
    boolean needsValue() {
        // An array of scalars on the way has no key, and yet is not null.
        return negated()
                ? path.size() == 1 && test.test(null)
                : !test.test(null) && !(path.size() > 1 && passesArrays());
    }

    /** An expression also makes an array of a path through one, even if no element has the rest of the path. */
    private boolean passesArrays() {
        return test instanceof ValueTest.Ordering && test.test(new BsonArray());
    }

    /** Whether a document that has a key within the constraint's exact bounds is sure to meet the whole conjunct. */
    boolean isDecidedByKey(boolean multikey) {
        return switch (origin) {
            case STATED -> !multikey || (needsValue() && !mayNamePosition());
            case NEGATED -> !multikey;
            case EXPRESSION -> !multikey && (test instanceof ValueTest.Ordering || needsValue());
            case PART -> false;
        };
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
        if (negated() && test instanceof ValueTest.Exists) {
            return multikey && mayNamePosition() ? null : NULL;
        }
        Bounds bounds = ValueBounds.of(test, collation);
        if (bounds == null) {
            return null;
        }
        if (negated()) {
            return !multikey && bounds.exact() && bounds.intervals().size() <= MAX_EXCLUDED_VALUES
                    ? bounds.complement()
                    : null;
        }
        // If whole arrays pass, the keys of their elements may lie anywhere.

        return multikey && (passesArrays() || (mayNamePosition() && test.test(null))) ? null : bounds;
    }
}

package org.ostraca.query.filter;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.expression.Term;
import org.ostraca.query.text.TextSearch;
import org.ostraca.query.value.Effects;
import org.ostraca.query.value.PathSet;

/** A condition on a document. */
public sealed interface Clause {
    boolean matches(BsonDocument document, @Nullable ArrayPosition position);

    /** Judges one array element for {@code $elemMatch}, with no path to follow. */
    boolean accepts(BsonValue element);

    default Effects effects() {
        return Effects.ofAll(children().stream().map(Clause::effects).toList());
    }

    default List<Clause> children() {
        return List.of();
    }

    /** Clauses that together say what this one does. */
    default List<Clause> conjuncts() {
        return List.of(this);
    }

    static Clause always() {
        return new And(List.of());
    }

    static Clause never() {
        return new Or(List.of());
    }

    static Clause allOf(List<Clause> clauses) {
        if (clauses.size() == 1) {
            return clauses.get(0);
        }
        List<Clause> flat = new ArrayList<>();
        clauses.forEach(clause -> flat.addAll(clause.conjuncts()));
        return flat.size() == 1 ? flat.get(0) : new And(flat);
    }

    static Clause anyOf(List<Clause> clauses) {
        List<Clause> flat = new ArrayList<>();
        clauses.forEach(clause -> flat.addAll(clause instanceof Or ? clause.children() : List.of(clause)));
        return flat.size() == 1 ? flat.get(0) : new Or(flat);
    }

    /** Every child holds. */
    record And(List<Clause> children) implements Clause {
        @Override
        public boolean matches(BsonDocument document, @Nullable ArrayPosition position) {
            for (Clause child : children) {
                if (!child.matches(document, position)) {
                    return false;
                }
            }
            return true;
        }

        @Override
        public boolean accepts(BsonValue element) {
            return children.stream().allMatch(child -> child.accepts(element));
        }

        @Override
        public List<Clause> conjuncts() {
            return children;
        }
    }

    /** Some child holds. */
    record Or(List<Clause> children) implements Clause {
        @Override
        public boolean matches(BsonDocument document, @Nullable ArrayPosition position) {
            for (Clause child : children) {
                if (child.matches(document, null)) {
                    return true;
                }
            }
            return false;
        }

        @Override
        public boolean accepts(BsonValue element) {
            return children.stream().anyMatch(child -> child.accepts(element));
        }
    }

    /** The child does not hold. */
    record Not(Clause child) implements Clause {
        @Override
        public boolean matches(BsonDocument document, @Nullable ArrayPosition position) {
            return !child.matches(document, null);
        }

        @Override
        public boolean accepts(BsonValue element) {
            return !child.accepts(element);
        }

        @Override
        public List<Clause> children() {
            return List.of(child);
        }
    }

    /** Some value that the path reaches passes the test. */
    record Field(FieldPath path, ValueTest test) implements Clause {
        @Override
        public boolean matches(BsonDocument document, @Nullable ArrayPosition position) {
            return follow(document, 0, position);
        }

        @Override
        public boolean accepts(BsonValue element) {
            return test.test(element);
        }

        @Override
        public Effects effects() {
            return Effects.reading(PathSet.of(path));
        }

        /** The values that a filter on the path would test, with the arrays at its end left whole. */
        public static List<BsonValue> reach(FieldPath path, BsonDocument document) {
            List<BsonValue> reached = new ArrayList<>();
            ValueTest collector = new ValueTest() {
                @Override
                public boolean test(@Nullable BsonValue value) {
                    if (value != null) {
                        reached.add(value);
                    }
                    return false;
                }

                @Override
                public int firstMatchIn(BsonArray array) {
                    return -1;
                }
            };
            new Field(path, collector).matches(document, null);
            return reached;
        }

        private boolean follow(BsonDocument document, int from, @Nullable ArrayPosition position) {
            BsonValue value = path.partIn(document, from);
            int depth = from + 1;
            while (depth < path.size() && value instanceof BsonDocument child) {
                value = path.partIn(child, depth++);
            }
            if (value instanceof BsonArray array) {
                return depth == path.size() ? testArray(array, position) : followArray(array, depth, position);
            }
            return test.test(depth == path.size() ? value : null);
        }

        private boolean testArray(BsonArray array, @Nullable ArrayPosition position) {
            int index = test.firstMatchIn(array);
            if (index >= 0) {
                ArrayPosition.record(position, index);
                return true;
            }
            return !(test instanceof ElementMatch) && test.test(array);
        }

        /**
         * The next part names a field of each element and, if it is a number, also a position. An element that the path
         * names by its position is no match for {@code $}.
         */
        private boolean followArray(BsonArray array, int depth, @Nullable ArrayPosition position) {
            int named = FieldPath.arrayIndex(path.part(depth));
            for (int i = 0; i < array.size(); i++) {
                BsonValue element = array.get(i);
                if (element instanceof BsonDocument child && follow(child, depth, null)) {
                    ArrayPosition.record(position, i);
                    return true;
                }
                if (i == named && followElement(element, depth + 1, position)) {
                    return true;
                }
            }
            return false;
        }

        private boolean followElement(BsonValue element, int depth, @Nullable ArrayPosition position) {
            if (depth == path.size()) {
                if (test instanceof ElementMatch && element instanceof BsonArray nested) {
                    return testArray(nested, position);
                }
                return test.test(element);
            }
            if (element instanceof BsonArray nested) {
                return followArray(nested, depth, position);
            }
            return element instanceof BsonDocument child && follow(child, depth, position);
        }
    }

    /** {@code $text}. */
    record Text(TextSearch search) implements Clause {
        @Override
        public Effects effects() {
            return Effects.reading(PathSet.ALL);
        }

        @Override
        public boolean matches(BsonDocument document, @Nullable ArrayPosition position) {
            return search.matches(document);
        }

        @Override
        public boolean accepts(BsonValue element) {
            return false;
        }
    }

    /**
     * An operator on the whole document, such as {@code $expr}. The term is that of an {@code $expr}.
     *
     * @param restated for an {@code $expr} that compares a path with constants: a test that the path's value passes in
     *     every match, which routing and indexes can use
     */
    record Whole(
            @Nullable Term term,
            Effects effects,
            Predicate<BsonDocument> test,
            @Nullable Field restated) implements Clause {
        Whole(Effects effects, Predicate<BsonDocument> test) {
            this(null, effects, test, null);
        }

        @Override
        public boolean matches(BsonDocument document, @Nullable ArrayPosition position) {
            return test.test(document);
        }

        @Override
        public boolean accepts(BsonValue element) {
            return element instanceof BsonDocument document && test.test(document);
        }
    }
}

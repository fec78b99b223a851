package org.ostraca.index;

import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.Collation;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.Comparison;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.filter.GeoTest;
import org.ostraca.query.filter.ValueTest;

/** The filters of partial indexes: which are allowed, and which queries stay inside them. */
final class PartialFilters {
    private static final int MAX_DEPTH = 4;

    private PartialFilters() {}

    static Filter parse(BsonDocument source, Collation collation) {
        Filter filter = Filter.parsePlain(source, QueryContext.forParsing(collation, RawDocument.EMPTY));
        check(filter.root(), 1);
        return filter;
    }

    private static void check(Clause clause, int depth) {
        boolean allowed = clause instanceof Clause.Field field
                ? field.test() instanceof Comparison
                        || field.test() instanceof ValueTest.Exists
                        || field.test() instanceof ValueTest.Type
                        || field.test() instanceof ValueTest.In
                        || field.test() instanceof GeoTest
                : clause instanceof Clause.And || clause instanceof Clause.Or;
        if (!allowed || depth > MAX_DEPTH) {
            throw ErrorCode.CANNOT_CREATE_INDEX.error("A partial index takes comparisons, $in, $type and $exists: true,"
                    + " joined by $and and $or up to " + MAX_DEPTH + " levels deep");
        }
        clause.children().forEach(child -> check(child, depth + 1));
    }

    static boolean areEquivalent(@Nullable Filter left, @Nullable Filter right) {
        if (left == null || right == null) {
            return left == null && right == null;
        }
        return left.source().equals(right.source())
                || (implies(left.root(), right.root(), right.collation())
                        && implies(right.root(), left.root(), left.collation()));
    }

    /** Whether every document that the query matches is in the index. False where that is not plain to see. */
    static boolean implies(Clause query, Clause partial, Collation collation) {
        if (partial instanceof Clause.And) {
            return partial.children().stream().allMatch(part -> implies(query, part, collation));
        }
        if (query instanceof Clause.Or) {
            return query.children().stream().allMatch(branch -> implies(branch, partial, collation));
        }
        if (partial instanceof Clause.Or
                && partial.children().stream().anyMatch(branch -> implies(query, branch, collation))) {
            return true;
        }
        if (query instanceof Clause.And) {
            return query.children().stream().anyMatch(part -> implies(part, partial, collation));
        }
        if (query instanceof Clause.Whole whole && whole.restated() != null) {
            return !(whole.restated().test() instanceof ValueTest.Ordering)
                    && implies(whole.restated(), partial, collation);
        }
        return query instanceof Clause.Field asked
                && partial instanceof Clause.Field held
                && asked.path().equals(held.path())
                && implies(asked.test(), held.test(), collation);
    }

    private static boolean implies(ValueTest asked, ValueTest held, Collation collation) {
        if (held instanceof ValueTest.Exists) {
            return !asked.test(null);
        }
        if (asked.equals(held)) {
            return true;
        }
        Bounds inner = ValueBounds.of(asked, collation);
        Bounds outer = held instanceof ValueTest.Type type && !asked.test(null)
                ? ValueBounds.ofWholeRanks(type.types())
                : ValueBounds.of(held, collation);
        // Inexact bounds may come from an array operand, and then describe keys and not the values that match.
        return inner != null && outer != null && inner.exact() && outer.exact() && outer.contains(inner);
    }
}

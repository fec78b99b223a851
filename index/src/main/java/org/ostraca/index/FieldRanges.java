package org.ostraca.index;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.Filter;

/** What a filter allows at a path that never holds or crosses an array, as runs of encoded values. */
public final class FieldRanges {
    private FieldRanges() {}

    /** Ascending and disjoint, under the simple collation. Null if the filter allows any value. */
    public static @Nullable List<KeyRange> of(Filter filter, FieldPath path) {
        Bounds bounds = allowedBy(filter.root(), path);
        return bounds == null
                ? null
                : bounds.intervals().stream()
                        .map(interval -> interval.toRange(new byte[0], false))
                        .toList();
    }

    private static @Nullable Bounds allowedBy(Clause clause, FieldPath path) {
        List<Bounds> all = new ArrayList<>();
        for (Constraint constraint : Constraint.allIn(clause.conjuncts())) {
            Bounds bounds = constraint.path().equals(path) ? constraint.bounds(Collation.SIMPLE, false) : null;
            if (bounds != null) {
                all.add(bounds);
            }
        }
        for (Clause conjunct : clause.conjuncts()) {
            Bounds bounds = conjunct instanceof Clause.Or or ? allowedByAny(or, path) : null;
            if (bounds != null) {
                all.add(bounds);
            }
        }
        return all.stream().reduce(Bounds::intersect).orElse(null);
    }

    private static @Nullable Bounds allowedByAny(Clause.Or or, FieldPath path) {
        List<Interval> intervals = new ArrayList<>();
        for (Clause alternative : or.children()) {
            Bounds bounds = allowedBy(alternative, path);
            if (bounds == null) {
                return null;
            }
            intervals.addAll(bounds.intervals());
        }
        return Bounds.union(intervals, false);
    }
}

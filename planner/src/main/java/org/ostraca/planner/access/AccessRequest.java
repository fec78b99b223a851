package org.ostraca.planner.access;

import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.planner.Query;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.PathSet;

/**
 * What a query asks of its scan.
 *
 * @param sort without fields if it is that of a {@code $near}
 * @param naturalDirection 1 or -1 if the client asked for the stored order, otherwise 0
 * @param wanted how many matches are read at most, those to skip included; zero for all
 * @param reads the paths that are read of each match
 * @param distinct given if only the first match with each value at a path is needed
 * @param sample if not zero, so many documents picked at random will do
 * @param showsKeys whether results show the keys that found them, so that every shard must read the same index
 */
public record AccessRequest(
        Filter filter,
        @Nullable SortOrder sort,
        Query.@Nullable Access access,
        int naturalDirection,
        long skip,
        long wanted,
        PathSet reads,
        @Nullable Distinct distinct,
        long sample,
        boolean showsKeys) {
    /** With {@code elements}, an array stands for its elements and a document without the path for nothing. */
    public record Distinct(FieldPath path, boolean elements) {}

    /** The request of a write that changes one document. */
    public AccessRequest firstOnly() {
        return new AccessRequest(filter, sort, access, naturalDirection, 0, 1, PathSet.ALL, null, 0, showsKeys);
    }

    /** The sort, if it is one that an index might give. */
    @Nullable
    SortOrder order() {
        return sort == null || sort.fields().isEmpty() ? null : sort;
    }

    public PathSet sortPaths() {
        return sort == null
                ? PathSet.NONE
                : PathSet.of(sort.fields().stream().map(SortOrder.Field::path).toList());
    }
}

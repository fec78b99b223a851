package org.ostraca.planner.access;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;
import org.ostraca.index.AvailableIndex;
import org.ostraca.index.Conjunction;
import org.ostraca.index.IndexMatch;
import org.ostraca.index.IndexSpec;
import org.ostraca.planner.rule.FilterBeforeGroup;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.Effects;

/**
 * The stored order of a time series, as a way to its measurements. A condition on the meta field is tested once for each
 * series, one on the time is a range in each, and where only the earliest or latest are wanted the rest is passed over.
 *
 * @param index has the meta field, if there is one, and the time field. It is multikey if a meta field is an array
 * @param aliases the indexes that the order stands in for
 * @param ends the order of time in which the query's stages take the first of each series and no other, or null
 */
public record SeriesOrder(
        AvailableIndex index,
        @Nullable String metaField,
        String timeField,
        List<IndexSpec> aliases,
        @Nullable SortOrder ends) {
    boolean isHinted(AccessRequest request) {
        BsonValue hint = request.access() == null ? null : request.access().hint();
        return hint != null
                && (hint.isString() || hint.isDocument())
                && aliases.stream().anyMatch(alias -> !alias.hidden() && Hints.names(hint, alias));
    }

    /** Null if it would do no better than reading everything. */
    @Nullable
    AccessPlan plan(AccessRequest request) {
        List<Clause> clauses = request.filter().root().conjuncts();
        // The order has an array whole, and not under each of its elements.
        boolean hasArrays = (index.multikeyFields() & 1) != 0;
        List<Clause> bounding = clauses.stream()
                .filter(clause ->
                        !hasArrays || !clause.effects().reads().fields().contains(metaField))
                .toList();
        IndexMatch match = index.match(new Conjunction(bounding)).get(0);
        List<Clause> ofSeries = new ArrayList<>();
        List<Clause> residual = new ArrayList<>();
        int position = 0;
        for (Clause clause : clauses) {
            boolean bounds =
                    position < bounding.size() && bounding.get(position).equals(clause);
            if (!bounds || !match.decides(position++)) {
                (holdsForWholeSeries(clause, request) ? ofSeries : residual).add(clause);
            }
        }
        SortOrder sort = request.order();
        boolean inOrder = sort != null && index.token() != null && match.isInOrder(sort);
        long wantedOfEach = wantedOfEach(request);
        if (!inOrder && wantedOfEach == 0 && ofSeries.isEmpty() && !match.usesAnyBefore(bounding.size())) {
            return null;
        }
        boolean reverse = inOrder
                ? match.scansInOrder(requireNonNull(sort)).get(0).reverse()
                : isLatestFirst(sort != null ? sort : ends);
        return new AccessPlan(
                AccessPlan.Kind.SERIES,
                List.of(new AccessPlan.Branch(
                        match.seekingScan(reverse), ofSeries.isEmpty() ? null : Clause.allOf(ofSeries), wantedOfEach)),
                Clause.allOf(clauses),
                residual.isEmpty() ? null : Clause.allOf(residual),
                inOrder || request.sort() == null ? AccessPlan.Order.GIVEN : AccessPlan.Order.SORT_DOCUMENTS,
                false);
    }

    /** Whether no index could find the matches with fewer reads than one for each series. */
    static boolean needsNoRace(AccessPlan plan, AccessRequest request) {
        AccessPlan.Branch only = plan.branches().get(0);
        return plan.residual() == null
                && only.keyFilter() == null
                && (only.scan().startsWithPoints() || (only.wantedOfEach() > 0 && request.wanted() == 0));
    }

    private boolean holdsForWholeSeries(Clause clause, AccessRequest request) {
        Effects effects = clause.effects();
        return !effects.random()
                && !effects.canFail()
                && !effects.reads().isAll()
                && effects.reads().paths().stream().allMatch(this::isMeta)
                && !Filter.has(
                        clause,
                        part -> FilterBeforeGroup.tellsEqualsApart(
                                part, request.filter().collation()));
    }

    private long wantedOfEach(AccessRequest request) {
        SortOrder sort = request.sort();
        if (sort != null
                && (sort.fields().isEmpty()
                        || sort.usesMetadata()
                        || !sort.fields().stream().allMatch(field -> isMeta(field.path()) || isTime(field.path())))) {
            return 0;
        }
        AccessRequest.Distinct distinct = request.distinct();
        if (ends != null || (distinct != null && isMeta(distinct.path()))) {
            return 1;
        }
        return sort == null ? 0 : request.wanted();
    }

    private boolean isLatestFirst(@Nullable SortOrder sort) {
        return sort != null && sort.fields().stream().anyMatch(field -> isTime(field.path()) && field.descending());
    }

    private boolean isMeta(FieldPath path) {
        return path.part(0).equals(metaField);
    }

    private boolean isTime(FieldPath path) {
        return path.toString().equals(timeField);
    }
}

package org.ostraca.planner.access;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.index.IndexMatch;
import org.ostraca.index.IndexScan;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.value.Effects;
import org.ostraca.query.value.Metadata;
import org.ostraca.query.value.PathSet;

/**
 * Scans that find every match of some clauses.
 *
 * @param decided the positions of the clauses that hold for all that any of the branches accepts
 * @param sorted whether each branch gives the request's order
 * @param narrow whether it is known to have some use, without a look at the data
 */
record Candidate(List<AccessPlan.Branch> branches, BitSet decided, boolean sorted, boolean narrow) {
    /** What the match does best for the request. With {@code whole}, the clauses are all of its filter. */
    static Candidate of(
            IndexMatch match, List<Clause> clauses, boolean whole, AccessRequest request, boolean needsOrder) {
        SortOrder order = request.order();
        AccessRequest.Distinct distinct = request.distinct();
        IndexScan byValue = distinct == null
                ? null
                : match.scanByValue(
                        distinct.path(),
                        distinct.elements(),
                        order,
                        request.filter().collation());
        boolean inOrder = order != null && match.isInOrder(order);
        List<IndexScan> scans = List.of();
        if (byValue != null && (inOrder || !needsOrder)) {
            scans = List.of(byValue);
        } else if (order != null) {
            scans = match.scansInOrder(order);
            inOrder = !scans.isEmpty();
        }
        scans = scans.isEmpty() ? List.of(match.scan()) : scans;
        BitSet decided = new BitSet();
        Clause keyFilter = keyFilter(match, scans.get(0), clauses, whole, decided);
        List<AccessPlan.Branch> branches = new ArrayList<>(scans.size());
        for (IndexScan scan : scans) {
            branches.add(new AccessPlan.Branch(scan, keyFilter));
        }
        return new Candidate(branches, decided, inOrder, match.startsNarrow() || inOrder || byValue != null);
    }

    /** A clause that can fail is tested early only if all before it are, so that it meets no more documents. */
    private static @Nullable Clause keyFilter(
            IndexMatch match, IndexScan scan, List<Clause> clauses, boolean whole, BitSet decided) {
        List<Clause> onKeys = new ArrayList<>(0);
        boolean allSoFar = whole;
        for (int i = 0; i < clauses.size(); i++) {
            if (match.decides(i)) {
                decided.set(i);
                continue;
            }
            Effects effects = clauses.get(i).effects();
            if (!effects.random() && (allSoFar || !effects.canFail()) && scan.covers(effects.reads())) {
                onKeys.add(clauses.get(i));
                decided.set(i);
            } else {
                allSoFar = false;
            }
        }
        return onKeys.isEmpty() ? null : Clause.allOf(onKeys);
    }

    AccessPlan toPlan(List<Clause> clauses, AccessRequest request) {
        List<Clause> left = new ArrayList<>(0);
        for (int i = decided.nextClearBit(0); i < clauses.size(); i = decided.nextClearBit(i + 1)) {
            left.add(clauses.get(i));
        }
        boolean covered = left.isEmpty() && covers(request.reads());
        AccessPlan.Order order = AccessPlan.Order.SORT_DOCUMENTS;
        if (sorted || request.sort() == null) {
            order = AccessPlan.Order.GIVEN;
        } else if (left.isEmpty()
                && !covered
                && request.wanted() > 0
                && request.order() != null
                && covers(request.sortPaths())) {
            order = AccessPlan.Order.SORT_KEYS;
        }
        AccessPlan.Kind kind = sorted && branches.size() > 1 ? AccessPlan.Kind.MERGE : AccessPlan.Kind.UNION;
        if (request.wanted() > 0 && request.order() == null && request.filter().nearness() != null) {
            kind = AccessPlan.Kind.NEAREST;
        } else if (ranksByScore(clauses, request)) {
            kind = AccessPlan.Kind.SCORED;
            order = requireNonNull(request.sort()).fields().size() == 1
                    ? AccessPlan.Order.GIVEN
                    : AccessPlan.Order.SORT_DOCUMENTS;
        }
        return new AccessPlan(
                kind, branches, Clause.allOf(clauses), left.isEmpty() ? null : Clause.allOf(left), order, covered);
    }

    private boolean ranksByScore(List<Clause> clauses, AccessRequest request) {
        SortOrder order = request.order();
        return order != null
                && request.wanted() > 0
                && order.fields().get(0).path().equals(Metadata.TEXT_SCORE.path())
                && branches.size() == 1
                && branches.get(0).scan().index().spec().textFields() != null
                && clauses.stream().anyMatch(Clause.Text.class::isInstance);
    }

    private boolean covers(PathSet paths) {
        return !paths.isAll()
                && branches.stream().allMatch(branch -> branch.scan().covers(paths));
    }
}

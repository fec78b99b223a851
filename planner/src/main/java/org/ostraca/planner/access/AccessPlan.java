package org.ostraca.planner.access;

import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.index.AvailableIndex;
import org.ostraca.index.Conjunction;
import org.ostraca.index.IndexScan;
import org.ostraca.query.filter.Clause;

/**
 * One way to find the matches of a request.
 *
 * @param filter all that a match must meet
 * @param residual what is left to test on the document, once a branch has accepted its entry
 * @param covered whether entries hold all that is read of a match
 */
public record AccessPlan(
        Kind kind,
        List<Branch> branches,
        Clause filter,
        @Nullable Clause residual,
        Order order,
        boolean covered) {
    /** Where the candidates come from. */
    public enum Kind {
        /** Every document in scope, as stored. */
        DOCUMENTS,
        /** Documents at random places. */
        SAMPLE,
        /** The branches, one after another. */
        UNION,
        /** The branches, merged by the sort. */
        MERGE,
        /** The one branch, of a text index, by the scores that its keys hold. */
        SCORED,
        /** The one branch in ever wider circles, until the nearest that are wanted have been found. */
        NEAREST,
        /** A time series in its stored order. The one branch passes over the series and the times that it does not want. */
        SERIES,
        /** The one branch only names a vector index, whose graphs give the nearest matches. */
        VECTOR
    }

    /** How the matches get the order that was asked for. */
    public enum Order {
        /** They come in it, or none was asked for. */
        GIVEN,
        /** Their entries are sorted before any document is fetched. */
        SORT_KEYS,
        SORT_DOCUMENTS
    }

    /**
     * A scan, with the conditions that are tested on what its entries hold.
     *
     * @param wantedOfEach in a time series, so many matches of each series are enough; zero for all
     */
    public record Branch(IndexScan scan, @Nullable Clause keyFilter, long wantedOfEach) {
        public Branch(IndexScan scan, @Nullable Clause keyFilter) {
            this(scan, keyFilter, 0);
        }
    }

    static AccessPlan withoutIndex(Kind kind, AccessRequest request) {
        Clause filter = request.filter().root();
        return new AccessPlan(
                kind, List.of(), filter, filter, request.sort() == null ? Order.GIVEN : Order.SORT_DOCUMENTS, false);
    }

    public static AccessPlan forVectors(AvailableIndex index, AccessRequest request) {
        IndexScan whole = index.match(new Conjunction(List.of())).get(0).scan();
        return new AccessPlan(
                Kind.VECTOR, List.of(new Branch(whole, null)), request.filter().root(), null, Order.GIVEN, false);
    }

    /** Whether the scan itself sorts and skips. */
    public boolean isInOrder() {
        return order != Order.SORT_DOCUMENTS;
    }

    /** Whether a document can turn up more than once. */
    public boolean mayRepeat() {
        if (kind == Kind.NEAREST) {
            return true;
        }
        if (kind == Kind.SCORED || kind == Kind.SERIES) {
            return false;
        }
        for (Branch branch : branches) {
            if (!branch.scan.isPartOf(branches.get(0).scan) || branch.scan.mayRepeat()) {
                return true;
            }
        }
        return false;
    }

    boolean jumps() {
        return !branches.isEmpty()
                && branches.stream().allMatch(branch -> branch.scan.jumps() || branch.wantedOfEach > 0);
    }

    /** Whether it follows the entries of indexes to the document of every candidate. */
    public boolean fetchesEach(AccessRequest request) {
        if ((kind != Kind.UNION && kind != Kind.MERGE)
                || covered
                || (residual == null && (order == Order.SORT_KEYS || (isInOrder() && request.skip() > 0)))) {
            return false;
        }
        for (Branch branch : branches) {
            if (branch.scan.jumps() || branch.scan.index().clustered()) {
                return false;
            }
        }
        return true;
    }

    /** Whether it reads no key but those of matches. */
    boolean isExact() {
        return residual == null
                && branches.stream().allMatch(branch -> branch.keyFilter == null && !branch.scan.hasGaps());
    }

    /** The names of the indexes that it reads. */
    public List<String> indexNames() {
        return branches.size() == 1
                ? List.of(branches.get(0).scan.index().spec().name())
                : branches.stream()
                        .map(branch -> branch.scan.index().spec().name())
                        .distinct()
                        .toList();
    }

    /** The values of the first key under which it finds the document, or null if no ordered index does. */
    public @Nullable BsonDocument keyOf(BsonDocument document) {
        for (Branch branch : branches) {
            BsonDocument key = branch.scan.keyOf(document);
            if (key != null) {
                return key;
            }
        }
        return null;
    }
}

package org.ostraca.index;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.filter.GeoTest;
import org.ostraca.query.filter.Nearness;
import org.ostraca.query.geo.Near;
import org.ostraca.query.sort.SortOrder;

/** Chooses the indexes and key ranges that find a filter's documents. It decides by rule, without statistics. */
public final class Planner {
    private static final int PART_OF_FILTER = -1;

    private final List<AvailableIndex> indexes;
    private final QueryContext context;

    private Planner(List<AvailableIndex> indexes, QueryContext context) {
        this.indexes = indexes;
        this.context = context;
    }

    /** Plans a query. A hint is an index's name or key pattern; an empty document is no hint. */
    public static Plan plan(
            Filter filter,
            @Nullable SortOrder sort,
            @Nullable BsonValue hint,
            List<AvailableIndex> indexes,
            QueryContext context) {
        List<Clause> conjuncts = filter.root().conjuncts();
        SortOrder order = sort == null || sort.fields().isEmpty() ? null : sort;
        AvailableIndex hinted = hint == null || (hint instanceof BsonDocument pattern && pattern.isEmpty())
                ? null
                : hinted(hint, indexes);
        Nearness nearness = filter.nearness();
        if (nearness != null) {
            return near(nearness, conjuncts, hinted == null ? indexes : List.of(hinted));
        }
        if (hinted == null) {
            Plan plan = new Planner(indexes, context).choose(conjuncts, order, conjuncts.size());
            if (plan.scans().isEmpty() && filter.text() != null) {
                throw ErrorCode.NO_QUERY_EXECUTION_PLANS.error(
                        "$text needs a visible text index that holds every match, an equality on each"
                                + " of its fields before the text, and an index for every other branch of an $or");
            }
            return plan;
        }
        Candidate candidate = new Candidate(hinted, Constraint.allIn(conjuncts), order);
        if (hinted.spec().wildcard() == null || candidate.isBounded()) {
            return single(candidate, conjuncts.size());
        }
        Plan union = new Planner(List.of(hinted), context).union(conjuncts);
        if (union == null) {
            throw ErrorCode.NO_QUERY_EXECUTION_PLANS.error(
                    "The wildcard index '" + hinted.spec().name() + "' cannot answer this filter");
        }
        return union;
    }

    /** The index that a hint names. */
    public static AvailableIndex hinted(BsonValue hint, List<AvailableIndex> indexes) {
        if (!hint.isString() && !hint.isDocument()) {
            throw ErrorCode.FAILED_TO_PARSE.error("A hint is the name or the key pattern of an index");
        }
        List<AvailableIndex> named = indexes.stream()
                .filter(index -> !index.spec().hidden())
                .filter(index -> hint instanceof BsonDocument pattern
                        ? index.spec().hasKeyPattern(pattern)
                        : index.spec().name().equals(Values.text(hint)))
                .toList();
        if (named.isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("The hint " + Values.show(hint) + " names no visible index");
        }
        if (named.size() > 1) {
            throw ErrorCode.INDEX_NOT_FOUND.error(
                    "Several indexes have the key " + Values.show(hint) + ": hint by name");
        }
        return named.get(0);
    }

    /** The scan for find's {@code min}, which is inclusive, and {@code max}, which is not. */
    public static Plan bounded(IndexSpec index, @Nullable BsonDocument min, @Nullable BsonDocument max) {
        boolean hasMin = min != null && !min.isEmpty();
        boolean hasMax = max != null && !max.isEmpty();
        if (hasMin && hasMax && !names(requireNonNull(min)).equals(names(requireNonNull(max)))) {
            throw IndexError.MIN_AND_MAX_DIFFER.error("min and max must name the same fields");
        }
        KeyRange all = Interval.ALL.toRange(new byte[0], index.fields().get(0));
        KeyRange range = new KeyRange(
                hasMin ? key(index, requireNonNull(min)) : all.from(),
                hasMax ? key(index, requireNonNull(max)) : all.to());
        if (hasMin && hasMax && Arrays.compareUnsigned(range.from(), range.to()) >= 0) {
            throw IndexError.MIN_NOT_BELOW_MAX.error("min must come before max in the index");
        }
        return new Plan(List.of(new IndexScan(index, List.of(range), false, 0, false, BsonDocument::new)), false);
    }

    private static byte[] key(IndexSpec index, BsonDocument values) {
        if (!index.isOrdered() || !names(values).equals(names(index.keyPattern()))) {
            throw IndexError.BOUNDS_DO_NOT_FIT_INDEX.error(
                    "min and max need an ordered index and a value for each of its fields, in its order");
        }
        byte[] key = {};
        for (KeyField field : index.fields()) {
            BsonValue value = requireNonNull(values.get(field.path().toString()));
            key = KeyEncoding.concat(key, field.directed(KeyEncoding.encode(value, index.collation())));
        }
        return key;
    }

    private static List<String> names(BsonDocument document) {
        return List.copyOf(document.keySet());
    }

    private Plan choose(List<Clause> conjuncts, @Nullable SortOrder sort, int filterSize) {
        context.checkInterrupt();
        for (Clause clause : conjuncts) {
            if (clause instanceof Clause.Or or && Filter.has(or, Clause.Text.class::isInstance)) {
                return Objects.requireNonNullElse(union(or, conjuncts), Plan.COLLECTION_SCAN);
            }
        }
        boolean searches = conjuncts.stream().anyMatch(Clause.Text.class::isInstance);
        List<Constraint> constraints = Constraint.allIn(conjuncts);
        Candidate best = null;
        for (AvailableIndex index : indexes) {
            Candidate candidate = new Candidate(index, constraints, sort);
            if ((searches ? candidate.servesText() : index.spec().textFields() == null)
                    && isUsable(index.spec(), candidate, conjuncts)
                    && (best == null || Candidate.BY_PROMISE.compare(candidate, best) > 0)) {
                best = candidate;
            }
        }
        Plan union = searches || (best != null && best.hasEquality()) ? null : union(conjuncts);
        if (union != null) {
            return union;
        }
        return best == null ? Plan.COLLECTION_SCAN : single(best, filterSize);
    }

    private static boolean isUsable(IndexSpec index, Candidate candidate, List<Clause> conjuncts) {
        if (index.hidden()) {
            return false;
        }
        boolean helps = index.isGeospatial()
                ? candidate.servesPlace(constraint -> true)
                : (index.sparse() && index.textFields() == null)
                        ? candidate.needsIndexedValue()
                        : candidate.isBounded() || candidate.isSorted();
        Filter partial = index.partialFilter();
        return helps
                && (partial == null
                        || PartialFilters.implies(new Clause.And(conjuncts), partial.root(), index.collation()));
    }

    /** As in MongoDB, {@code $near} needs an index, which also decides the documents that have a place. */
    private static Plan near(Nearness nearness, List<Clause> conjuncts, List<AvailableIndex> indexes) {
        List<Constraint> constraints = Constraint.allIn(conjuncts);
        GeoTest test = new GeoTest(nearness.near());
        return indexes.stream()
                .filter(index -> isUsable(index.spec(), new Candidate(index, constraints, null), conjuncts))
                .map(index -> new Candidate(index, constraints, null))
                .filter(candidate ->
                        candidate.servesPlace(constraint -> constraint.test().equals(test)))
                .max(Candidate.BY_PROMISE)
                .map(candidate -> single(candidate, PART_OF_FILTER))
                .orElseThrow(() -> ErrorCode.NO_QUERY_EXECUTION_PLANS.error(
                        "$near needs an index on '" + nearness.path() + "': 2dsphere for GeoJSON, 2d for pairs"));
    }

    /** The scan of a {@code $near} plan's index for a smaller distance than the filter has. */
    public static IndexScan nearer(Filter filter, Near near, AvailableIndex index) {
        Clause narrowed = new Clause.Field(requireNonNull(filter.nearness()).path(), new GeoTest(near));
        List<Clause> conjuncts = filter.root().conjuncts().stream()
                .map(clause -> Nearness.of(clause) == null ? clause : narrowed)
                .toList();
        return new Candidate(index, Constraint.allIn(conjuncts), null).toScan(PART_OF_FILTER);
    }

    private static Plan single(Candidate candidate, int filterSize) {
        return new Plan(List.of(candidate.toScan(filterSize)), candidate.isSorted());
    }

    /** A scan for each branch of the first {@code $or} whose branches all have an index, or null. */
    private @Nullable Plan union(List<Clause> conjuncts) {
        for (Clause clause : conjuncts) {
            if (clause instanceof Clause.Or or && !or.children().isEmpty()) {
                Plan plan = union(or, conjuncts);
                if (plan != null) {
                    return plan;
                }
            }
        }
        return null;
    }

    private @Nullable Plan union(Clause.Or or, List<Clause> conjuncts) {
        List<Clause> shared = conjuncts.stream()
                .filter(clause -> !(clause instanceof Clause.Or))
                .toList();
        List<IndexScan> scans = new ArrayList<>();
        for (Clause branch : or.children()) {
            List<Clause> both = new ArrayList<>(branch.conjuncts());
            both.addAll(shared);
            List<IndexScan> found = choose(both, null, PART_OF_FILTER).scans();
            // A branch with no index of its own would only repeat the scan for the shared clauses.
            if (found.isEmpty()
                    || (!narrows(found)
                            && choose(branch.conjuncts(), null, PART_OF_FILTER)
                                    .scans()
                                    .isEmpty())) {
                return null;
            }
            scans.addAll(found);
        }
        return new Plan(scans, false);
    }

    private static boolean narrows(List<IndexScan> scans) {
        return scans.stream().allMatch(scan -> scan.equalityFields() > 0);
    }
}

package org.ostraca.planner.access;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.FieldPath;
import org.ostraca.index.AvailableIndex;
import org.ostraca.index.Conjunction;
import org.ostraca.index.IndexMatch;
import org.ostraca.index.IndexScan;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.filter.Comparison;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.filter.GeoTest;
import org.ostraca.query.filter.Nearness;
import org.ostraca.query.geo.Near;

/** Lists the plans that can answer a request on one shard, and picks one. */
public final class AccessPlanner<T extends Trial> {
    private static final FieldPath ID = FieldPath.of("_id");

    /** Only the first few {@code $or}s of a conjunction are tried as unions. */
    private static final int MAX_UNIONS = 4;

    /** Seeks for a sample pay if there are so many documents for each that is wanted. */
    private static final int DOCUMENTS_PER_SAMPLED = 25;

    private static final int MAX_SAMPLED = 10_000;

    /** The order among plans that cost the same. */
    private static final Comparator<AccessPlan> TIES = Comparator.comparing((AccessPlan plan) -> !plan.jumps())
            .thenComparingInt(plan ->
                    plan.residual() == null ? 0 : plan.residual().conjuncts().size())
            .thenComparing(AccessPlan::order)
            .thenComparing(plan -> !plan.covered())
            .thenComparingInt(plan -> plan.branches().size())
            .thenComparingInt(plan ->
                    plan.branches().get(0).scan().index().spec().keyPattern().size());

    private final AccessRequest request;
    private final Runnable interruptCheck;
    private final Function<AccessPlan, T> start;
    private final List<AccessPlan> rejected = new ArrayList<>();
    private List<AvailableIndex> indexes = List.of();
    private boolean hinted;

    /**
     * A shard's part of a collection.
     *
     * @param documents about how many it has
     * @param isNarrowed whether the shard key confines the scan to a few runs of them
     * @param allowed if given, the only indexes to choose from, whatever the hint, unless the filter needs another
     * @param series given for a time series
     */
    public record Stored(
            List<AvailableIndex> indexes,
            long documents,
            boolean isNarrowed,
            @Nullable List<BsonValue> allowed,
            @Nullable SeriesOrder series) {
        public Stored(
                List<AvailableIndex> indexes, long documents, boolean isNarrowed, @Nullable List<BsonValue> allowed) {
            this(indexes, documents, isNarrowed, allowed, null);
        }
    }

    /** The function begins a plan's work. The planner closes all that it begins but the one that it returns. */
    public AccessPlanner(AccessRequest request, Runnable interruptCheck, Function<AccessPlan, T> start) {
        this.interruptCheck = interruptCheck;
        this.request = request;
        this.start = start;
    }

    /** The plan for an equality on {@code _id}, which needs no choice, or null. */
    public static @Nullable AccessPlan byId(AccessRequest request, AvailableIndex idIndex) {
        Filter filter = request.filter();
        if (request.access() != null
                || request.naturalDirection() != 0
                || filter.text() != null
                || filter.nearness() != null) {
            return null;
        }
        List<Clause> clauses = filter.root().conjuncts();
        for (Clause clause : clauses) {
            if (clause instanceof Clause.Field field
                    && field.test() instanceof Comparison
                    && field.path().equals(ID)) {
                IndexMatch match = idIndex.match(new Conjunction(clauses)).get(0);
                return match.findsOne()
                        ? Candidate.of(match, clauses, true, request, false).toPlan(clauses, request)
                        : null;
            }
        }
        return null;
    }

    /** The scan of a {@code $near} plan's index for a smaller distance than the filter has. */
    public static IndexScan nearer(AccessPlan plan, Near near) {
        List<Clause> clauses = new ArrayList<>();
        for (Clause clause : plan.filter().conjuncts()) {
            Nearness nearness = Nearness.of(clause);
            clauses.add(nearness == null ? clause : new Clause.Field(nearness.path(), new GeoTest(near)));
        }
        return plan.branches()
                .get(0)
                .scan()
                .index()
                .match(new Conjunction(clauses))
                .get(0)
                .scan();
    }

    public T choose(Stored stored) {
        List<AccessPlan> plans = plans(stored);
        AccessPlan certain = (plans.size() == 1 || request.showsKeys()) ? plans.get(0) : unbeatable(plans);
        T winner =
                certain != null ? start.apply(certain) : race(plans, trials -> Race.winner(trials, request.wanted()));
        rejected.addAll(plans);
        rejected.remove(winner.plan());
        return winner;
    }

    /** The plans that {@link #choose} did not take. */
    public List<AccessPlan> rejected() {
        return rejected;
    }

    /** Every plan that competes for the request. There is at least one. */
    public List<AccessPlan> plans(Stored stored) {
        AccessPlan documents = AccessPlan.withoutIndex(AccessPlan.Kind.DOCUMENTS, request);
        indexes =
                stored.indexes.stream().filter(index -> !index.spec().hidden()).toList();
        if (Hints.isBounded(request.access())) {
            return List.of(Hints.between(request, indexes));
        }
        if (request.naturalDirection() != 0) {
            return List.of(documents);
        }
        List<AccessPlan> steered = stored.allowed == null ? List.of() : steered(stored.allowed, documents);
        if (!steered.isEmpty()) {
            return steered;
        }
        AccessPlan inSeries = stored.series == null ? null : stored.series.plan(request);
        if (stored.series != null
                && stored.series.isHinted(request)
                && required(request.filter().root().conjuncts()) < 0) {
            return List.of(requireNonNullElse(inSeries, documents));
        }
        AvailableIndex named = stored.allowed == null ? Hints.hinted(request.access(), indexes) : null;
        hinted = named != null;
        indexes = named == null ? indexes : List.of(named);
        long sample = request.sample();
        if (!hinted && sample > 0 && sample <= Math.min(MAX_SAMPLED, stored.documents / DOCUMENTS_PER_SAMPLED)) {
            return List.of(AccessPlan.withoutIndex(AccessPlan.Kind.SAMPLE, request));
        }
        List<Clause> clauses = request.filter().root().conjuncts();
        List<Candidate> candidates = candidates(clauses, -1, false);
        List<AccessPlan> plans = new ArrayList<>();
        candidates.forEach(candidate -> plans.add(candidate.toPlan(clauses, request)));
        plans.sort(TIES);
        if (hinted || required(clauses) >= 0) {
            if (plans.isEmpty()) {
                throw noPlan();
            }
            // As in MongoDB, the index of a $near also decides the documents that have a place.
            return request.filter().nearness() != null ? plans.subList(0, 1) : plans;
        }
        if (inSeries != null) {
            return SeriesOrder.needsNoRace(inSeries, request)
                    ? List.of(inSeries)
                    : Stream.concat(Stream.of(inSeries), plans.stream()).toList();
        }
        boolean findsOne = plans.size() == 1
                && plans.get(0).branches().stream()
                        .allMatch(branch -> branch.scan().findsOne());
        if (!findsOne && (stored.isNarrowed || candidates.stream().noneMatch(Candidate::narrow))) {
            plans.add(documents);
        }
        return plans;
    }

    /** Empty if the filter needs an index that is not allowed. */
    private List<AccessPlan> steered(List<BsonValue> allowed, AccessPlan documents) {
        List<AvailableIndex> visible = indexes;
        List<Clause> clauses = request.filter().root().conjuncts();
        indexes = visible.stream()
                .filter(index -> allowed.stream().anyMatch(name -> Hints.names(name, index)))
                .toList();
        List<AccessPlan> plans = new ArrayList<>(candidates(clauses, -1, false).stream()
                .map(candidate -> candidate.toPlan(clauses, request))
                .sorted(TIES)
                .toList());
        indexes = visible;
        if (required(clauses) >= 0) {
            return request.filter().nearness() == null || plans.isEmpty() ? plans : plans.subList(0, 1);
        }
        if (plans.isEmpty()
                || allowed.stream()
                        .anyMatch(name -> name instanceof BsonDocument pattern && pattern.containsKey("$natural"))) {
            plans.add(documents);
        }
        return plans;
    }

    private OstracaException noPlan() {
        Nearness nearness = request.filter().nearness();
        if (nearness != null) {
            return ErrorCode.NO_QUERY_EXECUTION_PLANS.error(
                    // Parse Server takes the field from these words, and builds the index.
                    "unable to find index for $geoNear query: field=" + nearness.path()
                            + " needs 2dsphere for GeoJSON, or 2d for pairs");
        }
        return ErrorCode.NO_QUERY_EXECUTION_PLANS.error(
                hinted
                        ? "The index '" + indexes.get(0).spec().name() + "' cannot answer this filter"
                        : "$text needs a visible text index that holds every match, an equality on each"
                                + " of its fields before the text, and an index for every other branch of an $or");
    }

    /** The position of the clause that only an index can answer, or -1. */
    private static int required(List<Clause> clauses) {
        for (int i = 0; i < clauses.size(); i++) {
            if (Nearness.of(clauses.get(i)) != null || Filter.has(clauses.get(i), Clause.Text.class::isInstance)) {
                return i;
            }
        }
        return -1;
    }

    /** A plan that reads only matches, and gives as much order as any other, needs no race. */
    private static @Nullable AccessPlan unbeatable(List<AccessPlan> plans) {
        boolean anyInOrder = plans.stream().anyMatch(plan -> plan.order() == AccessPlan.Order.GIVEN);
        boolean anyJumps = plans.stream().anyMatch(AccessPlan::jumps);
        for (AccessPlan plan : plans) {
            if (plan.isExact()
                    && (!anyInOrder || plan.order() == AccessPlan.Order.GIVEN)
                    && (!anyJumps
                            || plan.branches().stream()
                                    .allMatch(branch -> branch.scan().jumpsDirectly()))) {
                return plan;
            }
        }
        return null;
    }

    private T race(List<AccessPlan> plans, Function<List<T>, T> judge) {
        List<T> trials = new ArrayList<>();
        try {
            plans.forEach(plan -> trials.add(start.apply(plan)));
            T winner = judge.apply(trials);
            trials.remove(winner);
            return winner;
        } finally {
            trials.forEach(Trial::close);
        }
    }

    /**
     * For a branch of an {@code $or}, one of the first {@code own} clauses must narrow each scan: the others are those
     * that all branches share. For the whole filter it is -1.
     */
    private List<Candidate> candidates(List<Clause> clauses, int own, boolean needsOrder) {
        interruptCheck.run();
        int required = required(clauses);
        Conjunction conjunction = new Conjunction(clauses);
        List<Candidate> found = new ArrayList<>();
        for (AvailableIndex index : indexes) {
            for (IndexMatch match : index.match(conjunction)) {
                if (isUsable(match, clauses, own, required)) {
                    Candidate candidate = Candidate.of(match, clauses, own < 0, request, needsOrder);
                    if (match.findsOne() && match.isComplete() && (candidate.sorted() || !needsOrder)) {
                        return List.of(candidate);
                    }
                    boolean helps = hinted
                            || candidate.sorted()
                            || match.usesAnyBefore(clauses.size())
                            || candidate.branches().get(0).scan().jumps();
                    if (helps && (candidate.sorted() || !needsOrder)) {
                        found.add(candidate);
                    }
                }
            }
        }
        int unions = 0;
        for (int i = 0; i < (own < 0 ? clauses.size() : own) && unions < MAX_UNIONS; i++) {
            if (clauses.get(i) instanceof Clause.Or or && !or.children().isEmpty() && (required < 0 || required == i)) {
                unions++;
                addUnions(clauses, i, needsOrder, found);
            }
        }
        return found;
    }

    /** A hinted sparse or partial index gives only the documents that it holds. */
    private boolean isUsable(IndexMatch match, List<Clause> clauses, int own, int required) {
        if (required >= 0) {
            return match.isComplete() && match.uses(required);
        }
        if (own >= 0) {
            return match.isComplete() && match.usesAnyBefore(own);
        }
        AccessRequest.Distinct distinct = request.distinct();
        return match.isComplete()
                || (hinted && (!match.index().spec().needsCondition() || match.usesAnyBefore(clauses.size())))
                || (distinct != null && distinct.elements() && match.holdsEveryValueAt(distinct.path()));
    }

    private void addUnions(List<Clause> clauses, int position, boolean needsOrder, List<Candidate> found) {
        Candidate merged = request.order() == null ? null : union(clauses, position, true);
        if (merged != null) {
            found.add(merged);
        }
        boolean settled =
                needsOrder || (merged != null && merged.toPlan(clauses, request).isExact());
        Candidate plain = settled ? null : union(clauses, position, false);
        if (plain != null) {
            found.add(plain);
        }
    }

    /** The best scans for each branch of the {@code $or} at the position, or null if a branch has none. */
    private @Nullable Candidate union(List<Clause> clauses, int position, boolean sorted) {
        int[] shared = IntStream.range(0, clauses.size())
                .filter(i -> !(clauses.get(i) instanceof Clause.Or))
                .toArray();
        BitSet decided = new BitSet();
        decided.set(position);
        Arrays.stream(shared).forEach(decided::set);
        List<AccessPlan.Branch> branches = new ArrayList<>();
        boolean narrow = true;
        for (Clause alternative : clauses.get(position).children()) {
            List<Clause> both = new ArrayList<>(alternative.conjuncts());
            int own = both.size();
            Arrays.stream(shared).forEach(i -> both.add(clauses.get(i)));
            Candidate best = best(candidates(both, own, sorted), both);
            if (best == null || (sorted && branches.size() + best.branches().size() > IndexMatch.MAX_MERGED_SCANS)) {
                return null;
            }
            branches.addAll(best.branches());
            narrow &= best.narrow();
            decided.set(position, decided.get(position) && best.decided().nextClearBit(0) >= own);
            for (int i = 0; i < shared.length; i++) {
                decided.set(shared[i], decided.get(shared[i]) && best.decided().get(own + i));
            }
        }
        return new Candidate(branches, decided, sorted, narrow);
    }

    private @Nullable Candidate best(List<Candidate> candidates, List<Clause> clauses) {
        if (candidates.size() < 2) {
            return candidates.isEmpty() ? null : candidates.get(0);
        }
        List<AccessPlan> plans = candidates.stream()
                .map(candidate -> candidate.toPlan(clauses, request))
                .toList();
        List<AccessPlan> ranked = plans.stream().sorted(TIES).toList();
        AccessPlan best = ranked.stream()
                .filter(plan -> plan.isExact() || request.showsKeys())
                .findFirst()
                .orElse(null);
        if (best == null) {
            T winner = race(ranked, Race::fewestKeys);
            winner.close();
            best = winner.plan();
        }
        return candidates.get(plans.indexOf(best));
    }
}

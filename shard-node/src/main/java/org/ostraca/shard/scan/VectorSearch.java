package org.ostraca.shard.scan;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.memory.Reservation;
import org.ostraca.cluster.placement.Token;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.index.vector.SegmentSearch;
import org.ostraca.index.vector.VectorSegment;
import org.ostraca.planner.Query;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.value.Effects;
import org.ostraca.query.vector.Nearest;
import org.ostraca.query.vector.VectorQuery;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.vector.SegmentLease;

/**
 * Finds the nearest matches on one shard. Two ways take turns, with four times the effort in each round, until one is done:
 * the filter's own plan lists every match, which suits a narrow filter; and the segments give ever more of the nearest
 * nodes, whose documents are then tested.
 */
final class VectorSearch implements AutoCloseable {
    private static final int GROWTH = 4;
    /** Past so many candidates the filter's plan runs to its end. */
    private static final int MAX_WIDTH = 4 * VectorQuery.MAX_CANDIDATES;

    /** A step of a plan takes about as long as a look at so many nodes, and a fetch as long as so many steps. */
    private static final int NODES_PER_STEP = 8;
    /** So few matches are always worth listing. */
    private static final int MIN_STEPS = 256;

    private static final int STEPS_PER_FETCH = 10;
    private static final int HIT_BYTES = 64;

    private final ScanTarget target;
    private final PreparedQuery query;
    private final Nearest nearest;
    private final NearestDocuments best;
    private final Reservation memory;
    private final @Nullable SegmentLease lease;
    private final List<SegmentSearch> segments = new ArrayList<>();
    /** For each segment, the nearest of the matches that the filter's plan has listed. */
    private final List<SegmentSearch.Selection> listed = new ArrayList<>();

    private @Nullable DocumentScan matches;
    private String method = "documents";

    VectorSearch(ScanTarget target, PreparedQuery query, Nearest nearest, NearestDocuments best) {
        this.target = target;
        this.query = query;
        this.nearest = nearest;
        this.best = best;
        memory = new Reservation("The vector search", query.context().workspace());
        lease = target.segmentsOf(nearest);
    }

    void run() {
        if (lease == null) {
            DocumentScan all = matches(Query.Output.DOCUMENTS);
            for (DocumentScan.Match match = all.nextMatch(); match != null; match = all.nextMatch()) {
                best.offer(match.key(), match.document());
            }
            return;
        }
        checkChanged(lease.doubtful());
        List<Clause> conjuncts = query.filter().root().conjuncts();
        List<String> kept =
                requireNonNull(target.indexOf(nearest).spec().vectors()).filtered();
        List<Clause> onNodes = conjuncts.stream()
                .filter(clause -> needsOnly(kept, clause.effects()))
                .toList();
        Clause condition = onNodes.isEmpty() ? null : Clause.allOf(onNodes);
        List<byte @Nullable []> scope = scope();
        for (VectorSegment segment : lease.segments()) {
            segments.add(new SegmentSearch(
                    segment,
                    nearest.vector(),
                    scope,
                    condition == null ? null : fields -> condition.matches(fields, null),
                    query.context()::checkInterrupt));
        }
        race(!conjuncts.isEmpty(), onNodes.size() == conjuncts.size());
    }

    private static boolean needsOnly(List<String> fields, Effects effects) {
        return !effects.random()
                && !effects.canFail()
                && !effects.reads().isAll()
                && fields.containsAll(effects.reads().fields());
    }

    /** A range that ends with the collection has no end. */
    private List<byte @Nullable []> scope() {
        byte[] end = Keys.afterPrefix(target.collection.documentPrefix());
        List<byte @Nullable []> bounds = new ArrayList<>();
        for (Segment range : target.documentSegments()) {
            bounds.add(LocalCollection.locatorOf(range.from()));
            byte[] to = requireNonNull(range.to());
            bounds.add(Arrays.compareUnsigned(to, end) >= 0 ? null : LocalCollection.locatorOf(to));
        }
        return bounds;
    }

    /** The segments may lack these documents or have other versions of them, and have nothing of a transaction's own. */
    private void checkChanged(List<List<byte[]>> doubtful) {
        byte[] prefix = target.collection.documentPrefix();
        List<byte[]> own = target.view.uncommitted(prefix, Keys.afterPrefix(prefix));
        if (doubtful.isEmpty() && own.isEmpty()) {
            return;
        }
        Predicate<Token> inScope = target.scope.membership();
        Stream.concat(doubtful.stream().flatMap(List::stream), own.stream().map(LocalCollection::locatorOf))
                .filter(locator -> inScope.test(target.collection.tokenAt(locator, 0)))
                .forEach(best::check);
    }

    private void race(boolean filtered, boolean decidedByNodes) {
        VectorQuery wanted = nearest.query();
        int first = wanted.candidates();
        for (int width = first; width <= MAX_WIDTH; width *= GROWTH) {
            long nodes = 0;
            double expected = 0;
            for (SegmentSearch segment : segments) {
                nodes += segment.cost(width, wanted.exact());
                expected += segment.matches();
            }
            long steps =
                    Math.max(MIN_STEPS, nodes / NODES_PER_STEP) + (width == first ? 0 : (long) width * STEPS_PER_FETCH);
            boolean hopeless = decidedByNodes && width == first && expected > steps;
            // Any document that was looked at may turn up again, as a node that is out of date.
            int needed = decidedByNodes && width == first ? Math.min(width, wanted.limit() + best.seen()) : width;
            if ((filtered && !hopeless && listMatches(steps)) || searchSegments(needed, width, decidedByNodes)) {
                return;
            }
        }
        listMatches(Long.MAX_VALUE);
    }

    /** Returns whether that has settled the search. */
    private boolean searchSegments(int needed, int width, boolean decidedByNodes) {
        method = "segments";
        memory.require(2L * HIT_BYTES * width);
        List<SegmentSearch.Hit> hits = new ArrayList<>();
        for (SegmentSearch segment : segments) {
            hits.addAll(segment.nearest(needed, width, nearest.query().exact()));
            hits.sort(SegmentSearch.Hit.ORDER.reversed());
            hits.subList(Math.min(needed, hits.size()), hits.size()).clear();
        }
        for (SegmentSearch.Hit hit : hits) {
            if (best.isSettled(hit.closeness())) {
                return true;
            }
            best.offer(hit, decidedByNodes);
        }
        return hits.size() < needed || best.isSettled(hits.get(hits.size() - 1).closeness());
    }

    /** Lets the filter's plan go on until it has cost so many steps, and returns whether it has ended. */
    private boolean listMatches(long steps) {
        if (matches == null) {
            memory.require((long) HIT_BYTES * nearest.query().candidates() * segments.size());
            segments.forEach(segment -> listed.add(segment.select(
                    nearest.query().limit(),
                    nearest.query().candidates(),
                    nearest.query().exact())));
        }
        PlanRun run = matches(Query.Output.COUNT).run();
        while (!run.isDone() && run.steps() + run.fetch.documents * STEPS_PER_FETCH <= steps) {
            Row row = run.stepToMatch();
            if (row != null) {
                weigh(LocalCollection.locatorOf(row.documentKey(target.collection)));
            }
        }
        if (run.isDone()) {
            method = "filter";
            List<SegmentSearch.Hit> hits = new ArrayList<>();
            listed.forEach(selection -> hits.addAll(selection.hits()));
            hits.sort(SegmentSearch.Hit.ORDER.reversed());
            hits.subList(0, Math.min(hits.size(), nearest.query().limit())).forEach(hit -> best.offer(hit, true));
        }
        return run.isDone();
    }

    private void weigh(byte[] locator) {
        boolean found = best.hasSeen(locator);
        for (int i = 0; i < listed.size() && !found; i++) {
            found = listed.get(i).add(locator);
        }
    }

    private DocumentScan matches(Query.Output output) {
        if (matches == null) {
            matches = new DocumentScan(
                    target,
                    new PreparedQuery(Query.matching(query.query().filter()).yielding(output), query.context()),
                    false,
                    indexes -> {});
        }
        return matches;
    }

    /** Each vector that was compared in a segment counts as a key. */
    void count(ScanCounts input, ScanCounts fetch) {
        input.keys += compared();
        if (matches != null) {
            input.keys += matches.keysExamined();
            fetch.documents += matches.documentsExamined();
            fetch.bytes += matches.run().bytesExamined();
        }
    }

    private long compared() {
        return segments.stream().mapToLong(SegmentSearch::compared).sum();
    }

    BsonDocument describe() {
        List<VectorSegment> all = lease == null ? List.of() : lease.segments();
        return Doc.doc()
                .add("answeredBy", method)
                .add(
                        "filterPlan",
                        matches == null ? null : new BsonString(PlanDescription.summary(target, matches.plan())))
                .addCount("segments", all.size())
                .addCount("graphs", all.stream().filter(VectorSegment::hasGraph).count())
                .addCount(
                        "recentChanges",
                        lease == null
                                ? 0
                                : lease.doubtful().stream()
                                        .mapToLong(List::size)
                                        .sum())
                .addCount("vectorsCompared", compared())
                .build();
    }

    @Override
    public void close() {
        try (memory;
                lease) {
            if (matches != null) {
                matches.close();
            }
        }
    }
}

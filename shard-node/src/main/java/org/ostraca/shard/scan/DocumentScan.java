package org.ostraca.shard.scan;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.cluster.protocol.RequestUnits;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.execution.operator.SortedStream;
import org.ostraca.planner.Query;
import org.ostraca.planner.access.AccessPlan;
import org.ostraca.planner.access.AccessPlanner;
import org.ostraca.planner.access.AccessRequest;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.sort.SortOrder;
import org.ostraca.query.vector.Nearest;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;

/**
 * Yields the documents that match a query, or as much of them as it reads. The plan is chosen when it is first needed.
 * While paused, the scan holds nothing in the engine.
 */
public final class DocumentScan implements DocumentStream {
    /** So many trials are kept for {@code explain}. The branches of a long {@code $or} can have many more. */
    private static final int MAX_SHOWN_TRIALS = 32;

    final ScanTarget target;
    final PreparedQuery query;
    final ScanCounts sorted = new ScanCounts();
    final ScanCounts skipped = new ScanCounts();
    final ScanCounts output = new ScanCounts();
    final List<PlanRun> trials = new ArrayList<>(0);
    List<AccessPlan> rejected = List.of();

    private final boolean explained;
    private final Consumer<List<String>> onChoice;
    private final @Nullable AccessPlan byId;
    private final @Nullable Nearest nearest;
    private AccessRequest request;
    private @Nullable PlanRun run;
    private @Nullable DocumentStream sortedKeys;
    private @Nullable Leaders leaders;
    private long toSkip;
    private long examinedInTrials;
    private long bytesInTrials;

    /** A matching document and the key that it is stored under. */
    public record Match(byte[] key, RawDocument document) {}

    /** The consumer is told the indexes of the plan, once that is chosen. */
    public DocumentScan(ScanTarget target, PreparedQuery query, boolean explained, Consumer<List<String>> onChoice) {
        query.checkSearchable();
        this.target = target;
        this.query = query;
        this.explained = explained;
        this.onChoice = onChoice;
        request = query.access();
        nearest = query.nearest();
        byId = target.collection.measurements() != null ? null : AccessPlanner.byId(request, target.idIndex());
    }

    /** Whether this reads at most one key. */
    public boolean isPointRead() {
        return byId != null
                && byId.branches().get(0).scan().index().clustered()
                && target.collection.definition().globalIndex() == null;
    }

    /** Chooses the plan if that is still to do, which may read. */
    public AccessPlan plan() {
        return run().plan();
    }

    PlanRun run() {
        if (run == null) {
            run = nearest != null ? search(nearest) : byId != null ? start(byId) : choose();
            toSkip = run.plan().isInOrder() ? request.skip() : 0;
            leaders = Leaders.of(run.plan(), request);
            onChoice.accept(run.plan().indexNames());
        }
        return run;
    }

    private PlanRun start(AccessPlan plan) {
        return new PlanRun(plan, request, target, query.context(), explained, null);
    }

    private PlanRun search(Nearest wanted) {
        AccessPlan plan =
                AccessPlan.forVectors(target.available(target.indexOf(wanted).spec(), 0, false), request);
        return new PlanRun(plan, request, target, query.context(), explained, new VectorRows(target, query, wanted));
    }

    private PlanRun choose() {
        List<PlanRun> begun = new ArrayList<>();
        AccessPlanner<PlanRun> planner = new AccessPlanner<>(request, query.context()::checkInterrupt, plan -> {
            begun.add(start(plan));
            return begun.get(begun.size() - 1);
        });
        PlanRun winner = planner.choose(target.stored(query));
        if (winner.isWhole()) {
            begun.remove(winner);
        } else {
            winner.close();
        }
        for (PlanRun trial : begun) {
            examinedInTrials += Math.max(trial.keysExamined(), trial.documentsExamined());
            bytesInTrials += trial.bytesExamined();
        }
        if (explained) {
            rejected = planner.rejected();
            trials.addAll(begun.subList(Math.max(0, begun.size() - MAX_SHOWN_TRIALS), begun.size()));
        }
        return winner.isWhole() ? winner : start(winner.plan());
    }

    @Override
    public @Nullable BsonDocument next() {
        PlanRun running = run();
        for (Row row = nextRow(running); row != null; row = nextRow(running)) {
            BsonDocument document =
                    leaders == null || leaders.admits(RawDocument.of(requireNonNull(running.values(row))))
                            ? running.output(row)
                            : null;
            if (document != null) {
                output.returned++;
                return document;
            }
        }
        return null;
    }

    public @Nullable Match nextMatch() {
        PlanRun running = run();
        for (Row row = nextRow(running); row != null; row = nextRow(running)) {
            RawDocument document = running.whole(row);
            if (document != null) {
                return new Match(row.documentKey(target.collection), document);
            }
        }
        return null;
    }

    private @Nullable Row nextRow(PlanRun running) {
        while (true) {
            Row row = running.plan().order() == AccessPlan.Order.SORT_KEYS ? nextSorted(running) : running.nextMatch();
            if (row == null || toSkip == 0) {
                skipped.returned += row == null ? 0 : 1;
                return row;
            }
            toSkip--;
        }
    }

    /** Sorts the matches' keys by what their entries hold. */
    private @Nullable Row nextSorted(PlanRun running) {
        if (sortedKeys == null) {
            sortedKeys = new SortedStream(
                    () -> nextKeyed(running),
                    keyed -> keyed.getBinary(Query.SORT_KEY).getData(),
                    request.wanted(),
                    query.context());
        }
        long began = explained ? query.context().env().nanoTime() : 0;
        BsonDocument keyed = sortedKeys.next();
        sorted.nanos += explained ? query.context().env().nanoTime() - began : 0;
        sorted.returned += keyed == null ? 0 : 1;
        return keyed == null ? null : Row.at(keyed.getBinary(Query.VALUE).getData());
    }

    private @Nullable BsonDocument nextKeyed(PlanRun running) {
        for (Row row = running.nextMatch(); row != null; row = running.nextMatch()) {
            BsonDocument values = running.values(row);
            if (values != null) {
                return new BsonDocument(
                                Query.SORT_KEY,
                                new BsonBinary(requireNonNull(request.sort()).key(values)))
                        .append(Query.VALUE, new BsonBinary(row.documentKey(target.collection)));
            }
        }
        return null;
    }

    /** The match that the query's sort puts first. It must be the scan's first use, and ends it. */
    public @Nullable Match first() {
        try {
            request = request.firstOnly();
            SortOrder sort = request.sort();
            Match best = nextMatch();
            if (best == null || sort == null || plan().isInOrder()) {
                return best;
            }
            byte[] bestKey = sort.key(best.document);
            for (Match match = nextMatch(); match != null; match = nextMatch()) {
                byte[] key = sort.key(match.document);
                if (Arrays.compareUnsigned(key, bestKey) < 0) {
                    best = match;
                    bestKey = key;
                }
            }
            return best;
        } finally {
            close();
        }
    }

    /** The document under the key, if it matches. */
    public @Nullable Match matchAt(byte[] key) {
        byte[] value = target.view.get(key);
        RawDocument document = value == null ? null : new RawDocument(value, 0);
        return document != null && query.filter().matches(document) ? new Match(key, document) : null;
    }

    /** Lets go of the engine. The scan goes on from here at the next call. */
    public void pause() {
        if (run != null) {
            run.pause();
        }
    }

    /** Whether a newer definition of the collection still has all that this has read. */
    public boolean survives(@Nullable LocalCollection now) {
        if (now == null || run == null) {
            return now != null;
        }
        for (AccessPlan.Branch branch : run.plan().branches()) {
            LocalIndex index = target.entriesOf(branch.scan().index());
            if (index != null && !now.hasIndex(index.id())) {
                return false;
            }
        }
        return true;
    }

    /** If it gives only a sample of the documents, about how many there are. Otherwise zero. */
    public long sampledFrom() {
        return plan().kind() == AccessPlan.Kind.SAMPLE ? target.documents() : 0;
    }

    /** What all the reading so far has cost, with that of the plans that lost. */
    public long units() {
        return RequestUnits.read(
                        Math.max(keysExamined(), documentsExamined()) + examinedInTrials,
                        (run == null ? 0 : run.bytesExamined()) + bytesInTrials)
                + (target.scope.tokens().isEmpty() ? RequestUnits.FAN_OUT : 0);
    }

    /** All so far, without that of the plans that lost. Another thread may ask, and gets figures that are a little behind. */
    public Effort effort() {
        PlanRun running = run;
        if (running == null) {
            return Effort.NONE;
        }
        AccessPlan plan = running.plan();
        return new Effort(
                PlanDescription.summary(target, plan),
                running.keysExamined(),
                running.documentsExamined(),
                running.matches(),
                plan.order() != AccessPlan.Order.GIVEN,
                0);
    }

    public long keysExamined() {
        return run == null ? 0 : run.keysExamined();
    }

    public long documentsExamined() {
        return run == null ? 0 : run.documentsExamined();
    }

    @Override
    public void close() {
        if (sortedKeys != null) {
            sortedKeys.close();
        }
        if (run != null) {
            run.close();
        }
    }
}

package org.ostraca.shard.scan;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Reservation;
import org.ostraca.cluster.placement.Token;
import org.ostraca.execution.spill.DuplicateSet;
import org.ostraca.planner.access.AccessPlan;
import org.ostraca.planner.access.AccessPlanner;
import org.ostraca.planner.access.AccessRequest;
import org.ostraca.planner.access.Trial;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Clause;
import org.ostraca.query.value.PathSet;
import org.ostraca.shard.layout.Keys;
import org.ostraca.storage.versioned.Column;

/** One plan at work: first perhaps as a trial, whose finds it keeps, and then as the source of the query's matches. */
final class PlanRun implements Trial {
    /** A trial that finds more than this, or than there is memory for, keeps nothing, and starts again if it is chosen. */
    private static final long MAX_KEPT_BYTES = 128 * 1024;

    private static final int MIN_FETCHED_TOGETHER = 4;
    private static final int MAX_FETCHED_TOGETHER = 32;

    /** For each branch. */
    final List<ScanCounts> scans = new ArrayList<>(1);

    /** Of the candidates, once duplicates are dropped. */
    final ScanCounts input = new ScanCounts();

    /** Of the documents. What it returns are the matches. */
    final ScanCounts fetch = new ScanCounts();

    final @Nullable VectorRows vectors;

    private final AccessPlan plan;
    private final AccessRequest request;
    private final ScanTarget target;
    private final QueryContext context;
    private final boolean timed;
    private final RowSource source;
    private final @Nullable DuplicateSet seen;
    private final Deque<Row> kept = new ArrayDeque<>(0);
    private final Reservation keptMemory;

    private long keptBytes;
    private boolean whole = true;
    private boolean fetchesAhead;
    private long steps;
    private long tested;

    /** The last argument is the source of a vector search. */
    PlanRun(
            AccessPlan plan,
            AccessRequest request,
            ScanTarget target,
            QueryContext context,
            boolean timed,
            @Nullable VectorRows vectors) {
        this.vectors = vectors;
        this.plan = plan;
        this.request = request;
        this.target = target;
        this.context = context;
        this.timed = timed;
        seen = plan.mayRepeat() ? new DuplicateSet("The scan", context.workspace()) : null;
        keptMemory = new Reservation("The scan", context.workspace());
        source = open();
        fetchesAhead = plan.fetchesEach(request);
    }

    private RowSource open() {
        return switch (plan.kind()) {
            case DOCUMENTS ->
                new DocumentRows(
                        new SegmentCursor(target.view, target.documentSegments(), request.naturalDirection() < 0),
                        this::column);
            case SERIES -> {
                scans.add(new ScanCounts());
                yield new SeriesRows(target, plan.branches().get(0), scans.get(0));
            }
            case SAMPLE -> new SampleRows(target, request.sample(), input);
            case UNION -> {
                if (IdRows.suits(plan, target.collection)) {
                    scans.add(new ScanCounts());
                    yield new IdRows(target, plan.branches().get(0).scan(), scans.get(0));
                }
                List<IndexRows> inputs = openBranches();
                yield inputs.size() == 1 ? inputs.get(0) : new UnionRows(inputs);
            }
            case VECTOR -> requireNonNull(vectors).countingIn(input, fetch);
            case SCORED -> new ScoredRows(openBranches().get(0), target.collection, request.wanted(), context);
            case MERGE -> new MergedRows(openBranches(), requireNonNull(request.sort()));
            case NEAREST -> {
                AccessPlan.Branch whole = plan.branches().get(0);
                Predicate<Token> inScope = membership();
                scans.add(new ScanCounts());
                yield new NearRows(
                        requireNonNull(request.filter().nearness()),
                        request.wanted(),
                        whole.scan().index().spec().planeWidth(),
                        circle -> new IndexRows(
                                target,
                                new AccessPlan.Branch(AccessPlanner.nearer(plan, circle), whole.keyFilter()),
                                PathSet.NONE,
                                inScope,
                                scans.get(0),
                                timed));
            }
        };
    }

    /** All that the query reads, or else what it takes to rule a document out. */
    private @Nullable Column column() {
        PathSet paths =
                plan.filter().effects().reads().plus(request.reads().isAll() ? request.sortPaths() : request.reads());
        // A time series is packed in columns as it is.
        return paths.isAll() || target.collection.measurements() != null
                ? null
                : new FieldColumn(
                        target.collection.id(), Keys.indexOf(target.collection.documentPrefix()), paths.fields());
    }

    private List<IndexRows> openBranches() {
        PathSet paths = plan.covered()
                ? request.reads()
                : plan.order() == AccessPlan.Order.SORT_KEYS ? request.sortPaths() : PathSet.NONE;
        Predicate<Token> inScope = membership();
        List<IndexRows> inputs = new ArrayList<>(plan.branches().size());
        for (AccessPlan.Branch branch : plan.branches()) {
            ScanCounts counts = new ScanCounts();
            scans.add(counts);
            inputs.add(new IndexRows(target, branch, paths, inScope, counts, timed));
        }
        return inputs;
    }

    /** All entries of an unsharded collection have its one token. */
    private @Nullable Predicate<Token> membership() {
        return target.collection.definition().isSharded() ? target.scope.membership() : null;
    }

    @Override
    public AccessPlan plan() {
        return plan;
    }

    @Override
    public boolean step(boolean testing) {
        Row row = source.isDone() ? null : poll();
        if (row != null && (!(testing || conditionOf(row) == null) || test(row)) && whole) {
            keep(row);
        }
        return !source.isDone();
    }

    private void keep(Row row) {
        keptBytes += row.heapBytes();
        whole = keptBytes <= MAX_KEPT_BYTES && keptMemory.tryAdd(row.heapBytes());
        if (whole) {
            kept.add(row);
        } else {
            dropKept();
        }
    }

    private void dropKept() {
        kept.clear();
        keptMemory.close();
    }

    /** Whether it still has all that it found as a trial. */
    boolean isWhole() {
        return whole;
    }

    @Nullable
    Row nextMatch() {
        while (!kept.isEmpty() || !source.isDone()) {
            if (fetchesAhead && kept.isEmpty() && fetchAhead()) {
                continue;
            }
            Row row = kept.isEmpty() ? poll() : kept.remove();
            if (row != null && (row.matched || test(row))) {
                return row;
            }
        }
        return null;
    }

    /** Takes one step of a plan whose matches may come in any order. Null if that gave none. */
    @Nullable
    Row stepToMatch() {
        Row row = kept.isEmpty() ? poll() : kept.remove();
        return row != null && (row.matched || test(row)) ? row : null;
    }

    boolean isDone() {
        return kept.isEmpty() && source.isDone();
    }

    /** Fetches several candidates at once: as many as are sure to be wanted, or else about as many as were so far. */
    private boolean fetchAhead() {
        boolean stopsEarly = request.wanted() > 0 && plan.isInOrder();
        long count = Math.min(
                MAX_FETCHED_TOGETHER,
                stopsEarly ? request.wanted() - fetch.returned : Math.max(MIN_FETCHED_TOGETHER, fetch.documents));
        if (count < MIN_FETCHED_TOGETHER) {
            return false;
        }
        List<byte[]> keys = new ArrayList<>();
        long bytes = 0;
        while (keys.size() < count && bytes < MAX_KEPT_BYTES && !source.isDone()) {
            Row row = poll();
            if (row != null) {
                kept.add(row);
                keys.add(row.documentKey(target.collection));
                bytes += row.heapBytes();
            }
        }
        long began = timed ? context.env().nanoTime() : 0;
        List<byte @Nullable []> values = keys.size() < 2 ? List.of() : target.view.prefetch(keys);
        fetch.nanos += timed ? context.env().nanoTime() - began : 0;
        long fetched = 0;
        for (byte @Nullable [] value : values) {
            fetched += value == null ? 0 : value.length;
        }
        keptMemory.close();
        fetchesAhead = fetched > 0 && keptMemory.tryAdd(bytes + fetched);
        if (fetchesAhead) {
            Iterator<byte @Nullable []> each = values.iterator();
            kept.forEach(row -> take(row, each.next()));
        }
        return true;
    }

    private @Nullable Row poll() {
        context.checkInterrupt();
        steps++;
        long began = timed ? context.env().nanoTime() : 0;
        Row row = source.poll();
        boolean isNew = row != null && (seen == null || seen.add(row.documentKey(target.collection)));
        input.returned += isNew ? 1 : 0;
        // A document costs the same whether or not a column holds it.
        fetch.bytes += row == null ? 0 : row.wholeBytes;
        input.nanos += timed ? context.env().nanoTime() - began : 0;
        return isNew ? row : null;
    }

    private @Nullable Clause conditionOf(Row row) {
        return row.verified ? plan.residual() : plan.filter();
    }

    private boolean test(Row row) {
        tested++;
        Clause condition = conditionOf(row);
        if (condition != null) {
            RawDocument document = row.excerpt != null ? row.excerpt : fetch(row);
            long began = timed ? context.env().nanoTime() : 0;
            if (document != null && row.textScore > 0) {
                requireNonNull(request.filter().text()).assume(document, row.textScore);
            }
            boolean matches = document != null && meets(document, condition);
            fetch.nanos += timed ? context.env().nanoTime() - began : 0;
            if (document == null || !matches) {
                return false;
            }
            source.found(document);
        }
        row.matched = true;
        source.matched(row);
        fetch.returned++;
        if (row.origin != null && row.origin.jumps()) {
            boolean elements = requireNonNull(request.distinct()).elements();
            BsonDocument values = elements ? output(row) : RawDocument.EMPTY;
            row.origin.skipValueOf(row, Objects.requireNonNullElse(values, RawDocument.EMPTY), !elements);
        }
        return true;
    }

    private boolean meets(RawDocument document, Clause condition) {
        context.examine(document, () -> condition.effects().reads());
        return condition.matches(document, null);
    }

    /** All that the query reads of a match. */
    @Nullable
    BsonDocument output(Row row) {
        if (plan.covered() || (row.excerpt != null && !request.reads().isAll())) {
            return values(row);
        }
        return request.reads().isAll() ? whole(row) : fetch(row);
    }

    /** The document, for a caller who cannot do with less. */
    @Nullable
    RawDocument whole(Row row) {
        source.neededWhole();
        return fetch(row);
    }

    /** What the plan reads from a match's entry, or its document if the entry does not have that. */
    @Nullable
    BsonDocument values(Row row) {
        if (row.excerpt != null) {
            return row.excerpt;
        }
        BsonDocument values = row.document != null || row.origin == null ? null : row.origin.values(row);
        return values != null ? values : fetch(row);
    }

    /** The document is missing only if its collection or its snapshot went meanwhile, which the caller checks. */
    @Nullable
    RawDocument fetch(Row row) {
        if (row.document == null) {
            long began = timed ? context.env().nanoTime() : 0;
            byte[] value = row.holdsDocument() ? row.value : target.view.get(row.documentKey(target.collection));
            take(row, value);
            fetch.nanos += timed ? context.env().nanoTime() - began : 0;
        }
        return row.document;
    }

    private void take(Row row, byte @Nullable [] value) {
        if (value != null) {
            row.document = new RawDocument(value, 0);
            fetch.documents++;
            // An index scan has counted the bytes of the documents that are its entries.
            fetch.bytes +=
                    (row.holdsDocument() && row.origin != null) || row.excerpt != null ? 0 : row.document.byteLength();
        }
    }

    @Override
    public long steps() {
        return steps;
    }

    @Override
    public long candidates() {
        return input.returned;
    }

    @Override
    public long tested() {
        return tested;
    }

    @Override
    public long matches() {
        return fetch.returned;
    }

    long keysExamined() {
        long keys = input.keys;
        // By position, since an operator may ask from another thread while a branch is added.
        for (int i = 0; i < scans.size(); i++) {
            ScanCounts scan = scans.get(i);
            keys += scan == null ? 0 : scan.keys;
        }
        return keys;
    }

    /** A trial reads the documents of a collection scan even while it only counts them. */
    long documentsExamined() {
        return plan.kind() == AccessPlan.Kind.DOCUMENTS ? input.returned : fetch.documents;
    }

    long bytesExamined() {
        long bytes = fetch.bytes;
        for (ScanCounts scan : scans) {
            bytes += scan.bytes;
        }
        return bytes;
    }

    void pause() {
        source.pause();
    }

    @Override
    public void close() {
        source.close();
        dropKept();
        if (seen != null) {
            seen.close();
        }
    }
}

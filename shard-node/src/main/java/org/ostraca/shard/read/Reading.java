package org.ostraca.shard.read;

import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.memory.Workspace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.cluster.protocol.Evaluation;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.execution.operator.Pipeline;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.execution.operator.Streams;
import org.ostraca.planner.Query;
import org.ostraca.planner.plan.WholeCount;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.stage.ParseCache;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.Ownership;
import org.ostraca.shard.scan.DocumentScan;
import org.ostraca.shard.scan.PlanDescription;
import org.ostraca.shard.scan.ScanTarget;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.shard.vector.ReplicaVectors;
import org.ostraca.storage.versioned.VersionedStore;

/** One query's scan of one snapshot. Its methods are called one at a time, on any thread. */
public final class Reading {
    /** Smaller documents are counted only once they have been fetched. */
    private static final long LARGE_DOCUMENT_BYTES = 2 * 1024 * 1024;

    static final String FAST_COUNT = "RECORD_STORE_FAST_COUNT";

    private final VersionedStore store;
    private final AppliedState state;
    private final LocalCollection collection;
    private final Scope scope;
    private final long time;
    private final long operation;
    private final Deadline deadline;
    private final Workspace workspace;
    private final PreparedQuery query;

    private final DocumentScan scan;
    private final LocalJoins joins;
    private final boolean explained;

    /** A document's size is known only once it is fetched, twice over. This is room for an average one, if that is large. */
    private final long fetchBytes;

    private boolean scripted;
    private long workedNanos;
    private long unitsTaken;
    private Effort effortTaken = Effort.NONE;

    /** The counts are taken after the time, so they know of every index that is multikey in the snapshot. */
    Reading(
            VersionedStore store,
            AppliedState state,
            ReplicaVectors vectors,
            Workspace workspace,
            Target target,
            Query wanted,
            Evaluation evaluation,
            ReadPoint point) {
        this.store = store;
        this.state = state;
        this.workspace = workspace;
        workspace.countRequest(ValueSize.nominal(wanted.filter()));
        scope = target.scope();
        time = point.time();
        collection = point.isPinned() ? pinned(target, point) : current(target, point);
        deadline = new Deadline(state.env(), evaluation.timeLimitMillis());
        joins = new LocalJoins(store, state, vectors, scope, evaluation, time, deadline);
        query = new PreparedQuery(
                wanted,
                evaluation
                        .context(state.env(), collection.collation(), deadline::check)
                        .whenScripted(() -> scripted = true)
                        .withIndexes(collection::readyIndexes)
                        .withWorkspace(evaluation.diskUseRefused() ? workspace.withoutDisk() : workspace),
                joins,
                evaluation.explained());
        explained = evaluation.explained();
        boolean useIndexes = point.isLatest()
                || point.isPinned()
                || !Timestamps.isBefore(time, collection.holding().indexesFrom());
        LocalTransaction transaction = point.transaction();
        Tally tally = state.tally(collection.id());
        ScanTarget stored = transaction == null
                ? new ScanTarget(state.env(), collection, tally, scope, store.at(time), useIndexes)
                : new ScanTarget(
                        state.env(),
                        collection,
                        transaction.adjust(tally),
                        scope,
                        transaction.over(store.at(time)),
                        useIndexes);
        scan = new DocumentScan(
                stored.steeredBy(evaluation).withVectors(vectors, time),
                query,
                explained,
                state.usage(collection.id())::countPlan);
        joins.beside(scan);
        long average = tally.bytes() / Math.max(1, tally.documents());
        fetchBytes = average > LARGE_DOCUMENT_BYTES && !scan.isPointRead() ? 2 * average : 0;
        operation = evaluation.operation();
    }

    private LocalCollection current(Target target, ReadPoint point) {
        LocalCollection current = LocalCollection.current(state.collection(target.collection()), target.version());
        state.ownership().checkReadable(current, scope, point.isLatest() ? 0 : time);
        if (!point.isLatest() && Timestamps.isBefore(time, current.holding().readableFrom())) {
            throw tooOld();
        }
        return current;
    }

    /** What has moved away since is still here as old versions, or as a retired collection. */
    private LocalCollection pinned(Target target, ReadPoint point) {
        LocalCollection held = state.collection(target.collection());
        if (held == null) {
            throw dropped();
        }
        return held.definition().version() == target.version()
                ? held
                : held.withOnly(point.asked().indexes());
    }

    static OstracaException dropped() {
        return ErrorCode.QUERY_PLAN_KILLED.error("The collection, or an index in use, was dropped during the query");
    }

    public LocalCollection collection() {
        return collection;
    }

    public PreparedQuery query() {
        return query;
    }

    public DocumentScan scan() {
        return scan;
    }

    /** Completes when there is memory to fetch documents, or no running operation is worth waiting for. */
    public CompletableFuture<Void> awaitRoomToFetch() {
        BooleanSupplier reserve = () -> workspace.scratch().tryAdd(fetchBytes);
        return fetchBytes == 0 || reserve.getAsBoolean()
                ? CompletableFuture.completedFuture(null)
                : workspace.awaitRoom(reserve, deadline);
    }

    /** What the reading has cost since the last call. */
    public long takeUnits() {
        long before = unitsTaken;
        unitsTaken = scan.units() + joins.units();
        return unitsTaken - before;
    }

    /** What the reading has taken since the last call. */
    public Effort takeEffort() {
        Effort before = effortTaken;
        effortTaken = effort();
        return effortTaken.since(before);
    }

    /** For any thread. */
    DiagnosisRequest.Scan describe(String shard) {
        Effort before = effortTaken;
        return new DiagnosisRequest.Scan(shard, operation, effort().since(before), workspace.isWaiting());
    }

    private Effort effort() {
        return scan.effort().plus(joins.effort());
    }

    public long time() {
        return time;
    }

    long operation() {
        return operation;
    }

    Workspace workspace() {
        return workspace;
    }

    Deadline deadline() {
        return deadline;
    }

    /** Null unless the router has asked for it. */
    ReadRequest.@Nullable Explanation explain() {
        if (!explained) {
            return null;
        }
        Pipeline stages = query.pipeline();
        return new ReadRequest.Explanation(
                PlanDescription.winner(scan, false),
                PlanDescription.rejected(scan),
                PlanDescription.winner(scan, true),
                PlanDescription.trials(scan),
                stages.describe(false),
                stages.describe(true),
                scan.plan().indexNames(),
                stages.documentsRead(),
                effort().keys(),
                effort().documents(),
                TimeUnit.NANOSECONDS.toMillis(workedNanos));
    }

    /** The same for an answer from {@link #countFromTally}. */
    ReadRequest.@Nullable Explanation explainCount() {
        if (!explained) {
            return null;
        }
        BsonDocument plan = Doc.doc().add("stage", FAST_COUNT).build();
        return new ReadRequest.Explanation(
                plan, List.of(), plan, List.of(), List.of(), List.of(), List.of(), 0, 0, 0, 0);
    }

    /** It reads nothing, not even to choose a plan, until its first document is asked for. */
    public DocumentStream results() {
        return Streams.closing(scan, Streams.deferred(() -> query.finish(scan, scan.plan())));
    }

    boolean countsAll() {
        return WholeCount.suffices(query.query());
    }

    /** The answer to a query that {@link #countsAll}, if the shard's counts can give it. It may read the change log. */
    @Nullable
    List<RawDocument> countFromTally(ReadPoint point) {
        Ownership ownership = state.ownership();
        LocalCollection held = state.collection(collection.id());
        boolean whole = held != null
                && ownership.transit() == null
                && scope.equals(ownership.partOf(held))
                && ownership.owns(held, scope);
        if (!whole) {
            return null;
        }
        OptionalLong documents =
                switch (point.asked().kind()) {
                    case LATEST -> OptionalLong.of(state.tally(collection.id()).documents());
                    case FRESH, NOT_BEFORE -> PastCount.at(store, state, collection.id(), time);
                    case EXACT, PINNED -> OptionalLong.empty();
                };
        // The counts take in what a move brings or leaves behind, so one must not have begun meanwhile.
        return documents.isPresent() && ownership.equals(state.ownership()) && state.collection(collection.id()) != null
                ? resultsFor(documents.getAsLong())
                : null;
    }

    private List<RawDocument> resultsFor(long documents) {
        if (query.query().stages().isEmpty()) {
            return List.of(RawDocument.of(Query.counted(documents)));
        }
        Pipeline weighted =
                new Pipeline(WholeCount.stagesFor(query.query(), documents), new ParseCache(query.context()), joins);
        try (DocumentStream results =
                weighted.run(DocumentStream.of(documents == 0 ? List.of() : List.of(RawDocument.EMPTY)))) {
            return results.toList().stream().map(RawDocument::of).toList();
        }
    }

    /**
     * Does a piece of the reading, lets go of the engine, and checks that what it read was still there. The first
     * piece can be refused as stale, since nobody has seen any of it.
     */
    public <T> T piece(boolean first, Supplier<T> work) {
        T result;
        long began = explained ? state.env().nanoTime() : 0;
        try {
            if (fetchBytes > 0) {
                workspace.scratch().growTo(fetchBytes);
            }
            if (first && scripted) {
                compileWhere(query.query().filter());
            }
            result = work.get();
        } finally {
            workedNanos += explained ? state.env().nanoTime() - began : 0;
            scan.pause();
        }
        if (!scan.survives(state.collection(collection.id()))) {
            throw first ? LocalCollection.stale() : dropped();
        }
        if (Timestamps.isBefore(time, store.horizon())) {
            throw tooOld();
        }
        return result;
    }

    /** As in MongoDB, a {@code $where} that does not parse is refused even if no document reaches it. */
    private void compileWhere(BsonDocument filter) {
        filter.forEach((name, value) -> {
            if (name.equals("$where")) {
                query.context().script(value).check(query.context().scriptHost());
            } else if (name.equals("$and") || name.equals("$or") || name.equals("$nor")) {
                value.asArray().forEach(branch -> compileWhere(branch.asDocument()));
            }
        });
    }

    private static OstracaException tooOld() {
        return ErrorCode.SNAPSHOT_TOO_OLD.error("The snapshot of this read is no longer kept: start the read again");
    }
}

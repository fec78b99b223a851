package org.ostraca.shard.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.bson.Records;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.memory.Workspace;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.cluster.protocol.Evaluation;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.execution.Batcher;
import org.ostraca.link.Done;
import org.ostraca.planner.Query;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.vector.ReplicaVectors;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.VersionedStore;

/** Answers a router's queries. The caller has made sure that this replica may serve them. */
public final class Reader {
    private static final int MAX_FILTER_BYTES_IN_PLACE = 32 * 1024;
    private static final Effort COUNTED = new Effort(Reading.FAST_COUNT, 0, 0, 0, false, 0);

    private final VersionedStore store;
    private final AppliedState state;
    private final ReplicaVectors vectors;
    private final WorkerPool pool;
    private final MemoryTree memory;
    private final String linkAddress;
    private final OpenReadings open;

    public Reader(
            VersionedStore store,
            AppliedState state,
            ReplicaVectors vectors,
            WorkerPool pool,
            MemoryTree memory,
            String linkAddress) {
        this.store = store;
        this.state = state;
        this.vectors = vectors;
        this.pool = pool;
        this.memory = memory;
        open = new OpenReadings(pool.env(), memory.queries());
        this.linkAddress = linkAddress;
    }

    public ReplicaVectors vectors() {
        return vectors;
    }

    public OpenReadings open() {
        return open;
    }

    /** The caller ends it through {@link #open}, which frees its memory. */
    public Reading begin(Target target, Query query, Evaluation evaluation, ReadPoint point) {
        Workspace workspace = memory.queries().open(evaluation.operation());
        try {
            return new Reading(store, state, vectors, workspace, target, query, evaluation, point);
        } catch (RuntimeException | StackOverflowError e) {
            workspace.close();
            throw e;
        }
    }

    public ReadRequest.Owner findOwner(ReadRequest.FindOwner request, ReadPoint point) {
        state.ownership().checkReadable(null, request.target().scope(), 0);
        byte[] owner = store.at(point.time())
                .get(Keys.guard(
                        request.target().collection(),
                        request.key().index(),
                        request.key().key()));
        LocalCollection collection = LocalCollection.current(
                state.collection(request.target().collection()),
                request.target().version());
        return new ReadRequest.Owner(owner == null ? null : collection.tokenAt(owner, 0));
    }

    /** The key may have gone to a document elsewhere since the router read its guard. */
    private void checkHolds(Target target, ReadRequest.UniqueKey expected, ReadPoint point) {
        byte[] entries = Keys.concat(
                Keys.concat(Keys.prefix(target.collection(), expected.index()), expected.key()),
                requireNonNull(target.scope().onlyToken()).toBytes());
        try (EngineCursor holders = store.at(point.time()).scan(entries, Keys.afterPrefix(entries), false)) {
            if (!holders.next()) {
                throw LocalCollection.stale();
            }
        }
    }

    public CompletableFuture<ReadRequest.Batch> read(ReadRequest.Read request, ReadPoint point) {
        // This thread may be an event loop, or the one that applies the log.
        return request.query().filter() instanceof RawDocument filter && filter.byteLength() > MAX_FILTER_BYTES_IN_PLACE
                ? pool.submit(() -> parseAndRead(request, point)).thenCompose(Function.identity())
                : parseAndRead(request, point);
    }

    private CompletableFuture<ReadRequest.Batch> parseAndRead(ReadRequest.Read request, ReadPoint point) {
        Reading reading = begin(request.target(), request.query(), request.evaluation(), point);
        return Futures.attempt(() -> read(reading, request, point))
                .whenComplete((batch, failure) -> reading.workspace().closeUnlessKept());
    }

    private CompletableFuture<ReadRequest.Batch> read(Reading reading, ReadRequest.Read request, ReadPoint point) {
        state.usage(request.target().collection()).heat().count(request);
        if (request.expected() != null) {
            checkHolds(request.target(), request.expected(), point);
        }

        ReadTime.Seen seen =
                new ReadTime.Seen(point.time(), point.isLatest() ? state.lastCrossShardCommit() : point.time());
        if (!reading.countsAll() || request.batchSize() == 0) {
            return scan(reading, request, seen);
        }
        return pool.submit(() -> Optional.ofNullable(reading.countFromTally(point)))
                .thenCompose(count -> count.isEmpty()
                        ? scan(reading, request, seen)
                        : completedFuture(new ReadRequest.Batch(
                                count.get(), 0, null, spend(reading), COUNTED, seen, reading.explainCount())));
    }

    private CompletableFuture<ReadRequest.Batch> scan(Reading reading, ReadRequest.Read request, ReadTime.Seen seen) {
        FirstBatch first = new FirstBatch(reading, request, seen);
        return (reading.scan().isPointRead() && isCheap(request.query())
                        ? Futures.attempt(first::takeHere)
                        : open.until(reading, first::takeOnPool))
                .whenComplete((batch, failure) -> first.closeUnlessKept());
    }

    /** Whether the query does no more to a document than compare a few of its fields. */
    private static boolean isCheap(Query query) {
        return query.stages().isEmpty()
                && query.projection() == null
                && !query.filter().containsKey("$where")
                && query.filter().values().stream()
                        .noneMatch(value -> value.isDocument() || value.isArray() || value.isRegularExpression());
    }

    /** The making of a read's first batch, after which a cursor takes over if there is more. */
    private final class FirstBatch {
        private final Reading reading;
        private final ReadRequest.Read request;
        private final ReadTime.Seen seen;
        private final Batcher batcher;

        FirstBatch(Reading reading, ReadRequest.Read request, ReadTime.Seen seen) {
            this.reading = reading;
            this.request = request;
            this.seen = seen;
            Query query = request.query();
            boolean oneForOne = query.stages().isEmpty() && query.output() != Query.Output.DISTINCT;
            batcher = new Batcher(reading.results(), oneForOne ? query.limit() : 0, reading.workspace());
        }

        CompletableFuture<ReadRequest.Batch> takeHere() {
            reading.workspace().markPointRead();
            return completedFuture(take().orElseThrow());
        }

        CompletableFuture<ReadRequest.Batch> takeOnPool() {
            return reading.workspace()
                    .admission(reading.deadline())
                    .thenCompose(admitted -> reading.awaitRoomToFetch())
                    .thenCompose(room -> pool.submit(this::take))
                    .thenCompose(batch -> batch.isPresent()
                            ? completedFuture(batch)
                            : batcher.awaitRoom(reading.deadline()).thenCompose(room -> pool.submit(this::take)))
                    .thenApply(Optional::orElseThrow);
        }

        /** Empty if a single batch has to wait for memory. */
        Optional<ReadRequest.Batch> take() {
            checkBacklog();
            int bytes = batchBytes(request.maxBytes());
            return reading.piece(true, () -> {
                        // Even an empty first batch must refuse a query that has no plan.
                        reading.scan().plan();
                        return Optional.ofNullable(
                                request.singleBatch()
                                        ? batcher.takeOnly(request.batchSize(), bytes)
                                        : batcher.take(request.batchSize(), bytes));
                    })
                    .map(this::reply);
        }

        private ReadRequest.Batch reply(List<RawDocument> documents) {
            if (batcher.exhausted() || request.singleBatch()) {
                return new ReadRequest.Batch(
                        documents, 0, null, spend(reading), reading.takeEffort(), seen, reading.explain());
            }
            OpenReadings.Cursor cursor = open.open(reading, batcher);
            try {
                reading.workspace().onClose(store.expectReadsAt(reading.time()));
                reading.workspace().keepForCursor();
                batcher.handOver();
                if (!request.query().stages().isEmpty()) {
                    reading.workspace()
                            .countRequest(Records.encode(request.query()).byteLength());
                }
                ReadRequest.Batch batch = new ReadRequest.Batch(
                        documents,
                        cursor.id(),
                        linkAddress,
                        spend(reading),
                        reading.takeEffort(),
                        seen,
                        reading.explain());
                open.park(cursor);
                return batch;
            } catch (RuntimeException e) {
                open.close(cursor.id());
                throw e;
            }
        }

        void closeUnlessKept() {
            if (!reading.workspace().isKept()) {
                batcher.close();
            }
        }
    }

    /** Throws a refusal, which routers wait out. */
    private void checkBacklog() {
        if (memory.linkReplies().isSpent()) {
            throw ErrorCode.TEMPORARILY_UNAVAILABLE.error("The node has too many replies waiting to be sent");
        }
    }

    public CompletableFuture<ReadRequest.Batch> readMore(ReadRequest.ReadMore request) {
        OpenReadings.Cursor cursor = open.cursor(request.cursor());
        // A refusal would end the cursor, so a batch over the budget always waits.
        long wait = state.usage(cursor.reading().collection().id()).budget().waitMillis();
        return wait == 0
                ? readMore(cursor, request)
                : pool.env().delay(wait).thenCompose(due -> readMore(cursor, request));
    }

    private int batchBytes(int wanted) {
        return Math.min(memory.queries().batchBytes(pool.load()), wanted == 0 ? Integer.MAX_VALUE : wanted);
    }

    private long spend(Reading reading) {
        long units = reading.takeUnits();
        state.usage(reading.collection().id()).budget().spend(units);
        return units;
    }

    private CompletableFuture<ReadRequest.Batch> readMore(OpenReadings.Cursor cursor, ReadRequest.ReadMore request) {
        return pool.submit(() -> {
            checkBacklog();
            boolean keep = false;
            try {
                ReadRequest.Batch batch = nextBatch(cursor, request);
                if (batch.cursor() != 0) {
                    open.park(cursor);
                    keep = true;
                }
                return batch;
            } finally {
                if (!keep) {
                    open.close(cursor.id());
                }
            }
        });
    }

    private ReadRequest.Batch nextBatch(OpenReadings.Cursor cursor, ReadRequest.ReadMore request) {
        Reading reading = cursor.reading();
        Batcher batcher = cursor.batcher();
        synchronized (batcher) {
            reading.workspace().resume();
            reading.deadline().restart(request.timeLimitMillis());
            reading.deadline().check();
            int bytes = batchBytes(request.maxBytes());
            List<RawDocument> documents = reading.piece(false, () -> batcher.take(request.batchSize(), bytes));
            batcher.handOver();
            return new ReadRequest.Batch(
                    documents,
                    batcher.exhausted() ? 0 : cursor.id(),
                    linkAddress,
                    spend(reading),
                    reading.takeEffort(),
                    null,
                    reading.explain());
        }
    }

    public CompletableFuture<Done> touch(ReadRequest.TouchCursors request) {
        return pool.submit(() -> {
            request.cursors().forEach(request.close() ? open::close : open::touch);
            return Done.DONE;
        });
    }
}

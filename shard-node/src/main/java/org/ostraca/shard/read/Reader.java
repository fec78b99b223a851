package org.ostraca.shard.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.ostraca.base.async.Futures;
import org.ostraca.base.async.WorkerPool;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Workspace;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.Evaluation;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.execution.Batcher;
import org.ostraca.link.Backlog;
import org.ostraca.link.Done;
import org.ostraca.planner.Query;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.VersionedStore;

/** Answers a router's queries. The caller has made sure that this replica may serve them. */
public final class Reader {
    private final VersionedStore store;
    private final AppliedState state;
    private final WorkerPool pool;
    private final Workspace workspace;
    private final String linkAddress;
    private final OpenReadings open = new OpenReadings();

    public Reader(VersionedStore store, AppliedState state, WorkerPool pool, Workspace workspace, String linkAddress) {
        this.store = store;
        this.state = state;
        this.pool = pool;
        this.workspace = workspace;
        this.linkAddress = linkAddress;
    }

    public OpenReadings open() {
        return open;
    }

    public Reading begin(Target target, Query query, Evaluation evaluation, ReadPoint point) {
        return new Reading(store, state, workspace, target, query, evaluation, point);
    }

    public ReadRequest.Owner findOwner(ReadRequest.FindOwner request, ReadPoint point) {
        state.ownership().checkReadable(request.target().scope(), 0);
        byte[] owner = store.at(point.time())
                .get(Keys.guard(
                        request.target().collection(),
                        request.key().index(),
                        request.key().key()));
        LocalCollection.current(
                state.collection(request.target().collection()),
                request.target().version());
        return new ReadRequest.Owner(owner == null ? null : Token.read(owner, 0));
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
        Query query = request.query();
        Reading reading = begin(request.target(), query, request.evaluation(), point);
        state.usage(request.target().collection()).heat().count(request);
        if (request.expected() != null) {
            checkHolds(request.target(), request.expected(), point);
        }
        BsonDocument count = query.output() == Query.Output.COUNT ? reading.countFromTally(point) : null;
        ReadTime.Seen seen =
                new ReadTime.Seen(point.time(), point.isLatest() ? state.lastCrossShardCommit() : point.time());
        if (count != null) {
            return completedFuture(new ReadRequest.Batch(
                    List.of(RawDocument.of(count)), 0, null, spend(reading), seen, reading.explainCount()));
        }
        if (reading.path().isPointRead() && isCheap(query)) {
            return completedFuture(firstBatch(reading, request, seen));
        }
        return pool.submit(() -> open.during(reading, () -> firstBatch(reading, request, seen)));
    }

    /** Whether the query does no more to a document than compare a few of its fields. */
    private static boolean isCheap(Query query) {
        return query.stages().isEmpty()
                && query.projection() == null
                && query.filter().values().stream()
                        .noneMatch(value -> value.isDocument() || value.isArray() || value.isRegularExpression());
    }

    private ReadRequest.Batch firstBatch(Reading reading, ReadRequest.Read request, ReadTime.Seen seen) {
        Backlog.checkRoom();
        Query query = request.query();
        boolean oneForOne = query.stages().isEmpty() && query.output() != Query.Output.DISTINCT;
        Batcher batcher = new Batcher(reading.results(), oneForOne ? query.limit() : 0);
        boolean keep = false;
        try {
            int bytes = batchBytes(request.maxBytes());
            List<RawDocument> documents = reading.piece(
                    true,
                    () -> request.singleBatch()
                            ? batcher.takeOnly(request.batchSize(), bytes)
                            : batcher.take(request.batchSize(), bytes));
            keep = !batcher.exhausted() && !request.singleBatch();
            long units = spend(reading);
            return keep
                    ? new ReadRequest.Batch(
                            documents, open.open(reading, batcher).id(), linkAddress, units, seen, reading.explain())
                    : new ReadRequest.Batch(documents, 0, null, units, seen, reading.explain());
        } finally {
            if (!keep) {
                batcher.close();
            }
        }
    }

    public CompletableFuture<ReadRequest.Batch> readMore(ReadRequest.ReadMore request) {
        OpenReadings.Cursor cursor = open.cursor(request.cursor());
        // A refusal would end the cursor, so a batch over the budget always waits.
        long wait = state.usage(cursor.reading().collection().id()).budget().waitMillis();
        return wait == 0
                ? readMore(cursor, request)
                : Futures.delay(wait).thenCompose(due -> readMore(cursor, request));
    }

    private int batchBytes(int wanted) {
        return Math.min(Batcher.bytesAmong(pool.load()), wanted == 0 ? Integer.MAX_VALUE : wanted);
    }

    private long spend(Reading reading) {
        long units = reading.takeUnits();
        state.usage(reading.collection().id()).budget().spend(units);
        return units;
    }

    private CompletableFuture<ReadRequest.Batch> readMore(OpenReadings.Cursor cursor, ReadRequest.ReadMore request) {
        return pool.submit(() -> {
            Backlog.checkRoom();
            boolean keep = false;
            try {
                synchronized (cursor.batcher()) {
                    cursor.reading().deadline().restart(request.timeLimitMillis());
                    cursor.reading().deadline().check();
                    int bytes = batchBytes(request.maxBytes());
                    List<RawDocument> documents =
                            cursor.reading().piece(false, () -> cursor.batcher().take(request.batchSize(), bytes));
                    keep = !cursor.batcher().exhausted();
                    return new ReadRequest.Batch(
                            documents,
                            keep ? cursor.id() : 0,
                            linkAddress,
                            spend(cursor.reading()),
                            null,
                            cursor.reading().explain());
                }
            } finally {
                if (!keep) {
                    open.close(cursor.id());
                }
            }
        });
    }

    public CompletableFuture<Done> touch(ReadRequest.TouchCursors request) {
        return pool.submit(() -> {
            request.cursors().forEach(request.close() ? open::close : open::touch);
            return Done.DONE;
        });
    }
}

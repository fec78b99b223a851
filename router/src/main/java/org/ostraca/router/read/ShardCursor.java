package org.ostraca.router.read;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.link.Request;
import org.ostraca.query.DocumentStream;
import org.ostraca.router.routing.Cost;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.QuerySnapshot;
import org.ostraca.router.routing.Trace;

/** One shard's results: its first batch, and the cursor that it keeps for the rest. */
final class ShardCursor implements Results {
    /** What a merge asks a shard for at a time. */
    static final int MERGE_BATCH = 2_000;

    private static final Duration BUSY_PATIENCE = Duration.ofMinutes(1);

    private final ShardCursors owner;
    private final String shard;
    private final Deadline deadline;
    private final Cost cost;
    private final QuerySnapshot snapshot;
    private final String node;
    private final long id;
    private final ReadTime.Seen seen;
    private volatile @Nullable List<RawDocument> first;
    private volatile boolean open;
    private final @Nullable Trace trace;
    private volatile ReadRequest.@Nullable Explanation reported;
    private final Reservation memory;
    private final Reservation aheadMemory;

    /** A transaction may write between two batches, and an explanation counts what is read. */
    private final boolean readsAhead;

    private @Nullable CompletableFuture<ReadRequest.Batch> ahead;
    private boolean closed;

    ShardCursor(ShardCursors owner, String shard, ReadRequest.Batch batch, Operation operation) {
        this.owner = owner;
        this.shard = shard;
        deadline = operation.deadline();
        cost = operation.cost();
        snapshot = operation.snapshot();
        trace = operation.trace();
        account(batch);
        node = Objects.requireNonNullElse(batch.node(), "");
        id = batch.cursor();
        seen = requireNonNull(batch.seen());
        first = batch.documents();
        open = id != 0;
        memory = new Reservation("A shard's batch", operation.workspace());
        aheadMemory = new Reservation("A shard's next batch", operation.workspace());
        readsAhead = operation.transaction() == null && trace == null;
    }

    /** The batch of a shard that cannot be reached, if the client has allowed partial results. It suits any snapshot. */
    static ReadRequest.Batch nothing(QuerySnapshot snapshot, Throwable failure) {
        if (!snapshot.doesWithout(failure)) {
            throw OstracaException.from(failure);
        }
        return new ReadRequest.Batch(List.of(), 0, null, 0, null, new ReadTime.Seen(Timestamps.LAST, 0), null);
    }

    private void account(ReadRequest.Batch batch) {
        cost.add(shard, batch.units(), batch.effort());
        ReadRequest.Explanation report = batch.explanation();
        if (trace != null && report != null) {
            trace.report(shard, reported, report);
            reported = report;
        }
    }

    ReadTime.Seen seen() {
        return seen;
    }

    /** Reserves the first batch, for a caller who does not pass it on at once. */
    void holdFirst() {
        hold(requireNonNull(first));
    }

    private synchronized void hold(List<RawDocument> documents) {
        memory.reset(bytesOf(documents));
    }

    private static long bytesOf(List<RawDocument> documents) {
        long bytes = 0;
        for (RawDocument document : documents) {
            bytes += ValueSize.inHeap(document);
        }
        return bytes;
    }

    /** The size of all its results, or more than any limit if some are still on the shard. */
    long bytesIfComplete() {
        return open ? Integer.MAX_VALUE : bytesOf(requireNonNull(first));
    }

    /** Asks for the next batch before it is needed, if there is memory to spare. A time limit starts anew with each batch. */
    private synchronized void readAhead() {
        int bytes = owner.bytesEach(0);
        if (readsAhead
                && deadline.remainingMillis() == 0
                && open
                && !closed
                && ahead == null
                && aheadMemory.tryAdd(2L * bytes)) {
            ahead = readMore(owner.cluster().env().stepSize(MERGE_BATCH), bytes).thenApply(this::holdAhead);
        }
    }

    /** One document may be larger than a batch is meant to be. */
    private synchronized ReadRequest.Batch holdAhead(ReadRequest.Batch batch) {
        if (!closed) {
            aheadMemory.reset(bytesOf(batch.documents()));
        }
        return batch;
    }

    private synchronized CompletableFuture<ReadRequest.Batch> takeAhead(int count, int maxBytes) {
        CompletableFuture<ReadRequest.Batch> asked = ahead;
        ahead = null;
        return asked != null ? asked : readMore(count, maxBytes);
    }

    private synchronized void takeOver(List<RawDocument> documents) {
        if (ahead == null) {
            aheadMemory.close();
        }
        hold(documents);
    }

    @Override
    public CompletableFuture<List<RawDocument>> next(int count) {
        return fetch(count, 0);
    }

    private CompletableFuture<List<RawDocument>> fetch(int count, int maxBytes) {
        List<RawDocument> documents = first;
        first = null;
        if (documents != null) {
            return completedFuture(documents);
        }
        return takeAhead(count, maxBytes)
                .exceptionally(failure -> nothing(snapshot, failure))
                .thenApply(batch -> {
                    account(batch);
                    if (batch.cursor() == 0) {
                        open = false;
                        owner.forget(id);
                    }
                    return batch.documents();
                });
    }

    /** A node that is short of memory refuses before it touches the cursor. */
    private CompletableFuture<ReadRequest.Batch> readMore(int count, int maxBytes) {
        return new Backoff(owner.cluster().env(), BUSY_PATIENCE)
                .retry(() -> ask(new ReadRequest.ReadMore(id, count, maxBytes, deadline.remainingMillis())), error -> {
                    deadline.check();
                    return error.is(ErrorCode.TEMPORARILY_UNAVAILABLE);
                });
    }

    @Override
    public boolean exhausted() {
        return first == null && !open;
    }

    @Override
    public DocumentStream stream() {
        return streamAmong(List.of(this));
    }

    /** Once any of the cursors is read past its first batch, all of them keep one batch ahead of their readers. */
    DocumentStream streamAmong(List<ShardCursor> merged) {
        return new DocumentStream() {
            private Iterator<RawDocument> batch = Collections.emptyIterator();

            @Override
            public @Nullable BsonDocument next() {
                while (!batch.hasNext()) {
                    deadline.check();
                    if (exhausted()) {
                        batch = Collections.emptyIterator();
                        hold(List.of());
                        return null;
                    }
                    boolean later = first == null;
                    if (later) {
                        merged.forEach(ShardCursor::readAhead);
                    }
                    List<RawDocument> documents = owner.cluster()
                            .env()
                            .await(fetch(owner.cluster().env().stepSize(MERGE_BATCH), owner.bytesEach(0)));
                    takeOver(documents);
                    if (later) {
                        readAhead();
                    }
                    batch = documents.iterator();
                }
                return batch.next();
            }

            @Override
            public void close() {
                ShardCursor.this.close();
            }
        };
    }

    void keepAlive() {
        ask(new ReadRequest.TouchCursors(List.of(id), false));
    }

    @Override
    public void close() {
        synchronized (this) {
            closed = true;
            ahead = null;
            takeOver(List.of());
        }
        if (owner.forget(id)) {
            ask(new ReadRequest.TouchCursors(List.of(id), true));
        }
    }

    private <R extends Record> CompletableFuture<R> ask(Request<R> request) {
        return owner.cluster().askNode(node, shard, request);
    }
}

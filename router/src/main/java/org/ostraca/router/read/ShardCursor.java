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
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.link.Request;
import org.ostraca.query.DocumentStream;
import org.ostraca.router.routing.Cost;
import org.ostraca.router.routing.Operation;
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
    private final String node;
    private final long id;
    private final ReadTime.Seen seen;
    private volatile @Nullable List<RawDocument> first;
    private volatile boolean open;
    private final @Nullable Trace trace;
    private volatile ReadRequest.@Nullable Explanation reported;
    private final Reservation memory;

    ShardCursor(ShardCursors owner, String shard, ReadRequest.Batch batch, Operation operation) {
        this.owner = owner;
        this.shard = shard;
        deadline = operation.deadline();
        cost = operation.cost();
        trace = operation.trace();
        account(batch);
        node = Objects.requireNonNullElse(batch.node(), "");
        id = batch.cursor();
        seen = requireNonNull(batch.seen());
        first = batch.documents();
        open = id != 0;
        memory = new Reservation("A shard's batch", operation.workspace());
    }

    private void account(ReadRequest.Batch batch) {
        cost.add(shard, batch.units());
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
        long bytes = 0;
        for (RawDocument document : documents) {
            bytes += ValueSize.inHeap(document);
        }
        memory.reset(bytes);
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
        return readMore(count, maxBytes).thenApply(batch -> {
            account(batch);
            if (batch.cursor() == 0) {
                open = false;
                owner.forget(this);
            }
            return batch.documents();
        });
    }

    /** A node that is short of memory refuses before it touches the cursor. */
    private CompletableFuture<ReadRequest.Batch> readMore(int count, int maxBytes) {
        return new Backoff(BUSY_PATIENCE)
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
                    List<RawDocument> documents = Futures.await(fetch(MERGE_BATCH, owner.bytesEach(0)));
                    hold(documents);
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
        hold(List.of());
        if (owner.forget(this)) {
            ask(new ReadRequest.TouchCursors(List.of(id), true));
        }
    }

    private <R extends Record> CompletableFuture<R> ask(Request<R> request) {
        return owner.cluster().askNode(node, shard, request);
    }
}

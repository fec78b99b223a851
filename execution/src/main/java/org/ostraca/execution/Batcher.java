package org.ostraca.execution;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.memory.Workspace;
import org.ostraca.base.time.Deadline;
import org.ostraca.query.DocumentStream;

/** Cuts a stream into batches that fit a reply. A batch stays reserved until the next, or until it is handed over. */
public final class Batcher implements AutoCloseable {
    /** What an array spends on one element besides the document. */
    private static final int ELEMENT_BYTES = 10;

    private final DocumentStream stream;
    private final long limit;
    private final Workspace workspace;
    private final Reservation memory;
    private List<RawDocument> batch = new ArrayList<>();
    private long batchBytes;
    private @Nullable RawDocument heldBack;
    private long taken;
    private boolean exhausted;
    private boolean waited;

    /** The limit is the most documents that the stream can have, or zero if that is not known. */
    public Batcher(DocumentStream stream, long limit, Workspace workspace) {
        this.stream = stream;
        this.limit = limit;
        this.workspace = workspace;
        memory = new Reservation("A batch of results", workspace);
    }

    /** Takes up to {@code count} documents within {@code maxBytes}, or fewer if memory is short, but at least one. */
    public List<RawDocument> take(int count, int maxBytes) {
        memory.close();
        fill(count, maxBytes, false);
        return finish();
    }

    /** Takes all that fit a reply, or fails for lack of memory. */
    public List<RawDocument> takeFull(int count) {
        fill(count, BsonLimits.MAX_DOCUMENT_BYTES, true);
        return finish();
    }

    /**
     * The same, for a read that can wait. Null if it needs more than {@code shareBytes} and the memory is short: then call
     * it again after {@link #awaitRoom}.
     */
    public @Nullable List<RawDocument> takeOnly(int count, int shareBytes) {
        if (!waited) {
            fill(count, shareBytes, false);
            if (heldBack != null && !reserveFullBatch()) {
                return null;
            }
        }
        return takeFull(count);
    }

    public CompletableFuture<Void> awaitRoom(Deadline deadline) {
        waited = true;
        return workspace.awaitRoom(this::reserveFullBatch, deadline);
    }

    private synchronized boolean reserveFullBatch() {
        long rest = Math.max(0, BsonLimits.MAX_DOCUMENT_BYTES - batchBytes);
        boolean granted = memory.tryAdd(rest);
        // It stays taken, for the documents to come.
        memory.add(granted ? -rest : 0);
        return granted;
    }

    private void fill(int count, int maxBytes, boolean required) {
        while (batch.size() < count && !exhausted) {
            BsonDocument next = heldBack != null ? heldBack : stream.next();
            heldBack = null;
            if (next == null) {
                exhausted = true;
                return;
            }
            RawDocument document = memory.compact(next);
            long bytes = batchBytes + document.byteLength() + ELEMENT_BYTES;
            // The first comes free, so that a point read shares no counter and is never refused.
            if (!batch.isEmpty() && (bytes > maxBytes || !reserve(document, required))) {
                heldBack = document;
                return;
            }
            batch.add(document);
            batchBytes = bytes;
            exhausted = ++taken == limit;
        }
    }

    private boolean reserve(RawDocument document, boolean required) {
        if (required) {
            memory.require(ValueSize.inHeap(document));
        }
        return required || memory.tryAdd(ValueSize.inHeap(document));
    }

    private List<RawDocument> finish() {
        List<RawDocument> full = batch;
        batch = new ArrayList<>();
        batchBytes = 0;
        return full;
    }

    /** The batch is a reply now, which its port counts. Only a document that did not fit it is left. */
    public void handOver() {
        memory.close();
        workspace.shrink();
        if (heldBack != null) {
            memory.require(ValueSize.inHeap(heldBack));
        }
    }

    public boolean exhausted() {
        return exhausted;
    }

    @Override
    public synchronized void close() {
        memory.close();
        stream.close();
    }
}

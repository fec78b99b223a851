package org.ostraca.execution;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.query.DocumentStream;

/** Cuts a stream into batches that fit a reply. */
public final class Batcher implements AutoCloseable {
    /** What an array spends on one element besides the document. */
    private static final int ELEMENT_BYTES = 10;

    /** The memory for all the batches that a process makes at one time. */
    private static final long SHARED_BYTES = Runtime.getRuntime().maxMemory() / 16;

    private static final int MIN_BYTES = 16 * 1024;

    /** For the batches that must grow past their share. */
    private static final Semaphore FULL_BATCHES =
            new Semaphore((int) Math.max(1, SHARED_BYTES / BsonLimits.MAX_DOCUMENT_BYTES));

    private final DocumentStream stream;
    private final long limit;
    private @Nullable RawDocument heldBack;
    private long taken;
    private boolean exhausted;

    /** The limit is the most documents that the stream can have, or zero if that is not known. */
    public Batcher(DocumentStream stream, long limit) {
        this.stream = stream;
        this.limit = limit;
    }

    /** How large a batch may be while this many are being made. */
    public static int bytesAmong(int batches) {
        return (int) Math.max(MIN_BYTES, Math.min(BsonLimits.MAX_DOCUMENT_BYTES, SHARED_BYTES / Math.max(1, batches)));
    }

    /** Takes up to {@code count} documents within {@code maxBytes}; a larger document comes alone. */
    public List<RawDocument> take(int count, int maxBytes) {
        return fill(new ArrayList<>(), count, maxBytes);
    }

    /** Takes all that fit a reply, for a read with no second batch. Past {@code shareBytes} it waits for its turn. */
    public List<RawDocument> takeOnly(int count, int shareBytes) {
        List<RawDocument> batch = take(count, shareBytes);
        if (heldBack == null || shareBytes >= BsonLimits.MAX_DOCUMENT_BYTES) {
            return batch;
        }
        FULL_BATCHES.acquireUninterruptibly();
        try {
            return fill(batch, count, BsonLimits.MAX_DOCUMENT_BYTES);
        } finally {
            FULL_BATCHES.release();
        }
    }

    private List<RawDocument> fill(List<RawDocument> batch, int count, int maxBytes) {
        long bytes = 0;
        for (RawDocument document : batch) {
            bytes += document.byteLength() + ELEMENT_BYTES;
        }
        while (batch.size() < count && !exhausted) {
            BsonDocument next = heldBack != null ? heldBack : stream.next();
            heldBack = null;
            if (next == null) {
                exhausted = true;
                break;
            }
            RawDocument document = RawDocument.of(next);
            bytes += document.byteLength() + ELEMENT_BYTES;
            if (bytes > maxBytes && !batch.isEmpty()) {
                heldBack = document;
                break;
            }
            batch.add(document);
            exhausted = ++taken == limit;
        }
        return batch;
    }

    public boolean exhausted() {
        return exhausted;
    }

    @Override
    public void close() {
        stream.close();
    }
}

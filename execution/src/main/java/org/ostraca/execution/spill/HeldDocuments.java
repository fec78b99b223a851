package org.ostraca.execution.spill;

import java.util.List;
import java.util.function.BiFunction;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueBudget;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;

/** The output of work that needs all its input in memory. The input, and what the work adds, stay reserved until the end. */
public final class HeldDocuments implements DocumentStream {
    /** The work may unpack each document beside its bytes. */
    private static final int DOCUMENT_BYTES = 320;

    private static final int FIELD_BYTES = 112;

    private final DocumentStream input;
    private final String owner;
    private final BiFunction<DocumentStream, Reservation, List<BsonDocument>> work;
    private final Reservation memory;
    private @Nullable DocumentStream output;
    private long inputBytes;

    public HeldDocuments(
            String owner,
            QueryContext context,
            DocumentStream input,
            BiFunction<DocumentStream, Reservation, List<BsonDocument>> work) {
        this.owner = owner;
        this.input = input;
        this.work = work;
        this.memory = new Reservation(owner, context.workspace());
    }

    @Override
    public @Nullable BsonDocument next() {
        if (output == null) {
            output = DocumentStream.of(work.apply(this::hold, memory));
        }
        BsonDocument document = output.next();
        if (document == null) {
            release();
        }
        return document;
    }

    private @Nullable BsonDocument hold() {
        BsonDocument document = input.next();
        if (document == null) {
            return null;
        }
        RawDocument compact = memory.compact(document);
        inputBytes += ValueSize.nominal(compact);
        ValueBudget.checkLimit(owner, ErrorCode.QUERY_EXCEEDED_MEMORY_LIMIT_NO_DISK_USE_ALLOWED, inputBytes);
        memory.require(DOCUMENT_BYTES + 2L * compact.byteLength() + (long) FIELD_BYTES * document.size());
        return compact;
    }

    private void release() {
        output = () -> null;
        memory.close();
    }

    @Override
    public void close() {
        release();
        input.close();
    }
}

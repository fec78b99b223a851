package org.ostraca.execution.spill;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.SpillStore;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;

/** Documents that are read several times in the order in which they came. What does not fit in memory goes to disk. */
public final class Spool implements AutoCloseable {
    private static final int BLOCK_BYTES = 64 * 1024;

    private final QueryContext context;
    private final Reservation memory;
    private List<RawDocument> held = new ArrayList<>();
    private @Nullable SpillStore store;
    private @Nullable Run spilled;

    public Spool(String owner, QueryContext context) {
        this.context = context;
        memory = new Reservation(owner, context.workspace());
    }

    /** Reads the whole input. */
    public void load(DocumentStream input) {
        for (BsonDocument next = input.next(); next != null; next = input.next()) {
            context.checkInterrupt();
            RawDocument document = memory.compact(next);
            if (spilled != null) {
                spilled.append(Keyed.unordered(document));
                continue;
            }
            held.add(document);
            memory.add(ValueSize.inHeap(document));
            if (!memory.fits()) {
                spill();
            }
        }
    }

    private void spill() {
        if (!context.workspace().hasDisk()) {
            throw memory.refusal();
        }
        store = context.workspace().openStore();
        Run run = new Run(store, BLOCK_BYTES);
        held.forEach(document -> run.append(Keyed.unordered(document)));
        spilled = run;
        held = List.of();
        memory.close();
    }

    /** All the documents. The stream of the previous call must not be read any more. */
    public DocumentStream read() {
        Run run = spilled;
        if (run == null) {
            return DocumentStream.of(held);
        }
        run.flush();
        memory.growTo(run.readingBytes());
        run.rewind();
        return () -> {
            context.checkInterrupt();
            Keyed entry = run.next();
            return entry == null ? null : entry.document();
        };
    }

    @Override
    public void close() {
        held = List.of();
        memory.close();
        if (store != null) {
            store.close();
            store = null;
        }
    }
}

package org.ostraca.base.memory;

import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;

/**
 * Counts one value, or list of documents, as it is built. The language limits it to 100 MB, and the reservation of the
 * operator that builds it grows to hold it.
 */
public final class ValueBudget {
    public static final long LIMIT_BYTES = 100L * 1024 * 1024;

    private final Reservation memory;
    private final Coded exceeded;
    private long bytes;
    private long heapBytes;

    public ValueBudget(Reservation memory, Coded exceeded) {
        this.memory = memory;
        this.exceeded = exceeded;
    }

    /** The language's limit alone, for what is reserved elsewhere. */
    public static void checkLimit(String owner, Coded exceeded, long bytes) {
        if (bytes > LIMIT_BYTES) {
            throw exceeded.error(
                    owner + " needs more than " + LIMIT_BYTES + " bytes of memory: filter or project before it");
        }
    }

    public void add(@Nullable BsonValue value) {
        add(ValueSize.nominal(value), ValueSize.inHeap(value));
    }

    /** Counts a document, and returns it in the form to keep. */
    public RawDocument hold(BsonDocument document) {
        RawDocument compact = memory.compact(document);
        add(compact);
        return compact;
    }

    public void remove(BsonValue value) {
        add(-ValueSize.nominal(value), -ValueSize.inHeap(value));
    }

    /** Counts what is about to be made, in both measures of {@link ValueSize}. */
    public void add(long nominal, long inHeap) {
        bytes += nominal;
        heapBytes += inHeap;
        checkLimit(memory.owner(), exceeded, bytes);
        memory.growTo(heapBytes);
    }
}

package org.ostraca.storage.versioned;

import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.storage.engine.EngineCursor;

/** The versioned keys as of one moment. A value is followed by 8 bytes that the reader ignores. */
public interface StoreView {
    byte @Nullable [] get(byte[] key);

    /** Reads some of the keys at once. A null says nothing of its key. */
    default List<byte @Nullable []> prefetch(List<byte[]> keys) {
        return Collections.nCopies(keys.size(), null);
    }

    /** Scans from {@code from} up to, but not including, {@code to}. */
    EngineCursor scan(byte[] from, byte[] to, boolean reverse);

    /** Scans the excerpts of the values in a range, from memory where earlier scans have left them. Null if it keeps none. */
    default @Nullable ColumnCursor scan(Column column, byte[] from, byte[] to) {
        return null;
    }

    /** The keys in a range that it shows otherwise than the store has them, since they are not committed. */
    default List<byte[]> uncommitted(byte[] from, byte[] to) {
        return List.of();
    }

    /** When a value that a view gave was written. */
    static long writtenAt(byte[] value) {
        return Versions.timestamp(value);
    }
}

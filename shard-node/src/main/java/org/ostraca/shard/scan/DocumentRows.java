package org.ostraca.shard.scan;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.storage.versioned.Column;
import org.ostraca.storage.versioned.ColumnCursor;

/**
 * Every document in scope, in stored order. A scan that has proved long reads only the fields that it needs, from a column,
 * for as long as few of the whole documents are asked for.
 */
final class DocumentRows implements RowSource {
    /** After so many documents it decides anew. */
    private static final int STRETCH = 1_024;

    /** Fetching a document costs about as much as scanning this many. */
    private static final int SCANNED_PER_FETCH = 4;

    private final SegmentCursor cursor;
    private final Supplier<@Nullable Column> column;
    private long read;
    private int needed;

    /** The column has the fields that decide which documents are needed whole. It is null if that takes all of them. */
    DocumentRows(SegmentCursor cursor, Supplier<@Nullable Column> column) {
        this.cursor = cursor;
        this.column = column;
    }

    @Override
    public boolean isDone() {
        return cursor.isDone();
    }

    @Override
    public @Nullable Row poll() {
        if (!cursor.step()) {
            return null;
        }
        ColumnCursor excerpt = cursor.excerpt();
        Row row = excerpt == null
                ? new Row(cursor.key(), cursor.value(), null, 0)
                : Row.of(cursor.key(), new RawDocument(excerpt.value(), excerpt.offset()), excerpt.wholeBytes());
        if (++read % STRETCH == 0) {
            cursor.switchTo(needed * SCANNED_PER_FETCH <= STRETCH ? column.get() : null);
            needed = 0;
        }
        return row;
    }

    @Override
    public void neededWhole() {
        needed++;
    }

    @Override
    public void pause() {
        cursor.pause();
    }
}

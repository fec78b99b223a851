package org.ostraca.shard.scan;

import org.jspecify.annotations.Nullable;

/** Every document in scope, in stored order. */
record DocumentRows(SegmentCursor cursor) implements RowSource {
    @Override
    public boolean isDone() {
        return cursor.isDone();
    }

    @Override
    public @Nullable Row poll() {
        return cursor.step() ? new Row(cursor.key(), cursor.value(), null, 0) : null;
    }

    @Override
    public void pause() {
        cursor.pause();
    }
}

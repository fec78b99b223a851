package org.ostraca.shard.scan;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The candidates of several scans, one scan after another. */
final class UnionRows implements RowSource {
    private final Deque<IndexRows> left;

    UnionRows(List<IndexRows> inputs) {
        left = new ArrayDeque<>(inputs);
    }

    @Override
    public boolean isDone() {
        while (!left.isEmpty() && left.element().isDone()) {
            left.remove();
        }
        return left.isEmpty();
    }

    @Override
    public @Nullable Row poll() {
        return left.element().poll();
    }

    @Override
    public void pause() {
        if (!left.isEmpty()) {
            left.element().pause();
        }
    }
}

package org.ostraca.shard.scan;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.ostraca.query.sort.SortOrder;

/** The candidates of scans that are each in the order of a sort, in that order. A scan is read only as far as needed. */
final class MergedRows implements RowSource {
    /** Where entries are the documents, a larger one waits for its turn as a key, and is then fetched again. */
    private static final int MAX_WAITING_BYTES = 4 * 1024;

    private final List<IndexRows> inputs;
    private final List<UnaryOperator<byte[]>> sortKeys;

    /** The positions of the inputs that owe their next candidate. */
    private final Deque<Integer> due = new ArrayDeque<>();

    private final PriorityQueue<Head> heads = new PriorityQueue<>(
            Comparator.comparing(Head::sortKey, Arrays::compareUnsigned).thenComparingInt(Head::input));

    private record Head(byte[] sortKey, Row row, int input) {}

    MergedRows(List<IndexRows> inputs, SortOrder sort) {
        this.inputs = inputs;
        sortKeys = inputs.stream().map(input -> input.sortKeys(sort)).toList();
        IntStream.range(0, inputs.size()).forEach(due::add);
    }

    @Override
    public boolean isDone() {
        return due.isEmpty() && heads.isEmpty();
    }

    @Override
    public @Nullable Row poll() {
        if (!due.isEmpty()) {
            int position = due.element();
            IndexRows input = inputs.get(position);
            Row row = input.isDone() ? null : input.poll();
            if (row != null) {
                heads.add(new Head(sortKeys.get(position).apply(row.key), shrunk(row, input), position));
            }
            if (row != null || input.isDone()) {
                due.remove();
            }
        }
        if (!due.isEmpty() || heads.isEmpty()) {
            return null;
        }
        Head first = heads.remove();
        due.add(first.input);
        return first.row;
    }

    private static Row shrunk(Row row, IndexRows input) {
        if (row.locatorAt != 0 || row.value.length <= MAX_WAITING_BYTES) {
            return row;
        }
        input.pause();
        return new Row(row.key, new byte[0], null, 0);
    }

    @Override
    public void pause() {
        inputs.forEach(IndexRows::pause);
    }
}

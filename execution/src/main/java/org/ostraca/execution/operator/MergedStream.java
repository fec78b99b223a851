package org.ostraca.execution.operator;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.planner.Query;
import org.ostraca.planner.plan.Split;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.sort.SortOrder;

/** Merges streams that are each in the order of their keys. With one key for all, that is one after another. */
public final class MergedStream implements DocumentStream {
    private static final byte[] NO_KEY = {};

    private final List<DocumentStream> inputs;
    private final Function<BsonDocument, byte[]> key;
    private final PriorityQueue<Head> heads = new PriorityQueue<>(
            Comparator.comparing(Head::key, Arrays::compareUnsigned).thenComparingInt(Head::input));

    /** Inputs whose next document is not among the heads. It is fetched only when it is needed. */
    private final Deque<Integer> due = new ArrayDeque<>();

    private record Head(byte[] key, int input, BsonDocument document) {}

    private MergedStream(List<DocumentStream> inputs, Function<BsonDocument, byte[]> key) {
        this.inputs = inputs;
        this.key = key;
        IntStream.range(0, inputs.size()).forEach(due::add);
    }

    /** One stream of the shards' streams, as the split has them merge. */
    public static DocumentStream of(List<DocumentStream> inputs, Split split, QueryContext context) {
        if (split.keyed()) {
            return Streams.map(
                    new MergedStream(
                            inputs, keyed -> keyed.getBinary(Query.SORT_KEY).getData()),
                    keyed -> keyed.getDocument(Query.VALUE));
        }
        BsonDocument order = split.mergeOrder();
        return order == null ? unordered(inputs) : new MergedStream(inputs, SortOrder.parse(order, context)::key);
    }

    private static DocumentStream unordered(List<DocumentStream> inputs) {
        return inputs.size() == 1 ? inputs.get(0) : new MergedStream(inputs, document -> NO_KEY);
    }

    @Override
    public @Nullable BsonDocument next() {
        while (!due.isEmpty()) {
            int input = due.remove();
            BsonDocument document = inputs.get(input).next();
            if (document != null) {
                heads.add(new Head(key.apply(document), input, document));
            }
        }
        Head head = heads.poll();
        if (head == null) {
            return null;
        }
        due.add(head.input);
        return head.document;
    }

    @Override
    public void close() {
        inputs.forEach(DocumentStream::close);
    }
}

package org.ostraca.execution.operator;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Function;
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
    private static final int NONE = -1;

    private final List<DocumentStream> inputs;
    private final Function<BsonDocument, byte[]> key;
    private final PriorityQueue<Head> heads = new PriorityQueue<>(
            Comparator.comparing(Head::key, Arrays::compareUnsigned).thenComparingInt(Head::input));

    /** The input whose next document is not among the heads. It is fetched only when it is needed. */
    private int due = NONE;

    /** Without a document, it stands for an input that is not read until the others have come up to its key. */
    private record Head(byte[] key, int input, @Nullable BsonDocument document) {}

    private MergedStream(List<DocumentStream> inputs, Function<BsonDocument, byte[]> key, List<byte[]> floors) {
        this.inputs = inputs;
        this.key = key;
        for (int i = 0; i < inputs.size(); i++) {
            heads.add(new Head(floors.isEmpty() ? NO_KEY : floors.get(i), i, null));
        }
    }

    /** One stream of the shards' streams, as the split has them merge. There may be a floor for each, which none of its keys is below. */
    public static DocumentStream of(
            List<DocumentStream> inputs, Split split, List<byte[]> floors, QueryContext context) {
        if (split.keyed()) {
            return Streams.map(
                    new MergedStream(
                            inputs, keyed -> keyed.getBinary(Query.SORT_KEY).getData(), floors),
                    keyed -> keyed.getDocument(Query.VALUE));
        }
        BsonDocument order = split.mergeOrder();
        return order == null
                ? unordered(inputs)
                : new MergedStream(inputs, SortOrder.parse(order, context)::key, List.of());
    }

    private static DocumentStream unordered(List<DocumentStream> inputs) {
        return inputs.size() == 1 ? inputs.get(0) : new MergedStream(inputs, document -> NO_KEY, List.of());
    }

    @Override
    public @Nullable BsonDocument next() {
        while (true) {
            BsonDocument document = due == NONE ? null : inputs.get(due).next();
            if (document != null) {
                heads.add(new Head(key.apply(document), due, document));
            }
            Head head = heads.poll();
            due = head == null ? NONE : head.input;
            if (head == null || head.document != null) {
                return head == null ? null : head.document;
            }
        }
    }

    @Override
    public void close() {
        inputs.forEach(DocumentStream::close);
    }
}

package org.ostraca.execution.operator;

import java.util.function.Function;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.execution.spill.Keyed;
import org.ostraca.execution.spill.Sorter;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;

/** Reads its whole input, then gives the first documents in the order of their keys. */
public final class SortedStream implements DocumentStream {
    private final DocumentStream input;
    private final Function<BsonDocument, byte[]> keys;
    private final Sorter sorter;
    private boolean loaded;

    /** The sort is stable. With a limit other than zero, it holds only that many documents. */
    public SortedStream(DocumentStream input, Function<BsonDocument, byte[]> keys, long limit, QueryContext context) {
        this.input = input;
        this.keys = keys;
        this.sorter = new Sorter("The sort", limit == 0 ? Long.MAX_VALUE : limit, context);
    }

    @Override
    public @Nullable BsonDocument next() {
        if (!loaded) {
            loaded = true;
            sorter.load(input, keys);
        }
        Keyed entry = sorter.next();
        return entry == null ? null : entry.document();
    }

    @Override
    public void close() {
        try (input) {
            sorter.close();
        }
    }
}

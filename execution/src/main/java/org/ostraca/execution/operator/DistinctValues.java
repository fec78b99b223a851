package org.ostraca.execution.operator;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.execution.spill.DuplicateSet;
import org.ostraca.planner.Query;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;

/** The different values at a path, each once, as {@code {v: value}}. An array there stands for its elements. */
public final class DistinctValues implements DocumentStream {
    private final DocumentStream input;
    private final Function<BsonDocument, List<BsonValue>> values;
    private final Collation collation;
    private final DuplicateSet seen;
    private final Deque<BsonValue> found = new ArrayDeque<>();
    private long seenBytes;

    private DistinctValues(DocumentStream input, Function<BsonDocument, List<BsonValue>> values, QueryContext context) {
        this.input = input;
        this.values = values;
        collation = context.collation();
        seen = new DuplicateSet("distinct", context.workspace());
    }

    static DocumentStream at(String path, DocumentStream input, QueryContext context) {
        return new DistinctValues(input, FieldPath.of(path)::valuesIn, context);
    }

    /** The values of several shards, each once. */
    static DocumentStream merge(DocumentStream input, QueryContext context) {
        return new DistinctValues(input, found -> List.of(requireNonNull(found.get(Query.VALUE))), context);
    }

    public static OstracaException tooLarge() {
        return DistinctError.TOO_LARGE.error("The distinct values exceed 16 MB: use $group, which returns a cursor");
    }

    @Override
    public @Nullable BsonDocument next() {
        while (found.isEmpty()) {
            BsonDocument document = input.next();
            if (document == null) {
                return null;
            }
            values.apply(document).forEach(this::add);
        }
        return new BsonDocument(Query.VALUE, found.remove());
    }

    private void add(BsonValue value) {
        byte[] key = KeyEncoding.encode(value, collation);
        if (seen.add(key)) {
            found.add(value);
            seenBytes += key.length;
            // Keys can be longer than their values, so this only ends the search early. The reply's size is checked
            // exactly.
            if (seenBytes > 4L * BsonLimits.MAX_DOCUMENT_BYTES) {
                throw tooLarge();
            }
        }
    }

    @Override
    public void close() {
        seen.close();
        input.close();
    }

    private enum DistinctError implements Coded {
        TOO_LARGE;

        @Override
        public int code() {
            return 17217;
        }
    }
}

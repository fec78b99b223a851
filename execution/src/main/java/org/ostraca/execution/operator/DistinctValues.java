package org.ostraca.execution.operator;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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
import org.ostraca.planner.Query;
import org.ostraca.query.DocumentStream;

/** The different values at a path, each once, as {@code {v: value}}. An array there stands for its elements. */
public final class DistinctValues implements DocumentStream {
    private final DocumentStream input;
    private final Function<BsonDocument, List<BsonValue>> values;
    private final Collation collation;
    private final Set<ByteBuffer> seen = new HashSet<>();
    private final Deque<BsonValue> found = new ArrayDeque<>();
    private long seenBytes;

    private DistinctValues(DocumentStream input, Function<BsonDocument, List<BsonValue>> values, Collation collation) {
        this.input = input;
        this.values = values;
        this.collation = collation;
    }

    static DocumentStream at(String path, DocumentStream input, Collation collation) {
        return new DistinctValues(input, FieldPath.of(path)::valuesIn, collation);
    }

    /** The values of several shards, each once. */
    static DocumentStream merge(DocumentStream input, Collation collation) {
        return new DistinctValues(input, found -> List.of(requireNonNull(found.get(Query.VALUE))), collation);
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
        if (seen.add(ByteBuffer.wrap(key))) {
            found.add(value);
            seenBytes += key.length;
            // Keys can be longer than their values, so this only bounds memory. The reply's size is checked exactly.
            if (seenBytes > 4L * BsonLimits.MAX_DOCUMENT_BYTES) {
                throw tooLarge();
            }
        }
    }

    @Override
    public void close() {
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

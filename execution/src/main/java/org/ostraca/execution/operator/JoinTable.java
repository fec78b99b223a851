package org.ostraca.execution.operator;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.ValueKey;
import org.ostraca.base.value.Values;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.QueryContext;
import org.ostraca.query.filter.Filter;
import org.ostraca.query.stage.Foreign;

/** Documents of a join's other side, by their values at one path. */
final class JoinTable implements AutoCloseable {

    /** A document's place in the list, and each of its keys in the map. */
    private static final int ENTRY_BYTES = 160;

    private final FieldPath path;
    private final QueryContext context;
    private final Reservation memory;
    private List<BsonDocument> documents = new ArrayList<>();
    private Map<ValueKey, List<Integer>> positions = new HashMap<>();
    private @Nullable List<BsonDocument> matchesOfNull;

    JoinTable(FieldPath path, QueryContext context) {
        this.path = path;
        this.context = context;
        memory = new Reservation("$lookup", context.workspace());
    }

    /** Replaces what it holds by the stream's documents. Returns false, and holds none, if they do not fit in memory. */
    boolean load(DocumentStream input) {
        close();
        try (input) {
            for (BsonDocument next = input.next(); next != null; next = input.next()) {
                RawDocument document = memory.compact(next);
                memory.add(ValueSize.ofBytes(document.byteLength()) + ENTRY_BYTES);
                for (BsonValue value : path.valuesIn(document)) {
                    ValueKey key = ValueKey.of(value, context.collation());
                    memory.add(key.byteLength() + ENTRY_BYTES);
                    positions.computeIfAbsent(key, first -> new ArrayList<>(1)).add(documents.size());
                }
                documents.add(document);
                if (!memory.fits()) {
                    close();
                    return false;
                }
            }
            return true;
        }
    }

    boolean mayLinger() {
        return memory.mayLinger();
    }

    /** Those that a filter for one of the values would match, in the order in which they came. */
    List<BsonDocument> matching(List<BsonValue> keys) {
        if (keys.equals(List.of(BsonNull.VALUE))) {
            matchesOfNull = matchesOfNull == null ? filtered(keys) : matchesOfNull;
            return matchesOfNull;
        }
        // Nulls, whole arrays and array positions match in ways that only the filter knows.
        if (keys.stream().anyMatch(key -> key.isArray() || Values.isNullish(key))
                || path.parts().stream().anyMatch(FieldPath::isDigits)) {
            return filtered(keys);
        }
        return keys.stream()
                .flatMap(key -> positions.getOrDefault(ValueKey.of(key, context.collation()), List.of()).stream())
                .sorted()
                .distinct()
                .map(documents::get)
                .toList();
    }

    private List<BsonDocument> filtered(List<BsonValue> keys) {
        context.checkInterrupt();
        return documents.stream()
                .filter(Filter.parse(Foreign.equalToAny(path, keys), context)::matches)
                .toList();
    }

    @Override
    public void close() {
        documents = new ArrayList<>();
        positions = new HashMap<>();
        matchesOfNull = null;
        memory.close();
    }
}

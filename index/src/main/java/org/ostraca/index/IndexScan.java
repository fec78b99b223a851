package org.ostraca.index;

import java.util.List;
import java.util.function.Supplier;
import org.bson.BsonDocument;

/**
 * A read of one index.
 *
 * @param ranges ascending and disjoint; none if nothing can match
 * @param reverse whether to read from the end of the last range backwards
 * @param equalityFields how many leading fields have a single value within each range
 * @param exact whether each key in the ranges stands for a different document, and every one of them matches
 * @param bounds makes the result of {@link #describeBounds}, which only explain needs
 */
public record IndexScan(
        IndexSpec index,
        List<KeyRange> ranges,
        boolean reverse,
        int equalityFields,
        boolean exact,
        Supplier<BsonDocument> bounds) {
    /** For each field, its intervals as text. */
    public BsonDocument describeBounds() {
        return bounds.get();
    }
}

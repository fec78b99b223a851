package org.ostraca.index;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * How to find the candidates for a filter. A document may turn up more than once.
 *
 * @param scans none for a collection scan, several for the union of an {@code $or}
 * @param sorted whether the one scan gives documents in the order that was asked for
 */
public record Plan(List<IndexScan> scans, boolean sorted) {
    public static final Plan COLLECTION_SCAN = new Plan(List.of(), false);

    /** The values of the first key under which the plan finds the document, or null if no ordered index does. */
    public @Nullable BsonDocument keyOf(BsonDocument document) {
        for (IndexScan scan : scans) {
            Comparator<byte[]> order = Arrays::compareUnsigned;
            List<byte[]> keys =
                    scan.index().isOrdered() ? scan.index().keys(document).keys() : List.of();
            Optional<byte[]> first = keys.stream()
                    .filter(key -> scan.ranges().stream().anyMatch(range -> range.contains(key)))
                    .min(scan.reverse() ? order.reversed() : order);
            if (first.isPresent()) {
                return scan.index().keyValue(document, first.get());
            }
        }
        return null;
    }
}

package org.ostraca.query.projection;

import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.ostraca.base.value.FieldPath;
import org.ostraca.query.filter.Filter;

/** The positional projection {@code "path.$"}: the first array on the path keeps only the element that matched. */
record MatchedElement(FieldPath path, Filter filter) {
    BsonDocument narrow(BsonDocument projected, BsonDocument original) {
        for (int length = 1; length <= path.size(); length++) {
            FieldPath prefix = path.slice(0, length);
            if (prefix.get(projected) instanceof BsonArray array) {
                int position = filter.matchedPosition(original);
                if (position < 0) {
                    throw ProjectionError.NO_MATCHED_ELEMENT.error(
                            "The projection '" + path + ".$' needs a filter that matches an element of an array");
                }
                if (position >= array.size()) {
                    throw ProjectionError.MATCHED_OTHER_ARRAY.error(
                            "The filter matched at position " + position + ", which '" + prefix + "' does not have");
                }
                return prefix.with(projected, new BsonArray(List.of(array.get(position))));
            }
        }
        return projected;
    }
}

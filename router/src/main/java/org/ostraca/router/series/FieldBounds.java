package org.ostraca.router.series;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;

/**
 * The least and the greatest of a field's values in a bucket. Those of documents and arrays are taken field by field.
 * MongoDB passes over a bucket by them, and wants all of a field's values to be of one type.
 */
final class FieldBounds {
    private final Collation collation;
    private final Map<String, FieldBounds> fields = new LinkedHashMap<>();
    private BsonValue least;
    private BsonValue greatest;

    FieldBounds(BsonValue first, Collation collation) {
        this.collation = collation;
        least = first;
        greatest = first;
        add(first);
    }

    /** Whether the value, and all in it, is of the type that its place has had so far. */
    boolean admits(BsonValue value) {
        return BsonOrder.rank(value) == BsonOrder.rank(least)
                && fieldsOf(value).entrySet().stream().allMatch(field -> {
                    FieldBounds known = fields.get(field.getKey());
                    return known == null || known.admits(field.getValue());
                });
    }

    void add(BsonValue value) {
        if (!value.isDocument() && !value.isArray()) {
            least = BsonOrder.compare(value, least, collation) < 0 ? value : least;
            greatest = BsonOrder.compare(value, greatest, collation) > 0 ? value : greatest;
        }
        fieldsOf(value).forEach((name, field) -> {
            FieldBounds known = fields.get(name);
            if (known == null) {
                fields.put(name, new FieldBounds(field, collation));
            } else {
                known.add(field);
            }
        });
    }

    private static BsonDocument fieldsOf(BsonValue value) {
        if (!(value instanceof BsonArray array)) {
            return value instanceof BsonDocument document ? document : RawDocument.EMPTY;
        }
        BsonDocument elements = new BsonDocument();
        array.forEach(element -> elements.put(Integer.toString(elements.size()), element));
        return elements;
    }

    BsonValue bound(boolean upper) {
        if (!least.isDocument() && !least.isArray()) {
            return upper ? greatest : least;
        }
        BsonDocument bounds = new BsonDocument();
        fields.forEach((name, field) -> bounds.put(name, field.bound(upper)));
        return least.isArray() ? new BsonArray(List.copyOf(bounds.values())) : bounds;
    }
}

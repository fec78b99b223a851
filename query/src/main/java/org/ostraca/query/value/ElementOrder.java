package org.ostraca.query.value;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Numbers;
import org.ostraca.base.value.Values;
import org.ostraca.query.sort.SortOrder;

/**
 * The order in which {@code $sortArray} and {@code $push} put the elements of an array. Unlike a {@link SortOrder}, it
 * compares an array in a field as a whole.
 */
public final class ElementOrder {
    private ElementOrder() {}

    /** Reads a direction, or a document with one for each field. {@code what} names it for the error message. */
    public static Comparator<BsonValue> parse(BsonValue spec, Collation collation, Coded invalid, String what) {
        Comparator<BsonValue> ascending = BsonOrder.comparator(collation);
        if (!(spec instanceof BsonDocument fields) || fields.isEmpty()) {
            return directed(ascending, spec, invalid, what);
        }
        List<Comparator<BsonValue>> orders = new ArrayList<>();
        fields.forEach((name, direction) -> {
            FieldPath path = FieldPath.of(name);
            if (path.parts().contains("")) {
                throw invalid.error("The path '" + name + "' in " + what + " has an empty field name");
            }
            orders.add(Comparator.comparing(
                    element -> valueAt(element, path), directed(ascending, direction, invalid, what)));
        });
        return orders.stream().reduce(Comparator::thenComparing).orElseThrow();
    }

    private static Comparator<BsonValue> directed(
            Comparator<BsonValue> ascending, BsonValue direction, Coded invalid, String what) {
        if (!Numbers.isInt(direction) || Math.abs(Numbers.truncate(direction)) != 1) {
            throw invalid.error(what + " takes 1, -1, or a document that gives one of them for each field");
        }
        return Numbers.truncate(direction) > 0 ? ascending : ascending.reversed();
    }

    private static BsonValue valueAt(BsonValue element, FieldPath path) {
        BsonValue value = element.isDocument() ? element : null;
        for (String part : path.parts()) {
            if (value instanceof BsonArray array) {
                int index = FieldPath.arrayIndex(part);
                value = index >= 0 && index < array.size() ? array.get(index) : null;
            } else {
                value = value instanceof BsonDocument document ? document.get(part) : null;
            }
        }
        return Values.orNull(value);
    }
}

package org.ostraca.query.window;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.FieldPath;
import org.ostraca.base.value.Values;
import org.ostraca.query.QueryContext;
import org.ostraca.query.expression.Expression;
import org.ostraca.query.sort.SortOrder;

/** The documents of one partition, in order. The sort is null if the stage has none. */
record Partition(
        List<BsonDocument> documents,
        BsonValue key,
        @Nullable SortOrder sort,
        QueryContext context,
        Reservation memory) {
    int size() {
        return documents.size();
    }

    List<@Nullable BsonValue> evaluate(Expression expression) {
        List<@Nullable BsonValue> values = new ArrayList<>(size());
        for (BsonDocument document : documents) {
            BsonValue value = expression.evaluate(document);
            memory.require(ValueSize.inHeap(value));
            values.add(value);
        }
        return values;
    }

    /** The value of the first sort field in each document. */
    List<BsonValue> positions() {
        FieldPath path = requireNonNull(sort).fields().get(0).path();
        return documents.stream()
                .map(document -> Values.orNull(path.get(document)))
                .toList();
    }
}

package org.ostraca.query.expression;

import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.FieldPath;

/** A field path below the root document, or below another value. It maps over the arrays on its way. */
record PathNode(@Nullable Node base, FieldPath path) implements Node {
    @Override
    public @Nullable BsonValue evaluate(Frame frame) {
        return follow(base == null ? frame.root() : base.evaluate(frame), 0);
    }

    private @Nullable BsonValue follow(@Nullable BsonValue start, int from) {
        BsonValue value = start;
        for (int depth = from; depth < path.size(); depth++) {
            if (value instanceof BsonDocument document) {
                value = path.partIn(document, depth);
            } else {
                return value instanceof BsonArray array ? followEach(array, depth) : null;
            }
        }
        return value;
    }

    private BsonValue followEach(BsonArray array, int depth) {
        BsonArray found = new BsonArray();
        for (BsonValue element : array) {
            BsonValue value = element.isDocument() ? follow(element, depth) : null;
            if (value != null) {
                found.add(value);
            }
        }
        return found;
    }
}

package org.ostraca.query.update;

import org.bson.BsonArray;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** What an operator makes of a value. Null is a missing value, in and out. */
interface Modifier {
    @Nullable
    BsonValue apply(@Nullable BsonValue current);

    /** Whether MongoDB counts this as a write even if the value stays the same. */
    default boolean rewrites(BsonValue current) {
        return false;
    }

    /** Whether MongoDB describes this write by the elements that it added at the end, and not by the whole array. */
    default boolean appends(BsonArray current, BsonArray result) {
        return false;
    }
}

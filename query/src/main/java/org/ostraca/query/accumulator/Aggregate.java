package org.ostraca.query.accumulator;

import java.util.function.Function;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;

/**
 * A parsed use of an accumulator.
 *
 * @param input the expression, still as BSON, whose values are added
 * @param factory makes the state for a group from the fields of its key, which {@code n} may depend on
 */
public record Aggregate(BsonValue input, Function<BsonDocument, Accumulator> factory) {
    public Accumulator start(BsonValue groupKey) {
        return factory.apply(groupKey instanceof BsonDocument fields ? fields : RawDocument.EMPTY);
    }
}

package org.ostraca.cluster.catalog;

import org.bson.BsonDocument;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.OstracaException;

/** How a job ended: the fields of its reply, or of its error. */
public record Outcome(BsonDocument fields, boolean failed) {
    public static final Outcome OK = of(RawDocument.EMPTY);

    public static Outcome of(BsonDocument reply) {
        return new Outcome(reply, false);
    }

    public static Outcome of(OstracaException error) {
        return new Outcome(error.toDocument(), true);
    }

    public BsonDocument orThrow() {
        if (failed) {
            throw OstracaException.fromDocument(fields);
        }
        return fields;
    }
}

package org.ostraca.base.memory;

import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.bson.RawDocument;

/** Gives a value that is about to be held bytes of its own, so that it takes about as much memory as is counted. */
public final class Compaction {
    /** A view may keep this many other bytes alive, such as a stored document's timestamp. */
    private static final int SLACK_BYTES = 16;

    private Compaction() {}

    public static RawDocument of(BsonDocument document) {
        RawDocument raw = RawDocument.of(document);
        return raw.array().length - raw.byteLength() <= SLACK_BYTES ? raw : new RawDocument(raw.toBytes(), 0);
    }

    public static BsonValue ofValue(BsonValue value) {
        if (value instanceof BsonArray array) {
            return new BsonArray(array.stream().map(Compaction::ofValue).toList());
        }
        return value instanceof BsonDocument document ? of(document) : value;
    }
}

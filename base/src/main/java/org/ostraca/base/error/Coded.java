package org.ostraca.base.error;

import org.bson.BsonDocument;

/**
 * An error code as MongoDB numbers it. {@link ErrorCode} lists those that MongoDB also names. The others mark one
 * check in one operator, and live in an enum beside the operators that raise them.
 */
public interface Coded {
    int code();

    /** The name that clients see in {@code codeName}. */
    default String codeName() {
        return "Location" + code();
    }

    /** Makes the exception to throw. The message says what was wrong and what would work. */
    default OstracaException error(String message) {
        return new OstracaException(code(), codeName(), message, new BsonDocument());
    }
}

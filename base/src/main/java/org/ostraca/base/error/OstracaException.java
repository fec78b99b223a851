package org.ostraca.base.error;

import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.slf4j.LoggerFactory;

/** A failure that a client is told about. It is expected, so it has no stack trace. */
public final class OstracaException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int code;
    private final String codeName;
    private final BsonDocument details;

    public OstracaException(int code, String codeName, String message, BsonDocument details) {
        super(message, null, false, false);
        this.code = code;
        this.codeName = codeName;
        this.details = details;
    }

    /** Finds the coded failure behind a future's wrappers. Anything else is a bug, and becomes InternalError. */
    public static OstracaException from(Throwable failure) {
        Throwable cause = failure;
        while ((cause instanceof CompletionException || cause instanceof ExecutionException)
                && cause.getCause() != null) {
            cause = cause.getCause();
        }
        if (cause instanceof OstracaException coded) {
            return coded;
        }
        LoggerFactory.getLogger(OstracaException.class).error("Unexpected failure", cause);
        return ErrorCode.INTERNAL_ERROR.error(cause.toString());
    }

    /** Reads what {@link #toDocument} wrote. */
    public static OstracaException fromDocument(BsonDocument document) {
        BsonDocument details = new BsonDocument();
        details.putAll(document);
        details.keySet().removeAll(List.of("errmsg", "code", "codeName"));
        return new OstracaException(
                document.getInt32("code").getValue(),
                document.getString("codeName").getValue(),
                document.getString("errmsg").getValue(),
                details);
    }

    public int code() {
        return code;
    }

    public boolean is(Coded other) {
        return code == other.code();
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }

    /** Further fields of the reply, such as {@code keyPattern}. */
    public BsonDocument details() {
        return details;
    }

    public OstracaException with(String field, BsonValue value) {
        return new OstracaException(
                code, codeName, getMessage(), details.clone().append(field, value));
    }

    /** The fields {@code errmsg}, {@code code} and {@code codeName}, then the details. */
    public BsonDocument toDocument() {
        BsonDocument document = new BsonDocument("errmsg", new BsonString(getMessage()))
                .append("code", new BsonInt32(code))
                .append("codeName", new BsonString(codeName));
        document.putAll(details);
        return document;
    }
}

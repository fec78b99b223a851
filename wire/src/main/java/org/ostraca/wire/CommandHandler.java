package org.ostraca.wire;

import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.OstracaException;

/** Answers commands. */
public interface CommandHandler {
    /** Called on the connection's event loop, so it must not block. A failure becomes the client's error reply. */
    CompletableFuture<BsonDocument> handle(ClientCommand command);

    /** Why the connection may not send a message of this size, if it may not. It is then told so, and closed. */
    default @Nullable OstracaException refusal(ClientConnection connection, int messageBytes) {
        return null;
    }

    /** If so, a connection may lose its seat to another until the handler {@linkplain Seats.Seat#keep keeps} it. */
    default boolean requiresLogin() {
        return false;
    }

    /** The error for a connection past the limit, with whatever its driver needs to know besides. */
    default OstracaException busy(OstracaException refusal) {
        return refusal;
    }
}

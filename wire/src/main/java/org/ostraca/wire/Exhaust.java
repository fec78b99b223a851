package org.ostraca.wire;

import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** Commands that a client lets the server repeat, so that replies stream without further requests. */
final class Exhaust {
    private Exhaust() {}

    /** The command to run after this reply, or null if the stream ends with it. */
    static @Nullable ClientCommand next(Request request, ClientConnection connection, BsonDocument reply) {
        if (!request.has(Frame.EXHAUST_ALLOWED) || !isNonZero(reply.get("ok"))) {
            return null;
        }
        // Parsed again, since the handler was free to change the body.
        ClientCommand command = CommandParser.parse(request, connection);
        BsonDocument body = command.body();
        if (body.getFirstKey().equals("getMore")) {
            return reply.get("cursor") instanceof BsonDocument cursor && isNonZero(cursor.get("id")) ? command : null;
        }
        BsonValue topologyVersion = reply.get("topologyVersion");
        if (CommandParser.isHandshake(body.getFirstKey())
                && body.containsKey("maxAwaitTimeMS")
                && topologyVersion != null) {
            body.put("topologyVersion", topologyVersion);
            return command;
        }
        return null;
    }

    private static boolean isNonZero(@Nullable BsonValue value) {
        return value instanceof BsonNumber number && number.longValue() != 0;
    }
}

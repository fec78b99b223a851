package org.ostraca.wire;

import org.bson.BsonDocument;

/**
 * One command from a client.
 *
 * @param body the handler's own, mutable top level, never empty. The first key names the command, document sequences
 *     are arrays, and {@code $db} is still there if it was sent. Nested documents are raw views of the message.
 * @param legacy whether it came as OP_QUERY, which only a handshake can
 */
public record ClientCommand(ClientConnection connection, String database, BsonDocument body, boolean legacy) {
    public ClientCommand withBody(BsonDocument other) {
        return new ClientCommand(connection, database, other, legacy);
    }
}

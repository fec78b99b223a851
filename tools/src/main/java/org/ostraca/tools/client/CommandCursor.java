package org.ostraca.tools.client;

import java.util.Iterator;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.name.Namespace;

/** All that a command's cursor gives, fetched as it is needed. */
public final class CommandCursor implements Iterator<RawBsonDocument> {
    private final Commands session;
    private final Namespace namespace;
    private BsonDocument cursor;
    private Iterator<BsonValue> batch;

    /** The session is that of the first command, and its replies are raw. */
    public CommandCursor(RawBsonDocument firstReply, Commands session) {
        this.session = session;
        cursor = firstReply.getDocument("cursor");
        namespace = Namespace.parse(cursor.getString("ns").getValue());
        batch = cursor.getArray("firstBatch").iterator();
    }

    @Override
    public boolean hasNext() {
        while (!batch.hasNext() && cursor.getInt64("id").getValue() != 0) {
            cursor = session.run(
                            namespace.database(),
                            Doc.doc().add("getMore", cursor.get("id")).add("collection", namespace.collection()))
                    .getDocument("cursor");
            batch = cursor.getArray("nextBatch").iterator();
        }
        return batch.hasNext();
    }

    @Override
    public RawBsonDocument next() {
        return (RawBsonDocument) batch.next();
    }
}

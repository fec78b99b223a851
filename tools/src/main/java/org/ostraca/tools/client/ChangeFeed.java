package org.ostraca.tools.client;

import static java.util.Objects.requireNonNull;

import com.mongodb.client.ChangeStreamIterable;
import com.mongodb.client.MongoChangeStreamCursor;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Namespace;

/** A cluster's change stream, batch by batch. */
public final class ChangeFeed implements AutoCloseable {
    private static final long AWAIT_MILLIS = 500;

    private final MongoChangeStreamCursor<RawBsonDocument> cursor;

    /** The token stands after the events. */
    public record Batch(List<RawBsonDocument> events, BsonDocument token) {
        /** All events before this time have been given. Some at it may follow. */
        public long time() {
            return HexFormat.fromHexDigitsToLong(token.getString("_data").getValue(), 2, 2 + 2 * Long.BYTES);
        }
    }

    /** Without a token, it begins now. */
    public ChangeFeed(ChangeStreamIterable<?> stream, @Nullable BsonDocument after) {
        cursor = (MongoChangeStreamCursor<RawBsonDocument>) (after == null ? stream : stream.resumeAfter(after))
                .maxAwaitTime(AWAIT_MILLIS, TimeUnit.MILLISECONDS)
                .withDocumentClass(RawBsonDocument.class)
                .cursor();
    }

    public Batch next() {
        List<RawBsonDocument> events = new ArrayList<>();
        for (RawBsonDocument event = cursor.tryNext();
                event != null;
                event = cursor.available() > 0 ? cursor.next() : null) {
            events.add(event);
        }
        // A copy, since the driver's holds on to its whole batch.
        return new Batch(
                events,
                BsonDocument.parse(requireNonNull(cursor.getResumeToken()).toJson()));
    }

    /** The field of an event that names a collection. */
    public static Namespace nameIn(BsonDocument event, String field) {
        BsonDocument name = event.getDocument(field);
        return new Namespace(
                name.getString("db").getValue(),
                name.getString("coll", new BsonString("")).getValue());
    }

    @Override
    public void close() {
        cursor.close();
    }
}

package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.name.Namespace;
import org.ostraca.link.Done;

/** A change stream's reads of a shard's change log. */
public sealed interface ChangeRequest<R extends Record> extends ShardRequest<R> {
    CompletableFuture<R> accept(Handler handler);

    @Override
    default CompletableFuture<R> dispatch(Handlers handlers) {
        return accept(handlers.changes());
    }

    interface Handler {
        CompletableFuture<Changes> readChanges(ReadChanges request);

        CompletableFuture<Done> awaitChange(AwaitChange request);
    }

    /** A place in one shard's log. */
    record Place(long time, long order) {}

    /** One collection, one database, or with neither every database but admin. Expanded is {@code showExpandedEvents}. */
    record Watched(@Nullable String database, @Nullable String collection, boolean expanded) {
        public Watched(@Nullable String database, @Nullable String collection) {
            this(database, collection, false);
        }

        public boolean includes(Namespace namespace) {
            if (database == null) {
                return !namespace.database().equals("admin")
                        && !namespace.collection().startsWith("system.");
            }
            return database.equals(namespace.database())
                    && (collection == null
                            ? !namespace.collection().startsWith("system.")
                            : collection.equals(namespace.collection()));
        }
    }

    /** Makes sure that nothing more can be logged up to the time, and reads some of the events until then. */
    record ReadChanges(Watched watched, Place after, long upTo, boolean before, boolean postImages)
            implements ChangeRequest<Changes> {
        @Override
        public CompletableFuture<Changes> accept(Handler handler) {
            return handler.readChanges(this);
        }
    }

    /** The events are all that there are up to {@code reached}. The shard's buckets last changed at the given time. */
    record Changes(List<Event> events, Place reached, long bucketsSince) {}

    /** The fields are those that a client sees, but for {@code _id}. */
    record Event(Place place, RawDocument fields) {}

    /** Answers when something has been written after the time, or when the wait is over. */
    record AwaitChange(long after, long waitMillis) implements ChangeRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.awaitChange(this);
        }
    }
}

package org.ostraca.server.fault;

import com.mongodb.ClientSessionOptions;
import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoConnectionPoolClearedException;
import com.mongodb.MongoException;
import com.mongodb.MongoSocketException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.ReadConcern;
import com.mongodb.ReadPreference;
import com.mongodb.client.ChangeStreamIterable;
import com.mongodb.client.ClientSession;
import com.mongodb.client.FindIterable;
import com.mongodb.client.MongoChangeStreamCursor;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import com.mongodb.client.model.InsertManyOptions;
import com.mongodb.client.model.Sorts;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.UpdateOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.server.harness.Json;
import org.ostraca.simulation.workload.Session;

/** A workload's calls as those of the Java driver, with its errors as codes. */
final class JavaSession implements Session {
    private final MongoClient client;
    private final ClientSession session;

    JavaSession(MongoClient client, boolean causal) {
        this.client = client;
        session = client.startSession(
                ClientSessionOptions.builder().causallyConsistent(causal).build());
    }

    private static <T> T coded(Supplier<T> call) {
        try {
            return call.get();
        } catch (MongoSocketException | MongoTimeoutException | MongoConnectionPoolClearedException e) {
            throw ErrorCode.HOST_UNREACHABLE.error(e.toString());
        } catch (MongoException e) {
            int code = e instanceof MongoBulkWriteException bulk
                            && !bulk.getWriteErrors().isEmpty()
                    ? bulk.getWriteErrors().get(0).getCode()
                    : e.getCode();
            throw new OstracaException(code, "", e.toString(), new BsonDocument());
        }
    }

    private MongoCollection<BsonDocument> named(String collection) {
        return client.getDatabase(DATABASE).getCollection(collection, BsonDocument.class);
    }

    private MongoCollection<BsonDocument> named(String collection, Source source) {
        return switch (source) {
            case PRIMARY -> named(collection);
            case SNAPSHOT -> named(collection).withReadConcern(ReadConcern.SNAPSHOT);
            case SECONDARY_PREFERRED -> named(collection).withReadPreference(ReadPreference.secondaryPreferred());
        };
    }

    @Override
    public BsonDocument run(String database, Doc command) {
        return coded(() -> client.getDatabase(database).runCommand(session, command.build(), BsonDocument.class));
    }

    @Override
    public void insert(String collection, List<BsonDocument> documents, boolean ordered) {
        coded(() -> named(collection).insertMany(session, documents, new InsertManyOptions().ordered(ordered)));
    }

    @Override
    public boolean updateOne(String collection, BsonDocument filter, Doc update) {
        return coded(() -> named(collection).updateOne(session, filter, update.build()))
                        .getMatchedCount()
                == 1;
    }

    @Override
    public void upsertEach(String collection, List<BsonDocument> filters, Doc update) {
        coded(() -> named(collection)
                .bulkWrite(
                        session,
                        filters.stream()
                                .map(filter -> new UpdateOneModel<BsonDocument>(
                                        filter, update.build(), new UpdateOptions().upsert(true)))
                                .toList()));
    }

    @Override
    public long updateMany(String collection, BsonDocument filter, Doc update) {
        return coded(() -> named(collection).updateMany(session, filter, update.build()))
                .getModifiedCount();
    }

    @Override
    public BsonDocument findOneAndDelete(String collection, BsonDocument filter) {
        return coded(() -> named(collection).findOneAndDelete(session, filter));
    }

    @Override
    public BsonDocument findOne(String collection, BsonDocument filter, Source source) {
        return coded(() -> named(collection, source).find(session, filter).first());
    }

    @Override
    public List<BsonDocument> find(
            String collection, BsonDocument filter, boolean sorted, int batchSize, Source source) {
        // The driver would tie a session of ours to the first snapshot's time.
        FindIterable<BsonDocument> found = source == Source.SNAPSHOT
                ? named(collection, source).find(filter)
                : named(collection, source).find(session, filter);
        return coded(() ->
                Json.all(found.sort(sorted ? Sorts.ascending("_id") : null).batchSize(batchSize)));
    }

    @Override
    public List<BsonDocument> aggregate(String collection, List<BsonDocument> pipeline, int batchSize, Source source) {
        return coded(() ->
                Json.all(named(collection, source).aggregate(session, pipeline).batchSize(batchSize)));
    }

    @Override
    public List<List<BsonDocument>> backUp(List<String> collections, Runnable pause) {
        return coded(() -> {
            try (ClientSession snapshot = client.startSession(
                    ClientSessionOptions.builder().snapshot(true).build())) {
                List<MongoCursor<BsonDocument>> cursors = collections.stream()
                        .map(collection -> named(collection).find(snapshot).cursor())
                        .toList();
                pause.run();
                return cursors.stream()
                        .map(cursor -> {
                            List<BsonDocument> documents = new ArrayList<>();
                            cursor.forEachRemaining(documents::add);
                            return documents;
                        })
                        .toList();
            }
        });
    }

    @Override
    public Changes watch(String collection, BsonDocument resumeAfter) {
        ChangeStreamIterable<BsonDocument> stream = named(collection).watch().maxAwaitTime(300, TimeUnit.MILLISECONDS);
        MongoChangeStreamCursor<BsonDocument> cursor = coded(() ->
                (MongoChangeStreamCursor<BsonDocument>) (resumeAfter == null ? stream : stream.resumeAfter(resumeAfter))
                        .withDocumentClass(BsonDocument.class)
                        .cursor());
        return new Changes() {
            @Override
            public List<BsonDocument> next() {
                List<BsonDocument> events = new ArrayList<>();
                for (BsonDocument event = coded(cursor::tryNext);
                        event != null;
                        event = cursor.available() > 0 ? cursor.next() : null) {
                    events.add(event);
                }
                return events;
            }

            @Override
            public BsonDocument resumeToken() {
                return cursor.getResumeToken();
            }

            @Override
            public void close() {
                cursor.close();
            }
        };
    }

    @Override
    public void startTransaction() {
        session.startTransaction();
    }

    @Override
    public void commitTransaction() {
        coded(() -> {
            session.commitTransaction();
            return null;
        });
    }

    @Override
    public void abortTransaction() {
        session.abortTransaction();
    }
}

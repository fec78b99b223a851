package org.ostraca.simulation.workload;

import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;

/**
 * A driver's session on the workloads' database, used by one thread at a time. It retries reads and writes once, as drivers
 * do. A failure is an {@link OstracaException}, which for a broken connection or a time-out is {@code HostUnreachable}.
 */
public interface Session {
    String DATABASE = "faults";

    /** Where and when a read looks. */
    enum Source {
        PRIMARY,
        SNAPSHOT,
        SECONDARY_PREFERRED
    }

    /** A change stream. */
    interface Changes extends AutoCloseable {
        /** The events of one batch, after a short wait for the first. */
        List<BsonDocument> next();

        @Nullable
        BsonDocument resumeToken();

        @Override
        void close();
    }

    /** Runs a command once. */
    BsonDocument run(String database, Doc command);

    /** Runs a command as a retryable write, if the driver can. Real ones send it once. */
    default BsonDocument runRetryable(Doc command) {
        return run(DATABASE, command);
    }

    void insert(String collection, List<BsonDocument> documents, boolean ordered);

    /** Returns whether a document matched. */
    boolean updateOne(String collection, BsonDocument filter, Doc update);

    /** One ordered command. */
    void upsertEach(String collection, List<BsonDocument> filters, Doc update);

    /** Returns how many it changed. */
    long updateMany(String collection, BsonDocument filter, Doc update);

    @Nullable
    BsonDocument findOneAndDelete(String collection, BsonDocument filter);

    @Nullable
    BsonDocument findOne(String collection, BsonDocument filter, Source source);

    /** With {@code sorted}, in the order of {@code _id}. */
    List<BsonDocument> find(String collection, BsonDocument filter, boolean sorted, int batchSize, Source source);

    List<BsonDocument> aggregate(String collection, List<BsonDocument> pipeline, int batchSize, Source source);

    /** Opens a cursor on each collection at one time, as {@code ostraca backup} does, and reads them after the pause. */
    List<List<BsonDocument>> backUp(List<String> collections, Runnable pause);

    Changes watch(String collection, @Nullable BsonDocument resumeAfter);

    void startTransaction();

    void commitTransaction();

    /** Never fails. */
    void abortTransaction();
}

package org.ostraca.router.read;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.query.DocumentStream;

/** What a read returns, in batches or as a stream. Used by one caller at a time. */
public interface Results extends AutoCloseable {
    /** Up to this many documents that fit one reply. The first call asks for as many as the read was opened with. */
    CompletableFuture<List<RawDocument>> next(int count);

    /** The first batch of a read that has no other, which is never cut short to save memory. */
    default CompletableFuture<List<RawDocument>> only(int count) {
        return next(count);
    }

    boolean exhausted();

    /** The latest batch is a reply now. From here on it reserves what it keeps for later ones. */
    default void handOver() {}

    /** Sets how long an empty batch waits for new documents. Returns false if these results never wait. */
    default boolean waitUpTo(long millis) {
        return false;
    }

    /** All that is left. The stream blocks, so it is for the pool's threads. */
    default DocumentStream stream() {
        throw new UnsupportedOperationException("These results have no end");
    }

    /** Where a change stream stands after its last batch. */
    default @Nullable BsonDocument resumeToken() {
        return null;
    }

    @Override
    void close();
}

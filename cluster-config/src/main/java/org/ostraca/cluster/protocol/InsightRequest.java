package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;

/** Questions to a shard's leader about how a collection's data and traffic are spread over its keys. */
public sealed interface InsightRequest<R extends Record> extends ShardRequest<R> {
    CompletableFuture<R> accept(Handler handler);

    @Override
    default CompletableFuture<R> dispatch(Handlers handlers) {
        return accept(handlers.insights());
    }

    interface Handler {
        CompletableFuture<Heat> reportHeat(ReportHeat request);

        CompletableFuture<Largest> findLargest(FindLargest request);
    }

    /** The most keys that a reply lists. */
    int MAX_KEYS = 100;

    record ReportHeat(long collection, int keys) implements InsightRequest<Heat> {
        @Override
        public CompletableFuture<Heat> accept(Handler handler) {
            return handler.reportHeat(this);
        }
    }

    /**
     * The rates are of the last few seconds, and the rest of the last minute or so.
     *
     * @param unitsPerSecond as {@link RequestUnits} counts them
     * @param keyed how many operations named a shard-key value
     * @param queries a sample of the reads
     */
    record Heat(
            long operationsPerSecond,
            long unitsPerSecond,
            long keyed,
            List<HotKey> hottest,
            List<SampledQuery> queries) {}

    /** The key is unknown if no document has it. */
    record HotKey(@Nullable BsonDocument key, long operations) {}

    /**
     * One read.
     *
     * @param weight how many reads on this shard it stands for
     * @param guided a unique index led it to this one shard
     */
    record SampledQuery(RawDocument filter, @Nullable BsonDocument collation, long weight, boolean guided) {}

    /** With {@code thrifty}, an earlier answer will do for as long as that keeps the scans to a small part of the time. */
    record FindLargest(long collection, boolean thrifty) implements InsightRequest<Largest> {
        @Override
        public CompletableFuture<Largest> accept(Handler handler) {
            return handler.findLargest(this);
        }
    }

    record Largest(List<LargeKey> keys) {}

    record LargeKey(BsonDocument key, long documents, long bytes) {}
}

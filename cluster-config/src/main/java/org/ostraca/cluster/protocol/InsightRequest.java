package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.placement.Bound;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.TokenRange;

/** Questions to a shard's leader about how a collection's data and traffic are spread over its keys. */
public sealed interface InsightRequest<R extends Record> extends ShardRequest<R> {
    CompletableFuture<R> accept(Handler handler);

    @Override
    default CompletableFuture<R> dispatch(Handlers handlers) {
        return accept(handlers.insights());
    }

    interface Handler {
        CompletableFuture<Heat> reportHeat(ReportHeat request);

        CompletableFuture<Rates> reportRates(ReportRates request);

        CompletableFuture<Largest> findLargest(FindLargest request);

        CompletableFuture<KeySample> sampleKeys(SampleKeys request);
    }

    /** The most keys that a reply lists. */
    int MAX_KEYS = 100;

    /** Asks which collections have had operations in the last few seconds. */
    record ReportRates() implements InsightRequest<Rates> {
        @Override
        public CompletableFuture<Rates> accept(Handler handler) {
            return handler.reportRates(this);
        }
    }

    record Rates(List<Rate> rates) {}

    record Rate(long collection, long operationsPerSecond) {}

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
     * @param oneSided nearly every insert had a ranged key beyond those of the inserts before it
     */
    record Heat(
            long operationsPerSecond,
            long unitsPerSecond,
            long keyed,
            List<HotKey> hottest,
            List<SampledQuery> queries,
            boolean oneSided) {}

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

    /**
     * Picks about one document for so many bytes of the collection, or of one of its ranges, from the position on.
     *
     * @param key a ranged one, which need not be the collection's. A document with no valid value is left out
     */
    record SampleKeys(
            long collection, ShardKey key, @Nullable TokenRange range, long everyBytes, byte @Nullable [] position)
            implements InsightRequest<KeySample> {
        @Override
        public CompletableFuture<KeySample> accept(Handler handler) {
            return handler.sampleKeys(this);
        }
    }

    /** There is more if {@code next} is given. */
    record KeySample(List<SampledKey> keys, byte @Nullable [] next) {}

    /**
     * One document.
     *
     * @param bytes of the documents that it stands for
     * @param id its {@code _id} if that is an ObjectId
     */
    record SampledKey(
            Bound bound,
            long bytes,
            long writtenAt,
            @Nullable BsonValue id) {}
}

package org.ostraca.cluster.protocol;

import java.util.List;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.placement.Token;
import org.ostraca.link.Done;
import org.ostraca.link.Request;
import org.ostraca.planner.Query;

/** A router's reads from a shard. */
public sealed interface ReadRequest<R extends Record> extends Request<R> {

    /**
     * Runs a query on one snapshot.
     *
     * @param transaction whose own writes the read sees
     * @param expected the request is refused as stale unless the shard holds this key
     * @param maxBytes of the batch; with none, it may fill a reply
     * @param singleBatch leave no cursor open
     */
    record Read(
            Target target,
            Query query,
            Evaluation evaluation,
            ReadTime time,
            TransactionRequest.@Nullable Ref transaction,
            @Nullable UniqueKey expected,
            int batchSize,
            int maxBytes,
            boolean singleBatch)
            implements ReadRequest<Batch> {}

    /**
     * A read that a replica may serve without leading.
     *
     * @param secondaryOnly the leader refuses it
     * @param caughtUp it must see every write that was acknowledged before it
     * @param maxStalenessSeconds it must see every write that is older than this; zero for no limit
     */
    record ReadReplica(Read read, boolean secondaryOnly, boolean caughtUp, long maxStalenessSeconds)
            implements ReadRequest<Batch> {}

    /** Has the leader do all that a read needs but the reading. A secondary that has reached the mark can do that. */
    record FindMark(Target target, ReadTime time) implements ReadRequest<Mark> {}

    /** The read's time, and how far the leader had come: in its log, and in the time of its writes. */
    record Mark(long time, long index, long writtenUpTo) {}

    /** Asks the leader to keep, for a few seconds more, the versions and the collections that a secondary or a router is reading. */
    record KeepVersions(String node, long since, List<Long> collections) implements ReadRequest<Done> {}

    /** One key of a unique index that spans shards. */
    record UniqueKey(long index, byte[] key) {}

    /** Reads the key's guard. The target's scope is the guard's token. */
    record FindOwner(Target target, UniqueKey key) implements ReadRequest<Owner> {}

    /** The logical shard of the document that has the key, if one has. */
    record Owner(@Nullable Token token) {}

    /** Goes to the node that holds the cursor, leader or not.  */
    record ReadMore(long cursor, int batchSize, int maxBytes, long timeLimitMillis) implements ReadRequest<Batch> {}

    /** Keeps the listed cursors from timing out, or closes them. */
    record TouchCursors(List<Long> cursors, boolean close) implements ReadRequest<Done> {}

    /**
     * Some results.
     *
     * @param cursor zero when there are no more
     * @param node the link address that holds the cursor
     * @param seen absent after the first batch
     */
    record Batch(
            List<RawDocument> documents,
            long cursor,
            @Nullable String node,
            long units,
            ReadTime.@Nullable Seen seen,
            @Nullable Explanation explanation) {}

    /** Is refused as a write would be, if the shard's part of the collection's budget is spent. */
    record Admit(long collection) implements ReadRequest<Done> {}

    /**
     * Reads a capped collection in insertion order.
     *
     * @param after the position that the last such read returned, or zero
     * @param waitMillis how long to wait for a write if there is nothing new
     */
    record Tail(Target target, Query query, Evaluation evaluation, long after, int batchSize, long waitMillis)
            implements ReadRequest<Tailed> {}

    /** The position is that of the last document looked at, matching or not. It is zero if there never was one. */
    record Tailed(List<RawDocument> documents, long position, boolean atEnd) {}

    record CountTransactions() implements ReadRequest<Transactions> {}

    /** Those that hold locks on a shard. */
    record Transactions(int open, int prepared) {}

    /** Stops the scans of a client's command. */
    record Kill(long operation) implements ReadRequest<Done> {}

    /** How this replica has been asked to use a collection since it started. */
    record ReportUsage(long collection) implements ReadRequest<Usage> {}

    record Usage(long sinceMillis, List<IndexUsage> indexes, long collectionScans, Latency reads, Latency writes) {}

    record IndexUsage(String name, long operations) {}

    /** Element i of the histogram counts the requests that took from 2^i microseconds up to twice that. */
    record Latency(long micros, List<Long> histogram) {}

    /**
     * A shard's plan for a query, and what that has taken so far.
     *
     * @param executionStages the plan, with the figures of each of its stages
     * @param stages those of the pipeline that follow the scan
     * @param executedStages the same, with their figures
     * @param returned by the scan, to those stages
     */
    record Explanation(
            BsonDocument plan,
            List<BsonDocument> rejectedPlans,
            BsonDocument executionStages,
            List<BsonDocument> stages,
            List<BsonDocument> executedStages,
            List<String> indexes,
            long returned,
            long keysExamined,
            long documentsExamined,
            long millis) {}

    /**
     * Sizes of the listed collections, as far as the shard holds them.
     *
     * @param mayBeStale spares the leader the renewal of its lease, for which an idle shard would sync its log
     */
    record Measure(List<Long> collections, boolean mayBeStale) implements ReadRequest<Sizes> {
        public Measure(List<Long> collections) {
            this(collections, false);
        }
    }

    /** The totals are of the whole shard. Orphans are what it holds, during a move, of buckets that it does not own. */
    record Sizes(
            List<Tally> tallies,
            List<Tally> orphans,
            long totalBytes,
            int totalCollections,
            long diskUsedBytes,
            long diskTotalBytes) {}
}

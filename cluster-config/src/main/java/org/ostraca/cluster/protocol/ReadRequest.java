package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.placement.Token;
import org.ostraca.link.Done;
import org.ostraca.planner.Query;

/** A router's reads from a shard. */
public sealed interface ReadRequest<R extends Record> extends ShardRequest<R> {
    CompletableFuture<R> accept(Handler handler);

    @Override
    default CompletableFuture<R> dispatch(Handlers handlers) {
        return accept(handlers.reads());
    }

    interface Handler {
        CompletableFuture<Batch> read(Read request);

        CompletableFuture<Batch> readReplica(ReadReplica request);

        CompletableFuture<Mark> findMark(FindMark request);

        CompletableFuture<Done> keepVersions(KeepVersions request);

        CompletableFuture<Owner> findOwner(FindOwner request);

        CompletableFuture<Batch> readMore(ReadMore request);

        CompletableFuture<Done> touchCursors(TouchCursors request);

        CompletableFuture<Done> admit(Admit request);

        CompletableFuture<Tailed> tail(Tail request);

        CompletableFuture<Transactions> countTransactions(CountTransactions request);

        CompletableFuture<Done> kill(Kill request);

        CompletableFuture<Usage> reportUsage(ReportUsage request);

        CompletableFuture<Sizes> measure(Measure request);

        CompletableFuture<Digests> digest(Digest request);

        CompletableFuture<Freed> compact(Compact request);
    }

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
            implements ReadRequest<Batch> {
        @Override
        public CompletableFuture<Batch> accept(Handler handler) {
            return handler.read(this);
        }
    }

    /**
     * A read that a replica may serve without leading.
     *
     * @param secondaryOnly the leader refuses it
     * @param caughtUp it must see every write that was acknowledged before it
     * @param maxStalenessSeconds it must see every write that is older than this; zero for no limit
     */
    record ReadReplica(Read read, boolean secondaryOnly, boolean caughtUp, long maxStalenessSeconds)
            implements ReadRequest<Batch> {
        @Override
        public CompletableFuture<Batch> accept(Handler handler) {
            return handler.readReplica(this);
        }
    }

    /** Has the leader do all that a read needs but the reading. A secondary that has reached the mark can do that. */
    record FindMark(Target target, ReadTime time) implements ReadRequest<Mark> {
        @Override
        public CompletableFuture<Mark> accept(Handler handler) {
            return handler.findMark(this);
        }
    }

    /** The read's time, and how far the leader had come: in its log, and in the time of its writes. */
    record Mark(long time, long index, long writtenUpTo) {}

    /** Asks the leader to keep, for a few seconds more, the versions and the collections that a secondary or a router is reading. */
    record KeepVersions(String node, long since, List<Long> collections) implements ReadRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.keepVersions(this);
        }
    }

    /** One key of a unique index that spans shards. */
    record UniqueKey(long index, byte[] key) {}

    /** Reads the key's guard. The target's scope is the guard's token. */
    record FindOwner(Target target, UniqueKey key) implements ReadRequest<Owner> {
        @Override
        public CompletableFuture<Owner> accept(Handler handler) {
            return handler.findOwner(this);
        }
    }

    /** The logical shard of the document that has the key, if one has. */
    record Owner(@Nullable Token token) {}

    /** Goes to the node that holds the cursor, leader or not.  */
    record ReadMore(long cursor, int batchSize, int maxBytes, long timeLimitMillis) implements ReadRequest<Batch> {
        /** Each takes another batch. */
        @Override
        public boolean repeatable() {
            return false;
        }

        @Override
        public CompletableFuture<Batch> accept(Handler handler) {
            return handler.readMore(this);
        }
    }

    /** Keeps the listed cursors from timing out, or closes them. */
    record TouchCursors(List<Long> cursors, boolean close) implements ReadRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.touchCursors(this);
        }
    }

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
            @Nullable Effort effort,
            ReadTime.@Nullable Seen seen,
            @Nullable Explanation explanation) {}

    /** Is refused as a write would be, if the shard's part of the collection's budget is spent. */
    record Admit(long collection) implements ReadRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.admit(this);
        }
    }

    /**
     * Reads a capped collection in insertion order.
     *
     * @param after the position that the last such read returned, or zero
     * @param waitMillis how long to wait for a write if there is nothing new
     */
    record Tail(Target target, Query query, Evaluation evaluation, long after, int batchSize, long waitMillis)
            implements ReadRequest<Tailed> {
        @Override
        public CompletableFuture<Tailed> accept(Handler handler) {
            return handler.tail(this);
        }
    }

    /** The position is that of the last document looked at, matching or not. It is zero if there never was one. */
    record Tailed(List<RawDocument> documents, long position, boolean atEnd) {}

    record CountTransactions() implements ReadRequest<Transactions> {
        @Override
        public CompletableFuture<Transactions> accept(Handler handler) {
            return handler.countTransactions(this);
        }
    }

    /** Those that hold locks on a shard. */
    record Transactions(int open, int prepared) {}

    /** Stops the scans of a client's command. */
    record Kill(long operation) implements ReadRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.kill(this);
        }
    }

    /** How this replica has been asked to use a collection since it started. */
    record ReportUsage(long collection) implements ReadRequest<Usage> {
        @Override
        public CompletableFuture<Usage> accept(Handler handler) {
            return handler.reportUsage(this);
        }
    }

    record Usage(long sinceMillis, List<IndexUsage> indexes, long collectionScans, Latency reads, Latency writes) {}

    record IndexUsage(String name, long operations) {}

    /** Element i of the histogram counts the requests that took from 2^i microseconds up to twice that. */
    record Latency(long micros, List<Long> histogram) {}

    /**
     * A shard's plan for a query, and what that has taken so far.
     *
     * @param executionStages the plan, with the figures of each of its stages
     * @param trials what was tried before the plan was chosen, which the other figures leave out
     * @param stages those of the pipeline that follow the scan
     * @param executedStages the same, with their figures
     * @param returned by the scan, to those stages
     */
    record Explanation(
            BsonDocument plan,
            List<BsonDocument> rejectedPlans,
            BsonDocument executionStages,
            List<BsonDocument> trials,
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

        @Override
        public CompletableFuture<Sizes> accept(Handler handler) {
            return handler.measure(this);
        }
    }

    /**
     * The totals are of the whole shard. Orphans are what it holds, during a move, of buckets that it does not own.
     *
     * @param withFiles the tallies as users are shown them, with the files of vector indexes, which no move copies
     */
    record Sizes(
            List<Tally> tallies,
            List<Tally> orphans,
            long totalBytes,
            int totalCollections,
            long diskUsedBytes,
            long diskTotalBytes,
            List<Long> storedBytes,
            List<Tally> withFiles) {}

    /**
     * Asks one replica, leader or not, to sum up a page of the collection's keys once it has reached the mark.
     *
     * @param guards the buckets whose guards the shard answers for
     */
    record Digest(Target target, Scope guards, Mark mark, byte @Nullable [] position) implements ReadRequest<Digests> {
        @Override
        public CompletableFuture<Digests> accept(Handler handler) {
            return handler.digest(this);
        }
    }

    /** There is more if {@code next} is given. */
    record Digests(List<Checksum> sums, byte @Nullable [] next) {}

    /** A number of keys and the sum of their hashes, which does not depend on their order. */
    record Checksum(Checked of, long index, long count, long sum) {
        public Checksum plus(Checksum other) {
            return new Checksum(of, index, count + other.count, sum + other.sum);
        }
    }

    enum Checked {
        DOCUMENTS,
        ENTRIES,
        ENTRIES_DUE,
        GUARDS,
        GUARDS_DUE
    }

    /** Asks one replica, leader or not, to rewrite the files that hold the collection. */
    record Compact(long collection) implements ReadRequest<Freed> {
        @Override
        public CompletableFuture<Freed> accept(Handler handler) {
            return handler.compact(this);
        }
    }

    record Freed(long bytes) {}
}

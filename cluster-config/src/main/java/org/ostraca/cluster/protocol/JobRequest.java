package org.ostraca.cluster.protocol;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.bson.StoredAs;
import org.ostraca.cluster.catalog.Announcement;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.placement.Bound;
import org.ostraca.cluster.placement.BucketRange;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.Slice;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.placement.TokenRange;
import org.ostraca.link.Done;

/** The steps of the coordinator's jobs on a shard. Each may be repeated. */
public sealed interface JobRequest<R extends Record> extends ShardRequest<R> {
    CompletableFuture<R> accept(Handler handler);

    @Override
    default CompletableFuture<R> dispatch(Handlers handlers) {
        return accept(handlers.jobs());
    }

    interface Handler {
        CompletableFuture<Defined> own(Own request);

        CompletableFuture<Done> receive(Receive request);

        CompletableFuture<Done> quiesce(Quiesce request);

        CompletableFuture<Done> mirror(Mirror request);

        CompletableFuture<Page> sweep(Sweep request);

        CompletableFuture<Weight> weigh(Weigh request);

        CompletableFuture<RangeLoads> surveyRanges(SurveyRanges request);

        CompletableFuture<Border> findBorder(FindBorder request);

        CompletableFuture<Remains> inspectRemains(InspectRemains request);

        CompletableFuture<Inventory> takeInventory(TakeInventory request);

        CompletableFuture<Duplicates> writeGuards(WriteGuards request);

        CompletableFuture<Defined> define(Define request);

        CompletableFuture<Page> backfill(Backfill request);

        CompletableFuture<Page> readPage(ReadPage request);

        CompletableFuture<Backlog> nextWindow(NextWindow request);

        CompletableFuture<Done> announce(Announce request);

        CompletableFuture<Done> load(Load request);

        CompletableFuture<RetryPage> exportRetries(ExportRetries request);

        CompletableFuture<Done> importRetries(ImportRetries request);
    }

    /** Orders the steps on one collection, so that a shard can refuse one that was overtaken on its way. */
    record Epoch(long term, long step) {
        public boolean isBefore(Epoch other) {
            return term != other.term ? term < other.term : step < other.step;
        }
    }

    /**
     * Tells a shard which buckets are its own, and which are on their way. It answers a fence once nothing more can be
     * written behind it.
     *
     * @param arriving the collections that it gets its first part of
     * @param ranges what it owns of the collection whose range is in transit
     */
    record Own(
            Epoch epoch,
            List<BucketRange> buckets,
            @Nullable Transit transit,
            List<CollectionDefinition> arriving,
            @Nullable Ranges ranges)
            implements JobRequest<Defined> {
        /** What a shard starts with. One that has been told anything before ignores it. */
        public static Own first(List<BucketRange> buckets) {
            return new Own(new Epoch(0, 1), buckets, null, List.of(), null);
        }

        @Override
        public CompletableFuture<Defined> accept(Handler handler) {
            return handler.own(this);
        }
    }

    record Ranges(long collection, List<TokenRange> owned) {}

    /** A shard's side of a move. */
    record Transit(@StoredAs("buckets") Slice slice, Side side) {}

    enum Side {
        /** It serves the slice, and keeps its history. */
        SENDING,
        /** It serves only reads of it. */
        FENCED,
        /** It does not own it yet. */
        RECEIVING,
        /** It does not own it, and still has some of its data. */
        SWEEPING
    }

    /** What a copy reads: the documents of a collection, or else the documents and guards in a slice. */
    record Selection(long collection, @Nullable Slice slice) {}

    /** A document or a guard as it is stored: the value ends with 8 bytes that are not part of it. */
    record Item(byte[] key, byte[] value) {
        public RawDocument document() {
            return new RawDocument(value, 0);
        }
    }

    /** Puts items of the slice that the shard is receiving under their keys, or removes them. */
    record Receive(Epoch epoch, List<Item> items, boolean remove) implements JobRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.receive(this);
        }
    }

    /** Answers when the writes to many documents of the collection that are under way have ended. */
    record Quiesce(long collection) implements JobRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.quiesce(this);
        }
    }

    /** Changes documents of a global index, all at one time. */
    record Mirror(Epoch epoch, long collection, List<Mirrored> changes) implements JobRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.mirror(this);
        }
    }

    /** The origin is a hash of the source document, which tells apart those that share an {@code _id}. */
    record Mirrored(Token token, RawDocument document, Token origin, boolean remove) {}

    /** Deletes some of the data, from this position on, of the slice that the shard is sweeping. */
    record Sweep(Epoch epoch, byte @Nullable [] position) implements JobRequest<Page> {
        @Override
        public CompletableFuture<Page> accept(Handler handler) {
            return handler.sweep(this);
        }
    }

    /** Estimates the bytes in some buckets, indexes included. It stops counting past the limit. */
    record Weigh(BucketRange buckets, long limit) implements JobRequest<Weight> {
        @Override
        public CompletableFuture<Weight> accept(Handler handler) {
            return handler.weigh(this);
        }
    }

    record Weight(long bytes) {}

    /** Asks about every collection with a ranged key. */
    record SurveyRanges() implements JobRequest<RangeLoads> {
        @Override
        public CompletableFuture<RangeLoads> accept(Handler handler) {
            return handler.surveyRanges(this);
        }
    }

    record RangeLoads(List<RangeLoad> collections) {}

    /**
     * What a shard has of one collection.
     *
     * @param bytes of the documents
     * @param recent where among the tokens the latest operations were, unless the inserts all go to one end
     */
    record RangeLoad(long collection, long bytes, long indexBytes, long operationsPerSecond, List<byte[]> recent) {}

    /**
     * Walks into a range from one end, over as many logical shards as fit the wanted bytes and at least one. It stops counting
     * past the most.
     */
    record FindBorder(long collection, TokenRange range, boolean fromTop, long wanted, long most)
            implements JobRequest<Border> {
        @Override
        public CompletableFuture<Border> accept(Handler handler) {
            return handler.findBorder(this);
        }
    }

    /** There is no bound if it reached the other end. */
    record Border(@Nullable Bound bound, long bytes) {}

    record TakeInventory() implements JobRequest<Inventory> {
        @Override
        public CompletableFuture<Inventory> accept(Handler handler) {
            return handler.takeInventory(this);
        }
    }

    /**
     * What a shard's own log says that it has.
     *
     * @param epoch of the step that last changed its buckets or its transit
     * @param gone the collections that it has deleted
     * @param keptUpTo the time up to which it had everything when it was last recovered, or zero
     */
    record Inventory(
            Epoch epoch,
            List<BucketRange> buckets,
            @Nullable Transit transit,
            List<Kept> collections,
            List<Long> gone,
            long keptUpTo) {}

    /** {@code indexesFrom} is when its indexes last changed. */
    record Kept(CollectionDefinition definition, Phase phase, Epoch epoch, List<TokenRange> ranges, long indexesFrom) {}

    /** Adds guards to a fenced collection. With none, it deletes all that the collection has. */
    record WriteGuards(Epoch epoch, long collection, List<Statement.Guard> guards) implements JobRequest<Duplicates> {
        @Override
        public CompletableFuture<Duplicates> accept(Handler handler) {
            return handler.writeGuards(this);
        }
    }

    /** The guards that another document has. */
    record Duplicates(List<Statement.Guard> guards) {}

    /** Asks a removed shard whether anything on it can still be read. */
    record InspectRemains() implements JobRequest<Remains> {
        @Override
        public CompletableFuture<Remains> accept(Handler handler) {
            return handler.inspectRemains(this);
        }
    }

    record Remains(boolean any, long logTrimmedUpTo) {}

    /** The definition comes without its map of ranges, and with the shard's own. */
    record Define(Epoch epoch, CollectionDefinition collection, Phase phase, List<TokenRange> ranges)
            implements JobRequest<Defined> {
        @Override
        public CompletableFuture<Defined> accept(Handler handler) {
            return handler.define(this);
        }
    }

    /** The time from which the shard keeps the collection's history, if it does. */
    record Defined(long historyFrom) {}

    /** Adds some documents, from this position on, to the indexes that are not ready. */
    record Backfill(long collection, long version, byte @Nullable [] position) implements JobRequest<Page> {
        @Override
        public CompletableFuture<Page> accept(Handler handler) {
            return handler.backfill(this);
        }
    }

    /** Reads documents as of a time: all, or only those that changed in the window. */
    record ReadPage(Selection selection, long at, @Nullable Window changed, byte @Nullable [] position)
            implements JobRequest<Page> {
        @Override
        public CompletableFuture<Page> accept(Handler handler) {
            return handler.readPage(this);
        }
    }

    /** The times in (after, upTo]. */
    record Window(long after, long upTo) {}

    /** There is more if {@code next} is given. The load is what clients ask of the shard, in operations a second. */
    record Page(List<Item> items, byte @Nullable [] next, long load) {}

    /** Finds the end of a bounded window at the start of the given one. */
    record NextWindow(Selection selection, Window within) implements JobRequest<Backlog> {
        @Override
        public CompletableFuture<Backlog> accept(Handler handler) {
            return handler.nextWindow(this);
        }
    }

    record Backlog(long upTo, int documents) {}

    /** Puts news into the change log, once for each job and number. */
    record Announce(UUID job, int number, Announcement announcement) implements JobRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.announce(this);
        }
    }

    /** Puts documents and guards into an incoming collection, or removes them. Identity is that under {@code origin}.
     *
     * @param appended they have no place yet in the order of this capped collection
     */
    record Load(
            Epoch epoch,
            long collection,
            Placement origin,
            List<Item> documents,
            List<Statement.Guard> guards,
            boolean remove,
            boolean appended)
            implements JobRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.load(this);
        }
    }

    /**
     * Reads the retry records since a time, whatever they wrote to. One that has replaced the record of a copied write is
     * all that refuses a late try of that write.
     */
    record ExportRetries(long since, byte @Nullable [] position) implements JobRequest<RetryPage> {
        @Override
        public CompletableFuture<RetryPage> accept(Handler handler) {
            return handler.exportRetries(this);
        }
    }

    /** No record up to the time is missing from the page. */
    record RetryPage(List<RetryRecord> records, byte @Nullable [] next, long time) {}

    record ImportRetries(List<RetryRecord> records) implements JobRequest<Done> {
        @Override
        public CompletableFuture<Done> accept(Handler handler) {
            return handler.importRetries(this);
        }
    }
}

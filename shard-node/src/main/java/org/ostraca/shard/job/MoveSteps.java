package org.ostraca.shard.job;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.placement.CollectionRange;
import org.ostraca.cluster.placement.Slice;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.link.Done;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Holding;
import org.ostraca.shard.layout.KeySpans;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.Ownership;
import org.ostraca.shard.write.DocumentWriter;
import org.ostraca.shard.write.Draft;
import org.ostraca.shard.write.GuardWriter;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.shard.write.WriteRegistry;
import org.ostraca.storage.versioned.PendingView;

/** A shard's part in moving a slice: it takes changes of ownership, receives data, and deletes what it has lost. */
public record MoveSteps(ShardWriter writer, WriteRegistry searchedWrites, AppliedState state) {
    private static final int TURN_BYTES = 2 * 1024 * 1024;
    private static final int SWEPT_PER_TURN = 1_000;

    /** A fence aborts the open transactions behind it, and waits for the prepared and for writes to many documents. */
    CompletableFuture<JobRequest.Defined> own(JobRequest.Own request) {
        JobRequest.Transit transit = request.transit();
        if (transit == null || transit.side() != JobRequest.Side.FENCED) {
            return writer.submit(draft -> own(draft, request));
        }
        return searchedWrites
                .whenDrained(
                        transit.slice() instanceof CollectionRange range
                                ? range.collection()
                                : WriteRegistry.EVERY_COLLECTION,
                        () -> writer.submit(draft -> {
                            JobRequest.Defined defined = own(draft, request);
                            return draft.transactions().clear(transit.slice()).thenApply(ended -> defined);
                        }))
                .thenCompose(Function.identity());
    }

    private static JobRequest.Defined own(Draft draft, JobRequest.Own request) {
        if (request.epoch().isBefore(draft.ownership().epoch())) {
            return new JobRequest.Defined(draft.ownership().historyFrom());
        }
        Ownership next = draft.ownership().after(request, draft.nextTimestamp(), draft.horizon());
        boolean moveEnds = draft.ownership().transit() != null && next.transit() == null;
        draft.own(next);
        JobRequest.Ranges ranges = request.ranges();
        LocalCollection ranged = ranges == null ? null : draft.collection(ranges.collection());
        if (ranges != null
                && ranged != null
                && !request.epoch().isBefore(ranged.holding().epoch())) {
            draft.hold(ranged.holding().after(request.epoch()).owning(ranges.owned()));
        }
        for (CollectionDefinition collection : request.arriving()) {
            draft.changes().deletePlain(Keys.gone(collection.id()));
            draft.changes().deletePlain(Keys.remnant(collection.id()));
            draft.hold(Holding.of(collection, Phase.OPEN, request.epoch()));
        }
        for (LocalCollection collection : moveEnds ? draft.collections() : List.<LocalCollection>of()) {
            if (collection.phase() == Phase.OPEN && !next.holdsPartOf(collection.definition())) {
                draft.hold(Holding.of(collection.definition(), Phase.RETIRED, request.epoch()));
            }
        }
        return new JobRequest.Defined(next.historyFrom());
    }

    /** The slice that the step is about, unless a later step has overtaken it. */
    private static Slice admit(Draft draft, JobRequest.Epoch epoch, JobRequest.Side side) {
        Slice slice = draft.ownership().on(side);
        if (slice == null || epoch.isBefore(draft.ownership().epoch())) {
            throw JobSteps.overtaken();
        }
        draft.own(draft.ownership().after(epoch));
        return slice;
    }

    CompletableFuture<Done> receive(JobRequest.Receive request) {
        Deque<JobRequest.Item> left = new ArrayDeque<>(request.items());
        return Futures.repeat(() -> JobSteps.partly(writer, draft -> {
                    admit(draft, request.epoch(), JobRequest.Side.RECEIVING);
                    long end = draft.changes().bytes() + (long) draft.env().stepSize(TURN_BYTES);
                    while (!left.isEmpty() && draft.changes().bytes() < end) {
                        JobRequest.Item item = left.remove();
                        store(draft, item.key(), request.remove() ? null : item.value());
                    }
                    return !left.isEmpty();
                }))
                .thenApply(received -> Done.DONE);
    }

    /** These are versioned deletions, so a cursor that was opened before the move goes on seeing the documents. */
    CompletableFuture<JobRequest.Page> sweep(JobRequest.Sweep request) {
        return JobSteps.partly(writer, draft -> {
            KeySpans lost =
                    KeySpans.ofSlice(draft.collections(), admit(draft, request.epoch(), JobRequest.Side.SWEEPING));
            long end = draft.changes().bytes() + (long) draft.env().stepSize(TURN_BYTES);
            IntSummaryStatistics swept = new IntSummaryStatistics();
            byte[] next = lost.visit(draft.view(), request.position(), (key, value) -> {
                if (swept.getCount() == draft.env().stepSize(SWEPT_PER_TURN)
                        || swept.getSum() > TURN_BYTES
                        || draft.changes().bytes() > end) {
                    return false;
                }
                swept.accept(value.length);
                store(draft, key, null);
                return true;
            });
            return new JobRequest.Page(List.of(), next, state.clientLoad().perSecond());
        });
    }

    /** Stores a document with its index entries, or a guard. The donor has checked it, and it is no news. */
    private static void store(Draft draft, byte[] key, byte @Nullable [] value) {
        PendingView.Slot slot = draft.view().slot(key);
        if (value == null && slot.value() == null) {
            return;
        }
        if (Keys.isDocument(key)) {
            new DocumentWriter(draft, requireNonNull(draft.collection(Keys.collectionOf(key))))
                    .overwrite(key, slot, value, draft.nextTimestamp());
        } else {
            GuardWriter.store(
                    draft,
                    key,
                    value == null ? null : Arrays.copyOf(value, value.length - Long.BYTES),
                    draft.nextTimestamp());
        }
    }
}

package org.ostraca.shard.job;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Records;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.link.Done;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Holding;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.write.Draft;
import org.ostraca.shard.write.GuardWriter;
import org.ostraca.shard.write.RetryLog;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.shard.write.WriteRegistry;
import org.ostraca.storage.versioned.LogPosition;

/** Answers the coordinator: takes definitions, fills indexes, and gives or receives a copy. */
public record JobSteps(
        ShardWriter writer,
        AppliedState state,
        WriteRegistry searchedWrites,
        Backfiller backfiller,
        Donor donor,
        MoveSteps moves)
        implements JobRequest.Handler {
    private static final int LOAD_BYTES = 2 * 1024 * 1024;

    @Override
    public CompletableFuture<JobRequest.Defined> define(JobRequest.Define request) {
        return request.phase() == Phase.FENCED
                ? searchedWrites.whenDrained(request.collection().id(), () -> defineWhenQuiet(request))
                : defineWhenQuiet(request);
    }

    @Override
    public CompletableFuture<JobRequest.Defined> own(JobRequest.Own request) {
        return moves.own(request);
    }

    @Override
    public CompletableFuture<Done> receive(JobRequest.Receive request) {
        state.checkRoom();
        return moves.receive(request);
    }

    @Override
    public CompletableFuture<Done> mirror(JobRequest.Mirror request) {
        return writer.perform(draft -> IndexMirror.apply(draft, request));
    }

    @Override
    public CompletableFuture<Done> quiesce(JobRequest.Quiesce request) {
        return searchedWrites.whenDrained(request.collection(), () -> completedFuture(Done.DONE));
    }

    @Override
    public CompletableFuture<JobRequest.Page> sweep(JobRequest.Sweep request) {
        return moves.sweep(request);
    }

    @Override
    public CompletableFuture<Done> announce(JobRequest.Announce request) {
        return writer.perform(draft -> announce(draft, request));
    }

    @Override
    public CompletableFuture<JobRequest.Page> backfill(JobRequest.Backfill request) {
        state.checkRoom();
        return backfiller.backfill(request);
    }

    @Override
    public CompletableFuture<Done> importRetries(JobRequest.ImportRetries request) {
        return writer.perform(draft -> RetryLog.adopt(draft, request.records()));
    }

    @Override
    public CompletableFuture<JobRequest.RetryPage> exportRetries(JobRequest.ExportRetries request) {
        return donor.exportRetries(request);
    }

    @Override
    public CompletableFuture<JobRequest.Weight> weigh(JobRequest.Weigh request) {
        return donor.weigh(request);
    }

    @Override
    public CompletableFuture<JobRequest.RangeLoads> surveyRanges(JobRequest.SurveyRanges request) {
        return donor.surveyRanges();
    }

    @Override
    public CompletableFuture<JobRequest.Border> findBorder(JobRequest.FindBorder request) {
        return donor.findBorder(request);
    }

    @Override
    public CompletableFuture<JobRequest.Inventory> takeInventory(JobRequest.TakeInventory request) {
        return donor.points().lease().thenCompose(held -> donor.pool()
                .submit(() -> RecoverySteps.inventory(donor.store(), state)));
    }

    @Override
    public CompletableFuture<JobRequest.Duplicates> writeGuards(JobRequest.WriteGuards request) {
        return RecoverySteps.writeGuards(writer, request);
    }

    @Override
    public CompletableFuture<JobRequest.Remains> inspectRemains(JobRequest.InspectRemains request) {
        return donor.remains();
    }

    @Override
    public CompletableFuture<JobRequest.Page> readPage(JobRequest.ReadPage request) {
        return donor.page(request);
    }

    @Override
    public CompletableFuture<JobRequest.Backlog> nextWindow(JobRequest.NextWindow request) {
        return donor.window(request);
    }

    /** A new definition or a fence aborts the open transactions that wrote to the collection, and waits for the prepared. */
    private CompletableFuture<JobRequest.Defined> defineWhenQuiet(JobRequest.Define request) {
        return writer.submit(draft -> {
                    LocalCollection current =
                            draft.collection(request.collection().id());
                    boolean unchanged = current != null
                            && current.definition().version()
                                    == request.collection().version()
                            && request.phase().servesWrites();
                    List<CompletableFuture<Void>> prepared = unchanged
                            ? List.of()
                            : draft.transactions().clear(request.collection().id());
                    return prepared.isEmpty()
                            ? completedFuture(define(draft, request))
                            : Futures.all(prepared).thenCompose(ended -> defineWhenQuiet(request));
                })
                .thenCompose(Function.identity());
    }

    private static void announce(Draft draft, JobRequest.Announce request) {
        byte[] key = Keys.numbered(Keys.ANNOUNCED, request.job(), request.number());
        if (draft.view().getPlain(key) == null) {
            long time = draft.nextTimestamp();
            draft.changes().putPlain(key, Keys.int64(time));
            draft.changes().logNote(new LogPosition(time, 0), Records.toBytes(request.announcement()));
        }
    }

    /** A step over many documents keeps what it did before one of them failed. The job is undone as a whole. */
    static <T> CompletableFuture<T> partly(ShardWriter writer, Function<Draft, T> step) {
        return writer.<CompletableFuture<T>>submit(draft -> {
                    try {
                        return completedFuture(step.apply(draft));
                    } catch (OstracaException e) {
                        return failedFuture(e);
                    }
                })
                .thenCompose(Function.identity());
    }

    private static JobRequest.Defined define(Draft draft, JobRequest.Define request) {
        CollectionDefinition definition = request.collection();
        LocalCollection current = draft.collection(definition.id());
        if (current == null && draft.view().getPlain(Keys.gone(definition.id())) != null) {
            return new JobRequest.Defined(0);
        }
        Holding old = current == null ? null : checkOrder(current, request.epoch());
        if (request.phase() == Phase.DROPPED) {
            draft.purge(definition.id());
            return new JobRequest.Defined(0);
        }
        long now = draft.nextTimestamp();
        long historyFrom = 0;
        if (request.phase().keepsHistory()) {
            historyFrom = old != null && old.historyFrom() != 0 ? old.historyFrom() : now;
        }
        // A new collection was empty at every earlier time.
        long indexesFrom = 0;
        long readableFrom = 0;
        if (old != null) {
            indexesFrom = old.definition().indexes().equals(definition.indexes()) ? old.indexesFrom() : now;
            boolean newToItsName = old.phase() == Phase.INCOMING
                    || !old.definition().namespace().equals(definition.namespace());
            readableFrom = newToItsName ? now : old.readableFrom();
        }
        draft.hold(new Holding(
                definition,
                request.phase(),
                request.epoch(),
                historyFrom,
                indexesFrom,
                readableFrom,
                request.ranges()));
        return new JobRequest.Defined(historyFrom);
    }

    static Holding checkOrder(LocalCollection collection, JobRequest.Epoch epoch) {
        if (epoch.isBefore(collection.holding().epoch())) {
            throw overtaken();
        }
        return collection.holding();
    }

    static OstracaException overtaken() {
        return ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS.error("A later step has overtaken this step of the job");
    }

    @Override
    public CompletableFuture<Done> load(JobRequest.Load request) {
        state.checkRoom();
        Deque<JobRequest.Item> documents = new ArrayDeque<>(request.documents());
        Deque<Statement.Guard> guards = new ArrayDeque<>(request.guards());
        return Futures.repeat(() -> partly(writer, draft -> loadSome(draft, request, documents, guards)))
                .thenApply(loaded -> Done.DONE);
    }

    /** Returns whether some are left. */
    private static boolean loadSome(
            Draft draft, JobRequest.Load request, Deque<JobRequest.Item> left, Deque<Statement.Guard> guards) {
        LocalCollection collection = draft.collection(request.collection());
        if (collection == null || collection.phase() != Phase.INCOMING) {
            throw overtaken();
        }
        draft.hold(checkOrder(collection, request.epoch()).after(request.epoch()));
        Recipient recipient = new Recipient(draft, collection, request.origin());
        long end = draft.changes().bytes() + (long) draft.env().stepSize(LOAD_BYTES);
        while (!left.isEmpty() && draft.changes().bytes() < end) {
            if (request.appended()) {
                recipient.append(left.remove().document(), request.remove());
            } else {
                recipient.receive(left.remove(), request.remove());
            }
        }
        while (!guards.isEmpty() && draft.changes().bytes() < end) {
            new GuardWriter(draft, collection, null).write(guards.remove());
        }
        return !left.isEmpty() || !guards.isEmpty();
    }
}

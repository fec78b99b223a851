package org.ostraca.shard.write;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.placement.Token;
import org.ostraca.link.Done;
import org.ostraca.replication.Leadership;
import org.ostraca.shard.read.ReadPoints;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides a shard's writes for one leadership, in steps on one thread, and puts all that are waiting into one log entry. */
public final class ShardWriter implements ReadPoints.InFlight, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ShardWriter.class);

    /** A batch of this size is proposed at once. A smaller one grows until the one before it is applied. */
    private static final int FULL_BATCH_BYTES = 256 * 1024;

    private static final int MAX_BATCHES_IN_FLIGHT = 4;

    /** Between regions, a write must not wait out the commit before its own. So many batches share each commit's time. */
    private static final int MAX_DISTANT_BATCHES_IN_FLIGHT = 8;

    private static final int MAX_QUEUED_DECISIONS = 20_000;

    private final Leadership leadership;
    private final Draft draft;
    private final HybridClock clock;
    private final Env env;
    private final SerialThread thread;
    private final AtomicBoolean woken = new AtomicBoolean();
    private final Queue<Runnable> queue = new LinkedBlockingQueue<>();
    private final ScriptWorkers scripts;
    private final WriterSeat seat = new WriterSeat();
    private final GroupCommit groupCommit = new GroupCommit();
    private final Deque<Batch> inFlight = new ArrayDeque<>();

    /** Answers that wait for the open batch. */
    private List<Answer<?>> undelivered = new ArrayList<>();

    /** Answers that changed nothing and rest on no batch that is still to be applied. They only need the lease. */
    private List<Answer<?>> unchanged = new ArrayList<>();

    private volatile boolean closed;

    /** Set before a decision takes a timestamp, and until its changes are proposed. */
    private volatile boolean drafting;

    private volatile CompletableFuture<?> lastProposed = completedFuture(Done.DONE);

    /** The latest batch that will wake this thread when it ends. One that nothing waits behind does not. */
    private @Nullable Batch watched;

    /** Cancels the step that ends the wait for more writes. */
    private @Nullable Runnable alarm;

    private volatile boolean alarmRang;

    /** A batch in flight, with the answers that may have read it and changed nothing. */
    private record Batch(
            CompletableFuture<Long> appliedNanos, long proposedNanos, int writes, List<Answer<?>> readers) {}

    /** A decision's result, or its error, held until its batch is applied. */
    private record Answer<R>(CompletableFuture<R> reply, CompletableFuture<R> decided) {
        void deliver() {
            decided.whenComplete((result, error) -> {
                if (error == null) {
                    reply.complete(result);
                } else {
                    reply.completeExceptionally(error);
                }
            });
        }
    }

    public ShardWriter(String shard, Leadership leadership, Draft draft, HybridClock clock) {
        this.leadership = leadership;
        this.draft = draft;
        this.clock = clock;
        env = clock.env();
        scripts = new ScriptWorkers(env, shard);
        thread = env.newThread("writer-" + shard);
    }

    ScriptWorkers scripts() {
        return scripts;
    }

    public static OstracaException outcomeUnknown() {
        return ErrorCode.PRIMARY_STEPPED_DOWN.error(
                "The shard's leader changed, so the write may or may not have happened");
    }

    /** Completes once the decision's changes, and all that it read, are on a majority and applied here. */
    public <R> CompletableFuture<R> submit(Function<Draft, R> decision) {
        return submit(decision, result -> false);
    }

    /** Like {@link #submit(Function)}, for a decision that has no result. */
    public CompletableFuture<Done> perform(Consumer<Draft> decision) {
        return submit(draft -> {
            decision.accept(draft);
            return Done.DONE;
        });
    }

    /** Completes once every change that has its timestamp by now is applied. An idle writer is not disturbed. */
    @Override
    public CompletableFuture<?> applied() {
        return drafting || closed
                ? perform(draft -> {})
                : lastProposed.handle((done, failure) -> {
                    if (failure != null) {
                        throw ReadPoints.notLeader();
                    }
                    return Done.DONE;
                });
    }

    /** The same, for a reader of only these logical shards, which need not wait for the changes to others. */
    @Override
    public CompletableFuture<?> applied(long collection, Supplier<Predicate<Token>> wanted) {
        return !drafting && lastProposed.isDone()
                ? applied()
                : submit(draft -> draft.isChanging(collection, wanted.get()), changing -> !changing);
    }

    /** The test says of a result that it tells of committed state only, so that it need not wait for any batch. */
    <R> CompletableFuture<R> submit(Function<Draft, R> decision, Predicate<R> committedOnly) {
        return scripts.isCurrent() && seat.borrow()
                ? submitAsGuest(decision, committedOnly)
                : enqueue(decision, committedOnly);
    }

    private <R> CompletableFuture<R> enqueue(Function<Draft, R> decision, Predicate<R> committedOnly) {
        if (queue.size() >= MAX_QUEUED_DECISIONS) {
            return failedFuture(ErrorCode.TEMPORARILY_UNAVAILABLE.error("The shard has too many writes waiting"));
        }
        CompletableFuture<R> reply = new CompletableFuture<>();
        queue.add(() -> decide(decision, committedOnly, reply));
        wake();
        if (closed) {
            refuseQueued();
        }
        return reply;
    }

    /** A script's thread decides in the place of an idle writer: a switch of threads and back takes longer than most decisions. */
    private <R> CompletableFuture<R> submitAsGuest(Function<Draft, R> decision, Predicate<R> committedOnly) {
        CompletableFuture<R> reply = new CompletableFuture<>();
        boolean settled = false;
        try {
            forgetApplied();
            if (!mayDecide() || !queue.isEmpty()) {
                return enqueue(decision, committedOnly);
            }
            settled = decideAsGuest(decision, committedOnly, reply) && unchanged.isEmpty();
        } catch (RuntimeException | Error e) {
            giveUp(e);
            reply.completeExceptionally(ReadPoints.notLeader());
        } finally {
            if (seat.leave() || !settled) {
                wake();
            }
        }
        return reply;
    }

    /** Returns whether the writer's thread can stay asleep. */
    private <R> boolean decideAsGuest(
            Function<Draft, R> decision, Predicate<R> committedOnly, CompletableFuture<R> reply) {
        int earlier = unchanged.size();
        int bytes = draft.changes().bytes();
        decide(decision, committedOnly, reply);
        if (closed || isFull()) {
            return false;
        }
        draft.memory().release();
        if (draft.changes().bytes() > bytes) {
            // The scripts that are waiting commit within moments, and a log entry costs more than several of them.
            if (!scripts.defer(this::wake)) {
                proposeIfDue();
                awaitReason();
            }
            return true;
        }
        boolean answered = unchanged.size() > earlier && leadership.holdsLease(0);
        if (answered) {
            unchanged.remove(earlier).deliver();
        }
        return answered;
    }

    /** Blocks a script for a reply. Unless that waits only for its turn here, other scripts go ahead meanwhile. */
    <R> R await(CompletableFuture<R> reply) {
        if (!reply.isDone() && queue.isEmpty()) {
            scripts.giveWay();
        }
        return env.await(reply);
    }

    private <R> void decide(Function<Draft, R> decision, Predicate<R> committedOnly, CompletableFuture<R> reply) {
        if (closed) {
            reply.completeExceptionally(ReadPoints.notLeader());
            return;
        }
        drafting = true;
        int before = draft.changes().bytes();
        try {
            R result = decision.apply(draft);
            boolean free = draft.changes().bytes() == before && committedOnly.test(result);
            (free ? unchanged : waitersForDraft()).add(new Answer<>(reply, completedFuture(result)));
        } catch (RuntimeException | Error e) {
            waitersForDraft().add(new Answer<>(reply, failedFuture(e)));
            if (draft.changes().bytes() != before) {
                throw new IllegalStateException("A decision failed halfway", e);
            }
        }
        drafting = draft.changes().bytes() > 0;
    }

    /** The answers that are released once all that has been decided so far is applied. */
    private List<Answer<?>> waitersForDraft() {
        if (draft.changes().bytes() > 0) {
            return undelivered;
        }
        return inFlight.isEmpty() ? unchanged : inFlight.getLast().readers;
    }

    private void wake() {
        if (!woken.get() && woken.compareAndSet(false, true)) {
            thread.execute(this::step);
        }
    }

    private void step() {
        woken.set(false);
        if (!seat.take()) {
            return;
        }
        try {
            do {
                advance();
            } while (mayDecide() && !queue.isEmpty());
            if (!closed) {
                awaitReason();
            }
        } catch (RuntimeException | Error e) {
            giveUp(e);
        }
        if (closed) {
            end();
        }
        seat.leave();
    }

    private void giveUp(Throwable failure) {
        if (!closed) {
            LOG.error("The writer failed, so this replica gives up the lead and all that it had not proposed", failure);
        }
        closed = true;
        leadership.abandon();
    }

    private void advance() {
        for (Runnable next = nextDecision(); next != null; next = nextDecision()) {
            next.run();
            if (!isFull()) {
                draft.memory().release();
            }
        }
        forgetApplied();
        if (closed) {
            return;
        }
        proposeIfDue();
        if (inFlight.isEmpty()) {
            // A turn lasts until the log has let go of its copies of the batch.
            draft.memory().release();
        }
        if (!unchanged.isEmpty()) {
            release(
                    unchanged,
                    leadership.holdsLease(0) ? completedFuture(null) : leadership.renewLease(0),
                    ReadPoints::notLeader);
            unchanged = new ArrayList<>();
        }
    }

    private void proposeIfDue() {
        if (inFlight.size() >= maxInFlight()) {
            env.reached(RarePath.WRITER_HELD_BACK);
        } else if (isFull() || (mayPropose() && gatheringNanos() == 0)) {
            propose();
        }
    }

    private @Nullable Runnable nextDecision() {
        return mayDecide() ? queue.poll() : null;
    }

    private boolean mayDecide() {
        return !closed && !isFull() && !draft.memory().hasTurn();
    }

    /** Has another step follow when a batch ends that something waits for, or when the open one has gathered long enough. */
    private void awaitReason() {
        watchIfAwaited();
        if (alarmRang) {
            alarmRang = false;
            alarm = null;
        }
        if (mayPropose() && alarm == null) {
            alarm = thread.schedule(
                    () -> {
                        alarmRang = true;
                        step();
                    },
                    gatheringNanos());
        }
    }

    private void end() {
        draft.memory().release();
        inFlight.forEach(batch -> undelivered.addAll(batch.readers));
        undelivered.addAll(unchanged);
        undelivered.forEach(answer -> answer.reply.completeExceptionally(ReadPoints.notLeader()));
        refuseQueued();
        thread.stop();
    }

    @SuppressWarnings("ReferenceEquality") // Two batches can be equal.
    private void watchIfAwaited() {
        Batch last = inFlight.peekLast();
        if (last != null
                && last != watched
                && (inFlight.size() > 1
                        || !undelivered.isEmpty()
                        || !last.readers.isEmpty()
                        || draft.memory().hasTurn())) {
            watched = last;
            inFlight.forEach(batch -> batch.appliedNanos.whenComplete((done, failure) -> wake()));
        }
    }

    private boolean isFull() {
        return draft.changes().bytes() >= (draft.memory().hasTurn() ? 1 : env.stepSize(FULL_BATCH_BYTES));
    }

    private boolean mayPropose() {
        return !undelivered.isEmpty()
                && (inFlight.isEmpty() || (leadership.distanceNanos() != 0 && inFlight.size() < maxInFlight()));
    }

    private int maxInFlight() {
        return env.stepSize(leadership.distanceNanos() == 0 ? MAX_BATCHES_IN_FLIGHT : MAX_DISTANT_BATCHES_IN_FLIGHT);
    }

    private long gatheringNanos() {
        // A lone client's transaction follows the end of its last one, so a second batch goes at once.
        long spacing = leadership.distanceNanos() / (MAX_DISTANT_BATCHES_IN_FLIGHT - 1);
        if (spacing == 0) {
            return groupCommit.nanosLeft(env.nanoTime(), undelivered.size());
        }
        return inFlight.size() <= 1 ? 0 : Math.max(0, inFlight.getLast().proposedNanos + spacing - env.nanoTime());
    }

    @SuppressWarnings("ReferenceEquality") // Two batches can be equal.
    private void forgetApplied() {
        while (!inFlight.isEmpty() && inFlight.getFirst().appliedNanos.isDone()) {
            Batch oldest = inFlight.removeFirst();
            // Once a batch has failed, the draft holds changes that may never apply, and nothing more is decided.
            if (oldest.appliedNanos.isCompletedExceptionally()) {
                closed = true;
            }
            draft.forgetOldest();
            unchanged.addAll(oldest.readers);
            if (!closed) {
                // Behind a batch that was not watched, those who wait now came after it, and may be its own clients.
                int clients = oldest.writes + (oldest == watched ? undelivered.size() : 0);
                long applied = oldest.appliedNanos.join();
                groupCommit.applied(applied, applied - oldest.proposedNanos, clients);
            }
        }
    }

    private void propose() {
        if (alarm != null) {
            alarm.run();
            alarm = null;
        }
        long proposed = env.nanoTime();
        CompletableFuture<Long> applied = leadership
                .proposeBlocking(draft.seal().encode(), clock.latest())
                .thenApply(done -> env.nanoTime());
        lastProposed = applied;

        drafting = false;
        inFlight.add(new Batch(applied, proposed, undelivered.size(), new ArrayList<>()));
        release(undelivered, applied, ShardWriter::outcomeUnknown);
        undelivered = new ArrayList<>();
    }

    private static void release(
            List<Answer<?>> answers, CompletableFuture<?> settled, Supplier<OstracaException> otherwise) {
        settled.whenComplete((done, failure) -> {
            for (Answer<?> answer : answers) {
                if (failure == null) {
                    answer.deliver();
                } else {
                    answer.reply.completeExceptionally(otherwise.get());
                }
            }
        });
    }

    /** Once closed, a queued decision only refuses itself, so any thread may run it. */
    private void refuseQueued() {
        for (Runnable next = queue.poll(); next != null; next = queue.poll()) {
            next.run();
        }
    }

    @Override
    public void close() {
        closed = true;
        wake();
    }
}

package org.ostraca.base.memory;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.memory.QueryMemory.Account;
import org.ostraca.base.memory.QueryMemory.Need;
import org.ostraca.base.time.Deadline;

/**
 * The memory of one operation, or of a part of one, and the disk behind it. Closing it frees all that was reserved in it,
 * and it counts nothing from then on. Safe on any thread.
 */
public final class Workspace implements DecodingMemory, AutoCloseable {
    /** For work that holds one document at a time, on a fixed number of threads. It has limits, but no count or disk. */
    public static final Workspace UNSHARED = new Workspace(null, new Account(0));

    /** A running operation has this much without asking, so that small ones share no counter. */
    private static final long OWN_BYTES = 16 * 1024;

    /** The objects behind an open cursor, and behind each byte of the request that it was parsed from. */
    private static final long CURSOR_BYTES = 4 * 1024;

    private static final int PARSED_BYTES = 4;

    /** What an operator frees stays with the operation up to here, so that one who comes and goes asks nobody. */
    private static final long SLACK_BYTES = 64 * 1024;

    /** After this wait an operation starts all the same, and takes its chance. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final @Nullable QueryMemory pool;

    /** Also the lock of all the operation's workspaces. */
    private final Account account;

    private final @Nullable Workspace parent;
    private final Workspace root;
    private final boolean hasDisk;
    private volatile boolean closed;
    private long bytes;
    private List<Runnable> closers = List.of();

    // These are the root's alone.
    private long counted;
    private volatile boolean admitted;
    private volatile boolean kept;
    private volatile boolean waiting;
    private boolean pointRead;
    private List<Runnable> shrinkers = List.of();
    private @Nullable Reservation scratch;

    Workspace(@Nullable QueryMemory pool, Account account) {
        this.pool = pool;
        this.account = account;
        parent = null;
        root = this;
        hasDisk = pool != null;
        closed = pool == null;
    }

    private Workspace(Workspace parent, boolean hasDisk) {
        this.parent = parent;
        this.hasDisk = hasDisk;
        pool = parent.pool;
        account = parent.account;
        root = parent.root;
    }

    /** A part that can be closed before the whole, for a pipeline within a pipeline. */
    public Workspace nested() {
        return new Workspace(this, hasDisk);
    }

    /** A part for a command with {@code allowDiskUse: false}. */
    public Workspace withoutDisk() {
        return new Workspace(this, false);
    }

    public boolean hasDisk() {
        return hasDisk;
    }

    public SpillStore openStore() {
        return requireNonNull(pool).openStore();
    }

    public long stageBytes() {
        return pool == null ? ValueBudget.LIMIT_BYTES : pool.stageBytes();
    }

    /** Throws if the operation has to end because others need its memory. */
    public void check() {
        account.check();
    }

    /** Completes when the operation may start, which is at once unless running ones hold nearly all the memory. */
    public CompletableFuture<Void> admission(Deadline deadline) {
        QueryMemory shared = pool;
        if (shared == null || root.admitted || !shared.isCrowded() || shared.isRunning(account.operation)) {
            root.admitted = true;
            return completedFuture(null);
        }
        return until(() -> !shared.isCrowded(), deadline).thenRun(() -> root.admitted = true);
    }

    /**
     * Completes when the attempt to reserve has succeeded, or there is nobody left to wait for. Meanwhile the operation
     * counts as idle, so that those who wait do not wait for each other.
     */
    public CompletableFuture<Void> awaitRoom(BooleanSupplier attempt, Deadline deadline) {
        idle(0, () -> {});
        return until(() -> attempt.getAsBoolean() || !requireNonNull(pool).willFree(0), deadline)
                .thenRun(this::resume);
    }

    private CompletableFuture<Void> until(BooleanSupplier condition, Deadline deadline) {
        Backoff backoff = new Backoff(deadline.env(), PATIENCE);
        root.waiting = true;
        return Futures.repeat(() -> backoff.pause().thenApply(paused -> {
                    deadline.check();
                    return !condition.getAsBoolean() && !backoff.exhausted();
                }))
                .whenComplete((over, failure) -> root.waiting = false);
    }

    /** How large a batch of results may be while this many are being made. */
    public int batchBytes(int batches) {
        return requireNonNull(pool).batchBytes(batches);
    }

    /** What its operators have reserved. */
    public long reservedBytes() {
        synchronized (account) {
            return bytes;
        }
    }

    /** Counts the objects that a request of this size is parsed into, for as long as the workspace is open. */
    public void countRequest(long requestBytes) {
        new Reservation("The request", this).require(PARSED_BYTES * requestBytes);
    }

    /** Room for the copies that keys and encodings make of one value. The whole operation shares it. */
    public Reservation scratch() {
        if (root.scratch == null) {
            root.scratch = new Reservation("A document or a computed value", root);
        }
        return root.scratch;
    }

    /** Reserves room for the largest document so far, and for what is decoded of it. */
    @Override
    public void examine(RawDocument document, Predicate<String> fieldsRead) {
        if (isCounting()) {
            scratch().growTo((root.pointRead ? 0 : document.byteLength()) + document.decodedBytes(fieldsRead));
        }
    }

    /** The operation looks at one document, on one of a few threads, so it is never refused for that one's bytes. */
    public void markPointRead() {
        root.pointRead = true;
    }

    /** Has an operator called before each pause of the cursor, to drop what it can make again. Returns what ends that. */
    public Runnable shrinkWith(Runnable shrinker) {
        synchronized (account) {
            root.shrinkers = with(root.shrinkers, shrinker);
        }
        return () -> {
            synchronized (account) {
                root.shrinkers = root.shrinkers.stream()
                        .filter(other -> !other.equals(shrinker))
                        .toList();
            }
        };
    }

    /** For the thread that has just made a batch. */
    public void shrink() {
        scratch().close();
        root.shrinkers.forEach(Runnable::run);
    }

    /** For what has no owner to close it. It runs on whichever thread closes this workspace or its operation. */
    public void onClose(Runnable closer) {
        synchronized (account) {
            if (isCounting()) {
                root.closers = with(root.closers, closer);
                closers = with(closers, closer);
                return;
            }
        }
        closer.run();
    }

    private static List<Runnable> with(List<Runnable> list, Runnable added) {
        return Stream.concat(list.stream(), Stream.of(added)).distinct().toList();
    }

    /** Hands the operation over to a cursor, which closes it from now on. All that it holds is counted. */
    public void keepForCursor() {
        root.kept = true;
        new Reservation("The cursor", root).require(CURSOR_BYTES);
    }

    /** Whether the operation is waiting for memory. */
    public boolean isWaiting() {
        return root.waiting;
    }

    public boolean isKept() {
        return root.kept;
    }

    /** The cursor waits for its client. If it is evicted meanwhile, any thread may close it, and must not be blocked. */
    public void idle(long cursor, Runnable closeCursor) {
        List<Runnable> closings = new ArrayList<>();
        synchronized (account) {
            trim(0);
            requireNonNull(pool).idle(account, cursor, closeCursor, closings);
        }
        closings.forEach(Runnable::run);
    }

    /** The cursor makes another batch. Throws if it has been evicted. */
    public void resume() {
        requireNonNull(pool).resume(account);
    }

    boolean isScarce() {
        return pool != null && pool.isScarce();
    }

    boolean isCounting() {
        return !closed && (parent == null || parent.isCounting());
    }

    boolean take(long more, long spared, Need need) {
        List<Runnable> closings;
        synchronized (account) {
            if (!isCounting()) {
                return true;
            }
            long missing = root.bytes + more - root.counted;
            if (missing <= 0 || (root.counted == 0 && missing <= OWN_BYTES && !root.kept)) {
                add(more);
                return true;
            }
            closings = new ArrayList<>();
            if (!requireNonNull(pool).take(account, missing, spared, need, closings)) {
                return false;
            }
            root.counted += missing;
            add(more);
        }
        closings.forEach(Runnable::run);
        return true;
    }

    void giveBack(long less) {
        synchronized (account) {
            if (isCounting()) {
                add(-less);
                trim(Math.min(SLACK_BYTES, stageBytes() / 16));
            }
        }
    }

    private void trim(long slack) {
        if (root.counted > root.bytes + slack) {
            requireNonNull(pool).giveBack(account, root.counted - root.bytes);
            root.counted = root.bytes;
        }
    }

    private void add(long change) {
        for (Workspace part = this; part != null; part = part.parent) {
            part.bytes += change;
        }
    }

    /** Ends a command's use of it. */
    public void closeUnlessKept() {
        if (!root.kept) {
            root.close();
        }
    }

    @Override
    public void close() {
        List<Runnable> due;
        synchronized (account) {
            giveBack(bytes);
            closed = true;
            due = closers;
            closers = List.of();
            if (parent == null) {
                trim(0);
            } else if (!due.isEmpty()) {
                root.closers = root.closers.stream()
                        .filter(closer -> !due.contains(closer))
                        .toList();
            }
        }
        due.forEach(Runnable::run);
    }

    /** Closes the whole operation, of which this may be a part. */
    public void closeOperation() {
        root.close();
    }
}

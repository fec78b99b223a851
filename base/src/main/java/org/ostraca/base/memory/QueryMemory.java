package org.ostraca.base.memory;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/**
 * The memory of a process's operations, running or idle. As it fills, caches shrink, then operators spill, then new operations wait, and at
 * last the largest one fails. Safe on any thread.
 */
public final class QueryMemory {
    private static final int MIN_BATCH_BYTES = 16 * 1024;
    private static final int REMEMBERED_EVICTIONS = 10_000;

    private final MemoryContext context;
    private final CacheMemory caches;
    private final long stageBytes;
    private final long batchesBytes;
    private final Supplier<SpillStore> disk;
    private final Set<Account> holders = new LinkedHashSet<>();
    private final Set<Long> evictedCursors = new LinkedHashSet<>();
    private final AtomicLong idleBytes = new AtomicLong();

    /** What evicted operations have yet to let go of. */
    private long evictedBytes;

    private long evictions;

    /** How much an operator needs memory, which decides how far it may go. */
    enum Need {
        /** It can do without, and leaves a third of the memory to those that cannot. */
        SPARE,
        /** It takes whatever is free. */
        FREE,
        /** It has a larger operation fail, if there is one. */
        VITAL
    }

    /** One operation's part. The pool's lock guards it. */
    static final class Account {
        final long operation;
        private volatile boolean evicted;
        private long bytes;
        private long cursor;

        /** Set while the operation is an idle cursor. */
        private @Nullable Runnable closeCursor;

        Account(long operation) {
            this.operation = operation;
        }

        void check() {
            if (evicted) {
                throw eviction();
            }
        }
    }

    QueryMemory(
            MemoryContext context, CacheMemory caches, long stageBytes, long batchesBytes, Supplier<SpillStore> disk) {
        this.caches = caches;
        this.context = context;
        this.stageBytes = stageBytes;
        this.batchesBytes = batchesBytes;
        this.disk = disk;
    }

    /** The memory of one operation, by the id that it has in all processes. The caller closes it. */
    public Workspace open(long operation) {
        return new Workspace(this, new Account(operation));
    }

    public long reservedBytes() {
        return context.used();
    }

    /** How large a batch of results may be while this many are being made. */
    public int batchBytes(int batches) {
        long share = Math.min(batchesBytes, available() / 4) / Math.max(1, batches);
        return (int) Math.max(MIN_BATCH_BYTES, Math.min(BsonLimits.MAX_DOCUMENT_BYTES, share));
    }

    /** Throws if a cursor is gone because others needed its memory. */
    public synchronized void checkNotEvicted(long cursor) {
        if (evictedCursors.contains(cursor)) {
            throw eviction();
        }
    }

    private static OstracaException eviction() {
        return ErrorCode.EXCEEDED_MEMORY_LIMIT.error(
                "The server ran out of memory for queries and open cursors, and this"
                        + " one held the most: close cursors, try again later, or raise --memory");
    }

    long stageBytes() {
        return stageBytes;
    }

    SpillStore openStore() {
        return disk.get();
    }

    /** What is free, or would be without the caches. */
    private long available() {
        return Math.min(context.limit() - context.used(), context.free() + caches.used());
    }

    /** Whether half of what can be spared is gone. */
    boolean isScarce() {
        return available() < context.limit() / 3 * 2;
    }

    /** Whether so little is left that new operations should wait. */
    boolean isCrowded() {
        return available() < context.limit() / 4 && willFree(0);
    }

    /** Whether other running operations hold enough to be worth waiting for. An idle cursor may stay for minutes. */
    boolean willFree(long ownBytes) {
        return context.used() - idleBytes.get() - ownBytes > context.limit() / 8;
    }

    /** In a process that is both router and node, a shard's read must not wait for the query that it is a part of. */
    synchronized boolean isRunning(long operation) {
        return holders.stream().anyMatch(holder -> holder.operation == operation && holder.closeCursor == null);
    }

    /** Takes memory if {@code spared} more bytes could be had too. Run what it adds to the list once no lock is held. */
    synchronized boolean take(Account account, long bytes, long spared, Need need, List<Runnable> closings) {
        long kept = spared + (need == Need.SPARE ? context.limit() / 3 : 0);
        if (bytes + kept > context.free()) {
            // What cannot be done without takes all that the caches have before it takes from another operation.
            long lacking = bytes + kept - context.free();
            caches.shrinkBy(need == Need.VITAL ? Math.min(lacking, caches.used()) : lacking);
        }
        if (bytes + kept > context.free() && (need != Need.VITAL || !makeRoom(account, bytes, closings))) {
            return false;
        }
        holders.add(account);
        count(account, bytes);
        return true;
    }

    /** A victim lets go on its own thread. Rather than wait for that, the caller may overdraw by a quarter. */
    private boolean makeRoom(Account account, long bytes, List<Runnable> closings) {
        if (account.evicted || bytes > context.free() + context.limit() / 4) {
            return false;
        }
        if (bytes <= context.free() + evictedBytes) {
            return true;
        }
        return evictLargest(account.bytes + bytes, other -> true, closings);
    }

    /** Returns false if no candidate holds more than this. */
    private boolean evictLargest(long above, Predicate<Account> candidate, List<Runnable> closings) {
        Optional<Account> largest = holders.stream()
                .filter(other -> !other.evicted && other.bytes > above && candidate.test(other))
                .max(Comparator.comparingLong(other -> other.bytes));
        largest.ifPresent(victim -> evict(victim, closings));
        return largest.isPresent();
    }

    private void evict(Account victim, List<Runnable> closings) {
        victim.evicted = true;
        evictedBytes += victim.bytes;
        evictions++;
        if (victim.closeCursor != null) {
            closings.add(victim.closeCursor);
            evictedCursors.add(victim.cursor);
            if (evictedCursors.size() > REMEMBERED_EVICTIONS) {
                evictedCursors.remove(requireNonNull(evictedCursors.iterator().next()));
            }
        }
    }

    synchronized void giveBack(Account account, long bytes) {
        count(account, -bytes);
        if (account.bytes == 0) {
            holders.remove(account);
        }
    }

    private void count(Account account, long bytes) {
        account.bytes += bytes;
        context.add(bytes);
        evictedBytes += account.evicted ? bytes : 0;
        idleBytes.addAndGet(account.closeCursor == null ? 0 : bytes);
    }

    /** Past two thirds, idle cursors would hold up the work of others, so the largest of them ends. */
    synchronized void idle(Account account, long cursor, Runnable closeCursor, List<Runnable> closings) {
        account.check();
        long most = context.limit() / 3 * 2;
        if (idleBytes.get() - evictedBytes > most
                && !evictLargest(account.bytes, other -> other.closeCursor != null, closings)) {
            throw ErrorCode.EXCEEDED_MEMORY_LIMIT.error("The server's open cursors can hold " + (most >> 20)
                    + " MB together: close some, or raise --memory");
        }
        idleBytes.addAndGet(account.bytes);
        account.cursor = cursor;
        account.closeCursor = closeCursor;
    }

    synchronized void resume(Account account) {
        account.check();
        idleBytes.addAndGet(account.closeCursor == null ? 0 : -account.bytes);
        account.closeCursor = null;
    }

    synchronized Doc describe() {
        return Doc.doc()
                .add("holding", holders.size())
                .add("idleBytes", idleBytes.get())
                .add(
                        "largestBytes",
                        holders.stream().mapToLong(holder -> holder.bytes).max().orElse(0))
                .add("evicted", evictions);
    }
}

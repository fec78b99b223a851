package org.ostraca.shard.transaction;

import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.MemoryContext;

/** What the transactions of one leadership have reserved of the process's memory. Safe on any thread. */
final class TransactionMemory {
    /** A transaction reserves in steps of at least this, so that most writes touch no shared counter. */
    private static final long STEP_BYTES = 2 * 1024;

    /** Up to here a transaction may go a quarter past the limit, so that large ones do not stop all others. */
    private static final long SMALL_BYTES = 16 * 1024;

    private final MemoryContext context;
    private long reserved;
    private boolean closed;

    TransactionMemory(MemoryContext context) {
        this.context = context;
    }

    /** Counts more writes of an open transaction. The error is one after which drivers run it again. */
    synchronized void add(LocalTransaction transaction, long bytes) {
        long missing = transaction.buffered + bytes - transaction.reserved;
        if (missing > 0 && !closed) {
            long step = Math.max(missing, STEP_BYTES + transaction.reserved / 32);
            if (!fits(transaction.reserved, step)) {
                throw ErrorCode.WRITE_CONFLICT.error(
                        "The open transactions on one node can hold " + (context.limit() >> 20)
                                + " MB of writes together: run this one again when others have ended");
            }
            count(step);
            transaction.reserved += step;
        }
        transaction.buffered += bytes;
    }

    /** One that has the memory nearly to itself may reach the size limit of transactions, whatever its objects take. */
    private boolean fits(long own, long more) {
        long limit = context.limit();
        return context.used() + more <= (own + more <= SMALL_BYTES ? limit + limit / 4 : limit)
                || context.used() - own <= limit / 16;
    }

    synchronized void release(LocalTransaction transaction) {
        if (!closed) {
            count(-transaction.reserved);
        }
        transaction.buffered = 0;
        transaction.reserved = 0;
    }

    private void count(long bytes) {
        reserved += bytes;
        context.add(bytes);
    }

    synchronized void close() {
        count(-reserved);
        closed = true;
    }

    long limit() {
        return context.limit();
    }
}

package org.ostraca.shard;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.ostraca.base.async.Backoff;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.shard.read.ReadPoints;

/**
 * Clears the way for a handover. A change of leader fails the writes that cannot be sent again, and open transactions.
 * So new ones are turned away, to wait for the successor, while those that have begun get a moment to end.
 */
final class WriteGate {
    private static final Duration PATIENCE = Duration.ofSeconds(2);

    private final Env env;
    private final AtomicInteger running = new AtomicInteger();
    private volatile boolean shut;

    WriteGate(Env env) {
        this.env = env;
    }

    CompletableFuture<WriteRequest.Results> pass(
            WriteRequest.Write write, Supplier<CompletableFuture<WriteRequest.Results>> work) {
        TransactionRequest.Ref transaction = write.transaction();
        // A shard's own transaction is part of a write that has begun, perhaps of one that this gate waits for.
        if (write.repeatable() || (transaction != null && (transaction.term() != 0 || transaction.isNested()))) {
            return work.get();
        }
        running.incrementAndGet();
        return Futures.attempt(() -> shut ? failedFuture(ReadPoints.notLeader()) : work.get())
                .whenComplete((reply, failure) -> running.decrementAndGet());
    }

    /** The gate stays shut if the handover succeeds. */
    CompletableFuture<Void> whenQuiet(BooleanSupplier inTransaction, Supplier<CompletableFuture<Void>> handover) {
        shut = true;
        Backoff backoff = new Backoff(env, PATIENCE);
        return Futures.repeat(() -> backoff.exhausted() || (running.get() == 0 && !inTransaction.getAsBoolean())
                        ? completedFuture(false)
                        : backoff.pause().thenApply(later -> true))
                .thenCompose(quiet -> handover.get())
                .whenComplete((done, failure) -> shut = failure == null);
    }
}

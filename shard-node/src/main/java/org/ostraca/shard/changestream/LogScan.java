package org.ostraca.shard.changestream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.link.Done;
import org.ostraca.storage.versioned.Change;
import org.ostraca.storage.versioned.ChangeLog;
import org.ostraca.storage.versioned.LogPosition;

/** Reads a part of the change log on the pool, in slices that hold a worker only briefly. */
final class LogScan {
    private static final int SLICE_CHANGES = 20_000;
    private static final long SLICE_BYTES = 16 * 1024 * 1024;

    private final ChangeLog log;
    private final ChangeLog.Period period;
    private final Consumer<Change> visitor;
    private LogPosition reached;
    private int changes;
    private long bytes;

    LogScan(ChangeLog log, ChangeLog.Period period, Consumer<Change> visitor) {
        this.log = log;
        this.period = period;
        this.visitor = visitor;
        reached = LogPosition.endOf(period.after());
    }

    /** The next slice waits for the step that follows each. */
    CompletableFuture<Void> run(WorkerPool pool, Supplier<CompletableFuture<?>> afterSlice) {
        return Futures.repeat(() -> pool.submit(this::readSlice)
                .thenCompose(more -> afterSlice.get().thenApply(done -> more)));
    }

    CompletableFuture<Void> run(WorkerPool pool) {
        return run(pool, () -> completedFuture(Done.DONE));
    }

    private boolean readSlice() {
        changes = 0;
        bytes = 0;
        log.read(reached, period.upTo(), change -> {
            visitor.accept(change);
            reached = change.position();
            changes++;
            bytes += change.bytes();
            return !isFull();
        });
        return isFull();
    }

    private boolean isFull() {
        return changes >= SLICE_CHANGES || bytes >= SLICE_BYTES;
    }
}

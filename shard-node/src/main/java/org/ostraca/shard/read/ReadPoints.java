package org.ostraca.shard.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.replication.Leadership;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.shard.write.Writer;
import org.ostraca.storage.versioned.VersionedStore;
import org.ostraca.wire.time.HybridClock;
import org.ostraca.wire.time.Timestamps;

/** Makes a leader's reads safe: it holds the lease, and waits for the writes that a read must see. */
public record ReadPoints(
        Leadership leadership,
        VersionedStore store,
        AppliedState state,
        Writer writer,
        TransactionTable transactions,
        HybridClock clock) {
    /** Completes when the latest applied state is sure to be the shard's latest. */
    public CompletableFuture<Void> lease() {
        return leaseUpTo(0);
    }

    /** The point for a read at the time, in the transaction if one is given; or with neither at the latest time. */
    public CompletableFuture<ReadPoint> of(Target target, long at, TransactionRequest.@Nullable Ref transaction) {
        long time = transaction == null ? at : transaction.at();
        if (time == 0) {
            return latest(target);
        }
        return close(time)
                .thenCompose(closed -> settled(time, target))
                .thenApply(settled -> new ReadPoint(
                        time,
                        false,
                        transaction == null || transaction.term() == 0 ? null : transactions.require(transaction)));
    }

    /**
     * A transaction that is prepared now may have been acknowledged already, so it comes first, whatever its time. Then
     * the time is taken, and those that have prepared below it meanwhile come too.
     */
    public CompletableFuture<ReadPoint> latest(Target target) {
        return lease().thenCompose(held -> settled(Timestamps.LAST, target)).thenCompose(acknowledged -> {
            // The definition comes before the time, so that the snapshot has every entry of its indexes.
            LocalCollection.current(state.collection(target.collection()), target.version());
            state.ownership().checkReadable(target.scope(), 0);
            long time = store.time();
            return settled(time, target).thenApply(settled -> new ReadPoint(time, true, null));
        });
    }

    private CompletableFuture<Void> settled(long time, Target target) {
        return transactions.settled(time, target.collection(), target.scope()::membership);
    }

    /** Completes when nothing more can be written at or below the time, in any collection. */
    public CompletableFuture<Void> closeAll(long time) {
        return close(time).thenCompose(closed -> transactions.settled(time));
    }

    /** Completes when all at or below the time is applied or prepared, and no leader can decide more. */
    public CompletableFuture<Void> close(long time) {
        if (!Timestamps.isAfter(time, store.time())) {
            return leaseUpTo(time);
        }
        clock.observe(time);
        return writer.perform(draft -> {}).thenCompose(applied -> leaseUpTo(time));
    }

    private CompletableFuture<Void> leaseUpTo(long time) {
        if (leadership.holdsLease(time)) {
            return completedFuture(null);
        }
        return leadership.renewLease(time).exceptionally(lost -> {
            throw Writer.notLeader();
        });
    }
}

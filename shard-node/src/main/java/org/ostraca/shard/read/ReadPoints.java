package org.ostraca.shard.read;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.HybridClock;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.cluster.protocol.Target;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.replication.Leadership;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Holding;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.storage.versioned.VersionedStore;

/** Makes a leader's reads safe: it holds the lease, and waits for the writes that a read must see. */
public record ReadPoints(
        Leadership leadership,
        VersionedStore store,
        AppliedState state,
        InFlight inFlight,
        TransactionTable transactions,
        HybridClock clock) {
    /** The changes that have their timestamps by now. */
    public interface InFlight {
        CompletableFuture<?> applied();

        CompletableFuture<?> applied(long collection, Supplier<Predicate<Token>> wanted);
    }

    /** Completes when the latest applied state is sure to be the shard's latest. */
    public CompletableFuture<Void> lease() {
        return leaseUpTo(0);
    }

    /** The point for a read in the transaction, or without one at the latest time. */
    public CompletableFuture<ReadPoint> of(Target target, TransactionRequest.@Nullable Ref transaction) {
        if (transaction == null) {
            return latest(target);
        }
        ReadTime asked = ReadTime.of(ReadTime.Kind.EXACT, transaction.at());
        return reach(transaction, target.collection(), target.scope().onlyToken(), target.scope()::membership)
                .thenApply(reached -> new ReadPoint(
                        asked.at(), asked, transaction.term() == 0 ? null : transactions.require(transaction)));
    }

    public CompletableFuture<ReadPoint> at(Target target, ReadTime asked) {
        return switch (asked.kind()) {
            case LATEST -> latest(target);
            case FRESH ->
                acknowledged(target)
                        .thenCompose(all -> from(
                                target,
                                asked,
                                Timestamps.max(
                                        asked.at(),
                                        Timestamps.min(store.time(), state.lastWrite(target.collection())))));
            case NOT_BEFORE -> lease().thenCompose(held -> from(target, asked, asked.at()));
            case EXACT, PINNED ->
                reach(target, asked.at()).thenApply(reached -> new ReadPoint(asked.at(), asked, null));
        };
    }

    /** The first point from the time on at which the target can be read as it is defined now. */
    private CompletableFuture<ReadPoint> from(Target target, ReadTime asked, long least) {
        Holding holding = current(target).holding();
        long time = Timestamps.max(LongStream.of(
                least,
                holding.readableFrom(),
                holding.indexesFrom(),
                state.ownership().ownedSince(target.collection(), target.scope())));
        return reach(target, time).thenApply(reached -> {
            // If it is still here, whoever has it next starts above this time.
            current(target);
            return new ReadPoint(time, asked, null);
        });
    }

    private LocalCollection current(Target target) {
        LocalCollection collection = LocalCollection.current(state.collection(target.collection()), target.version());
        state.ownership().checkReadable(collection, target.scope(), 0);
        return collection;
    }

    private CompletableFuture<Void> reach(Target target, long time) {
        return close(time).thenCompose(closed -> settled(time, target));
    }

    /**
     * Completes when the transaction's snapshot has all that is ever written to these logical shards at or below its time.
     *
     * @param only the token of the logical shard, if there is just one
     */
    public CompletableFuture<Void> reach(
            TransactionRequest.Ref transaction,
            long collection,
            @Nullable Token only,
            Supplier<Predicate<Token>> wanted) {
        LocalTransaction open = transactions.findWhole(transaction);
        if (open != null && only != null && open.looksAheadIn(only)) {
            return leaseUpTo(transaction.at());
        }
        return close(transaction.at(), () -> inFlight.applied(collection, wanted))
                .thenCompose(closed -> transactions.settled(transaction.at(), collection, wanted));
    }

    /** A transaction that is prepared now may have been acknowledged already, whatever its time. */
    private CompletableFuture<Void> acknowledged(Target target) {
        return lease().thenCompose(held -> settled(Timestamps.LAST, target));
    }

    /** Waits also for the transactions that have prepared below the time while it waited for earlier ones. */
    public CompletableFuture<ReadPoint> latest(Target target) {
        return acknowledged(target).thenCompose(all -> {
            // The definition comes before the time, so that the snapshot has every entry of its indexes.
            current(target);
            long time = store.time();
            return settled(time, target).thenApply(settled -> new ReadPoint(time, ReadTime.LATEST, null));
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
        return close(time, inFlight::applied);
    }

    private CompletableFuture<Void> close(long time, Supplier<CompletableFuture<?>> earlier) {
        if (!Timestamps.isAfter(time, store.time())) {
            return leaseUpTo(time);
        }
        clock.observe(time);
        return earlier.get().thenCompose(applied -> leaseUpTo(time));
    }

    private CompletableFuture<Void> leaseUpTo(long time) {
        if (leadership.holdsLease(time)) {
            return completedFuture(null);
        }
        return leadership.renewLease(time).exceptionally(lost -> {
            throw notLeader();
        });
    }

    public static OstracaException notLeader() {
        return ErrorCode.NOT_WRITABLE_PRIMARY.error("This node does not lead the shard");
    }
}

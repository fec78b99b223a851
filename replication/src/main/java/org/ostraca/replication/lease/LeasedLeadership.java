package org.ostraca.replication.lease;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Timestamps;
import org.ostraca.replication.Leadership;
import org.ostraca.replication.LeadershipLostException;

/**
 * Numbers one term's batches and keeps its lease. Each applied batch gives a lease counted from when it was proposed.
 * That was before any later leader was elected, so a later leader that waits as long outlasts it.
 */
public final class LeasedLeadership implements Leadership {
    public static final long LEASE_NANOS = TimeUnit.MILLISECONDS.toNanos(750);

    private static final byte[] RENEWAL = {};

    /** Where a leadership's effects go. Only {@link #flush} may block. */
    interface Log {
        /** Queues a batch, to be appended in call order. */
        void append(LeasedLeadership leadership, List<Fragment> batch);

        /** Appends what is queued, on this thread. */
        void flush();

        /** Has another thread append what is queued. */
        void flushSoon();

        void ended(LeasedLeadership leadership);
    }

    private record Proposal(long sequence, long ceiling, long proposedNanos, CompletableFuture<Void> applied) {
        long ageNanos(long now) {
            return now - proposedNanos;
        }
    }

    private final long term;
    private final long floor;
    private final long ceilingLead;
    private final Log log;
    private final LongSupplier nanoClock;
    private final Deque<Proposal> pending = new ArrayDeque<>();
    private long lastSequence;
    private long lastCeiling;
    private volatile @Nullable Proposal lease;
    private volatile boolean busy;
    private volatile boolean ended;

    LeasedLeadership(long term, long floor, long ceilingLead, Log log, LongSupplier nanoClock) {
        this.term = term;
        this.floor = floor;
        this.ceilingLead = ceilingLead;
        this.log = log;
        this.nanoClock = nanoClock;
        this.lastCeiling = floor;
    }

    @Override
    public long term() {
        return term;
    }

    @Override
    public long floor() {
        return floor;
    }

    @Override
    public CompletableFuture<Void> propose(byte[] entry, long highestTimestamp) {
        CompletableFuture<Void> applied = queue(entry, highestTimestamp);
        log.flushSoon();
        return applied;
    }

    @Override
    public CompletableFuture<Void> proposeBlocking(byte[] entry, long highestTimestamp) {
        CompletableFuture<Void> applied = queue(entry, highestTimestamp);
        log.flush();
        return applied;
    }

    private synchronized CompletableFuture<Void> queue(byte[] entry, long highestTimestamp) {
        if (entry.length > MAX_ENTRY_BYTES) {
            throw new IllegalArgumentException(
                    "An entry of " + entry.length + " bytes is above the limit of " + MAX_ENTRY_BYTES);
        }
        return ended ? failedFuture(lost()) : append(entry, highestTimestamp).applied();
    }

    private synchronized Proposal append(byte[] entry, long timestamp) {
        lastSequence++;
        lastCeiling =
                Timestamps.max(lastCeiling, Timestamps.min(timestamp, Timestamps.LAST - ceilingLead) + ceilingLead);
        Proposal proposal = new Proposal(lastSequence, lastCeiling, nanoClock.getAsLong(), new CompletableFuture<>());
        pending.add(proposal);
        busy = true;
        log.append(this, Fragment.split(term, lastSequence, lastCeiling, entry));
        return proposal;
    }

    private Proposal appendRenewal(long timestamp) {
        Proposal renewal = append(RENEWAL, timestamp);
        log.flushSoon();
        return renewal;
    }

    @Override
    public boolean holdsLease(long timestamp) {
        Proposal current = lease;
        if (current == null || ended) {
            return false;
        }
        long age = current.ageNanos(nanoClock.getAsLong());
        if (age >= LEASE_NANOS || Timestamps.isAfter(timestamp, current.ceiling())) {
            return false;
        }
        if (!busy && (age > LEASE_NANOS / 2 || Timestamps.isBefore(current.ceiling() - ceilingLead / 2, timestamp))) {
            renewAhead(timestamp);
        }
        return true;
    }

    private synchronized void renewAhead(long timestamp) {
        if (!busy && !ended) {
            appendRenewal(timestamp);
        }
    }

    @Override
    public CompletableFuture<Void> renewLease(long timestamp) {
        return renew(timestamp, nanoClock.getAsLong());
    }

    private CompletableFuture<Void> renew(long timestamp, long askedNanos) {
        if (holdsLease(timestamp)) {
            return completedFuture(null);
        }
        Proposal proposal = proposalCovering(timestamp);
        if (proposal == null) {
            return failedFuture(lost());
        }
        // A batch proposed after the read began proves leadership for that read, however slowly it commits.
        return proposal.ageNanos(askedNanos) <= 0
                ? proposal.applied().copy()
                : proposal.applied().thenCompose(applied -> renew(timestamp, askedNanos));
    }

    private synchronized @Nullable Proposal proposalCovering(long timestamp) {
        if (ended) {
            return null;
        }
        Proposal newest = pending.peekLast();
        if (newest != null
                && !Timestamps.isBefore(newest.ceiling(), timestamp)
                && newest.ageNanos(nanoClock.getAsLong()) < LEASE_NANOS / 2) {
            return newest;
        }
        return appendRenewal(timestamp);
    }

    /** The batch with this number is committed and applied, as are all before it. */
    void applied(long sequence) {
        Proposal proposal;
        synchronized (this) {
            proposal = pending.peek();
            if (ended || proposal == null || proposal.sequence() != sequence) {
                return;
            }
            pending.remove();
            lease = proposal;
            busy = !pending.isEmpty();
        }
        proposal.applied().complete(null);
    }

    @Override
    public synchronized void abandon() {
        if (!ended) {
            ended = true;
            log.ended(this);
        }
    }

    /** Whether a batch is in flight. */
    boolean isBusy() {
        return busy;
    }

    boolean hasEnded() {
        return ended;
    }

    void failPending() {
        List<Proposal> open;
        synchronized (this) {
            open = List.copyOf(pending);
            pending.clear();
        }
        open.forEach(proposal -> proposal.applied().completeExceptionally(lost()));
    }

    private LeadershipLostException lost() {
        return new LeadershipLostException("The leadership of term " + term + " has ended");
    }
}

package org.ostraca.replication.lease;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.env.SerialThread;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns Raft's leadership into {@link Leadership}s, at most one per term. When one ends while this member still leads,
 * the member steps down: the election that follows settles every batch in flight.
 */
public final class LeaderRole {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderRole.class);

    /** Allows for clocks whose rates differ by 5%. */
    private static final long LEASE_WAIT_NANOS = LeasedLeadership.LEASE_NANOS * 105 / 100;

    private static final long CHECK_INTERVAL_MILLIS = 500;
    private static final int MAX_CHECKS_WITHOUT_COMMIT = 6;

    private final Env env;
    private final String group;
    private final RaftRole member;
    private final Applier applier;
    private final long ceilingLead;
    private final SerialThread thread;
    private final Appends log = new Appends();

    /** The leadership whose commits are being watched. An idle one is not, and so needs no thread. */
    private final AtomicReference<@Nullable LeasedLeadership> watched = new AtomicReference<>();

    private volatile boolean closed;
    private volatile @Nullable LeasedLeadership current;
    private CompletableFuture<Void> transfer = completedFuture(null);

    public LeaderRole(Env env, String group, RaftRole member, Applier applier, long ceilingLead) {
        this.env = env;
        this.group = group;
        this.member = member;
        this.applier = applier;
        this.ceilingLead = ceilingLead;
        this.thread = env.newThread(group + "-leader");
    }

    /** This member leads the term and has applied all earlier terms' entries. */
    public void elected(long term, boolean othersMayHoldLease) {
        thread.schedule(() -> begin(term), othersMayHoldLease ? LEASE_WAIT_NANOS : 0);
    }

    private void begin(long term) {
        LeasedLeadership leadership =
                new LeasedLeadership(term, applier.position().ceiling(), ceilingLead, log, env::nanoTime);
        // Published before the check, so that a step-down is seen either here or by deposed().
        current = leadership;
        if (member.leads(term)) {
            LOG.info("Leading {} in term {}", group, term);
            applier.announce(leadership);
        }
    }

    public void deposed() {
        LeasedLeadership leadership = current;
        if (leadership != null) {
            leadership.abandon();
        }
    }

    /** Ratis looks for a lost majority only when it is idle, so a leader that keeps appending would never notice. */
    private void watchCommits(LeasedLeadership leadership) {
        if (watched.getAndSet(leadership) != leadership) {
            long commit = member.commitIndex();
            later(() -> watchCommits(leadership, commit, 0));
        }
    }

    private void watchCommits(LeasedLeadership leadership, long previousCommit, int stalledChecks) {
        if (leadership.hasEnded()) {
            return;
        }
        if (!leadership.isBusy()) {
            watched.compareAndSet(leadership, null);
            // A batch that came in between found the watch still on.
            if (leadership.isBusy()) {
                watchCommits(leadership);
            }
            return;
        }
        long commit = member.commitIndex();
        boolean stalled = commit == previousCommit
                && commit < member.lastIndex()
                && member.peers().size() > 1;
        if (stalled && stalledChecks >= MAX_CHECKS_WITHOUT_COMMIT) {
            LOG.warn("Giving up the lead of {}: a majority has stopped acknowledging", group);
            env.reached(RarePath.MAJORITY_SILENT);
            leadership.abandon();
            return;
        }
        later(() -> watchCommits(leadership, commit, stalled ? stalledChecks + 1 : 0));
    }

    private final class Appends implements LeasedLeadership.Log {
        private final Queue<Runnable> appends = new ConcurrentLinkedQueue<>();

        @Override
        public void append(LeasedLeadership leadership, List<Fragment> batch) {
            appends.add(() -> {
                batch.forEach(fragment -> appendFragment(leadership, fragment));
                watchCommits(leadership);
            });
        }

        @Override
        public synchronized void flush() {
            for (Runnable next = appends.poll(); next != null; next = appends.poll()) {
                next.run();
            }
        }

        @Override
        public void flushSoon() {
            thread.execute(this::flush);
        }

        private void appendFragment(LeasedLeadership leadership, Fragment fragment) {
            if (leadership.hasEnded()) {
                return;
            }
            try {
                member.append(fragment).whenComplete((appended, failure) -> {
                    if (failure != null && !leadership.hasEnded()) {
                        LOG.info("The lead of {} ends with a refused entry: {}", group, failure.getMessage());
                        leadership.abandon();
                    }
                });
            } catch (RuntimeException | Error e) {
                LOG.error("Cannot append to the log of {}", group, e);
                leadership.abandon();
            }
        }

        @Override
        public void ended(LeasedLeadership leadership) {
            thread.execute(() -> {
                applier.retire(leadership);
                stepDown(leadership.term());
            });
        }
    }

    private void stepDown(long term) {
        if (!member.leads(term)) {
            return;
        }
        // A transfer refuses entries, which ends the leadership; stepping down would then spoil the transfer.
        if (transfer.isDone()) {
            member.stepDown();
        }
        later(() -> stepDown(term));
    }

    public CompletableFuture<Void> transferTo(String peerId) {
        return onThread(() -> {
            transfer = member.handOver(peerId);
            return transfer;
        });
    }

    /** Runs a request that may wait for the member, so that callers on any thread need not. */
    public CompletableFuture<Void> onThread(Supplier<CompletableFuture<Void>> request) {
        if (closed) {
            return failedFuture(new IllegalStateException("The replica of " + group + " is closed"));
        }
        return CompletableFuture.supplyAsync(request, thread).thenCompose(Function.identity());
    }

    private void later(Runnable task) {
        thread.schedule(task, TimeUnit.MILLISECONDS.toNanos(CHECK_INTERVAL_MILLIS));
    }

    public void close() {
        closed = true;
        thread.finish();
        LeasedLeadership leadership = current;
        if (leadership != null) {
            applier.retire(leadership);
        }
    }
}

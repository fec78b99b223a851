package org.ostraca.replication.ratis;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.ratis.server.protocol.TermIndex;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.replication.ReplicatedState;
import org.ostraca.replication.ReplicationOptions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides when to take a checkpoint, takes it in the background, and purges the log behind it. */
final class Checkpointer {
    private static final Logger LOG = LoggerFactory.getLogger(Checkpointer.class);

    /** An engine that copies all of its data must not spend more than a tenth of its time on that. */
    private static final int REST_PER_UNIT_OF_WORK = 9;

    /** How many checkpoints' worth of log is kept for a follower that is catching up. */
    private static final int MAX_POSTPONED_CHECKPOINTS = 64;

    private final ReplicationOptions options;
    private final ReplicatedState state;
    private final CheckpointStore store;
    private final RaftMember member;
    private final SerialThread thread;
    private final ReentrantLock working = new ReentrantLock();
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong entries = new AtomicLong();
    private int postponed;
    private final AtomicBoolean scheduled = new AtomicBoolean();
    private volatile boolean requested;
    private volatile @Nullable TermIndex applied;
    private volatile long restUntilNanos = System.nanoTime();

    Checkpointer(
            String group, ReplicationOptions options, ReplicatedState state, CheckpointStore store, RaftMember member) {
        this.options = options;
        this.state = state;
        this.store = store;
        this.member = member;
        this.thread = SystemEnv.INSTANCE.newThread(group + "-checkpoint");
    }

    /** Counts an entry, on the applying thread. */
    void count(int entryBytes) {
        bytes.addAndGet(entryBytes);
        entries.incrementAndGet();
    }

    long bytes() {
        return bytes.get();
    }

    /** The state reflects all of the log up to this entry. Called on the applying thread. */
    void reached(long term, long index) {
        applied = TermIndex.valueOf(term, index);
        if (bytes.get() >= options.checkpointBytes() || entries.get() >= options.checkpointEntries()) {
            schedule();
        }
    }

    void request() {
        requested = true;
    }

    /** Takes a checkpoint that was requested, once that costs no follower its progress. */
    void tick() {
        if (requested && member.slowestFollowerIndex() >= store.latestIndex()) {
            schedule();
        }
    }

    private void schedule() {
        TermIndex label = applied;
        if (label == null || System.nanoTime() - restUntilNanos < 0 || !scheduled.compareAndSet(false, true)) {
            return;
        }
        requested = false;
        bytes.set(0);
        entries.set(0);
        thread.execute(() -> run(label));
    }

    private void run(TermIndex label) {
        long start = System.nanoTime();
        working.lock();
        try {
            checkpoint(label);
        } catch (IOException | RuntimeException e) {
            LOG.error("A checkpoint failed; the log is kept until one succeeds", e);
        } finally {
            working.unlock();
            long end = System.nanoTime();
            restUntilNanos = end + (end - start) * REST_PER_UNIT_OF_WORK;
            scheduled.set(false);
        }
    }

    private void checkpoint(TermIndex label) throws IOException {
        // A follower behind the latest checkpoint may be receiving it, and would have to start again.
        boolean catchingUp = member.slowestFollowerIndex() < store.latestIndex();
        if (catchingUp && ++postponed < MAX_POSTPONED_CHECKPOINTS) {
            return;
        }
        postponed = 0;
        if (options.durable()) {
            store.write(label, state);
        } else {
            store.mark(label);
        }
        long needed = catchingUp ? Long.MAX_VALUE : member.slowestFollowerIndex() - 1;
        member.purge(Math.min(Math.min(label.getIndex(), store.latestIndex()), needed));
    }

    /** Runs an action while no checkpoint is being taken. */
    void exclusively(Runnable action) {
        working.lock();
        try {
            action.run();
        } finally {
            working.unlock();
        }
    }

    void close() {
        thread.finish();
    }
}

package org.ostraca.coordinator;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Role;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A thread that makes something true: it tries until it succeeds, and then checks every second that it still is. */
abstract class Reconciler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);
    private static final long RETRY_MILLIS = 200;
    private static final long RECHECK_MILLIS = 1_000;

    private final ProcessContext process;
    private final SerialThread thread;
    private volatile boolean closed;
    private volatile @Nullable String reported;

    Reconciler(String name, ProcessContext process) {
        this.process = process;
        thread = process.env().newThread(name);
    }

    /** Is given the shard nodes in sight. Returns what it is still waiting for, or null when all is as it should be. */
    abstract @Nullable String reconcile(List<Member> members);

    public final void start() {
        thread.execute(this::run);
    }

    /** What kept its last try from succeeding. */
    final @Nullable String waitingFor() {
        return reported;
    }

    private void run() {
        String waitingFor = attempt(process.membership().members(Role.SHARD_NODE));
        if (waitingFor != null && !waitingFor.equals(reported) && !closed) {
            LOG.info("Waiting: {}", waitingFor);
        }
        reported = waitingFor;
        thread.schedule(this::run, TimeUnit.MILLISECONDS.toNanos(waitingFor == null ? RECHECK_MILLIS : RETRY_MILLIS));
    }

    private @Nullable String attempt(List<Member> members) {
        try {
            return reconcile(members);
        } catch (RuntimeException e) {
            return OstracaException.from(e).getMessage();
        }
    }

    @Override
    public final void close() {
        closed = true;
        thread.interrupt();
    }
}

package org.ostraca.coordinator;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Membership;
import org.ostraca.cluster.membership.Role;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A thread that makes something true: it tries until it succeeds, and then checks every second that it still is. */
abstract class Reconciler implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);
    private static final long RETRY_MILLIS = 200;
    private static final long RECHECK_MILLIS = 1_000;

    private final Membership membership;
    private final Thread thread;
    private volatile boolean closed;

    Reconciler(String name, Membership membership) {
        this.membership = membership;
        thread = new Thread(this::run, name);
        thread.setDaemon(true);
    }

    /** Is given the shard nodes in sight. Returns what it is still waiting for, or null when all is as it should be. */
    abstract @Nullable String reconcile(List<Member> members);

    public final void start() {
        thread.start();
    }

    private void run() {
        String reported = null;
        while (!closed) {
            String waitingFor = attempt(membership.members(Role.SHARD_NODE));
            if (waitingFor != null && !waitingFor.equals(reported) && !closed) {
                LOG.info("Waiting: {}", waitingFor);
            }
            reported = waitingFor;
            try {
                Thread.sleep(waitingFor == null ? RECHECK_MILLIS : RETRY_MILLIS);
            } catch (InterruptedException e) {
                return;
            }
        }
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

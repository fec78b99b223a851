package org.ostraca.simulation.workload;

import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.client.Transaction;

/** How workloads reach a cluster. */
public interface Driver {
    Env env();

    /** For a workload's steps. It gives up on a silent router, and retries while the first try may still run. */
    Session hasty(boolean causal);

    /** For setting up, for moves and for the last reads. */
    Session patient();

    /** Waits between two steps of a client, which under real processes takes about this long. */
    void pause(int usualMillis);

    /** Whether a fault or a concurrent transaction explains the error. Any other is an anomaly. */
    default boolean explains(OstracaException error) {
        return Transaction.isTransient(error)
                || error.is(ErrorCode.EXCEEDED_TIME_LIMIT)
                || error.is(ErrorCode.CURSOR_NOT_FOUND);
    }
}

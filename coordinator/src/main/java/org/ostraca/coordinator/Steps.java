package org.ostraca.coordinator;

import org.ostraca.base.error.OstracaException;

/** A long job, as recorded at one moment. */
interface Steps {
    /** How long a scan runs before its position is committed. */
    int MILLIS_PER_STEP = 1_000;

    /** Does a bounded piece of the work. */
    Transition next();

    /** Puts back what was there before the job, which the data does not allow. */
    Transition undo(OstracaException cause);

    /** Whether it outlasts a shard that has no leader. If not, it is undone. */
    default boolean waitsForShards() {
        return true;
    }
}

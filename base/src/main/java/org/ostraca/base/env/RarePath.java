package org.ostraca.base.env;

/** Paths that only faults and races lead to. A simulation that never reaches one has not tested it. */
public enum RarePath {
    BATCH_SKIPPED,

    MAJORITY_SILENT,
    WRITER_HELD_BACK,
    RETRY_FOUND,
    RETRY_ADOPTED,
    RETRY_SUPERSEDED,
    PREPARED_RESTORED,
    PREPARED_RESOLVED,
    COMMIT_ASKED_AGAIN,
    TRANSACTION_EXPIRED,
    READ_AGAIN_LATER,
    SECONDARY_WAITED,
    HORIZON_ADVANCED,
    JOB_RESUMED,
    JOB_UNDONE,
    COPY_FOLLOWED,
    COPY_DRAINED,
    BACKFILL_RECHECKED,
    GLOBAL_INDEX_REBUILT,
    REPLICA_MOVED,
    REPLICA_REOPENED,
    REPLICA_REBUILT,
    PAIR_REBUILT
}

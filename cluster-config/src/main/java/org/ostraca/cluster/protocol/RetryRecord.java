package org.ostraca.cluster.protocol;

import java.util.List;
import org.ostraca.cluster.catalog.TransactionId;

/**
 * Some of what a session's latest command did on one shard, kept so that a retry gets the first answer.
 *
 * @param time when it was written
 */
public record RetryRecord(TransactionId retry, long time, List<Entry> entries) {

    public enum Kind {
        /** The statement is done, with this result. */
        RESULT,
        /** This round of the statement missed, and must miss again. */
        MISS,
        /** The router's choice for this round, held as the result's image. */
        CHOICE,
        /** The command was a transaction, and committed. */
        COMMIT
    }

    public record Entry(Kind kind, int round, Result result) {}
}

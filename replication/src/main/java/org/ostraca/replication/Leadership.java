package org.ostraca.replication;

import java.util.concurrent.CompletableFuture;

/**
 * One unbroken spell as a group's leader. Once it has ended, every future that it returned or returns fails with
 * {@link LeadershipLostException}. Safe on any thread. Futures complete on the applying thread, so what is chained to
 * them must not block.
 */
public interface Leadership {
    /** The largest entry that {@link #propose} takes. */
    int MAX_ENTRY_BYTES = 64 * 1024 * 1024;

    /** Higher than the term of every earlier leadership of the group. */
    long term();

    /** The highest ceiling logged before this leadership began. New timestamps must be above it. */
    long floor();

    /**
     * Appends an entry without blocking. Entries are applied in call order, and one is applied only if all before it
     * were. The future completes once a majority has synced the entry and this replica has applied it.
     *
     * @param entry not changed by the caller afterwards
     * @param highestTimestamp the highest timestamp that the entry uses
     * @throws IllegalArgumentException if the entry is above {@link #MAX_ENTRY_BYTES}
     */
    CompletableFuture<Void> propose(byte[] entry, long highestTimestamp);

    /**
     * Like {@link #propose}, but the caller does the appending, which spares the entry a change of threads. It may block,
     * so it is for a thread that the log and the state never wait for.
     */
    default CompletableFuture<Void> proposeBlocking(byte[] entry, long highestTimestamp) {
        return propose(entry, highestTimestamp);
    }

    /** Whether a read at this timestamp may be served now. Cheap; renews in the background when half is used up. */
    boolean holdsLease(long timestamp);

    /**
     * Completes once an entry has committed whose lease and ceiling cover a read at this timestamp, begun before this
     * call. Concurrent calls share entries.
     */
    CompletableFuture<Void> renewLease(long timestamp);

    /** The least time that a commit has lately taken, if that shows the replicas to be far apart. Otherwise zero. */
    default long distanceNanos() {
        return 0;
    }

    /** Ends this leadership. A fresh one follows, here or on another replica. */
    void abandon();
}

package org.ostraca.replication;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.file.DamagedFileException;

/** The log, the vote and the checkpoints of a group that no host has open. */
public interface StoredLog {

    /**
     * Checks all but the contents of the checkpoint, and changes nothing.
     *
     * @param applied how far the state is known to have come, which a lone replica's log must reach
     * @throws DamagedFileException for anything but a tail of the log that was never acknowledged
     */
    void verify(Position applied) throws IOException;

    /** The directory of the latest checkpoint, if there is one. */
    @Nullable
    Path checkpoint() throws IOException;

    /** The index up to which the latest checkpoint covers the log, or that of {@link Position#START}. */
    long checkpointIndex() throws IOException;

    /** Whether the files that can be read show that this replica has no peers. Null if they do not tell. */
    @Nullable
    Boolean isLone() throws IOException;

    /** Whether the log starts with the group's first entry, so that it needs no checkpoint. */
    boolean isComplete() throws IOException;

    /**
     * What {@link #salvage} would lose at most.
     *
     * @param fromCheckpoint whether the state reflects at least the latest checkpoint, and is not empty
     */
    Loss loss(boolean fromCheckpoint) throws IOException;

    /** Changes nothing. */
    Summary summarize() throws IOException;

    /** Moves the replica into a new generation, where it hears none of its peers. {@link #salvage} then makes it lone. */
    void secede(long nowMillis) throws IOException;

    /**
     * Applies what is left of a lone replica's log to its state, and starts a new log from there. It can be repeated.
     *
     * @param state as far ahead as it can be without the log
     */
    Loss salvage(String nodeId, ReplicatedState state) throws IOException;

    /** Deletes everything. It can be repeated, and what a crash leaves of it is damaged. */
    void erase() throws IOException;

    /** The ceiling is that of the last entry, or zero if the checkpoint has taken the place of all. */
    record Summary(Voters voters, long term, long lastIndex, long ceiling) {}

    /**
     * The end of a log that is cut off.
     *
     * @param entries how many are known to be lost
     * @param exact false if more may be, because nothing tells where the log ended
     * @param ceiling of the last entry that is kept, or zero if there is none
     */
    record Loss(long entries, boolean exact, long ceiling) {}
}

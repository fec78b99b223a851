package org.ostraca.replication;

import org.jspecify.annotations.Nullable;

/** What a host needs to know of the rest of its cluster. Safe on any thread, and quick. */
public interface Surroundings {
    /** Where the node's Raft server is now, or null to try the address that a log recorded for it. */
    @Nullable
    String addressOf(String nodeId);

    /** Whether a copy of a replica should give way to clients. */
    boolean clientsAreBusy();
}

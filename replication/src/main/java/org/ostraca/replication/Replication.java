package org.ostraca.replication;

import java.util.function.Function;

/** The means to host a node's replicas. */
public interface Replication {
    /** Whether its groups can have members on other nodes. */
    boolean isNetworked();

    /**
     * Starts a host, with no replica open.
     *
     * @param states makes the state of a group, given its name, each time that its replica is opened
     */
    ReplicationHost start(Function<String, ReplicatedState> states, Surroundings surroundings);
}

package org.ostraca.server.fault;

import static org.ostraca.server.fault.FaultyCluster.name;

import java.util.Locale;

/** What a run can do to its cluster. {@link Nemesis} does it, and undoes it. */
enum Fault {
    KILL_NODE,
    KILL_ALL_NODES,
    /** All nodes are killed, and lose what they had not synced: all of it, or in each file what came after some point. */
    POWER_LOSS,
    KILL_ROUTER,
    /** While a transaction is prepared, and the router's request to decide it has not arrived. */
    KILL_ROUTER_BEFORE_DECISION,
    /** While a transaction is decided, and a prepared shard has not been told. */
    KILL_ROUTER_AFTER_DECISION,
    /** The leader of the shard that is about to decide. */
    KILL_NODE_BEFORE_DECISION,
    /** The leader of the prepared shard that is about to be told. */
    KILL_NODE_AFTER_DECISION,
    TERMINATE_NODE,
    PAUSE_NODE,
    PAUSE_ROUTER,
    ISOLATE_NODE,
    /** A node is cut from the other nodes, and routers still reach it. */
    ISOLATE_FROM_NODES,
    /** Two processes are cut from each other, and reach all the rest. */
    CUT_PAIR,
    /** A node is not heard, or hears nothing, or cannot use the connections that it opens, or those that others do. */
    CUT_ONE_WAY,
    SPLIT_HAZELCAST,
    JUMP_CLOCK,
    WIPE_DISK,
    /** A node is killed, and comes back with some of its files zeroed in part, changed, cut short or missing. */
    DAMAGE_DISK,
    /** Every group goes down to one or two replicas, and back to three. */
    CHANGE_REPLICAS,
    /** The leaders are called into one zone, whose node and router are then killed. */
    KILL_ZONE,
    /** A node comes back at another host, and later at its own. */
    MOVE_NODE,
    /** Two nodes die one after the other, the third is recovered, and the two return with their old folders. */
    RECOVER;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}

package org.ostraca.simulation.kernel;

import java.util.Locale;

/** What can go wrong in a run. The brief ones strike single messages and tasks by chance, and the nemesis inflicts the rest. */
public enum Fault {
    DELAY_MESSAGE(true),
    DUPLICATE_MESSAGE(true),
    /** A connection breaks with the request or its reply under way, or a message between replicas vanishes. */
    LOSE_MESSAGE(true),
    /** One task begins late, such as the applying of an entry. */
    STALL_THREAD(true),
    /** The log refuses an entry, and takes those after it. */
    LOSE_PROPOSAL(true),
    /** A process loses power, and with it what it had not synced. */
    CRASH(false),
    CRASH_ALL(false),
    /** The sender or the receiver of the next request of some type crashes, with each type as likely as any other. */
    CRASH_AT_REQUEST(false),
    /** A node hands over its leads, and stops cleanly. */
    TERMINATE(false),
    PAUSE(false),
    ISOLATE(false),
    /** The processes fall into two sides, between which messages go one way or not at all. */
    PARTITION(false),
    /** One process cannot reach one other. */
    CUT_ONE_WAY(false),
    SPLIT_MEMBERSHIP(false),
    /** A replica stands for election though its leader is well. */
    ELECTION(false),
    /** A leader is cut from the other nodes and from some routers, and is replaced before its lease can run out. */
    USURP(false),

    JUMP_CLOCK(false),
    SLOW_DISK(false),
    /** Free space falls below the minimum, or to nothing. */
    FULL_DISK(false),
    /** A replica's files are damaged, while it runs or before a restart. */
    DAMAGE_DISK(false),
    WIPE_DISK(false),
    /** An operator drains a node, and then thinks better of it. */
    DRAIN_NODE(false),
    /** An operator asks for another number of replicas. */
    CHANGE_REPLICAS(false),
    /** An operator ranks the zones for leaders anew. */
    RANK_ZONES(false),
    /** Every process of a zone loses power, or the zone is cut off. */
    LOSE_ZONE(false),
    /** One node or all of them come back at other addresses, which may have been each other's. */
    MOVE_ADDRESS(false),
    /** Some groups lose their majority, and are recovered from a replica that has it all. A minority of the others returns. */
    RECOVER(false);

    private final boolean brief;

    Fault(boolean brief) {
        this.brief = brief;
    }

    public boolean isBrief() {
        return brief;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}

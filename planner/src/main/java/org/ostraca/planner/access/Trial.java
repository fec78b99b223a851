package org.ostraca.planner.access;

/** A plan at work on a shard's data, one key at a time. It keeps what it finds, in case it is chosen. */
public interface Trial {
    AccessPlan plan();

    /** Reads one key. With {@code testing}, it also fetches what it needs to know if that is a match. False at the end. */
    boolean step(boolean testing);

    long steps();

    /** How many candidates its keys have given. */
    long candidates();

    /** Of how many candidates it knows whether they match. */
    long tested();

    long matches();

    /** Lets go of all that it holds. */
    void close();
}

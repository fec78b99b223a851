package org.ostraca.simulation.replica;

/** Rare turns of the simulated log, which are counted like those of the production code. */
public enum LogPath {
    TWO_LEADERS,
    ENTRIES_OVERWRITTEN,
    CHECKPOINT_INSTALLED,
    MEMBERS_CHANGED,
    CHANGE_INHERITED,
    LEAD_HANDED_OVER,
    MEMBER_DISMISSED,
    SYNC_FAILED
}

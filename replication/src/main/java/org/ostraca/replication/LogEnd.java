package org.ostraca.replication;

/** The last entry of a log. Of two logs, the one with the later end wins an election. */
public record LogEnd(long term, long index) {
    public static final LogEnd EMPTY = new LogEnd(0, -1);
}

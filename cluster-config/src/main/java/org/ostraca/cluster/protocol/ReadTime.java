package org.ostraca.cluster.protocol;

import java.util.List;

/**
 * Which of a shard's states a read sees.
 *
 * @param indexes of a pinned read: those that were ready at its time
 */
public record ReadTime(Kind kind, long at, List<Long> indexes) {
    public static final ReadTime LATEST = new ReadTime(Kind.LATEST, 0, List.of());

    public enum Kind {
        /** What the replica has applied. */
        LATEST,
        /** The time, or a later one if the collection has a later write or definition. */
        FRESH,
        /** The time, or a later one if the collection has a later definition. */
        NOT_BEFORE,
        /** The time, or nothing. */
        EXACT,
        /** The time, at which the shard has confirmed the route. It holds even if the data has moved on since. */
        PINNED
    }

    /**
     * The time at which a shard has read.
     *
     * @param othersFrom it is one snapshot with the other shards' reads only if none of them is before this
     */
    public record Seen(long time, long othersFrom) {}

    public static ReadTime of(Kind kind, long at) {
        return new ReadTime(kind, at, List.of());
    }

    public boolean isLatest() {
        return kind == Kind.LATEST;
    }
}

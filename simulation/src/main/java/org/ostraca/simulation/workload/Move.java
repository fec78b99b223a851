package org.ostraca.simulation.workload;

import java.util.Locale;

/** How a run moves data, beside its faults. {@link Mover} does it. */
public enum Move {
    RESHARD(12),
    /** Unshards a collection, moves it to another shard, and shards it again. */
    MOVE_COLLECTION(6),

    /** Builds an index, at times a unique one, and at times drops it again. */
    BUILD_INDEX(6),
    /** Splits, merges or moves a range of a collection, if its key is ranged. */
    MOVE_RANGE(24),
    /** Pins a range to a zone of one shard, waits until it is there, and unpins it. */
    PIN_RANGE(3),
    /** Adds a shard and waits for its share, then removes any one. That one keeps running for its change log's sake. */
    REPLACE_SHARD(1);

    final int perRound;

    Move(int perRound) {
        this.perRound = perRound;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}

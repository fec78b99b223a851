package org.ostraca.cluster.protocol;

import java.util.List;

/** What one shard holds of one collection. Sizes are before compression. */
public record Tally(long collection, long documents, long bytes, List<IndexTally> indexes) {
    /** The id of the index on {@code _id}. */
    public static final long ID_INDEX = 1;

    /** {@code multikeyFields} is the union of that of {@code IndexKeys}: bit i says that field i has crossed an array. */
    public record IndexTally(long index, long bytes, long multikeyFields) {}

    public static Tally empty(long collection) {
        return new Tally(collection, 0, 0, List.of());
    }

    public IndexTally of(long index) {
        for (IndexTally tally : indexes) {
            if (tally.index == index) {
                return tally;
            }
        }
        return new IndexTally(index, 0, 0);
    }

    public long indexBytes() {
        return indexes.stream().mapToLong(IndexTally::bytes).sum();
    }
}

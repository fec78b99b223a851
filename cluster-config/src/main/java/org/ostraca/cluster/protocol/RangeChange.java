package org.ostraca.cluster.protocol;

import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** What a client asks of a collection's ranges. Its bounds are checked against the key that the collection has by then. */
public sealed interface RangeChange {
    /** The chunk with exactly these bounds or, without a maximum, the one that holds the match of a filter. */
    record Choice(BsonDocument min, @Nullable BsonDocument max) {}

    record SplitAt(BsonDocument middle) implements RangeChange {}

    record SplitInHalf(Choice chunk) implements RangeChange {}

    record Merge(BsonDocument min, BsonDocument max) implements RangeChange {}

    record MergeAll(String shard) implements RangeChange {}

    record MoveChunk(Choice chunk, String shard) implements RangeChange {}

    /** A bound that is absent is that of the chunk with the other. */
    record MoveRange(@Nullable BsonDocument min, @Nullable BsonDocument max, String shard) implements RangeChange {}

    /** Without a zone, it unpins the range. */
    record Pin(BsonDocument min, BsonDocument max, @Nullable String zone) implements RangeChange {}
}

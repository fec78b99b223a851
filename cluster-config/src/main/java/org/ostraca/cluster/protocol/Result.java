package org.ostraca.cluster.protocol;

import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Timestamps;

/**
 * What one statement did.
 *
 * @param matched documents inserted, matched or deleted
 * @param missed nothing happened, since the router's choice of document or shard no longer holds
 * @param time of its last change, or zero if it made none or that is not committed yet
 * @param units what it cost, as {@link RequestUnits} counts
 */
public record Result(
        int id,
        long matched,
        long modified,
        @Nullable BsonValue upsertedId,
        @Nullable RawDocument image,
        @Nullable BsonDocument error,
        boolean missed,
        long time,
        long units) {
    public Result(
            int id,
            long matched,
            long modified,
            @Nullable BsonValue upsertedId,
            @Nullable RawDocument image,
            @Nullable BsonDocument error,
            boolean missed) {
        this(id, matched, modified, upsertedId, image, error, missed, 0, 0);
    }

    public Result at(long changed) {
        return new Result(id, matched, modified, upsertedId, image, error, missed, changed, units);
    }

    public Result costing(long total) {
        return new Result(id, matched, modified, upsertedId, image, error, missed, time, total);
    }

    public static Result counted(int id, long matched, long modified) {
        return new Result(id, matched, modified, null, null, null, false);
    }

    public static Result failed(int id, OstracaException error) {
        return new Result(id, 0, 0, null, null, error.toDocument(), false);
    }

    public static Result missed(int id) {
        return new Result(id, 0, 0, null, null, null, true);
    }

    /** Adds up two parts of a multi-document write. */
    public Result plus(Result other) {
        return new Result(
                id,
                matched + other.matched,
                modified + other.modified,
                null,
                null,
                error != null ? error : other.error,
                false,
                Timestamps.max(time, other.time),
                units + other.units);
    }
}

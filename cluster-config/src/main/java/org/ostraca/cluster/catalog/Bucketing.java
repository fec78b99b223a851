package org.ostraca.cluster.catalog;

import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;

/**
 * How MongoDB would cut a time series into buckets. It shapes only what {@code system.buckets} shows.
 *
 * @param granularity absent if the client gave the seconds themselves
 */
public record Bucketing(@Nullable String granularity, int roundingSeconds, int spanSeconds) {
    public static final String GRANULARITY = "granularity";
    public static final String ROUNDING = "bucketRoundingSeconds";
    public static final String SPAN = "bucketMaxSpanSeconds";

    /** Reads options whose values are each valid. Throws unless they fit together. */
    public static Bucketing of(BsonDocument options) {
        int rounding = options.getNumber(ROUNDING, new BsonInt32(0)).intValue();
        int span = options.getNumber(SPAN, new BsonInt32(0)).intValue();
        if (!options.containsKey(GRANULARITY) && (rounding != 0 || span != 0)) {
            if (rounding != span) {
                throw ErrorCode.INVALID_OPTIONS.error(ROUNDING + " and " + SPAN + " go together, and are equal");
            }
            return new Bucketing(null, rounding, span);
        }
        String granularity =
                options.getString(GRANULARITY, new BsonString("seconds")).getValue();
        Bucketing named =
                switch (granularity) {
                    case "hours" -> new Bucketing(granularity, 86_400, 30 * 86_400);
                    case "minutes" -> new Bucketing(granularity, 3_600, 86_400);
                    default -> new Bucketing(granularity, 60, 3_600);
                };
        if (rounding != 0 || (span != 0 && span != named.spanSeconds)) {
            throw ErrorCode.INVALID_OPTIONS.error("Give either a granularity, or " + ROUNDING + " and " + SPAN);
        }
        return named;
    }

    /** After a {@code collMod} with these options. */
    public Bucketing changedBy(BsonDocument options) {
        Bucketing wanted = options.isEmpty() ? this : of(options);
        if (wanted.roundingSeconds < roundingSeconds || wanted.spanSeconds < spanSeconds) {
            throw ErrorCode.INVALID_OPTIONS.error("The granularity and the span of buckets can only grow");
        }
        return wanted;
    }

    BsonDocument toOptions() {
        return (granularity == null
                        ? Doc.doc().add(ROUNDING, roundingSeconds)
                        : Doc.doc().add(GRANULARITY, granularity))
                .add(SPAN, spanSeconds)
                .build();
    }
}

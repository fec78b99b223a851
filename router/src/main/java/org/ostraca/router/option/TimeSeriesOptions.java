package org.ostraca.router.option;

import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.Bucketing;
import org.ostraca.cluster.catalog.TimeSeries;

/** Checks the option {@code timeseries} of {@code create}, {@code collMod}, {@code shardCollection} and {@code $out}. */
public final class TimeSeriesOptions {
    private static final int MAX_SPAN_SECONDS = 365 * 86_400;
    private static final Fields BUCKETING = Fields.of(
            Field.string(Bucketing.GRANULARITY).oneOf(ErrorCode.BAD_VALUE, "seconds", "minutes", "hours"),
            Field.positive(Bucketing.ROUNDING).atMost(MAX_SPAN_SECONDS),
            Field.positive(Bucketing.SPAN).atMost(MAX_SPAN_SECONDS));
    private static final Fields ALL = BUCKETING.and(fieldName("timeField").required(), fieldName("metaField"));

    private TimeSeriesOptions() {}

    private static Field fieldName(String option) {
        return Field.string(option).where((path, value) -> {
            String name = value.asString().getValue();
            if (name.contains(".") || name.indexOf(0) >= 0) {
                throw (name.contains(".") ? ErrorCode.INVALID_OPTIONS : ErrorCode.BAD_VALUE)
                        .error("'" + path + "' must be the name of a top-level field");
            }
        });
    }

    public static TimeSeries parse(BsonDocument option) {
        Arguments arguments = ALL.check(TimeSeries.OPTION, option);
        String time = arguments.string("timeField");
        String meta = arguments.has("metaField") ? arguments.string("metaField") : null;
        if (time.equals(meta) || "_id".equals(meta)) {
            throw ErrorCode.INVALID_OPTIONS.error("The meta field can be neither _id nor the time field");
        }
        return new TimeSeries(time, meta, Bucketing.of(bucketing(arguments)));
    }

    /** The options of a collection that has no other than this one, if that is given. */
    public static BsonDocument alone(@Nullable BsonDocument option) {
        return Doc.doc()
                .add(TimeSeries.OPTION, option == null ? null : parse(option).toOption())
                .build();
    }

    /** What a {@code collMod} asks for. */
    public static BsonDocument change(BsonDocument option) {
        return bucketing(BUCKETING.check("collMod.timeseries", option));
    }

    private static BsonDocument bucketing(Arguments arguments) {
        Doc options = Doc.doc().add(Bucketing.GRANULARITY, arguments.value(Bucketing.GRANULARITY));
        Stream.of(Bucketing.ROUNDING, Bucketing.SPAN)
                .filter(arguments::has)
                .forEach(name -> options.addCount(name, arguments.number(name, 0)));
        return options.build();
    }
}

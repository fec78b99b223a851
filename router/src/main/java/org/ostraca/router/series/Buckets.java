package org.ostraca.router.series;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.ValueSize;
import org.ostraca.base.value.TypeNames;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.query.update.StoredDocuments;

/**
 * Unpacks a bucket. Its {@code data} has a column for each field: in version 1 a document whose names are the
 * measurements' numbers, and in versions 2 and 3 a {@link CompressedColumn}.
 */
public final class Buckets {
    static final String CONTROL = "control";
    static final String META = "meta";
    static final String DATA = "data";

    /** MongoDB's have up to 1,000 measurements and 12 MB. A few compressed bytes could stand for any number. */
    private static final int MAX_MEASUREMENTS = 100_000;

    private static final long MAX_BYTES = 4L * BsonLimits.MAX_DOCUMENT_BYTES;

    private Buckets() {}

    /** Throws unless all of it is sound. The measurements are counted in the reservation. */
    static List<RawDocument> unpack(TimeSeries series, BsonDocument bucket, Reservation memory) {
        if (!(bucket.get(CONTROL) instanceof BsonDocument control
                && bucket.get(DATA) instanceof BsonDocument data
                && data.containsKey(series.timeField()))) {
            throw damaged("it needs 'control', and 'data' with the field '" + series.timeField() + "'");
        }
        if (!(control.get("version") instanceof BsonNumber version
                && version.intValue() >= 1
                && version.intValue() <= 3)) {
            throw damaged("its version is not 1, 2 or 3");
        }
        if (series.metaField() == null ? bucket.containsKey(META) : data.containsKey(series.metaField())) {
            throw damaged("it belongs to a collection with another meta field");
        }
        Map<String, Column> columns = new LinkedHashMap<>();
        data.forEach((name, column) -> columns.put(name, columnOf(column)));
        Column times = requireNonNull(columns.get(series.timeField()));
        List<RawDocument> measurements = new ArrayList<>();
        long bytes = 0;
        while (times.hasNext()) {
            int row = measurements.size();
            Doc fields = Doc.doc();
            columns.forEach((name, column) -> fields.add(name, column.take(row)));
            RawDocument measurement = assemble(series, fields.build(), bucket.get(META));
            memory.require(ValueSize.inHeap(measurement));
            measurements.add(measurement);
            bytes += measurement.byteLength();
            if (measurements.size() > MAX_MEASUREMENTS || bytes > MAX_BYTES) {
                throw damaged("it has more than " + MAX_MEASUREMENTS + " measurements or " + (MAX_BYTES >> 20) + " MB");
            }
        }
        boolean miscounted =
                control.get("count") instanceof BsonNumber count && count.longValue() != measurements.size();
        if (miscounted || columns.values().stream().anyMatch(Column::hasNext)) {
            throw damaged("its columns and its count differ in length");
        }
        return measurements;
    }

    /** As an inserted one would be, with its {@code _id} first. */
    private static RawDocument assemble(TimeSeries series, BsonDocument fields, @Nullable BsonValue meta) {
        Doc measurement = Doc.doc().add("_id", fields.get("_id")).add(series.timeField(), series.timeOf(fields));
        if (series.metaField() != null) {
            measurement.add(series.metaField(), meta);
        }
        RawDocument raw = RawDocument.of(measurement.addAll(fields).build());
        StoredDocuments.checkDepth(raw);
        return raw;
    }

    private interface Column {
        boolean hasNext();

        @Nullable
        BsonValue take(int row);
    }

    private static Column columnOf(BsonValue stored) {
        if (stored instanceof BsonDocument byRow) {
            BsonDocument left = Values.shallowCopy(byRow);
            return new Column() {
                @Override
                public boolean hasNext() {
                    return !left.isEmpty();
                }

                @Override
                public @Nullable BsonValue take(int row) {
                    return left.remove(Integer.toString(row));
                }
            };
        }
        if (!(stored instanceof BsonBinary binary && binary.getType() == CompressedColumn.SUBTYPE)) {
            throw damaged("a column is of type " + TypeNames.of(stored));
        }
        CompressedColumn values = new CompressedColumn(binary.getData());
        return new Column() {
            @Override
            public boolean hasNext() {
                return values.hasNext();
            }

            @Override
            public @Nullable BsonValue take(int row) {
                return values.hasNext() ? values.next() : null;
            }
        };
    }

    /** Not the failure of a validator, after which {@code mongorestore} would go on. */
    static OstracaException damaged(String why) {
        return ErrorCode.BAD_VALUE.error("This is no bucket of the time series: " + why);
    }
}

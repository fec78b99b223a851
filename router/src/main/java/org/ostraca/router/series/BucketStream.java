package org.ostraca.router.series;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonObjectId;
import org.bson.BsonValue;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.placement.Token;
import org.ostraca.query.DocumentStream;

/** Packs measurements into uncompressed buckets, as they come. Those of one series that follow each other share a bucket. */
public final class BucketStream implements DocumentStream {
    private static final int MAX_MEASUREMENTS = 1_000;
    private static final int MAX_BYTES = 256 * 1024;

    private final TimeSeries series;
    private final Collation collation;
    private final DocumentStream input;
    private @Nullable BsonDocument ahead;
    private long packed;

    public BucketStream(TimeSeries series, Collation collation, DocumentStream input) {
        this.series = series;
        this.collation = collation;
        this.input = input;
    }

    @Override
    public @Nullable BsonDocument next() {
        BsonDocument first = ahead != null ? ahead : input.next();
        if (first == null) {
            return null;
        }
        BsonValue meta = series.metaOf(first);
        long time = series.timeOf(first).getValue();
        long start = time - Math.floorMod(time, series.bucketing().roundingSeconds() * 1_000L);
        // The rounding of the earliest dates would wrap around.
        start = Math.min(start, time);
        FieldBounds bounds = new FieldBounds(fieldsOf(first), collation);
        Map<String, BsonDocument> columns = new LinkedHashMap<>();
        int count = 0;
        long bytes = 0;
        ahead = first;
        while (ahead != null
                && (count == 0
                        || (count < MAX_MEASUREMENTS
                                && bytes + RawDocument.of(ahead).byteLength() <= MAX_BYTES
                                && fits(ahead, meta, start)))) {
            BsonDocument fields = fieldsOf(ahead);
            if (!bounds.admits(fields)) {
                break;
            }
            bounds.add(fields);
            String row = Integer.toString(count++);
            fields.forEach((name, value) ->
                    columns.computeIfAbsent(name, absent -> new BsonDocument()).put(row, value));
            bytes += RawDocument.of(ahead).byteLength();
            ahead = input.next();
        }
        Doc data = Doc.doc();
        columns.forEach(data::add);
        Doc control = Doc.doc()
                .add("version", 1)
                .add("min", bounds.bound(false).asDocument().append(series.timeField(), new BsonDateTime(start)))
                .add("max", bounds.bound(true));
        return Doc.doc()
                .add("_id", idOf(first, start))
                .add(Buckets.CONTROL, control)
                .add(Buckets.META, meta)
                .add(Buckets.DATA, data)
                .build();
    }

    private boolean fits(BsonDocument measurement, @Nullable BsonValue meta, long start) {
        long time = series.timeOf(measurement).getValue();
        return time >= start
                && Long.compareUnsigned(time - start, series.bucketing().spanSeconds() * 1_000L) < 0
                && Values.identical(meta, series.metaOf(measurement));
    }

    private BsonDocument fieldsOf(BsonDocument measurement) {
        return RawDocument.of(measurement).unpack(name -> !name.equals(series.metaField()));
    }

    /** MongoDB finds buckets by the seconds that start their ids. The rest differs within a read, and between collections. */
    private BsonObjectId idOf(BsonDocument first, long start) {
        long rest = Token.of(RawDocument.of(first).toBytes()).low() + packed++;
        return new BsonObjectId(new ObjectId(ByteBuffer.allocate(Integer.BYTES + Long.BYTES)
                .putInt((int) Math.floorDiv(start, 1_000))
                .putLong(rest)
                .array()));
    }

    @Override
    public void close() {
        input.close();
    }
}

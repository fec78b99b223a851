package org.ostraca.shard.layout;

import java.nio.ByteBuffer;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.placement.Token;

/**
 * The keys of a time series. After the token comes a measurement's <i>position</i>: the encoded value of its meta field,
 * if the collection has one; its encoded time; and a serial number of 8 bytes. That is the leader's clock at its
 * insertion, so it tells equal measurements apart, keeps them in the order of their arrival, and needs no lookup.
 */
public record MeasurementKeys(TimeSeries series, byte[] prefix) {
    /** Throws if the measurement has no time. */
    public byte[] of(Token token, RawDocument measurement, long serial) {
        byte[] time = KeyEncoding.encode(series.timeOf(measurement), Collation.SIMPLE);
        byte[] meta = series.metaField() == null
                ? new byte[0]
                : KeyEncoding.encode(Values.orNull(series.metaOf(measurement)), Collation.SIMPLE);
        byte[] place = token.toBytes();
        return ByteBuffer.allocate(prefix.length + place.length + meta.length + time.length + Long.BYTES)
                .put(prefix)
                .put(place)
                .put(meta)
                .put(time)
                .putLong(serial)
                .array();
    }

    public static long serialOf(byte[] key) {
        return ByteBuffer.wrap(key).getLong(key.length - Long.BYTES);
    }

    /** Where the time starts in a key. All keys of a series are the same up to there. */
    public static int timeAt(byte[] key) {
        return key.length - Long.BYTES - (1 + Long.BYTES);
    }
}

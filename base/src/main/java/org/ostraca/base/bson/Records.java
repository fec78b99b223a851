package org.ostraca.base.bson;

import java.lang.reflect.RecordComponent;
import org.bson.BsonDocument;

/**
 * Turns public records into documents and back, for messages between processes and for stored metadata.
 *
 * <p>A component is a field of the same name, so <b>renaming a component changes the format</b>. Adding one does not:
 * null, zero, false and the empty list are left out when written and supplied when absent, and unknown fields are
 * skipped. A value of a sealed interface names its record in {@code _t}. Without that it is of the first
 * permitted record, so a record can become one kind of several. Unlike the driver's record codec, this hands
 * {@link RawDocument}s through without decoding them.
 */
public final class Records {
    private Records() {}

    /** For sending: its array may have room to spare. */
    public static RawDocument encode(Record value) {
        return BsonOutput.collect(out -> RecordShape.of(value.getClass()).write(value, false, out));
    }

    public static <T> T decode(BsonDocument document, Class<T> type) {
        RawDocument raw = RawDocument.of(document);
        return type.cast(RecordShape.of(type).read(raw.array(), raw.offset()));
    }

    public static String fieldName(RecordComponent component) {
        StoredAs stored = component.getAnnotation(StoredAs.class);
        return stored == null ? component.getName() : stored.value();
    }

    public static byte[] toBytes(Record value) {
        return encode(value).toBytes();
    }

    public static <T> T fromBytes(byte[] bytes, Class<T> type) {
        return type.cast(RecordShape.of(type).read(bytes, 0));
    }
}

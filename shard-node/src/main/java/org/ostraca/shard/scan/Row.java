package org.ostraca.shard.scan;

import java.util.Arrays;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;

/** A candidate on its way through a scan: an index entry or a stored document, and what has been made of it so far. */
final class Row {
    private static final int OVERHEAD_BYTES = 128;
    private static final byte[] NO_VALUE = {};

    final byte[] key;

    /** Empty if a document's key is all that is known. */
    final byte[] value;

    /** Absent if no index gave it. */
    final @Nullable IndexRows origin;

    /** Where the locator starts in an entry's key, or zero if the key is a document's. */
    final int locatorAt;

    /** False if its entry could not answer the branch's key filter. */
    boolean verified = true;

    boolean matched;

    /** Zero unless a text index has told it. */
    double textScore;

    @Nullable
    RawDocument document;

    /** What its entry holds of the document, once that has been read. */
    @Nullable
    BsonDocument values;

    /** The fields of the document that a column holds, and then the size of the whole. */
    @Nullable
    RawDocument excerpt;

    int wholeBytes;

    private byte @Nullable [] documentKey;

    Row(byte[] key, byte[] value, @Nullable IndexRows origin, int locatorAt) {
        this.key = key;
        this.value = value;
        this.origin = origin;
        this.locatorAt = locatorAt;
        documentKey = locatorAt == 0 ? key : null;
    }

    static Row of(byte[] documentKey, RawDocument excerpt, int wholeBytes) {
        Row row = new Row(documentKey, NO_VALUE, null, 0);
        row.excerpt = excerpt;
        row.wholeBytes = wholeBytes;
        return row;
    }

    /** A document of which only the key is known. */
    static Row at(byte[] documentKey) {
        return new Row(documentKey, NO_VALUE, null, 0);
    }

    byte[] documentKey(LocalCollection collection) {
        if (documentKey == null) {
            documentKey = Arrays.copyOf(collection.documentPrefix(), Keys.PREFIX_BYTES + key.length - locatorAt);
            System.arraycopy(key, locatorAt, documentKey, Keys.PREFIX_BYTES, key.length - locatorAt);
        }
        return documentKey;
    }

    boolean holdsDocument() {
        return locatorAt == 0 && value.length > 0;
    }

    long heapBytes() {
        return OVERHEAD_BYTES
                + 2L * key.length
                + value.length
                + (excerpt == null ? 0 : excerpt.array().length)
                + (document == null || locatorAt == 0 ? 0 : document.byteLength());
    }
}

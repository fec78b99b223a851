package org.ostraca.shard.layout;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.index.IndexSpec;

/** An index whose entries this shard stores. */
public record LocalIndex(long id, IndexSpec spec, boolean ready, byte[] prefix, boolean checksUniqueness) {
    /** An entry's value is the length of its locator and then its {@link TypeBits}, which data of format 1 lacks. */
    public static final int TYPE_BITS_AT = Integer.BYTES;

    public byte[] entry(byte[] key, byte[] locator) {
        byte[] entry = Arrays.copyOf(prefix, prefix.length + key.length + locator.length);
        System.arraycopy(key, 0, entry, prefix.length, key.length);
        System.arraycopy(locator, 0, entry, prefix.length + key.length, locator.length);
        return entry;
    }

    /** The value of each of the document's entries. */
    public byte[] entryValue(byte[] locator, RawDocument document) {
        return Keys.concat(Keys.int32(locator.length), spec.payload(document));
    }

    public static int locatorLength(byte[] entryValue) {
        return ByteBuffer.wrap(entryValue).getInt();
    }

    /** For a value as a {@code StoreView} gives it. */
    public static boolean hasTypeBits(byte[] entryValue) {
        return entryValue.length > TYPE_BITS_AT + Long.BYTES;
    }

    public static byte[] locatorOf(byte[] entryKey, byte[] entryValue) {
        return Arrays.copyOfRange(entryKey, entryKey.length - locatorLength(entryValue), entryKey.length);
    }
}

package org.ostraca.shard.layout;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.ostraca.index.IndexSpec;

/** An index whose entries this shard stores. */
public record LocalIndex(long id, IndexSpec spec, boolean ready, byte[] prefix, boolean checksUniqueness) {
    public static byte[] locatorOf(byte[] entryKey, byte[] entryValue) {
        return Arrays.copyOfRange(
                entryKey, entryKey.length - ByteBuffer.wrap(entryValue).getInt(), entryKey.length);
    }
}

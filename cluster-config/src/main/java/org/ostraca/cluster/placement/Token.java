package org.ostraca.cluster.placement;

import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hashing;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;
import org.bson.BsonBinary;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.value.KeyDecoding;
import org.ostraca.base.value.KeyEncoding;

/**
 * Names a logical shard, in bytes whose order is that of storage. It is a 128-bit hash, whose top 16 bits are its bucket,
 * unless the shard key is ranged.
 *
 * @param key of a ranged shard key: its encoded values, and a zero byte
 */
public record Token(long high, long low, byte @Nullable [] key) {
    private static final int HASH_BYTES = 16;

    static final int BUCKET_SHIFT = 48;

    public Token(long high, long low) {
        this(high, low, null);
    }

    static Token ranged(byte[] values) {
        return new Token(0, 0, Arrays.copyOf(values, values.length + 1));
    }

    /** XXH3-128 of the bytes. */
    public static Token of(byte[] canonical) {
        HashValue128 hash = Hashing.xxh3_128().hashBytesTo128Bits(canonical);
        return new Token(hash.getMostSignificantBits(), hash.getLeastSignificantBits());
    }

    public static Token of(UUID session) {
        return of(new BsonBinary(session).getData());
    }

    public static Token firstIn(int bucket) {
        return new Token((long) bucket << BUCKET_SHIFT, 0);
    }

    public static Token read(byte[] bytes, int offset, boolean ranged) {
        if (ranged) {
            return new Token(0, 0, Arrays.copyOfRange(bytes, offset, end(bytes, offset, true)));
        }
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        return new Token(buffer.getLong(offset), buffer.getLong(offset + Long.BYTES));
    }

    /** The position just after the token that starts at the offset. */
    public static int end(byte[] bytes, int offset, boolean ranged) {
        if (!ranged) {
            return offset + HASH_BYTES;
        }
        int at = offset;
        while (bytes[at] != 0) {
            at = KeyDecoding.end(bytes, at, false);
        }
        return at + 1;
    }

    public boolean isRanged() {
        return key != null;
    }

    /** Only a hash has one. */
    public int bucket() {
        return (int) (high >>> BUCKET_SHIFT);
    }

    public byte[] followedBy(byte[] rest) {
        if (key != null) {
            return KeyEncoding.concat(key, rest);
        }
        return ByteBuffer.allocate(HASH_BYTES + rest.length)
                .putLong(high)
                .putLong(low)
                .put(rest)
                .array();
    }

    public byte[] toBytes() {
        return key != null
                ? key
                : ByteBuffer.allocate(HASH_BYTES).putLong(high).putLong(low).array();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Token that && high == that.high && low == that.low && Arrays.equals(key, that.key);
    }

    @Override
    public int hashCode() {
        return Long.hashCode(high ^ low) + Arrays.hashCode(key);
    }
}

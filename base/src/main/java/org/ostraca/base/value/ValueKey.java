package org.ostraca.base.value;

import java.util.Arrays;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;

/** A value as the key of a hash map or set: two are equal when their values compare equal under the collation. */
public final class ValueKey implements Comparable<ValueKey> {
    private final BsonValue value;
    private final byte[] key;

    private ValueKey(BsonValue value, byte[] key) {
        this.value = value;
        this.key = key;
    }

    public static ValueKey of(BsonValue value, Collation collation) {
        return new ValueKey(value, KeyEncoding.encode(value, collation));
    }

    public BsonValue value() {
        return value;
    }

    /** The bytes that decide order and equality. Do not change them. */
    public byte[] bytes() {
        return key;
    }

    /** The same key, standing for an equal value. */
    public ValueKey withValue(BsonValue equal) {
        return new ValueKey(equal, key);
    }

    /** The length of the key, for those who count memory. */
    public int byteLength() {
        return key.length;
    }

    @Override
    public int compareTo(ValueKey other) {
        return Arrays.compareUnsigned(key, other.key);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ValueKey that && Arrays.equals(key, that.key);
    }

    @Override
    public int hashCode() {
        // Arrays.hashCode multiplies by 31, which is less than a byte's range, so that nearby integers collide.
        int hash = 0;
        for (byte unit : key) {
            hash = (hash + unit) * 0x01000193;
        }
        return hash;
    }
}

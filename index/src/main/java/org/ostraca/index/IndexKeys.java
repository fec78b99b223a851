package org.ostraca.index;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * The entries that one document has in one index.
 *
 * @param keys distinct, and none a prefix of any other key of the index
 * @param multikeyFields bit i is set if field i of the key pattern met an array. A wildcard index sets two bits for each
 *     path at which it met one
 */
public record IndexKeys(List<byte[]> keys, long multikeyFields) {
    public static final IndexKeys NONE = new IndexKeys(List.of(), 0);

    /** Set in an index's union of {@link #multikeyFields} if that has had the bits of wildcard paths from its start. */
    public static final long NOTES_PATHS = Long.MIN_VALUE;

    static IndexKeys of(List<byte[]> keys, long multikeyFields) {
        if (keys.size() < 2) {
            return new IndexKeys(keys, multikeyFields);
        }
        Set<byte[]> sorted = new TreeSet<>(Arrays::compareUnsigned);
        sorted.addAll(keys);
        return new IndexKeys(List.copyOf(sorted), multikeyFields);
    }
}

package org.ostraca.index;

import java.util.List;

/**
 * The entries that one document has in one index.
 *
 * @param keys distinct, and none a prefix of any other key of the index
 * @param multikeyFields bit i is set if field i of the key pattern met an array
 */
public record IndexKeys(List<byte[]> keys, long multikeyFields) {
    public static final IndexKeys NONE = new IndexKeys(List.of(), 0);
}

package org.ostraca.shard.scan;

import org.jspecify.annotations.Nullable;
import org.ostraca.shard.layout.Keys;

/**
 * A run of keys to read.
 *
 * @param to exclusive; absent when {@code from} is the only key
 */
record Segment(byte[] from, byte @Nullable [] to) {
    static Segment withPrefix(byte[] prefix) {
        return new Segment(prefix, Keys.afterPrefix(prefix));
    }
}

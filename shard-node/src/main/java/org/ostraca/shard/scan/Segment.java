package org.ostraca.shard.scan;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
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

    /** The keys that are in both lists, which are ascending and have no single keys. */
    static List<Segment> shared(List<Segment> some, List<Segment> others) {
        List<Segment> shared = new ArrayList<>();
        int one = 0;
        int other = 0;
        while (one < some.size() && other < others.size()) {
            Segment first = some.get(one);
            Segment second = others.get(other);
            byte[] from = Arrays.compareUnsigned(first.from, second.from) < 0 ? second.from : first.from;
            byte[] to = Arrays.compareUnsigned(first.to, second.to) < 0 ? some.get(one++).to : others.get(other++).to;
            if (Arrays.compareUnsigned(from, to) < 0) {
                shared.add(new Segment(from, to));
            }
        }
        return shared;
    }
}

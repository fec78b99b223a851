package org.ostraca.simulation.replica;

import java.util.Arrays;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.ostraca.storage.engine.Space;

/** The contents of a shard's engine. */
final class Store {
    private final NavigableMap<byte[], byte[]> current;
    private final NavigableMap<byte[], byte[]> history;

    Store() {
        current = new TreeMap<>(Arrays::compareUnsigned);
        history = new TreeMap<>(Arrays::compareUnsigned);
    }

    Store(Store original) {
        current = new TreeMap<>(original.current);
        history = new TreeMap<>(original.history);
    }

    NavigableMap<byte[], byte[]> of(Space space) {
        return space == Space.CURRENT ? current : history;
    }
}

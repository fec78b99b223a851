package org.ostraca.simulation;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import org.ostraca.base.memory.SpillStore;

/** A spill store that needs no disk. */
final class HeapSpill implements SpillStore {
    private final Map<Long, byte[]> blocks = new HashMap<>();
    private long count;

    @Override
    public long put(byte[] block) {
        blocks.put(++count, block);
        return count;
    }

    @Override
    public byte[] take(long number) {
        return requireNonNull(blocks.remove(number));
    }

    @Override
    public void close() {
        blocks.clear();
    }
}

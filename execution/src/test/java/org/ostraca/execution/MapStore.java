package org.ostraca.execution;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.Map;
import org.ostraca.base.memory.SpillStore;

/** A spill store in the heap. */
final class MapStore implements SpillStore {
    private final Map<Long, byte[]> blocks = new HashMap<>();
    long written;
    boolean closed;

    @Override
    public long put(byte[] block) {
        written += block.length;
        blocks.put(written, block);
        return written;
    }

    @Override
    public byte[] take(long number) {
        assertThat(closed).isFalse();
        return blocks.remove(number);
    }

    @Override
    public void close() {
        closed = true;
    }
}

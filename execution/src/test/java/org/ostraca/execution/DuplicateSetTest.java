package org.ostraca.execution;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.memory.QueryMemory;
import org.ostraca.base.memory.Workspace;
import org.ostraca.execution.spill.DuplicateSet;

class DuplicateSetTest {
    @ParameterizedTest
    @ValueSource(ints = {16 * 1024, 8 * 1024 * 1024})
    void agreesWithAHashSetInMemoryAndOnDisk(int stageBytes) {
        MapStore store = new MapStore();
        QueryMemory memory =
                MemoryTree.limitingQueries(stageBytes, 64 << 20, () -> store).queries();
        try (Workspace workspace = memory.open(1)) {
            DuplicateSet set = new DuplicateSet("test", workspace);
            Set<Integer> expected = new HashSet<>();
            new Random(5).ints(60_000, 0, 40_000).forEach(key -> assertThat(
                            set.add(ByteBuffer.allocate(4).putInt(key).array()))
                    .isEqualTo(expected.add(key)));
            assertThat(memory.reservedBytes()).isBetween(1L, Math.min(4L * stageBytes, 50L * expected.size()));
        }
        assertThat(store.closed).isEqualTo(store.written > 0).isEqualTo(stageBytes < 1 << 20);
        assertThat(memory.reservedBytes()).isZero();
    }
}

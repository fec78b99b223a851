package org.ostraca.server.launcher;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class SharedMemoryTest {
    @Test
    void aRestartGetsTheSameShareAndAddedNodesWhatIsLeft() throws IOException {
        SharedMemory memory = SharedMemory.standard(20_000);
        assertThat(memory.shareOf(4, 0)).isEqualTo(3_000);
        assertThat(memory.shareOf(1, 9_000)).isEqualTo(3_000);
        assertThat(memory.shareOf(1, 12_000)).isEqualTo(2_000);
        assertThat(memory.shareOf(1, 17_500)).isEqualTo(500);
        assertThatThrownBy(() -> memory.shareOf(1, 18_000)).hasMessageContaining("down and up");
    }

    @Test
    void aSmallMachineKeepsNoSpares() throws IOException {
        assertThat(SharedMemory.standard(4_000).shareOf(4, 0)).isEqualTo(900);
    }
}

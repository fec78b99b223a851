package org.ostraca.storage.engine.packed;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class BacklogTest {
    private static final long MEGABYTE = 1024 * 1024;

    @Test
    void whatArrivedDuringAPackingIsPackedInTheNextLull() {
        assertThat(Backlog.afterPacking(50 * MEGABYTE, 49 * MEGABYTE).isDue(50 * MEGABYTE))
                .isTrue();
    }

    @Test
    void whatCannotBePackedIsNotTriedAgainUntilItHasDoubled() {
        Backlog backlog = Backlog.afterPacking(50 * MEGABYTE, 0);
        assertThat(backlog.isDue(50 * MEGABYTE)).isFalse();
        assertThat(backlog.afterLook(101 * MEGABYTE).isDue(101 * MEGABYTE)).isTrue();
    }

    @Test
    void aBulkLoadIsPackedWhenItHasEnded() {
        assertThat(Backlog.NONE.isDue(300 * MEGABYTE)).isFalse();
        assertThat(Backlog.NONE.afterLook(300 * MEGABYTE).isDue(300 * MEGABYTE)).isTrue();
    }
}

package org.ostraca.shard.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class GroupCommitTest {
    private final GroupCommit groupCommit = new GroupCommit();

    @Test
    void aLoneClientNeverWaits() {
        groupCommit.applied(0, 1_000, 1);
        assertThat(groupCommit.nanosLeft(0, 1)).isZero();
    }

    @Test
    void waitsForTheOthersForHalfACommit() {
        groupCommit.applied(-100, 1_000, 3);
        assertThat(groupCommit.nanosLeft(100, 2)).isEqualTo(300);
        assertThat(groupCommit.nanosLeft(100, 3)).isZero();
        assertThat(groupCommit.nanosLeft(401, 2)).isZero();
    }

    @Test
    void aStalledCommitDoesNotHoldUpTheNext() {
        groupCommit.applied(0, TimeUnit.SECONDS.toNanos(3), 3);
        assertThat(groupCommit.nanosLeft(0, 1)).isEqualTo(TimeUnit.MILLISECONDS.toNanos(5));
    }
}

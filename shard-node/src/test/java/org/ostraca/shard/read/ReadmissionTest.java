package org.ostraca.shard.read;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class ReadmissionTest {
    private long millis;
    private long applied = 10;
    private CompletableFuture<Long> answer = new CompletableFuture<>();
    private final Readmission readmission = new Readmission(
            () -> TimeUnit.MILLISECONDS.toNanos(millis),
            () -> applied,
            () -> answer,
            index -> applied >= index
                    ? CompletableFuture.completedFuture(null)
                    : CompletableFuture.failedFuture(new IllegalStateException("behind")));

    /** Null is for a shard without a leader. */
    private boolean admitsAfter(long waited, long appliedMeanwhile, @Nullable Long leadersIndex) {
        answer = new CompletableFuture<>();
        readmission.attempt();
        millis += waited;
        applied += appliedMeanwhile;
        if (leadersIndex == null) {
            answer.completeExceptionally(new IllegalStateException("no leader"));
        } else {
            answer.complete(leadersIndex);
        }
        return readmission.admits();
    }

    @Test
    void itServesOnceItHasCaughtUpAndThenAlsoWithoutALeader() {
        assertThat(readmission.admits()).isFalse();
        assertThat(admitsAfter(Readmission.STRANDED_MILLIS, 0, 100L)).isFalse();
        assertThat(admitsAfter(1, 90, 150L)).isFalse();
        assertThat(admitsAfter(1, 60, 160L)).isTrue();
        assertThat(admitsAfter(1, 1, null)).isTrue();
    }

    @Test
    void withoutALeaderItServesOnlyWhileItCanGetNoFurther() {
        assertThat(admitsAfter(1, 0, null)).isFalse();
        assertThat(admitsAfter(Readmission.STRANDED_MILLIS, 5, null)).isFalse();
        assertThat(admitsAfter(Readmission.STRANDED_MILLIS, 0, null)).isTrue();
        assertThat(admitsAfter(1, 0, 100L)).as("when a leader is back").isFalse();
        assertThat(admitsAfter(Readmission.STRANDED_MILLIS, 0, null)).isTrue();
        applied++;
        assertThat(readmission.admits()).as("when the replay begins").isFalse();
    }
}

package org.ostraca.cluster.clock;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClockVoteTest {

    private static final long YEAR = Duration.ofDays(365).toMillis();

    @Test
    void oneWrongClockOfThreeIsOutvoted() {
        assertThat(new ClockVote(3, List.of(YEAR, 10L, 20L), List.of()).result(false))
                .isEqualTo(20);
        assertThat(new ClockVote(3, List.of(0L, -YEAR, -YEAR + 5), List.of()).result(true))
                .isEqualTo(-YEAR + 5);
    }

    @Test
    void twoThatDisagreeGiveNoDate() {
        assertThat(new ClockVote(3, List.of(0L, YEAR), List.of()).result(false)).isNull();
        assertThat(new ClockVote(3, List.of(YEAR), List.of()).result(false)).isNull();
    }

    @Test
    void withoutAllVotersAProcessKeepsTheDateOrTakesItFromOneThatKnows() {
        ClockVote vote = new ClockVote(3, List.of(0L, YEAR), List.of(7L));

        assertThat(vote.result(true)).isNull();
        assertThat(vote.result(false)).isEqualTo(7);
    }
}

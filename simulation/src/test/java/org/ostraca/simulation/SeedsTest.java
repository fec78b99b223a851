package org.ostraca.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.ostraca.simulation.checker.Op;

/** With {@link ReplayTest} beside it, this is about a minute of runs. {@code scripts/simulate --seed} repeats one. */
class SeedsTest {
    static LongStream seeds() {
        return LongStream.rangeClosed(1, 10);
    }

    @ParameterizedTest(name = "seed {0}")
    @MethodSource("seeds")
    void findsNoAnomaly(long seed) {
        Result result = Simulation.run(seed, null);

        assertThat(result.anomalies()).isEmpty();
        assertThat(result.operations().get(Op.Outcome.OK)).isPositive();
    }
}

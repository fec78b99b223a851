package org.ostraca.simulation.checker;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class CausalCheckerTest {
    private static Op<CausalChecker.Count> op(Op.Outcome outcome, boolean written, int value) {
        return new Op<>(1, 0, 0, outcome, new CausalChecker.Count(written, value));
    }

    private static Op<CausalChecker.Count> read(int value) {
        return op(Op.Outcome.OK, false, value);
    }

    @Test
    void aReadBehindTheClientsOwnWriteIsAnAnomaly() {
        assertThat(CausalChecker.check(List.of(op(Op.Outcome.OK, true, 1), op(Op.Outcome.OK, true, 2), read(1))))
                .hasSize(1);
    }

    @Test
    void aWriteWithAnUnknownOutcomeMayAppearLateButNotGoAgain() {
        Op<CausalChecker.Count> unsure = op(Op.Outcome.UNKNOWN, true, 1);
        assertThat(CausalChecker.check(List.of(unsure, read(0), read(1)))).isEmpty();
        assertThat(CausalChecker.check(List.of(unsure, read(1), read(0)))).hasSize(1);
    }

    @Test
    void aValueThatNobodyWroteIsAnAnomaly() {
        assertThat(CausalChecker.check(List.of(read(7)))).hasSize(1);
    }
}

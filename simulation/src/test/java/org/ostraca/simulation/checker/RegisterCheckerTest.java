package org.ostraca.simulation.checker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.simulation.checker.Ops.ok;
import static org.ostraca.simulation.checker.Ops.unknown;
import static org.ostraca.simulation.checker.RegisterChecker.check;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.ostraca.simulation.checker.RegisterChecker.Access;
import org.ostraca.simulation.checker.RegisterChecker.Kind;

class RegisterCheckerTest {
    @Test
    void operationsThatOverlapTakeEitherOrder() {
        assertThat(check(List.of(ok(0, 9, write(1)), ok(1, 8, write(2)), ok(2, 3, read(2)), ok(10, 11, read(1)))))
                .isEmpty();
    }

    @Test
    void anUnknownWriteTakesEffectLateOrNever() {
        assertThat(check(List.of(
                        unknown(0, 1, write(1)), unknown(2, 3, write(2)), ok(4, 5, read(0)), ok(6, 7, read(1)))))
                .isEmpty();
    }

    @Test
    void findsAStaleRead() {
        assertThat(check(List.of(ok(0, 1, write(1)), ok(2, 3, read(0))))).hasSize(1);
    }

    @Test
    void findsAValueThatGoesBack() {
        assertThat(check(List.of(ok(0, 9, write(1)), ok(1, 2, read(1)), ok(3, 4, read(0)))))
                .hasSize(1);
    }

    @Test
    void findsAWriteThatIsAppliedAgain() {
        assertThat(check(List.of(unknown(0, 1, write(1)), ok(2, 3, read(1)), ok(4, 5, write(2)), ok(6, 7, read(1)))))
                .hasSize(1);
    }

    @Test
    void findsTwoSwapsOfOneValue() {
        assertThat(check(List.of(ok(0, 5, new Access(7, Kind.SWAP, 0, 1)), ok(1, 6, new Access(7, Kind.SWAP, 0, 2)))))
                .singleElement()
                .asString()
                .startsWith("Register 7 is not linearizable: ");
    }

    @Test
    void findsASwapThatMissedTheValueItExpected() {
        assertThat(check(List.of(ok(0, 1, write(1)), ok(2, 3, new Access(7, Kind.MISMATCH, 1, 2)))))
                .hasSize(1);
    }

    private static Access write(int value) {
        return new Access(7, Kind.WRITE, 0, value);
    }

    private static Access read(int value) {
        return new Access(7, Kind.READ, 0, value);
    }
}

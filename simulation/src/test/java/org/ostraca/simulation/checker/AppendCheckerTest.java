package org.ostraca.simulation.checker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.simulation.checker.Ops.failed;
import static org.ostraca.simulation.checker.Ops.ok;
import static org.ostraca.simulation.checker.Ops.unknown;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.ostraca.simulation.checker.AppendChecker.Append;
import org.ostraca.simulation.checker.AppendChecker.Read;
import org.ostraca.simulation.checker.AppendChecker.Step;

class AppendCheckerTest {
    private static final int X = 0;
    private static final int Y = 1;
    private static final List<Step> BOTH = List.of(new Append(X, 1), new Append(Y, 2));

    @Test
    void allowsWriteSkew() {
        assertThat(check(
                        List.of(1),
                        List.of(2),
                        committed(0, read(Y), new Append(X, 1)),
                        committed(1, read(X), new Append(Y, 2))))
                .isEmpty();
    }

    @Test
    void allowsReadingOwnAndEarlierAppends() {
        assertThat(check(
                        List.of(1, 3),
                        List.of(2),
                        unknown(0, 9, BOTH),
                        committed(1, read(X, 1), new Append(X, 3), read(X, 1, 3))))
                .isEmpty();
    }

    @Test
    void findsALostUpdate() {
        assertFinds(
                "cycle",
                check(
                        List.of(1, 2),
                        List.of(),
                        committed(0, read(X), new Append(X, 1)),
                        committed(1, read(X), new Append(X, 2))));
    }

    @Test
    void findsReadSkew() {
        assertFinds("cycle", check(List.of(1), List.of(2), ok(0, 9, BOTH), committed(1, read(X), read(Y, 2))));
    }

    @Test
    void findsALongFork() {
        assertFinds(
                "cycle",
                check(
                        List.of(1),
                        List.of(2),
                        committed(0, new Append(X, 1)),
                        committed(1, new Append(Y, 2)),
                        committed(2, read(X, 1), read(Y)),
                        committed(3, read(X), read(Y, 2))));
    }

    @Test
    void findsWritesInTwoOrders() {
        assertFinds(
                "cycle",
                check(List.of(1, 3), List.of(4, 2), ok(0, 9, BOTH), committed(1, new Append(X, 3), new Append(Y, 4))));
    }

    @Test
    void findsAReadOfHalfATransaction() {
        assertFinds(
                "cycle",
                check(
                        List.of(1, 2),
                        List.of(),
                        committed(0, new Append(X, 1), new Append(X, 2)),
                        committed(1, read(X, 1))));
    }

    @Test
    void findsASessionThatMissesItsOwnCommit() {
        assertFinds("cycle", check(List.of(1), List.of(2), ok(0, 9, BOTH), committed(0, read(X))));
    }

    @Test
    void findsAReadOfAnAbortedAppend() {
        assertFinds("no prefix", check(List.of(), List.of(), failed(0, 9, BOTH), committed(1, read(X, 1))));
    }

    @Test
    void findsAReadThatMissesItsOwnAppend() {
        assertFinds("own appends", check(List.of(1), List.of(), committed(0, new Append(X, 1), read(X))));
    }

    @Test
    void findsCommitsThatAreLostTornRepeatedOrAborted() {
        assertFinds("have 0 of", check(List.of(), List.of(), ok(0, 9, BOTH)));
        assertFinds("have 1 of", check(List.of(1), List.of(), unknown(0, 9, BOTH)));
        assertFinds("twice", check(List.of(1, 1), List.of(2), ok(0, 9, BOTH)));
        assertFinds("have 2 of", check(List.of(1), List.of(2), failed(0, 9, BOTH)));
    }

    private static void assertFinds(String words, List<String> anomalies) {
        assertThat(anomalies).singleElement().asString().contains(words);
    }

    @SafeVarargs
    private static List<String> check(List<Integer> x, List<Integer> y, Op<List<Step>>... transactions) {
        return AppendChecker.check(List.of(transactions), Map.of(X, x, Y, y));
    }

    private static Op<List<Step>> committed(int client, Step... steps) {
        return ok(client, 9, List.of(steps));
    }

    private static Step read(int key, Integer... list) {
        return new Read(key, List.of(list));
    }
}

package org.ostraca.simulation.checker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.simulation.checker.Ops.failed;
import static org.ostraca.simulation.checker.Ops.ok;
import static org.ostraca.simulation.checker.Ops.unknown;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.ostraca.simulation.checker.BankChecker.Transfer;
import org.ostraca.simulation.checker.IncrementChecker.Counters;
import org.ostraca.simulation.checker.IncrementChecker.Increment;
import org.ostraca.simulation.checker.SetChecker.Scan;
import org.ostraca.simulation.checker.UniqueChecker.Claim;

/** The checkers that count effects, each on a good history and then on that history with one thing wrong. */
class CountingCheckersTest {
    @Test
    void set() {
        assertThat(scanned(1, 2, 3)).isEmpty();
        assertThat(scanned(1)).isEmpty();
        assertThat(scanned(2, 3)).singleElement().asString().contains("missed");
        assertThat(scanned(1, 1)).singleElement().asString().contains("twice");
        assertThat(scanned(1, 4)).singleElement().asString().contains("not inserted");
    }

    private static List<String> scanned(Integer... found) {
        return SetChecker.check(
                List.of(ok(0, 1, 1), unknown(2, 3, 2), ok(4, 6, 3), ok(8, 9, 4)),
                List.of(ok(5, 7, new Scan(0, List.of(found)))));
    }

    @Test
    void bank() {
        BankChecker bank = new BankChecker(2, 10);
        Transfer transfer = new Transfer(1, 0, 1, 3);
        List<Op<Transfer>> committed = List.of(ok(0, 1, transfer));
        List<Integer> after = List.of(7, 13);
        assertThat(bank.check(committed, List.of(ok(2, 3, after)), List.of(1), after))
                .isEmpty();
        assertThat(bank.check(committed, List.of(ok(2, 3, List.of(7, 10))), List.of(1), after))
                .as("torn snapshot")
                .hasSize(1);
        assertThat(bank.check(committed, List.of(ok(2, 3, List.of(7, 13, 0))), List.of(1), after))
                .as("extra account")
                .hasSize(1);
        assertThat(bank.check(committed, List.of(), List.of(), List.of(10, 10)))
                .as("lost")
                .hasSize(1);
        assertThat(bank.check(committed, List.of(), List.of(1), List.of(4, 16)))
                .as("applied twice")
                .hasSize(1);
        assertThat(bank.check(List.of(failed(0, 1, transfer)), List.of(), List.of(1), after))
                .as("aborted")
                .hasSize(1);
    }

    @Test
    void unique() {
        Claim one = new Claim("a", 1);
        Claim two = new Claim("a", 2);
        List<Op<Claim>> race = List.of(ok(0, 2, one), failed(1, 3, two));
        assertThat(UniqueChecker.check(race, List.of(one))).isEmpty();
        assertThat(UniqueChecker.check(race, List.of(two)))
                .as("the loser is stored")
                .hasSize(2);
        assertThat(UniqueChecker.check(List.of(ok(0, 2, one), ok(1, 3, two)), List.of(one)))
                .as("two winners")
                .hasSize(1);
        assertThat(UniqueChecker.check(List.of(ok(0, 2, one), unknown(1, 3, two)), List.of(one, two)))
                .as("stored twice")
                .hasSize(1);
        assertThat(UniqueChecker.check(List.of(failed(0, 2, one), failed(1, 3, two)), List.of()))
                .as("no winner")
                .hasSize(2);
    }

    @Test
    void increments() {
        Increment both = new Increment(0, "c", 2);
        assertThat(counted(ok(0, 1, both), 1, 1)).isEmpty();
        assertThat(counted(unknown(0, 1, both), 1, 0)).isEmpty();
        assertThat(counted(ok(0, 1, both), 1, 0)).as("skipped").hasSize(1);
        assertThat(counted(unknown(0, 1, both), 1, 2)).as("applied twice").hasSize(1);
        assertThat(counted(ok(0, 1, both), 1)).as("a document is lost").hasSize(1);
        assertThat(counted(ok(0, 1, new Increment(0, "c", 1)), 1, 1))
                .as("miscounted")
                .hasSize(1);
    }

    private static List<String> counted(Op<Increment> increment, Integer... values) {
        return new IncrementChecker(2)
                .check(
                        List.of(increment),
                        Stream.of(values)
                                .map(value -> new Counters(0, Map.of("c", value)))
                                .toList());
    }
}

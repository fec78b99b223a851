package org.ostraca.simulation.checker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ostraca.simulation.checker.Ops.failed;
import static org.ostraca.simulation.checker.Ops.ok;
import static org.ostraca.simulation.checker.Ops.unknown;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.ostraca.simulation.checker.MirrorChecker.Change;
import org.ostraca.simulation.checker.MirrorChecker.Event;
import org.ostraca.simulation.checker.MirrorChecker.Version;

class MirrorCheckerTest {
    private static final Event INSERT = new Event(1, 0, new Version(10, 1));
    private static final Event UPDATE = new Event(2, 0, new Version(11, 2));
    private static final Event OTHER = new Event(2, 1, new Version(11, 1));
    private static final Event DELETE = new Event(3, 0, null);
    private static final Op<List<Change>> FIRST = ok(0, 1, List.of(new Change(0, 10)));
    private static final List<Change> PAIR = List.of(new Change(0, 11), new Change(1, 11));
    private static final Op<List<Change>> DELETION = ok(4, 5, List.of(new Change(0, -11)));
    private static final List<Op<List<Change>>> WRITES = List.of(FIRST, ok(2, 3, PAIR), DELETION);
    private static final List<Event> EVENTS = List.of(INSERT, UPDATE, OTHER, DELETE);
    private static final Map<Integer, Version> STORED = Map.of(1, OTHER.version());

    @Test
    void allowsEachChangeOnceAndInOrder() {
        assertThat(MirrorChecker.check(WRITES, EVENTS, STORED)).isEmpty();
        assertThat(MirrorChecker.check(
                        List.of(FIRST, unknown(2, 3, PAIR), unknown(4, 5, List.of(new Change(0, 0)))), EVENTS, STORED))
                .isEmpty();
    }

    @Test
    void findsEventsThatAreMissingRepeatedOrSwapped() {
        assertThat(MirrorChecker.check(WRITES, List.of(INSERT, OTHER, DELETE), STORED))
                .anyMatch(found -> found.contains("has 1 of"));
        assertThat(MirrorChecker.check(WRITES, List.of(INSERT, UPDATE, UPDATE, OTHER, DELETE), STORED))
                .singleElement()
                .asString()
                .contains("Out of order");
        assertThat(MirrorChecker.check(WRITES, List.of(OTHER, INSERT, UPDATE, DELETE), STORED))
                .anyMatch(found -> found.contains("Out of order"));
    }

    @Test
    void findsAWriteThatComesAgainAfterADeletion() {
        List<Event> events = List.of(INSERT, UPDATE, OTHER, DELETE, new Event(4, 0, INSERT.version()));
        assertThat(MirrorChecker.check(WRITES, events, STORED)).anyMatch(found -> found.contains("twice"));
    }

    @Test
    void findsTheEventsOfAnAbortedTransaction() {
        assertThat(MirrorChecker.check(List.of(FIRST, failed(2, 3, PAIR), DELETION), EVENTS, STORED))
                .singleElement()
                .asString()
                .contains("has 2 of");
    }

    @Test
    void findsAnEventThatNobodyCaused() {
        assertThat(MirrorChecker.check(WRITES.subList(0, 2), EVENTS, STORED))
                .singleElement()
                .asString()
                .contains("Nobody made");
    }

    @Test
    void findsAMirrorThatDiffers() {
        assertThat(MirrorChecker.check(WRITES, EVENTS, Map.of()))
                .singleElement()
                .asString()
                .contains("The mirror is");
    }
}

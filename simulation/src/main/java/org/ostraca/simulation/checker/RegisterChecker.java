package org.ostraca.simulation.checker;

import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Searches for a linearization of each register's history, remembering the states that led nowhere. */
public final class RegisterChecker {
    private final List<Op<Access>> ops;
    private final Set<State> tried = new HashSet<>();

    public enum Kind {
        READ,
        WRITE,
        /** A compare-and-set that found the expected value, or whose outcome is unknown. */
        SWAP,
        /** A compare-and-set that found another value. */
        MISMATCH
    }

    /** Every register starts at zero. */
    public record Access(int key, Kind kind, int expected, int value) {}

    private record State(BitSet done, int value) {}

    private RegisterChecker(List<Op<Access>> ops) {
        this.ops = ops;
    }

    public static List<String> check(List<Op<Access>> history) {
        return history.stream()
                .filter(op -> op.ok() || (!op.failed() && op.value().kind() != Kind.READ))
                .collect(Collectors.groupingBy(op -> op.value().key(), TreeMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .filter(register -> !new RegisterChecker(register.getValue()).completes(new State(new BitSet(), 0)))
                .map(register -> "Register " + register.getKey() + " is not linearizable: " + register.getValue())
                .toList();
    }

    private boolean completes(State state) {
        OptionalLong firstEnd = waiting(state)
                .mapToObj(ops::get)
                .filter(Op::ok)
                .mapToLong(Op::end)
                .min();
        if (firstEnd.isEmpty()) {
            return true;
        }
        return tried.add(state)
                && waiting(state)
                        .filter(next -> ops.get(next).start() <= firstEnd.getAsLong()
                                && fits(ops.get(next).value(), state.value))
                        .anyMatch(next -> completes(after(state, next)));
    }

    private IntStream waiting(State state) {
        return IntStream.range(0, ops.size()).filter(index -> !state.done.get(index));
    }

    private static boolean fits(Access access, int current) {
        return switch (access.kind) {
            case READ -> access.value == current;
            case WRITE -> true;
            case SWAP -> access.expected == current;
            case MISMATCH -> access.expected != current;
        };
    }

    private State after(State state, int next) {
        BitSet done = (BitSet) state.done.clone();
        done.set(next);
        Access access = ops.get(next).value();
        return new State(done, access.kind == Kind.MISMATCH ? state.value : access.value);
    }
}

package org.ostraca.simulation.checker;

/** Operations for the histories in the checkers' tests. */
final class Ops {
    private Ops() {}

    /** Each has a client of its own. */
    static <T> Op<T> ok(int start, int end, T value) {
        return new Op<>(start, start, end, Op.Outcome.OK, value);
    }

    static <T> Op<T> failed(int start, int end, T value) {
        return new Op<>(start, start, end, Op.Outcome.FAILED, value);
    }

    static <T> Op<T> unknown(int start, int end, T value) {
        return new Op<>(start, start, end, Op.Outcome.UNKNOWN, value);
    }
}

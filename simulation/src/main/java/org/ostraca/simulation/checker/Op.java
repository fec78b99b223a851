package org.ostraca.simulation.checker;

/**
 * One operation as its client saw it. Times are nanoseconds on the test's clock.
 *
 * @param value what was asked and, if it succeeded, what was answered
 */
public record Op<T>(int client, long start, long end, Outcome outcome, T value) {
    public enum Outcome {
        OK,
        /** It certainly had no effect. */
        FAILED,
        /** It may have taken effect, at any time after its start. */
        UNKNOWN
    }

    public boolean ok() {
        return outcome == Outcome.OK;
    }

    public boolean failed() {
        return outcome == Outcome.FAILED;
    }

    /** Whether the outcome allows that so many of its effects are found. All or none of them must be. */
    boolean allows(long found, long effects) {
        return (found == effects && !failed()) || (found == 0 && !ok());
    }
}

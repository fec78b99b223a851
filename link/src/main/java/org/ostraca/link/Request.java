package org.ostraca.link;

/**
 * A record that asks another process for something.
 *
 * @param <R> the record that answers it
 */
public interface Request<R extends Record> {
    /** Whether sending it again is harmless when the fate of the first try is unknown. */
    default boolean repeatable() {
        return true;
    }
}

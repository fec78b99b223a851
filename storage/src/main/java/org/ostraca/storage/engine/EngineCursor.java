package org.ostraca.storage.engine;

/** A scan in progress, used by one thread at a time. It starts before its first entry. */
public interface EngineCursor extends AutoCloseable {
    /** Moves to the next entry, if there is one. */
    boolean next();

    /** Starts on another range, in the same direction, if that is quicker than a new scan. Otherwise it is only good to close. */
    default boolean restart(byte[] from, byte[] to) {
        return false;
    }

    byte[] key();

    byte[] value();

    @Override
    void close();
}

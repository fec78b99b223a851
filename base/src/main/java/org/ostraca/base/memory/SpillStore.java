package org.ostraca.base.memory;

/** Temporary storage for one stage. Nothing of it remains once it is closed, or its process has died. */
public interface SpillStore extends AutoCloseable {
    /** Stores a block and returns its number. */
    long put(byte[] block);

    /** Returns a block and forgets it. */
    byte[] take(long number);

    @Override
    void close();
}

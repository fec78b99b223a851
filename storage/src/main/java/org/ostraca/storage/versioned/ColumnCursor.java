package org.ostraca.storage.versioned;

import org.ostraca.storage.engine.EngineCursor;

/**
 * A scan of a {@link Column} in key order. Its value is an array that holds the excerpt among others, and never changes.
 */
public interface ColumnCursor extends EngineCursor {
    /** Where in the value the excerpt starts. */
    int offset();

    /** The length of the value that the excerpt was made of. */
    int wholeBytes();
}

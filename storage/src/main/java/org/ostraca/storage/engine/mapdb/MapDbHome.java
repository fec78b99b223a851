package org.ostraca.storage.engine.mapdb;

import java.io.IOException;
import java.nio.file.Path;

/** Where an engine keeps its store. A store that a method returns takes the place of the previous one. */
interface MapDbHome {
    MapDbStore open() throws IOException;

    boolean hasRoomFor(long bytes);

    /** A copy without the original's empty nodes. */
    MapDbStore rebuild(MapDbStore store) throws IOException;

    MapDbStore restore(SealedFile checkpoint) throws IOException;

    /** Writes the store's contents to a new file. */
    void export(MapDbStore store, Path file) throws IOException;

    long diskBytes();

    /** Follows the close of the store, which is kept only if it is intact. */
    void close(boolean intact) throws IOException;
}

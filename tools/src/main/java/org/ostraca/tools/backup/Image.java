package org.ostraca.tools.backup;

import java.io.IOException;
import java.util.function.Consumer;
import org.bson.RawBsonDocument;

/** A cluster's definitions and documents at one time. */
interface Image {
    Manifest manifest();

    /** Throws unless it has the collection's documents. */
    default void checkWhole(Manifest.Contents contents) throws IOException {}

    void read(Manifest.Contents contents, Consumer<RawBsonDocument> reader) throws IOException;
}

package org.ostraca.index.vector;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;

/** Where one replica keeps the files of its vector indexes. Safe on any thread. */
public interface VectorFolder {
    /** Writes a file. */
    interface Contents {
        void writeTo(OutputStream out) throws IOException;
    }

    /** The names, in order. */
    List<String> list() throws IOException;

    ByteBuffer read(String name) throws IOException;

    /** Makes a new file, or none if it fails. */
    void write(String name, Contents contents) throws IOException;

    /** What {@link #read} gave for it must not be used again. */
    void delete(String name) throws IOException;

    /** From now on it changes nothing. */
    default void close() {}
}

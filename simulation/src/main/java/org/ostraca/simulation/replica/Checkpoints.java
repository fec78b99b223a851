package org.ostraca.simulation.replica;

import static java.util.Objects.requireNonNull;

import com.google.common.jimfs.Configuration;
import com.google.common.jimfs.Jimfs;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.Path;
import java.util.Map;
import java.util.WeakHashMap;

/** The checkpoints of one run. They never change, so replicas share them in place of copying. */
public final class Checkpoints implements AutoCloseable {
    /** The catalog writes its checkpoint as a file. */
    private final FileSystem files = Jimfs.newFileSystem(Configuration.unix());

    private final Map<Path, Store> stores = new WeakHashMap<>();
    private long count;

    Path newDirectory() {
        return files.getPath("/" + ++count);
    }

    void put(Path directory, Store store) {
        stores.put(directory, store);
    }

    Store get(Path directory) {
        return requireNonNull(stores.get(directory));
    }

    @Override
    public void close() throws IOException {
        files.close();
    }
}

package org.ostraca.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.EngineException;
import org.ostraca.storage.engine.mapdb.MapDbEngine;
import org.ostraca.storage.engine.packed.PackedEngine;
import org.ostraca.storage.engine.rocksdb.RocksEngine;
import org.ostraca.storage.engine.rocksdb.RocksFiles;

/** The engines. A store's directory names its engine and format in a file called {@code ENGINE}. */
public enum EngineKind {
    ROCKSDB,

    /** Pure Java. Opens empty unless it was closed cleanly. */
    MAPDB,

    /** MapDB on the heap. It ignores its directory. */
    MEMORY;

    private static final int FORMAT = 1;
    private static final String LABEL = "ENGINE";

    /** Opens the store in a directory, creating both if need be. A store that it refuses is left untouched. */
    public Engine open(Path directory) {
        try {
            return switch (this) {
                case ROCKSDB -> new PackedEngine(new RocksEngine(claim(directory)));
                case MAPDB -> MapDbEngine.onDisk(claim(directory));
                case MEMORY -> MapDbEngine.inMemory();
            };
        } catch (IOException e) {
            throw new EngineException("Cannot open the store in " + directory, e);
        }
    }

    /**
     * Looks for damage in a store that is not open, and changes nothing.
     *
     * @param thorough false to leave out what is also checked whenever it is read
     * @return whether it will open with any data
     * @throws DamagedFileException for the first damaged file
     */
    public boolean verifyStore(Path directory, boolean thorough) throws IOException {
        if (this == MEMORY) {
            return false;
        }
        checkLabel(directory);
        return this == ROCKSDB ? RocksFiles.verifyStore(directory, thorough) : MapDbEngine.verifyStore(directory);
    }

    /** Like {@link #verifyStore}. */
    public void verifyCheckpoint(Path directory, boolean thorough) throws IOException {
        if (this == ROCKSDB) {
            RocksFiles.verifyCheckpoint(directory, thorough);
        } else {
            MapDbEngine.verifyCheckpoint(directory);
        }
    }

    private Path claim(Path directory) throws IOException {
        checkLabel(Files.createDirectories(directory));
        if (!Files.exists(directory.resolve(LABEL))) {
            AtomicFiles.write(directory.resolve(LABEL), label());
        }
        return directory;
    }

    private String label() {
        return name().toLowerCase(Locale.ROOT) + " format " + FORMAT;
    }

    private void checkLabel(Path directory) throws IOException {
        Path file = directory.resolve(LABEL);
        String found = Files.exists(file) ? new String(DamagedFileException.read(file), ISO_8859_1) : label();
        if (!found.equals(label())) {
            // The folder's own format and engine were checked first, so this is no newer or other store.
            throw new DamagedFileException(file, "it holds '" + found.replaceAll("[^ -~]", "?") + "', not " + label());
        }
    }
}

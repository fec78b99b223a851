package org.ostraca.storage.engine;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.ostraca.base.file.AtomicFiles;

/** File operations that the engines share. */
public final class StoreFiles {
    private StoreFiles() {}

    public static List<Path> list(Path directory) throws IOException {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.toList();
        }
    }

    /** The size of a directory's files. One that vanishes meanwhile counts as empty. */
    public static long size(Path directory) {
        try {
            return list(directory).stream()
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        } catch (IOException e) {
            throw new EngineException("Cannot list " + directory, e);
        }
    }

    /** Deletes a directory of plain files, if it exists. */
    public static void delete(Path directory) throws IOException {
        if (Files.exists(directory)) {
            for (Path file : list(directory)) {
                Files.delete(file);
            }
            Files.delete(directory);
        }
    }

    /** Deletes a directory with all that is below it, if it exists. */
    public static void deleteTree(Path directory) throws IOException {
        if (Files.exists(directory)) {
            try (Stream<Path> files = Files.walk(directory)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
            AtomicFiles.sync(requireNonNull(directory.toAbsolutePath().getParent()));
        }
    }
}

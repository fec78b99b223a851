package org.ostraca.replication.ratis;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.ostraca.base.file.AtomicFiles;

/** Listing and syncing, for files that must survive a power loss. */
final class Directories {
    private Directories() {}

    /** The entries whose names match, in name order; none if the directory is missing. */
    static List<Path> list(Path directory, String regex) throws IOException {
        if (!Files.isDirectory(directory)) {
            return List.of();
        }
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.filter(entry -> entry.getFileName().toString().matches(regex))
                    .sorted()
                    .toList();
        }
    }

    static void syncTree(Path root) throws IOException {
        for (Path entry : list(root, ".*")) {
            syncTree(entry);
        }
        AtomicFiles.sync(root);
    }
}

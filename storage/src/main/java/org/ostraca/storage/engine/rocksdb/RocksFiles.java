package org.ostraca.storage.engine.rocksdb;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.storage.engine.StoreFiles;
import org.rocksdb.DBOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileReader;

/** Looks for damage in the files of a store or a checkpoint, and changes none of them. */
public final class RocksFiles {
    private static final Pattern FILE_NAME = Pattern.compile("\\d+\\.(sst|blob)");

    private RocksFiles() {}

    /** Checks a store that is not open, and returns whether it holds anything. */
    public static boolean verifyStore(Path store, boolean thorough) throws IOException {
        Path live = store.resolve(RocksEngine.LIVE);
        if (tablesIn(live).isEmpty() && !Files.exists(live.resolve("CURRENT"))) {
            return false;
        }
        return !verify(live, thorough).isEmpty();
    }

    public static void verifyCheckpoint(Path checkpoint, boolean thorough) throws IOException {
        // RocksDB takes a description that ends early for one that a crash has cut short.
        if (!verify(checkpoint, thorough).containsAll(tablesIn(checkpoint))) {
            throw new DamagedFileException(manifestOf(checkpoint), "it ends early");
        }
    }

    /** Returns the tables that are in use. */
    private static List<Path> verify(Path directory, boolean thorough) throws IOException {
        Path manifest = manifestOf(directory);
        RocksSettings settings = RocksSettings.shared();
        // A crash can come before a new store has its second family.
        int families = tablesIn(directory).isEmpty() ? 1 : settings.families.size();
        List<Path> tables;
        try (DBOptions options = settings.database(false);
                RocksDB database = RocksDB.openReadOnly(
                        options, directory.toString(), settings.families.subList(0, families), new ArrayList<>())) {
            tables = liveTables(database, directory);
        } catch (RocksDBException e) {
            Matcher named = FILE_NAME.matcher(String.valueOf(e.getMessage()));
            Path suspect = named.find() ? directory.resolve(named.group()) : manifest;
            if (suspect.equals(manifest)) {
                // Not every complaint about a table names it.
                for (Path table : tablesIn(directory)) {
                    verifyTable(table);
                }
            }
            throw new DamagedFileException(suspect, String.valueOf(e.getMessage()));
        }
        for (Path table : tables) {
            if (thorough || !Files.exists(table)) {
                verifyTable(table);
            }
        }
        return tables;
    }

    private static Path manifestOf(Path directory) throws IOException {
        Path pointer = directory.resolve("CURRENT");
        String name = new String(DamagedFileException.read(pointer), ISO_8859_1);
        if (!name.matches("MANIFEST-\\d+\n")) {
            throw new DamagedFileException(pointer, "it names no manifest");
        }
        Path manifest = directory.resolve(name.strip());
        if (!Files.exists(manifest)) {
            throw new DamagedFileException(pointer, "it names " + manifest + ", which is missing");
        }
        return manifest;
    }

    static List<Path> liveTables(RocksDB database, Path directory) throws RocksDBException {
        return database.getLiveFiles(false).files.stream()
                .map(name -> directory.resolve(name.substring(name.lastIndexOf('/') + 1)))
                .filter(RocksStore::isTable)
                .toList();
    }

    static List<Path> tablesIn(Path directory) throws IOException {
        return Files.isDirectory(directory)
                ? StoreFiles.list(directory).stream()
                        .filter(RocksStore::isTable)
                        .toList()
                : List.of();
    }

    /** Reads all of it. */
    static void verifyTable(Path table) throws IOException {
        if (!Files.exists(table)) {
            throw DamagedFileException.missing(table);
        }
        if (table.toString().endsWith(".blob")) {
            BlobFile.verify(table);
            return;
        }
        try (Options options = new Options();
                SstFileReader reader = new SstFileReader(options)) {
            reader.open(table.toString());
            reader.verifyChecksum();
        } catch (RocksDBException e) {
            throw new DamagedFileException(table, String.valueOf(e.getMessage()));
        }
    }
}

package org.ostraca.shard;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Locale;
import java.util.Properties;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.ostraca.replication.ReplicationHost;
import org.ostraca.storage.engine.EngineKind;
import org.ostraca.storage.engine.StoreFiles;
import org.ostraca.wire.error.ErrorCode;

/** A node's data folder: locked while the node runs, and marked with the format and the node that it belongs to. */
public final class DataFolder implements AutoCloseable {
    /** Raised whenever a release stores something that the one before cannot read. */
    public static final int FORMAT = 2;

    private static final String IDENTITY_FILE = "ostraca.properties";
    private static final String LOCK_FILE = "ostraca.lock";
    private static final String CLUSTER_FILE = "cluster.id";
    private static final String DELETING = ".deleting";
    private static final String LOGS = "raft";
    private static final String SHARDS = "shards";

    private final Path path;
    private final FileChannel lock;
    private final Identity identity;
    private volatile @Nullable String cluster;

    /**
     * What never changes in a folder.
     *
     * @param address the node's membership address, which the other nodes have recorded
     */
    public record Identity(String nodeId, EngineKind engine, String address) {}

    private DataFolder(Path path, FileChannel lock, Identity identity) throws IOException {
        cluster = Files.exists(path.resolve(CLUSTER_FILE))
                ? Files.readString(path.resolve(CLUSTER_FILE)).strip()
                : null;
        this.path = path;
        this.lock = lock;
        this.identity = identity;
    }

    /**
     * Opens or creates a folder. One that cannot be used is left as it was.
     *
     * @param engine null for the one that the folder has, or RocksDB in a new folder
     * @throws IOException with a message for the operator
     */
    public static DataFolder open(Path path, @Nullable EngineKind engine, String address) throws IOException {
        check(path, read(path), engine, address);
        Files.createDirectories(path);
        FileChannel lock =
                FileChannel.open(path.resolve(LOCK_FILE), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        try {
            if (lock.tryLock() == null) {
                throw new OverlappingFileLockException();
            }
            // Another process may have made the folder between the first look and the lock.
            Identity identity = check(path, read(path), engine, address);
            if (identity == null) {
                identity = new Identity(
                        UUID.randomUUID().toString(), engine == null ? EngineKind.ROCKSDB : engine, address);
            }
            write(path, identity);
            return new DataFolder(path, lock, identity);
        } catch (OverlappingFileLockException e) {
            lock.close();
            throw new IOException("The data folder " + path + " is locked by another Ostraca process", e);
        } catch (IOException e) {
            lock.close();
            throw e;
        }
    }

    private static @Nullable Identity read(Path path) throws IOException {
        if (Files.exists(path) && !Files.isDirectory(path)) {
            throw new IOException("The data folder " + path + " is a file, not a folder");
        }
        Path file = path.resolve(IDENTITY_FILE);
        if (!Files.exists(file)) {
            if (Files.exists(path.resolve(LOGS)) || Files.exists(path.resolve(SHARDS))) {
                throw new IOException("The data folder " + path + " is damaged: it has data but no " + IDENTITY_FILE);
            }
            return null;
        }
        Properties properties = new Properties();
        try (InputStream in = Files.newInputStream(file)) {
            properties.load(in);
            int format = Integer.parseInt(required(properties, "format"));
            if (format > FORMAT) {
                throw new IOException("The data folder " + path + " was written by a newer Ostraca, in format " + format
                        + ". This one reads up to format " + FORMAT + ": upgrade it");
            }
            return new Identity(
                    required(properties, "node"),
                    EngineKind.valueOf(required(properties, "engine")),
                    required(properties, "address"));
        } catch (IllegalArgumentException e) {
            throw new IOException(file + " is damaged: " + e.getMessage(), e);
        }
    }

    private static String required(Properties properties, String name) {
        String value = properties.getProperty(name);
        if (value == null) {
            throw new IllegalArgumentException("it has no '" + name + "'");
        }
        return value.strip();
    }

    private static @Nullable Identity check(
            Path path, @Nullable Identity found, @Nullable EngineKind engine, String address) throws IOException {
        if (found != null && engine != null && found.engine != engine) {
            throw new IOException("The data folder " + path + " was made with --engine "
                    + found.engine.name().toLowerCase(Locale.ROOT) + ", and its engine cannot change");
        }
        if (found != null && !found.address.equals(address)) {
            throw new IOException("The data folder " + path + " belongs to the node at '" + found.address + "', not '"
                    + address + "': start it with the command and the address that made it");
        }
        return found;
    }

    private static void write(Path path, Identity identity) throws IOException {
        Properties properties = new Properties();
        properties.setProperty("format", Integer.toString(FORMAT));
        properties.setProperty("node", identity.nodeId);
        properties.setProperty("engine", identity.engine.name());
        properties.setProperty("address", identity.address);
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        properties.store(text, "Ostraca data folder. Do not edit.");
        StoreFiles.writeAtomically(path.resolve(IDENTITY_FILE), text.toString(StandardCharsets.ISO_8859_1));
    }

    public Identity identity() {
        return identity;
    }

    public Path path() {
        return path;
    }

    boolean isInCluster() {
        return cluster != null;
    }

    /** Ties a new folder to its cluster. Another cluster would take its replicas for leftovers, and is refused. */
    synchronized void join(UUID clusterId) {
        if (cluster == null) {
            mark(CLUSTER_FILE, clusterId + "\n");
            cluster = clusterId.toString();
        }
        if (!clusterId.toString().equals(cluster)) {
            throw ErrorCode.ILLEGAL_OPERATION.error("The data folder " + path + " belongs to another cluster");
        }
    }

    /** Deletes a replica that is closed. A mark comes first, so that half of one is never opened after a crash. */
    void delete(String group) {
        mark(group + DELETING, "");
        finishDeletions();
    }

    void finishDeletions() {
        try {
            for (Path mark : StoreFiles.list(path)) {
                String name = String.valueOf(mark.getFileName());
                if (name.endsWith(DELETING)) {
                    String group = name.substring(0, name.length() - DELETING.length());
                    ReplicationHost.erase(logs(), group);
                    StoreFiles.deleteTree(shard(group));
                    Files.delete(mark);
                    StoreFiles.sync(path);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void mark(String file, String text) {
        try {
            StoreFiles.writeAtomically(path.resolve(file), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Path logs() {
        return path.resolve(LOGS);
    }

    Path shard(String name) {
        return path.resolve(SHARDS).resolve(name);
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}

package org.ostraca.shard;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.index.vector.HeapFolder;
import org.ostraca.index.vector.MappedFolder;
import org.ostraca.index.vector.VectorFolder;
import org.ostraca.replication.RaftPort;
import org.ostraca.replication.Replication;
import org.ostraca.replication.ReplicationOptions;
import org.ostraca.replication.StoredLog;
import org.ostraca.replication.ratis.GroupFiles;
import org.ostraca.replication.ratis.RatisHost;
import org.ostraca.shard.Disk.Standing;
import org.ostraca.shard.layout.DiskSpace;
import org.ostraca.storage.EngineKind;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.StoreFiles;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's data folder: locked while the node runs, and marked with the format and the node that it belongs to. */
public final class DataFolder implements Disk, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DataFolder.class);

    /** Raised whenever a release stores something that the one before cannot read. */
    public static final int FORMAT = 2;

    /** An upgrade writes a few small files for each replica, and fills the holes in a MapDB file. */
    private static final long UPGRADE_BYTES_PER_REPLICA = 4 * 1024 * 1024;

    private static final String LOCK_FILE = "ostraca.lock";
    private static final String DELETING = ".deleting";
    private static final String LOGS = "raft";
    private static final String SHARDS = "shards";

    private final Path path;
    private final FileChannel lock;
    private final String address;
    private volatile IdentityFile recorded;
    private volatile @Nullable DamagedFileException identityDamage;

    /**
     * Whose a folder is. Only the address ever changes.
     *
     * @param address where the node was last started
     */
    public record Identity(String nodeId, EngineKind engine, String address) {}

    /** With damage, the contents are those of the copy. */
    private record Found(IdentityFile contents, @Nullable DamagedFileException damage) {}

    private DataFolder(Path path, FileChannel lock, Found found, String address) {
        this.address = address;
        this.path = path;
        this.lock = lock;
        recorded = found.contents;
        identityDamage = found.damage;
    }

    /**
     * Locks a folder and changes nothing in it, or creates one.
     *
     * @param engine null for the one that the folder has, or RocksDB in a new folder
     * @throws IOException with a message for the operator
     */
    public static DataFolder open(Path path, @Nullable EngineKind engine, String address) throws IOException {
        check(path, read(path), engine);
        Files.createDirectories(path);
        FileChannel lock =
                FileChannel.open(path.resolve(LOCK_FILE), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        try {
            if (lock.tryLock() == null) {
                throw new OverlappingFileLockException();
            }
            // Another process may have made the folder between the first look and the lock.
            Found found = check(path, read(path), engine);
            if (found == null) {
                Identity identity = new Identity(
                        UUID.randomUUID().toString(), engine == null ? EngineKind.ROCKSDB : engine, address);
                found = new Found(new IdentityFile(FORMAT, identity, "", Map.of()).write(path), null);
            }
            return new DataFolder(path, lock, found, address);
        } catch (OverlappingFileLockException e) {
            lock.close();
            throw new IOException("The data folder " + path + " is locked by another Ostraca process", e);
        } catch (IOException e) {
            lock.close();
            throw e;
        }
    }

    /** Locks a folder that exists, whichever node it belongs to. */
    static DataFolder openExisting(Path path) throws IOException {
        Found found = read(path);
        if (found == null) {
            throw new IOException(path + " is no data folder: it has no " + IdentityFile.NAME);
        }
        return open(path, null, found.contents.identity().address());
    }

    private static @Nullable Found read(Path path) throws IOException {
        if (Files.exists(path) && !Files.isDirectory(path)) {
            throw new IOException("The data folder " + path + " is a file, not a folder");
        }
        if (Stream.of(IdentityFile.NAME, IdentityFile.COPY, LOGS, SHARDS)
                .noneMatch(name -> Files.exists(path.resolve(name)))) {
            return null;
        }
        try {
            return new Found(IdentityFile.read(path.resolve(IdentityFile.NAME)), null);
        } catch (DamagedFileException damage) {
            try {
                return new Found(IdentityFile.read(path.resolve(IdentityFile.COPY)), damage);
            } catch (DamagedFileException alsoDamaged) {
                throw new IOException(
                        damage.getMessage() + ", and " + IdentityFile.COPY + " cannot stand in for it. Nothing was"
                                + " changed. Put the file back from a copy of the folder, or start on an empty folder:"
                                + " replicas that have peers are rebuilt there, and 'ostraca restore' loads a backup",
                        alsoDamaged);
            }
        }
    }

    private static @Nullable Found check(Path path, @Nullable Found found, @Nullable EngineKind engine)
            throws IOException {
        Identity identity = found == null ? null : found.contents.identity();
        if (identity != null && engine != null && identity.engine != engine) {
            throw new IOException("The data folder " + path + " was made with --engine "
                    + identity.engine.name().toLowerCase(Locale.ROOT) + ", and its engine cannot change");
        }

        return found;
    }

    public Identity identity() {
        return recorded.identity();
    }

    public Path path() {
        return path;
    }

    /** Why the folder's identity had to be read from its copy, until {@link #adopt} has mended that. */
    @Nullable
    DamagedFileException identityDamage() {
        return identityDamage;
    }

    /**
     * The replicas that the folder lists or has files of. It changes nothing.
     *
     * @param networked whether a replica may have peers, if nothing else tells
     */
    NavigableMap<String, Standing> findReplicas(boolean networked) throws IOException {
        List<String> stores = namesIn(path.resolve(SHARDS));
        List<String> groups = new ArrayList<>(stores);
        groups.addAll(GroupFiles.groups(logs(), List.of(ReplicaGroup.CATALOG)));
        NavigableMap<String, Standing> found = new TreeMap<>(recorded.replicas());
        for (String group : groups) {
            if (!found.containsKey(group) && group.matches(ReplicaGroup.CATALOG + "|shard-\\d+")) {
                Boolean lone = log(group).isLone();
                // Format 1 listed none. Since then, only a crash while it was being made leaves one off the list.
                Standing withPeers = recorded.format() == 1 ? Standing.SHARED : Standing.JOINING;
                found.put(group, (lone == null ? !networked : lone) ? Standing.LONE : withPeers);
            }
        }
        beingDeleted().forEach(found::remove);
        return found;
    }

    /** Whether it holds the catalog, and no replica that has peers. It changes nothing. */
    public boolean isSelfContained() throws IOException {
        Map<String, Standing> replicas = findReplicas(true);
        return replicas.containsKey(ReplicaGroup.CATALOG)
                && replicas.values().stream().allMatch(Standing.LONE::equals);
    }

    /** Makes the first change to a folder that has been checked: it lists its replicas, in the present format. */
    synchronized void adopt(Map<String, Standing> replicas) throws IOException {
        long needed = UPGRADE_BYTES_PER_REPLICA * Math.max(1, replicas.size());
        long free = space().freeBytes();
        if (recorded.format() < FORMAT && free < needed) {
            throw new IOException("Upgrading the data folder " + path + " to format " + FORMAT + " needs "
                    + (needed >> 20) + " MB of free space, and its disk has " + (free >> 20)
                    + " MB. Nothing was changed");
        }
        recorded = new IdentityFile(
                        FORMAT,
                        new Identity(identity().nodeId, identity().engine, address),
                        recorded.cluster(),
                        Map.copyOf(replicas))
                .write(path);
        identityDamage = null;
        finishDeletions();
    }

    @Override
    public boolean isDurable() {
        return identity().engine() != EngineKind.MEMORY;
    }

    @Override
    public Disk.Contents mount(boolean networked) throws IOException {
        FolderCheck check = FolderCheck.of(this, networked);
        check.refuseIfLoneAndDamaged();
        DamagedFileException identity = identityDamage;
        if (identity != null) {
            LOG.error("{}. It is written anew from its copy", identity.getMessage());
        }
        adopt(check.replicas());
        return new Disk.Contents(
                check.replicas().navigableKeySet(),
                check.damaged().values().stream()
                        .collect(Collectors.toMap(ReplicaCheck::group, ReplicaCheck::describeDamage)));
    }

    @Override
    public @Nullable String findDamage(String group) throws IOException {
        ReplicaCheck check = ReplicaCheck.of(this, group, true);
        return check.isDamaged() ? check.describeDamage() : null;
    }

    @Override
    public void verifyCheckpoint(String group, Path checkpoint) throws IOException {
        ReplicaCheck.verifyCheckpoint(this, group, checkpoint, true);
    }

    @Override
    public String refusal(String damage, String loss) {
        return FolderCheck.refusal(this, damage, loss);
    }

    @Override
    public Engine openStore(String shard) {
        return identity().engine().open(shard(shard));
    }

    @Override
    public VectorFolder openVectors(String shard) {
        return isDurable() ? new MappedFolder(shard(shard).resolve("vectors")) : new HeapFolder();
    }

    @Override
    public DiskSpace space() {
        File folder = path.toFile();
        long total = folder.getTotalSpace();
        return new DiskSpace(total, total - folder.getFreeSpace(), folder.getUsableSpace());
    }

    /** Ratis, with its logs in this folder. With no port, the node shares no group with another. */
    public Replication replication(@Nullable RaftPort port) {
        return RatisHost.replication(
                new ReplicationOptions(identity().nodeId(), logs(), port, isDurable(), ShardNode.CEILING_LEAD));
    }

    @Override
    public @Nullable Standing standing(String group) {
        return recorded.replicas().get(group);
    }

    @Override
    public synchronized void setStanding(String group, @Nullable Standing standing) {
        if (standing != standing(group)) {
            record(recorded.with(group, standing));
        }
    }

    private void record(IdentityFile changed) {
        try {
            recorded = changed.write(path);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String cluster() {
        return recorded.cluster();
    }

    @Override
    public synchronized void join(UUID clusterId) {
        if (!isInCluster()) {
            record(recorded.inCluster(clusterId.toString()));
        }
        if (!clusterId.toString().equals(recorded.cluster())) {
            throw ErrorCode.ILLEGAL_OPERATION.error("The data folder " + path + " belongs to another cluster");
        }
    }

    /** A mark comes first, so that the next start finishes it. */
    @Override
    public void delete(String group) throws IOException {
        AtomicFiles.write(path.resolve(group + DELETING), "");
        finishDeletions();
    }

    @Override
    public void finishDeletions() throws IOException {
        for (String group : beingDeleted()) {
            erase(group);
            setStanding(group, null);
            Files.delete(path.resolve(group + DELETING));
            AtomicFiles.sync(path);
        }
    }

    @Override
    public void erase(String group) throws IOException {
        log(group).erase();
        StoreFiles.deleteTree(shard(group));
    }

    private List<String> beingDeleted() throws IOException {
        return namesIn(path).stream()
                .filter(name -> name.endsWith(DELETING))
                .map(name -> name.substring(0, name.length() - DELETING.length()))
                .toList();
    }

    private static List<String> namesIn(Path directory) throws IOException {
        return Files.isDirectory(directory)
                ? StoreFiles.list(directory).stream()
                        .map(entry -> String.valueOf(entry.getFileName()))
                        .toList()
                : List.of();
    }

    Path logs() {
        return path.resolve(LOGS);
    }

    StoredLog log(String group) {
        return new GroupFiles(logs(), group);
    }

    Path shard(String name) {
        return path.resolve(SHARDS).resolve(name);
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}

package org.ostraca.simulation.replica;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.base.name.Peer;
import org.ostraca.index.vector.VectorFolder;
import org.ostraca.replication.Generations;
import org.ostraca.shard.Disk;
import org.ostraca.shard.Disk.Standing;
import org.ostraca.shard.layout.DiskSpace;
import org.ostraca.simulation.network.Machine;
import org.ostraca.storage.engine.Engine;

/** A node's disk, which outlives its processes. It takes for granted that the real files' checksums find all damage. */
public final class SimulatedDisk implements Disk {
    public static final long TOTAL_BYTES = 100L << 30;

    private static final String DAMAGE = "A sector does not match its checksum";

    private final Machine machine;
    private final Checkpoints checkpoints;
    private final long usualSyncNanos;
    private final NavigableMap<String, ReplicaFiles> replicas = new TreeMap<>();
    private final Map<String, Standing> standings = new HashMap<>();
    private @Nullable UUID cluster;
    private long freeBytes = TOTAL_BYTES;
    private long extraSyncNanos;

    public SimulatedDisk(Machine machine, Checkpoints checkpoints, long usualSyncNanos) {
        this.machine = machine;
        this.checkpoints = checkpoints;
        this.usualSyncNanos = usualSyncNanos;
    }

    public void losePower() {
        replicas.values().forEach(files -> files.losePower(machine.process().chance()));
    }

    public void setFreeBytes(long bytes) {
        freeBytes = bytes;
    }

    public void slowDown(long nanos) {
        extraSyncNanos = nanos;
    }

    public void damage(String group) {
        files(group).damaged = true;
    }

    /** Whether its log of the group lacks something that the other disk's has. */
    public boolean isBehind(SimulatedDisk other, String group) {
        return logOf(group).isBehind(other.logOf(group));
    }

    /** Makes the replica the only member of a new generation, with all of its log. */
    public void recover(String group, Peer self, long nowMillis) {
        RaftLog log = logOf(group);
        log.term = Generations.firstTermAfter(log.term, nowMillis);
        log.append(new RaftLog.Entry(log.term, null, new Members(log.last() + 1, List.of(self), List.of())));
        log.sync();
        standings.put(group, Disk.Standing.LONE);
    }

    private RaftLog logOf(String group) {
        return requireNonNull(files(group).log);
    }

    /** The groups of which it has a replica. */
    public List<String> groups() {
        return List.copyOf(replicas.keySet());
    }

    ReplicaFiles files(String group) {
        return replicas.computeIfAbsent(group, first -> new ReplicaFiles());
    }

    long syncNanos() {
        return (long) ((usualSyncNanos + extraSyncNanos)
                * (0.5 + machine.process().random().nextDouble()));
    }

    boolean isFull() {
        return freeBytes == 0;
    }

    @Override
    public boolean isDurable() {
        return true;
    }

    @Override
    public Disk.Contents mount(boolean networked) {
        return new Disk.Contents(
                new TreeSet<>(replicas.keySet()),
                replicas.keySet().stream()
                        .filter(group -> findDamage(group) != null)
                        .collect(Collectors.toMap(group -> group, group -> DAMAGE)));
    }

    @Override
    public @Nullable String findDamage(String group) {
        return files(group).damaged ? DAMAGE : null;
    }

    @Override
    public void verifyCheckpoint(String group, Path checkpoint) throws IOException {
        if (files(group).damaged) {
            throw new DamagedFileException(checkpoint, DAMAGE);
        }
    }

    @Override
    public String refusal(String damage, String loss) {
        return damage + ", and " + loss;
    }

    @Override
    public Engine openStore(String shard) {
        return new SimulatedEngine(files(shard), checkpoints, machine.process());
    }

    @Override
    public VectorFolder openVectors(String shard) {
        return files(shard).vectors;
    }

    @Override
    public DiskSpace space() {
        return new DiskSpace(TOTAL_BYTES, TOTAL_BYTES - freeBytes, freeBytes);
    }

    @Override
    public @Nullable Standing standing(String group) {
        return standings.get(group);
    }

    @Override
    public void setStanding(String group, @Nullable Standing standing) {
        standings.compute(group, (name, before) -> standing);
    }

    @Override
    public String cluster() {
        return Objects.toString(cluster, "");
    }

    @Override
    public void join(UUID clusterId) {
        cluster = requireNonNullElse(cluster, clusterId);
        if (!cluster.equals(clusterId)) {
            machine.process().trace().anomaly("A second cluster has formed");
        }
    }

    @Override
    public void delete(String group) {
        replicas.remove(group);
        standings.remove(group);
    }

    @Override
    public void finishDeletions() {}

    @Override
    public void erase(String group) {
        replicas.put(group, new ReplicaFiles());
    }
}

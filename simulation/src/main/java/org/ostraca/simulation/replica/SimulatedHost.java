package org.ostraca.simulation.replica;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Peer;
import org.ostraca.replication.Replica;
import org.ostraca.replication.ReplicatedState;
import org.ostraca.replication.Replication;
import org.ostraca.replication.ReplicationHost;
import org.ostraca.replication.Surroundings;

/** The replicas of one life of one node. */
public final class SimulatedHost implements Replication, ReplicationHost {
    private final Groups groups;
    private final Peer self;
    private final SimulatedDisk disk;
    private final Map<String, SimulatedReplica> replicas = new TreeMap<>();
    private @Nullable Function<String, ReplicatedState> states;

    public SimulatedHost(Groups groups, Peer self, SimulatedDisk disk) {
        this.groups = groups;
        this.self = self;
        this.disk = disk;
    }

    @Override
    public boolean isNetworked() {
        return true;
    }

    @Override
    public ReplicationHost start(Function<String, ReplicatedState> newState, Surroundings surroundings) {
        states = newState;
        return this;
    }

    @Override
    public Replica host(String group, List<Peer> peers) {
        ReplicaFiles files = disk.files(group);
        files.log = requireNonNullElse(files.log, new RaftLog(peers));
        return open(group);
    }

    @Override
    public Replica open(String group) {
        return replicas.computeIfAbsent(
                group,
                first -> new SimulatedReplica(
                        groups, group, self, disk, requireNonNull(states).apply(group)));
    }

    @Override
    public @Nullable Replica replica(String group) {
        return replicas.get(group);
    }

    @Override
    public void release(String group) {
        SimulatedReplica replica = replicas.remove(group);
        if (replica != null) {
            replica.close();
        }
    }

    @Override
    public void close() {
        List.copyOf(replicas.keySet()).forEach(this::release);
    }
}

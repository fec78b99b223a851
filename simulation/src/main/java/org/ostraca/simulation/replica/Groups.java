package org.ostraca.simulation.replica;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Peer;
import org.ostraca.simulation.kernel.Chance;
import org.ostraca.simulation.network.Machine;
import org.ostraca.simulation.network.Network;
import org.ostraca.storage.engine.Engine;

/** Every open replica of a run. Replicas find each other here, and checks look at them. */
public final class Groups {
    final Network network;
    final Checkpoints checkpoints;
    final int entriesPerCheckpoint;

    private final Map<String, Map<String, SimulatedReplica>> open = new TreeMap<>();

    public Groups(Network network, Checkpoints checkpoints, int entriesPerCheckpoint) {
        this.network = network;
        this.checkpoints = checkpoints;
        this.entriesPerCheckpoint = entriesPerCheckpoint;
    }

    void add(SimulatedReplica replica) {
        open.computeIfAbsent(replica.group, first -> new TreeMap<>()).put(replica.self.id(), replica);
    }

    /** Null unless it runs. */
    @Nullable
    SimulatedReplica find(String group, Peer peer) {
        SimulatedReplica replica = open.getOrDefault(group, Map.of()).get(peer.id());
        return replica == null || replica.hasStopped() ? null : replica;
    }

    /** The groups that have a running replica. */
    public List<String> names() {
        return open.keySet().stream().filter(group -> !running(group).isEmpty()).toList();
    }

    List<SimulatedReplica> running(String group) {
        return open.getOrDefault(group, Map.of()).values().stream()
                .filter(replica -> !replica.hasStopped())
                .toList();
    }

    /** Has the group's replicas stand for election in a random order, until one wins. */
    public void forceElection(String group, Chance chance) {
        List<SimulatedReplica> candidates = new ArrayList<>(running(group));
        candidates.removeIf(candidate -> candidate.leader != null || candidate.process.isPaused());
        Collections.shuffle(candidates, chance.random());
        for (SimulatedReplica candidate : candidates) {
            Election.hold(candidate, true);
            if (candidate.leader != null) {
                return;
            }
        }
    }

    /** The machine of a replica that believes that it leads the group. */
    public Optional<Machine> leaderOf(String group) {
        return running(group).stream()
                .filter(replica -> replica.leader != null)
                .map(replica -> replica.machine)
                .findFirst();
    }

    /** The group's members, if it has one leader, no change under way, and every member in good order. Otherwise none. */
    List<SimulatedReplica> wholeGroup(String group) {
        List<SimulatedReplica> leaders = running(group).stream()
                .filter(replica -> replica.leader != null)
                .toList();
        if (leaders.size() != 1 || requireNonNull(leaders.get(0).leader).isChanging()) {
            return List.of();
        }
        List<Peer> peers = leaders.get(0).peers();
        List<SimulatedReplica> members = running(group).stream()
                .filter(replica -> peers.contains(replica.self) && replica.isInGoodOrder())
                .toList();
        return members.size() == peers.size() ? members : List.of();
    }

    /** How many members the group has, or zero unless it is whole. */
    public int wholeSize(String group) {
        return wholeGroup(group).size();
    }

    /** The stores of a shard's members, not to be changed, if it is whole and all have applied the same. Otherwise none. */
    public List<Engine> settledStores(String shard) {
        List<SimulatedReplica> members = wholeGroup(shard);
        return members.stream().map(SimulatedReplica::applied).distinct().count() == 1
                ? members.stream().map(SimulatedReplica::copyOfStore).toList()
                : List.of();
    }
}

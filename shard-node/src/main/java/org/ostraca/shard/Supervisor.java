package org.ostraca.shard;

import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.name.Peer;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.replication.Replica;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Closes a replica whose log or store has failed, and opens it again once the disk has room and its files prove intact.
 * One that proves damaged waits for the catalog's leader to have it rebuilt.
 */
final class Supervisor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Supervisor.class);
    private static final long PERIOD_MILLIS = 500;

    private static final long MAX_PAUSE_MILLIS = 30_000;

    /** With less, a replica would fail again at once. */
    private static final long ROOM_BYTES = 16 * 1024 * 1024;

    private static final Comparator<NodeRequest.Pair> BY_LOG =
            Comparator.comparingLong(NodeRequest.Pair::lastTerm).thenComparingLong(NodeRequest.Pair::lastIndex);

    private final String nodeId;
    private final Disk disk;
    private final Replicas replicas;
    private final Neighbours neighbours;
    private final ProcessContext process;
    private final SerialThread thread;

    /** By group, so that a failure that keeps coming back does not have all files read without a pause. */
    private final Map<String, Attempt> attempts = new HashMap<>();

    private record Attempt(Deadline since, long pauseMillis) {}

    Supervisor(String nodeId, Disk disk, Replicas replicas, Neighbours neighbours, ProcessContext process) {
        this.neighbours = neighbours;
        this.nodeId = nodeId;
        this.disk = disk;
        thread = process.env().newThread("supervisor");
        this.replicas = replicas;
        this.process = process;
    }

    void start() {
        thread.every(Duration.ofMillis(PERIOD_MILLIS), () -> replicas.groups().forEach(this::supervise));
    }

    /** Closes the replicas whose groups were recovered without them, and notes which ones were recovered here. */
    void checkGenerations() {
        replicas.groups().forEach(this::checkGeneration);
    }

    private void checkGeneration(String group) {
        long own = replicas.generation(group);
        neighbours.learn(new NodeRequest.Generation(group, own));
        if (own < neighbours.generation(group) && replicas.replica(group) != null) {
            replicas.supersede(group, neighbours.generation(group));
        }
    }

    private void supervise(String group) {
        try {
            checkGeneration(group);
            Replica replica = replicas.replica(group);
            Replicas.Outage outage = replicas.outage(group);
            if (replica != null) {
                watch(group, replica);
            } else if (outage != null && !outage.damaged()) {
                resume(group);
            } else if (outage != null && !replicas.isLone(group) && disk.standing(group) != Disk.Standing.SUPERSEDED) {
                rebuildFromOnlyPeer(group);
            }
        } catch (IOException | RuntimeException e) {
            LOG.warn("The replica of {} cannot go on yet: {}", group, Replicas.reasonOf(e));
        }
    }

    /** A lone replica whose store fails a read stays open, since it can still serve the rest. */
    private void watch(String group, Replica replica) {
        Throwable failure = replicas.failure(group);
        ShardReplica shard = replicas.shard(group);
        if (failure != null && (replica.hasStopped() || !replicas.isLone(group))) {
            LOG.error("Closing the replica of {} until its files are checked: {}", group, Replicas.reasonOf(failure));
            replicas.suspend(group, Replicas.reasonOf(failure));
        } else if (!replica.hasStopped()) {
            replicas.recordStanding(group);
        } else if (shard == null || !shard.retire()) {
            // Most likely it is no longer a member, and will be deleted. Its cursors have ended.
            replicas.suspend(group, "It has left its group");
        }
    }

    private void resume(String group) throws IOException {
        Attempt last = attempts.get(group);
        if (disk.space().freeBytes() < ROOM_BYTES || (last != null && last.since.elapsedMillis() < last.pauseMillis)) {
            return;
        }
        boolean again = last != null && last.since.elapsedMillis() < 2 * MAX_PAUSE_MILLIS;
        long pause = last != null && again ? Math.min(MAX_PAUSE_MILLIS, 2 * last.pauseMillis) : PERIOD_MILLIS;
        try {
            replicas.resume(group);
        } finally {
            attempts.put(group, new Attempt(new Deadline(process.env(), 0), pause));
        }
    }

    /**
     * A group of two has no leader without this replica, so nobody can take it out of the group first. Nor is that
     * needed: nothing commits without both, so the other has it all, and wins the election against an empty log.
     */
    private void rebuildFromOnlyPeer(String group) {
        peersAfterEmptying(nodeId, neighbours.askAll(group, new NodeRequest.InspectPair()))
                .ifPresent(peers -> replicas.rebuild(group, null, peers));
    }

    /**
     * While a third is being added, the damaged one may have logged the end of the change, and then committed entries
     * with the third alone. A replica votes only for its peers, so the empty one gets whichever has the later log as its
     * only one. A third that has seen the change end needs no such vote.
     */
    static Optional<List<Peer>> peersAfterEmptying(String nodeId, List<NodeRequest.Pair> answers) {
        for (NodeRequest.Pair pair : answers) {
            List<NodeRequest.Pair> joining = answers.stream()
                    .filter(other -> other.waiting() && new Peer(other.nodeId(), "").isAmong(pair.joining()))
                    .toList();
            if (new Peer(nodeId, "").isAmong(pair.members())
                    && joining.size() == pair.joining().size()) {
                String latest = joining.stream()
                        .reduce(pair, BinaryOperator.maxBy(BY_LOG))
                        .nodeId();
                return Optional.of(Stream.concat(pair.members().stream(), pair.joining().stream())
                        .filter(peer -> peer.id().equals(nodeId) || peer.id().equals(latest))
                        .toList());
            }
        }
        return Optional.empty();
    }

    @Override
    public void close() {
        thread.stop();
    }
}

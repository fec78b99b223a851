package org.ostraca.shard;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.base.name.Peer;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.coordinator.CatalogReplica;
import org.ostraca.link.Done;
import org.ostraca.replication.Generations;
import org.ostraca.replication.LogEnd;
import org.ostraca.replication.Position;
import org.ostraca.replication.Replica;
import org.ostraca.replication.ReplicatedState;
import org.ostraca.replication.Replication;
import org.ostraca.replication.ReplicationHost;
import org.ostraca.replication.Surroundings;
import org.ostraca.replication.Voters;
import org.ostraca.shard.Disk.Standing;
import org.ostraca.shard.read.ReadPoints;
import org.ostraca.storage.engine.Engine;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The replicas on one node. Each is either open, with its state and its log, or has an {@link Outage} and takes no part
 * in its group. Opening, closing and deleting one block.
 */
final class Replicas implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Replicas.class);

    private static final Outage SUPERSEDED = new Outage("Its group was recovered without it", true);

    private final String nodeId;
    private final Disk disk;
    private final NodeServices services;
    private final Supplier<CatalogReplica> newCatalog;
    private final Map<String, ShardReplica> shards = new ConcurrentHashMap<>();
    private final Map<String, Long> instances = new ConcurrentHashMap<>();
    private final Map<String, Outage> outages = new ConcurrentHashMap<>();
    private final ReplicationHost host;
    private volatile CatalogReplica catalog;

    /** Why a replica is closed. A damaged one is never opened again, and any other is once its disk has room. */
    record Outage(String reason, boolean damaged) {}

    /** Throws, and leaves the disk as it was, if a replica that has no peers is damaged. */
    Replicas(
            String nodeId,
            Replication replication,
            Surroundings surroundings,
            NodeServices services,
            Supplier<CatalogReplica> newCatalog) {
        this.nodeId = nodeId;
        disk = services.disk();
        this.services = services;
        this.newCatalog = newCatalog;
        catalog = newCatalog.get();
        Disk.Contents contents = mount(replication.isNetworked());
        host = replication.start(this::stateOf, surroundings);
        try {
            contents.groups()
                    .forEach(group -> openAtStart(group, contents.damage().get(group)));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private Disk.Contents mount(boolean networked) {
        try {
            return disk.mount(networked);
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    private void openAtStart(String group, @Nullable String found) {
        instances.put(group, services.env().random().nextLong());
        if (disk.standing(group) == Standing.SUPERSEDED) {
            outages.put(group, SUPERSEDED);
            return;
        }
        if (found != null) {
            markDamaged(group, found);
            return;
        }
        try {
            host.open(group);
        } catch (RuntimeException e) {
            if (!(e.getCause() instanceof DamagedFileException damage)) {
                markIfDamaged(group, e);
                return;
            }
            if (isLone(group)) {
                throw new UncheckedIOException(
                        disk.refusal(damage.getMessage(), "the store is kept, and what followed is lost"), damage);
            }
            release(group);
            markDamaged(group, damage.getMessage());
        }
    }

    /** The tables of a replica that has peers are not read beforehand, so opening it may be what meets their damage. */
    private void markIfDamaged(String group, RuntimeException failure) {
        release(group);
        try {
            String damage = disk.findDamage(group);
            if (damage != null && !isLone(group)) {
                markDamaged(group, damage);
                return;
            }
        } catch (IOException e) {
            failure.addSuppressed(e);
        }
        throw failure;
    }

    private void markDamaged(String group, String damage) {
        outages.put(group, new Outage(damage, true));
        LOG.error(
                isLone(group)
                        ? "{}. No other replica has {}, so it stays closed. A restart of this node says how to go on"
                        : "{}. The replica of {} does not vote, and will be rebuilt from the others",
                damage,
                group);
    }

    private ReplicatedState stateOf(String group) {
        if (group.equals(ReplicaGroup.CATALOG)) {
            return catalog;
        }
        return shards.computeIfAbsent(group, this::openShard);
    }

    private ShardReplica openShard(String name) {
        Engine engine = disk.openStore(name);
        try {
            return new ShardReplica(name, engine, services, () -> isLone(name));
        } catch (RuntimeException e) {
            try (engine) {
                throw e;
            }
        }
    }

    CatalogReplica catalog() {
        return catalog;
    }

    @Nullable
    ShardReplica shard(String name) {
        return shards.get(name);
    }

    Map<String, ShardReplica> shards() {
        return shards;
    }

    /** Null unless it is open. */
    @Nullable
    Replica replica(String group) {
        return host.replica(group);
    }

    Set<String> groups() {
        return instances.keySet();
    }

    @Nullable
    Outage outage(String group) {
        return outages.get(group);
    }

    boolean isLone(String group) {
        return disk.standing(group) == Standing.LONE;
    }

    boolean isLeading(String group) {
        ShardReplica shard = shards.get(group);
        return group.equals(ReplicaGroup.CATALOG) ? catalog.isLeading() : shard != null && shard.isLeading();
    }

    /** Completes if this node still leads the group, and not merely believes so. */
    CompletableFuture<? extends Record> confirmLead(String group) {
        ShardReplica shard = shards.get(group);
        return shard == null ? catalog.lookup(new CatalogRequest.Lookup(null)) : shard.confirmLead();
    }

    CompletableFuture<NodeRequest.Applied> applied(String group, boolean asLeader) {
        ReplicatedState state = group.equals(ReplicaGroup.CATALOG) ? catalog : shards.get(group);
        if (state == null) {
            throw ReadPoints.notLeader();
        }
        CompletableFuture<?> confirmed = asLeader ? confirmLead(group) : completedFuture(Done.DONE);
        return confirmed.thenApply(
                done -> new NodeRequest.Applied(state.position().index()));
    }

    /** Lists a replica from when it is made until it is deleted, so that no second one is made under its name. */
    List<NodeRequest.Held> describe() {
        List<NodeRequest.Held> held = new ArrayList<>();
        instances.forEach((group, instance) -> {
            Replica replica = host.replica(group);
            ReplicatedState state = group.equals(ReplicaGroup.CATALOG) ? catalog : shards.get(group);
            Outage outage = outages.get(group);
            held.add(new NodeRequest.Held(
                    group,
                    instance,
                    isLeading(group),
                    replica != null && replica.hasJoined(),
                    (state == null ? Position.START : state.position()).index(),
                    replica == null
                            ? List.of()
                            : replica.peers().stream().map(Peer::id).toList(),
                    outage != null && outage.damaged,
                    outage != null ? outage.reason : troubleOfOpen(group),
                    generation(group)));
        });
        return held;
    }

    /** Zero unless it is open. */
    long generation(String group) {
        Replica replica = host.replica(group);
        return replica == null ? 0 : Generations.of(replica.term());
    }

    private @Nullable String troubleOfOpen(String group) {
        Throwable failure = failure(group);
        if (failure != null) {
            return reasonOf(failure);
        }
        return disk.standing(group) == Standing.REBUILDING ? "It is being rebuilt" : null;
    }

    /** What has gone wrong in the log or the store of an open replica. */
    @Nullable
    Throwable failure(String group) {
        Replica replica = host.replica(group);
        ShardReplica shard = shards.get(group);
        Throwable failure = replica == null ? null : replica.failure();
        return failure != null || shard == null ? failure : shard.failure();
    }

    static String reasonOf(Throwable failure) {
        return Objects.toString(failure.getMessage(), failure.toString());
    }

    /** Only a replica that has all that its pair committed speaks for that. */
    NodeRequest.Pair inspectPair(String group) {
        Replica replica = host.replica(group);
        if (replica == null || replica.hasStopped()) {
            return new NodeRequest.Pair(nodeId, List.of(), List.of(), false, LogEnd.EMPTY.term(), LogEnd.EMPTY.index());
        }
        Voters voters = replica.voters();
        LogEnd end = new Peer(nodeId, "").isAmong(voters.all()) ? replica.logEnd() : LogEnd.EMPTY;
        List<Peer> pair =
                disk.standing(group) == Standing.SHARED || isLone(group) ? replica.leaderlessPair() : List.of();
        return new NodeRequest.Pair(
                nodeId,
                pair,
                voters.peers().stream().filter(peer -> !peer.isAmong(pair)).toList(),
                !voters.areSettledWith(nodeId),
                end.term(),
                end.index());
    }

    /** Keeps the disk's word on whether an open replica has peers up to date. */
    synchronized void recordStanding(String group) {
        Replica replica = host.replica(group);
        Standing standing = disk.standing(group);
        boolean filling = standing == Standing.JOINING || standing == Standing.REBUILDING;
        if (replica != null && (!filling || replica.hasCaughtUp())) {
            disk.setStanding(group, standingAmong(replica.peers()));
        }
    }

    private Standing standingAmong(List<Peer> peers) {
        return peers.size() == 1 && peers.get(0).id().equals(nodeId) ? Standing.LONE : Standing.SHARED;
    }

    synchronized Done start(String group, List<Peer> peers) {
        if (!instances.containsKey(group)) {
            try {
                disk.finishDeletions();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            create(group, peers);
            instances.put(group, services.env().random().nextLong());
            disk.setStanding(group, peers.isEmpty() ? Standing.JOINING : standingAmong(peers));
        }
        return Done.DONE;
    }

    private void create(String group, List<Peer> peers) {
        try {
            host.host(group, peers);
        } catch (RuntimeException e) {
            release(group);
            throw e;
        }
    }

    /** Closes an open replica after a failure, and keeps its files. */
    synchronized void suspend(String group, String reason) {
        if (host.replica(group) != null) {
            outages.put(group, new Outage(reason, false));
            release(group);
        }
    }

    /** Closes a replica for good, if it is from before this generation. The catalog's leader then has it deleted. */
    synchronized void supersede(String group, long generation) {
        Replica replica = host.replica(group);
        if (replica != null && replica.term() > 0 && generation(group) < generation) {
            LOG.warn("{} was recovered without this node, whose replica is void and will be deleted", group);
            services.env().reached(RarePath.REPLICA_SUPERSEDED);
            outages.put(group, SUPERSEDED);
            release(group);
            disk.setStanding(group, Standing.SUPERSEDED);
        }
    }

    /** Checks every file of a suspended replica, and opens it unless one is damaged. */
    synchronized void resume(String group) throws IOException {
        Outage outage = outages.get(group);
        if (outage == null || outage.damaged) {
            return;
        }
        String damage = disk.findDamage(group);
        if (damage != null) {
            markDamaged(group, damage);
            return;
        }
        try {
            host.open(group);
        } catch (RuntimeException e) {
            release(group);
            outages.put(group, new Outage(reasonOf(e), false));
            throw e;
        }
        outages.remove(group);
        LOG.info("The replica of {} is open again", group);
        services.env().reached(RarePath.REPLICA_REOPENED);
    }

    /**
     * Replaces a damaged replica by an empty one. The caller knows that the group needs neither its vote nor its log.
     *
     * @param instance null for whichever it is
     * @param peers as for a new replica
     */
    synchronized Done rebuild(String group, @Nullable Long instance, List<Peer> peers) {
        Outage outage = outages.get(group);
        if (outage == null || !outage.damaged || (instance != null && !instance.equals(instances.get(group)))) {
            return Done.DONE;
        }
        LOG.info("Rebuilding the replica of {}", group);
        services.env().reached(peers.isEmpty() ? RarePath.REPLICA_REBUILT : RarePath.PAIR_REBUILT);
        try {
            disk.erase(group);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        disk.setStanding(group, Standing.REBUILDING);
        create(group, peers);
        instances.put(group, services.env().random().nextLong());
        outages.remove(group);
        return Done.DONE;
    }

    synchronized Done drop(String group, long instance, boolean urgent) {
        ShardReplica shard = shards.get(group);
        if (!Objects.equals(instances.get(group), instance) || (shard != null && shard.retire() && !urgent)) {
            return Done.DONE;
        }
        LOG.info("Deleting the replica of {}, which this node no longer holds", group);
        outages.put(group, new Outage("It is being deleted", true));
        release(group);
        try {
            disk.delete(group);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        instances.remove(group);
        outages.remove(group);
        return Done.DONE;
    }

    private void release(String group) {
        host.release(group);
        if (group.equals(ReplicaGroup.CATALOG)) {
            catalog.close();
            catalog = newCatalog.get();
        }
        closeStore(group);
    }

    private void closeStore(String group) {
        ShardReplica shard = shards.remove(group);
        try {
            if (shard != null) {
                shard.close();
            }
        } catch (RuntimeException e) {
            LOG.warn(
                    "The store of {} was not saved, and will be brought up to date from its log: {}",
                    group,
                    reasonOf(e));
        }
    }

    @Override
    public synchronized void close() {
        instances.clear();
        outages.clear();
        catalog.close();
        host.close();
        shards.keySet().forEach(this::closeStore);
    }
}

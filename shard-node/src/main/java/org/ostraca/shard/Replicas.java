package org.ostraca.shard;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.coordinator.CatalogReplica;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.replication.Peer;
import org.ostraca.replication.Replica;
import org.ostraca.replication.ReplicatedState;
import org.ostraca.replication.ReplicationHost;
import org.ostraca.replication.ReplicationOptions;
import org.ostraca.shard.write.Writer;
import org.ostraca.wire.link.Done;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The replicas on one node, each with its state and its log. Starting and deleting one block. */
final class Replicas implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Replicas.class);

    private final DataFolder folder;
    private final NodeServices services;
    private final Supplier<CatalogReplica> newCatalog;
    private final Map<String, ShardReplica> shards = new ConcurrentHashMap<>();
    private final Map<String, Long> instances = new ConcurrentHashMap<>();
    private final ReplicationHost host;
    private volatile CatalogReplica catalog;

    Replicas(
            DataFolder folder, ReplicationOptions options, NodeServices services, Supplier<CatalogReplica> newCatalog) {
        this.folder = folder;
        this.services = services;
        this.newCatalog = newCatalog;
        catalog = newCatalog.get();
        folder.finishDeletions();
        host = ReplicationHost.start(options, this::stateOf);
    }

    private ReplicatedState stateOf(String group) {
        instances.put(group, ThreadLocalRandom.current().nextLong());
        if (group.equals(ReplicaGroup.CATALOG)) {
            return catalog;
        }
        return shards.computeIfAbsent(
                group, name -> new ShardReplica(name, folder.identity().engine().open(folder.shard(name)), services));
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

    @Nullable
    Replica replica(String group) {
        return host.replica(group);
    }

    boolean isLeading(String group) {
        ShardReplica shard = shards.get(group);
        return group.equals(ReplicaGroup.CATALOG) ? catalog.isLeading() : shard != null && shard.isLeading();
    }

    /** Completes if this node still leads the group, and not merely believes so. */
    CompletableFuture<? extends Record> confirmLead(String group) {
        ShardReplica shard = shards.get(group);
        return shard == null ? catalog.handle(new CatalogRequest.Lookup(null)) : shard.confirmLead();
    }

    CompletableFuture<NodeRequest.Applied> applied(String group, boolean asLeader) {
        ReplicatedState state = group.equals(ReplicaGroup.CATALOG) ? catalog : shards.get(group);
        if (state == null) {
            throw Writer.notLeader();
        }
        CompletableFuture<?> confirmed = asLeader ? confirmLead(group) : completedFuture(Done.DONE);
        return confirmed.thenApply(
                done -> new NodeRequest.Applied(state.position().index()));
    }

    List<NodeRequest.Held> describe() {
        List<NodeRequest.Held> held = new ArrayList<>();
        instances.forEach((group, instance) -> {
            Replica replica = host.replica(group);
            ShardReplica shard = shards.get(group);
            if (replica != null) {
                held.add(new NodeRequest.Held(
                        group,
                        instance,
                        isLeading(group),
                        replica.hasJoined(),
                        (shard == null ? catalog : shard).position().index(),
                        replica.peers().stream().map(Peer::id).toList()));
            }
        });
        return held;
    }

    synchronized Done start(String group, List<Peer> peers) {
        folder.finishDeletions();
        host.host(group, peers);
        return Done.DONE;
    }

    synchronized Done drop(String group, long instance) {
        ShardReplica shard = shards.get(group);
        if (!Objects.equals(instances.get(group), instance) || (shard != null && shard.retire())) {
            return Done.DONE;
        }
        LOG.info("Deleting the replica of {}, which this node no longer holds", group);
        host.release(group);
        instances.remove(group);
        if (shard == null) {
            catalog.close();
            catalog = newCatalog.get();
        } else {
            shards.remove(group);
            shard.close();
        }
        folder.delete(group);
        return Done.DONE;
    }

    @Override
    public synchronized void close() {
        instances.clear();
        catalog.close();
        host.close();
        shards.values().forEach(ShardReplica::close);
    }
}

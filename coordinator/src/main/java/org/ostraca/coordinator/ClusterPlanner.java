package org.ostraca.coordinator;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Reshaping;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.link.Done;

/** Plans the changes to the cluster itself. It only says which shards there are: the balancer moves their buckets. */
record ClusterPlanner(CatalogLeader catalogLeader) {
    Transition changeAccess(Ddl.ChangeAccess access) {
        if (access.version() != catalogLeader.catalog.access().version()) {
            throw ErrorCode.WRITE_CONFLICT.error("The users or roles were changed meanwhile");
        }
        return new Transition(
                List.of(new CatalogChange.ChangeAccess(catalogLeader.nextNumber(), access.change())),
                Transition.end(Outcome.OK));
    }

    Transition set(Ddl.SetParameter ddl) {
        if (ddl.setting() == Setting.REPLICAS) {
            checkNodesFor(ddl.value().asNumber().intValue());
        }
        return Transition.reshape(
                topology -> topology.withSetting(ddl.setting(), ddl.value()), Transition.end(Outcome.OK));
    }

    private void checkNodesFor(int replicas) {
        ClusterView cluster = catalogLeader.env.await(catalogLeader.surveyor.survey());
        long nodes = cluster.nodes().stream()
                .filter(node -> !cluster.isDraining(node))
                .count();
        if (replicas > nodes) {
            throw ErrorCode.ILLEGAL_OPERATION.error(
                    replicas + " replicas need as many nodes, and there are " + nodes + ": add nodes first");
        }
    }

    /** Adds a shard, which takes an equal share of the buckets, or else half of the data of the one that splits. */
    Transition add(@Nullable String splitting) {
        Topology current = catalogLeader.catalog.topology();
        if (current.shards().size() >= Topology.MAX_SHARDS) {
            throw ErrorCode.ILLEGAL_OPERATION.error("A cluster has at most " + Topology.MAX_SHARDS + " shards");
        }
        String name = current.nextShardName();
        ReplicaGroup shard = new ReplicaGroup(
                name, new NodeChoice(catalogLeader.env.await(catalogLeader.surveyor.survey())).forNewShard());
        return Transition.reshape(
                topology -> topology.withShard(shard)
                        .withReshaping(reshaping -> splitting == null
                                ? reshaping
                                : reshaping.withSplit(new Reshaping.Split(splitting, name))),
                new Job.StartShard(
                        name, Outcome.of(Doc.doc().add("shardAdded", name).build())));
    }

    /** A node that is down now gets its replica from the placer when it is back. */
    Transition start(Job.StartShard job) {
        ReplicaGroup shard = catalogLeader.catalog.topology().group(job.shard());
        catalogLeader.env.await(Futures.all(shard.nodes().stream()
                .map(node -> catalogLeader
                        .env
                        .completeOnTimeout(
                                catalogLeader
                                        .process
                                        .link()
                                        .call(
                                                node.linkAddress(),
                                                shard.name(),
                                                new NodeRequest.HostReplica(node.id(), shard.peers())),
                                Done.DONE,
                                10_000)
                        .exceptionally(failure -> Done.DONE))
                .toList()));
        catalogLeader.ask(shard.name(), JobRequest.Own.first(List.of()));
        return Transition.to(Transition.end(job.outcome()));
    }

    Transition remove(String shard) {
        Topology topology = catalogLeader.catalog.topology();
        if (topology.reshaping().isRetired(shard)) {
            return Transition.unchanged(Doc.doc()
                    .add("msg", "removeshard completed successfully")
                    .add("state", "completed")
                    .add("shard", shard)
                    .build());
        }
        if (!topology.shardNames().contains(shard)) {
            throw Topology.noShard(shard);
        }
        String note = topology.setting(Setting.BALANCER) == 0
                ? "The balancer is stopped: nothing moves until balancerStart"
                : "Unsharded collections move too: there is nothing to do by hand";
        Doc advice = Doc.doc()
                .add("shard", shard)
                .add("note", note)
                .addArray("dbsToMove", List.of())
                .addArray("collectionsToMove", List.of());
        if (topology.reshaping().draining().contains(shard)) {
            long collections = catalogLeader.catalog.collections(null).stream()
                    .filter(collection -> !collection.isSharded()
                            && topology.owners(collection).containsKey(shard))
                    .count();
            Doc remaining = Doc.doc()
                    .add("chunks", (long) topology.buckets().rangesOf(shard).size())
                    .add("collectionsToMove", collections)
                    .add("dbs", 0L)
                    .add("jumboChunks", 0L)
                    .add("buckets", topology.buckets().countOf(shard));
            return Transition.unchanged(Doc.doc()
                    .add("msg", "draining ongoing")
                    .add("state", "ongoing")
                    .add("remaining", remaining)
                    .addAll(advice.build())
                    .build());
        }
        if (topology.stayingShards().size() == 1) {
            throw ErrorCode.ILLEGAL_OPERATION.error(
                    shard + " is the last shard, so it cannot be removed: add another first");
        }
        CollectionDefinition needy = needingMoreThan(topology.stayingShards().size() - 1);
        if (needy != null) {
            throw ErrorCode.ILLEGAL_OPERATION.error(
                    "The budget of " + needy.namespace() + " needs every shard: lower it, or add a shard first");
        }
        return Transition.reshape(
                current -> current.withReshaping(reshaping -> reshaping.withDraining(shard)),
                Transition.end(Outcome.of(Doc.doc()
                        .add("msg", "draining started successfully")
                        .add("state", "started")
                        .addAll(advice.build())
                        .build())));
    }

    /** A collection whose budget is too large for this many shards. */
    @Nullable
    CollectionDefinition needingMoreThan(int shards) {
        Topology topology = catalogLeader.catalog.topology();
        return catalogLeader.catalog.collections(null).stream()
                .filter(collection ->
                        collection.isSharded() && collection.quota().shardsNeeded(topology) > shards)
                .findFirst()
                .orElse(null);
    }
}

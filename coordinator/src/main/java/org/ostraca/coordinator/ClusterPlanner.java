package org.ostraca.coordinator;

import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.Reshaping;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.placement.BucketRange;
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
            long chunks = catalogLeader.catalog.collections(null).stream()
                    .flatMap(collection -> collection.ranges().chunks().stream())
                    .filter(chunk -> chunk.shard().equals(shard))
                    .count();
            Doc remaining = Doc.doc()
                    .add("chunks", chunks + topology.buckets().rangesOf(shard).size())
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
        topology.group(shard).zones().forEach(zone -> checkMayLeave(shard, zone));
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

    Transition setZone(Ddl.SetShardZone request) {
        if (!catalogLeader.catalog.topology().shardNames().contains(request.shard())) {
            throw Topology.noShard(request.shard());
        }
        if (!request.member()
                && catalogLeader
                        .catalog
                        .topology()
                        .group(request.shard())
                        .zones()
                        .contains(request.zone())) {
            checkMayLeave(request.shard(), request.zone());
        }
        return Transition.reshape(
                topology -> {
                    ReplicaGroup shard = topology.group(request.shard());
                    Set<String> zones = new LinkedHashSet<>(shard.zones());
                    if (request.member()) {
                        zones.add(request.zone());
                    } else {
                        zones.remove(request.zone());
                    }
                    return topology.withGroup(shard.withZones(List.copyOf(zones)));
                },
                Transition.end(Outcome.OK));
    }

    private void checkMayLeave(String shard, String zone) {
        if (catalogLeader.catalog.topology().takers(zone).stream().anyMatch(other -> !other.equals(shard))) {
            return;
        }
        for (CollectionDefinition collection : catalogLeader.catalog.collections(null)) {
            if (collection.ranges().zones().stream()
                    .anyMatch(pinned -> pinned.name().equals(zone))) {
                throw ErrorCode.ZONE_STILL_IN_USE.error(
                        shard + " is the last shard of the zone '" + zone + "', which has a range of "
                                + collection.namespace() + ": add another shard to the zone first, or unpin the range");
            }
        }
    }

    Transition giveFirstBucket(String shard) {
        Topology topology = catalogLeader.catalog.topology();
        if (!topology.stayingShards().contains(shard) || topology.buckets().countOf(shard) > 0) {
            return Transition.unchanged(RawDocument.EMPTY);
        }
        String richest = Collections.max(topology.shardNames(), Comparator.comparingInt(topology.buckets()::countOf));
        int end = topology.buckets().rangesOf(richest).get(0).to();
        return Copier.begin(catalogLeader.env, new Job.Move(new BucketRange(end - 1, end), richest, shard));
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

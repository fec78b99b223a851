package org.ostraca.server.process;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.catalog.Topology;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.membership.SoloMembership;
import org.ostraca.coordinator.ClusterPlan;
import org.ostraca.link.LocalLink;
import org.ostraca.router.Router;
import org.ostraca.shard.DataFolder;
import org.ostraca.shard.ShardNode;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.EngineKind;
import org.ostraca.wire.ClientPort;

/** A whole cluster in this process: a router and one node, with one replica of each shard. */
public final class SingleProcess {
    private static final int DEFAULT_SHARDS = 2;

    /** Stands in for the node's address, since it has no port. */
    private static final String ADDRESS = "in-process";

    /** A null engine or number of shards means what the folder has, or the default in a new one. */
    public record Settings(
            ClientPort clients,
            Path data,
            @Nullable EngineKind engine,
            @Nullable Integer shards,
            Function<EngineKind, Retention> retention) {}

    private SingleProcess() {}

    /** Returns the connection string, once clients can use it. */
    public static String start(Settings settings, Authentication authentication, Parts parts) throws IOException {
        InetSocketAddress address = settings.clients.address();
        Ports.checkFree(address);
        DataFolder folder = parts.add(DataFolder.open(settings.data, settings.engine, ADDRESS));
        if (!folder.identity().address().equals(ADDRESS) && !folder.isSelfContained()) {
            throw sharedWithOthers(settings);
        }
        Member node =
                new Member(folder.identity().nodeId(), "node-1", Role.SHARD_NODE, ADDRESS, ADDRESS, ADDRESS + ":0", "");
        Member self = new Member("router-1", "router-1", Role.ROUTER, ADDRESS, "", "", "");
        LocalLink link = new LocalLink();
        ProcessContext process = new ProcessContext(
                link,
                new SoloMembership(node, self),
                new HybridClock(SystemEnv.INSTANCE),
                MemoryTree.of(DiskSpill.in(folder.path())));
        ClusterPlan plan =
                new ClusterPlan(List.of(ADDRESS), settings.shards == null ? DEFAULT_SHARDS : settings.shards, 1);
        ShardNode shardNode = parts.add(new ShardNode(
                node,
                folder,
                folder.replication(null),
                plan,
                settings.retention.apply(folder.identity().engine()),
                process));
        link.listen(ADDRESS, shardNode);
        shardNode.formClusterIfFirst();

        Router router = authentication.startRouter(process, "", parts);
        Topology topology = router.awaitCluster();
        if (topology.groups().stream()
                .flatMap(group -> group.holders().stream())
                .anyMatch(holder -> !holder.id().equals(node.id()))) {
            throw sharedWithOthers(settings);
        }
        int shards = topology.shards().size();
        if (settings.shards != null && settings.shards != shards) {
            throw new IOException(
                    "The data folder " + settings.data + " has " + shards + " shards, and --shards cannot change that");
        }
        int port =
                parts.add(router.listen(parts.eventLoops(), settings.clients)).port();
        return settings.clients.connectionString(Hosts.reaching(address) + ":" + port);
    }

    private static IOException sharedWithOthers(Settings settings) {
        return new IOException(
                "The data folder " + settings.data + " is one node of a cluster of several: start it with shard-node");
    }
}

package org.ostraca.server.process;

import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.ProcessContext;
import org.ostraca.cluster.clock.ClockWatch;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Membership;
import org.ostraca.cluster.membership.Role;
import org.ostraca.cluster.membership.hazelcast.HazelcastMembership;
import org.ostraca.cluster.protocol.Messages;
import org.ostraca.coordinator.ClusterPlan;
import org.ostraca.link.HostAndPort;
import org.ostraca.link.LinkServer;
import org.ostraca.link.NetworkLink;
import org.ostraca.replication.RaftPort;
import org.ostraca.router.Router;
import org.ostraca.router.routing.Cluster;
import org.ostraca.server.secret.ClusterKey;
import org.ostraca.shard.DataFolder;
import org.ostraca.shard.ShardNode;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.wire.ClientPort;

/** One role of a cluster of several processes. */
public final class ClusterProcess {
    public static final int LINK_PORT_OFFSET = 1;
    public static final int RAFT_PORT_OFFSET = 2;
    private static final long POLL_MILLIS = 50;

    /**
     * Where a process runs.
     *
     * @param address where the process takes part in membership
     * @param key null if it takes every process that it meets for one of the cluster's
     */
    public record Place(
            String name,
            String zone,
            String bindHost,
            HostAndPort address,
            @Nullable ClusterKey key) {
        @Nullable
        SSLContext linkTls() {
            return key == null ? null : key.linkTls();
        }

        RaftPort raftPort() {
            return new RaftPort(bound(RAFT_PORT_OFFSET), key == null ? null : key.raftTls());
        }

        InetSocketAddress bound(int portOffset) {
            return new InetSocketAddress(bindHost, address.port() + portOffset);
        }
    }

    private ClusterProcess() {}

    public static void startRouter(
            Place place, List<String> seeds, ClientPort clients, Authentication authentication, Parts parts)
            throws IOException {
        Ports.checkFree(clients.address());
        Ports.checkFree(place.bound(0));
        Member self = new Member(
                SystemEnv.INSTANCE.newUuid().toString(),
                place.name,
                Role.ROUTER,
                place.address.toString(),
                "",
                "",
                place.zone);
        EventLoopGroup loops = parts.eventLoops();
        Path spills = Path.of(System.getProperty("java.io.tmpdir"));
        ProcessContext process = join(self, place, seeds, spills, loops, parts);
        ClockWatch clocks = watchClocks(process, parts);
        Router router = authentication.startRouter(process, place.zone, parts);
        clocks.requireRightClock();
        parts.add(router.listen(loops, clients));
        router.joinRouters(place.name);
        parts.add(router::prepareToStop);
    }

    public static void checkNodePortsFree(Place place) throws IOException {
        for (int offset = 0; offset <= RAFT_PORT_OFFSET; offset++) {
            Ports.checkFree(place.bound(offset));
        }
    }

    /** Returns once each replica that the catalog places here is a full member of its group. */
    public static void startShardNode(
            Place place, DataFolder folder, ClusterPlan plan, Retention retention, Parts parts) throws IOException {
        Member self = new Member(
                folder.identity().nodeId(),
                place.name,
                Role.SHARD_NODE,
                place.address.toString(),
                place.address.plus(LINK_PORT_OFFSET).toString(),
                place.address.plus(RAFT_PORT_OFFSET).toString(),
                place.zone);
        EventLoopGroup loops = parts.eventLoops();
        ProcessContext process = join(self, place, plan.seeds(), folder.path(), loops, parts);
        ShardNode node =
                parts.add(new ShardNode(self, folder, folder.replication(place.raftPort()), plan, retention, process));
        parts.add(new LinkServer(
                loops,
                place.bound(LINK_PORT_OFFSET),
                self.linkAddress(),
                process.clock(),
                place.linkTls(),
                Messages.TYPES,
                process.memory(),
                node));
        parts.add(node::prepareToStop);
        node.formClusterIfFirst();
        watchClocks(process, parts).requireRightClock();

        Cluster cluster = new Cluster(process, place.zone);
        while (!cluster.awaitTopology().groups().stream().allMatch(node::hasRejoined)) {
            SystemEnv.INSTANCE.sleep(POLL_MILLIS);
        }
    }

    private static ClockWatch watchClocks(ProcessContext process, Parts parts) {
        return parts.add(ClockWatch.start(process.link(), process.membership(), process.clock()));
    }

    private static ProcessContext join(
            Member self, Place place, List<String> seeds, Path spills, EventLoopGroup loops, Parts parts) {
        HybridClock clock = HybridClock.unconfirmed(SystemEnv.INSTANCE);
        Membership membership = parts.add(HazelcastMembership.join(self, place.bindHost, seeds, place.linkTls()));
        return new ProcessContext(
                parts.add(new NetworkLink(loops, clock, place.linkTls())),
                membership,
                clock,
                MemoryTree.of(DiskSpill.in(spills)));
    }
}

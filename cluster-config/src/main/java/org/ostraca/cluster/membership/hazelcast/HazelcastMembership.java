package org.ostraca.cluster.membership.hazelcast;

import static java.util.Objects.requireNonNull;

import com.hazelcast.config.Config;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.core.HazelcastInstanceNotActiveException;
import com.hazelcast.instance.impl.HazelcastInstanceFactory;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Membership;
import org.ostraca.cluster.membership.Role;

/** The members of a cluster of processes. */
public final class HazelcastMembership implements Membership {
    private static final int MAX_JOIN_ATTEMPTS = 3;

    private final HazelcastInstance hazelcast;
    private final Tunnels tunnels;

    private HazelcastMembership(HazelcastInstance hazelcast, Tunnels tunnels) {
        this.hazelcast = hazelcast;
        this.tunnels = tunnels;
    }

    /**
     * Joins the seeds that answer. With none it starts alone, and merges with them once they are up.
     *
     * @param bindHost the interface to listen on, at the port of {@code self.address()}
     * @param seeds {@code host:port} of the shard nodes, which may include this process
     * @param tls in which only this cluster's processes can take part; null lets everybody in
     * @throws UncheckedIOException if the port is in use
     */
    public static Membership join(Member self, String bindHost, List<String> seeds, @Nullable SSLContext tls) {
        InetSocketAddress advertised = parse(self.address());
        if (advertised.isUnresolved()) {
            throw new IllegalArgumentException("The host of this process's address is unknown: " + self.address());
        }
        // For a seed without a port, or for no seeds at all, Hazelcast would try ports of its own choice.
        seeds.forEach(HazelcastMembership::portOf);
        Config config = HazelcastSettings.of(advertised, seeds.isEmpty() ? List.of(self.address()) : seeds);
        config.getMemberAttributeConfig()
                .setAttribute("id", self.id())
                .setAttribute("name", self.name())
                .setAttribute("role", self.role().name())
                .setAttribute("address", self.address())
                .setAttribute("link", self.linkAddress())
                .setAttribute("raft", self.raftAddress())
                .setAttribute("zone", self.zone());
        for (int attempt = 1; ; attempt++) {
            try {
                return start(config, new InetSocketAddress(bindHost, advertised.getPort()), tls);
            } catch (IllegalStateException notJoined) {
                // Among members that start together on a busy machine, Hazelcast can give up a join and stop.
                if (attempt == MAX_JOIN_ATTEMPTS) {
                    throw notJoined;
                }
            }
        }
    }

    private static Membership start(Config config, InetSocketAddress bound, @Nullable SSLContext tls) {
        Tunnels tunnels = new Tunnels(tls);
        try {
            return new HazelcastMembership(
                    HazelcastInstanceFactory.newHazelcastInstance(config, null, new TunnelledContext(tunnels, bound)),
                    tunnels);
        } catch (RuntimeException e) {
            tunnels.close();
            throw e;
        }
    }

    private static InetSocketAddress parse(String address) {
        int port = portOf(address);
        return new InetSocketAddress(address.substring(0, address.lastIndexOf(':')), port);
    }

    private static int portOf(String address) {
        if (!address.matches(".+:\\d{1,5}")) {
            throw new IllegalArgumentException("An address must be host:port, not '" + address + "'");
        }
        return Integer.parseInt(address.substring(address.lastIndexOf(':') + 1));
    }

    /** Oldest first. There are none once it has stopped. */
    @Override
    public List<Member> members() {
        try {
            return hazelcast.getCluster().getMembers().stream()
                    .map(member -> fromAttributes(member.getAttributes()))
                    .distinct()
                    .toList();
        } catch (HazelcastInstanceNotActiveException e) {
            return List.of();
        }
    }

    private static Member fromAttributes(Map<String, String> attributes) {
        UnaryOperator<String> field = name -> requireNonNull(attributes.get(name));
        return new Member(
                field.apply("id"),
                field.apply("name"),
                Role.valueOf(field.apply("role")),
                field.apply("address"),
                field.apply("link"),
                field.apply("raft"),
                field.apply("zone"));
    }

    @Override
    public void close() {

        try (tunnels) {
            hazelcast.shutdown();
        }
    }
}

package org.ostraca.cluster.membership.hazelcast;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.hazelcast.cluster.Address;
import com.hazelcast.cluster.MembershipEvent;
import com.hazelcast.cluster.MembershipListener;
import com.hazelcast.config.Config;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastException;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.core.HazelcastInstanceNotActiveException;
import com.hazelcast.core.LifecycleEvent;
import com.hazelcast.core.LifecycleListener;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Membership;
import org.ostraca.cluster.membership.Role;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The members of a cluster of processes. */
public final class HazelcastMembership implements Membership {
    private static final Logger LOG = LoggerFactory.getLogger(HazelcastMembership.class);
    private static final List<String> ATTRIBUTES = List.of("id", "name", "role", "address", "link", "raft", "zone");
    private static final String SIGNATURE = "signature";

    private final HazelcastInstance hazelcast;

    private final UnaryOperator<String> signer;
    private Set<Address> strangers = Set.of();

    private HazelcastMembership(HazelcastInstance hazelcast, UnaryOperator<String> signer) {
        this.hazelcast = hazelcast;
        this.signer = signer;
        Changes changes = new Changes();
        hazelcast.getCluster().addMembershipListener(changes);
        hazelcast.getLifecycleService().addLifecycleListener(changes);
        reportStrangers();
    }

    /**
     * Joins the seeds that answer. With none it starts alone, and merges with them once they are up.
     *
     * @param bindHost the interface to listen on, at the port of {@code self.address()}
     * @param seeds {@code host:port} of the shard nodes, which may include this process
     * @param signer signs a text as only this cluster's processes can. Hazelcast lets anybody in, so a member counts only
     *     if what it announces is signed
     * @throws UncheckedIOException if the port is in use
     */
    public static Membership join(Member self, String bindHost, List<String> seeds, UnaryOperator<String> signer) {
        InetSocketAddress advertised = parse(self.address());
        if (advertised.isUnresolved()) {
            throw new IllegalArgumentException("The host of this process's address is unknown: " + self.address());
        }
        // For a seed without a port, or for no seeds at all, Hazelcast would try ports of its own choice.
        seeds.forEach(HazelcastMembership::portOf);
        Config config = HazelcastSettings.of(
                new InetSocketAddress(bindHost, advertised.getPort()),
                advertised,
                seeds.isEmpty() ? List.of(self.address()) : seeds);
        config.getMemberAttributeConfig()
                .setAttribute("id", self.id())
                .setAttribute("name", self.name())
                .setAttribute("role", self.role().name())
                .setAttribute("address", self.address())
                .setAttribute("link", self.linkAddress())
                .setAttribute("raft", self.raftAddress())
                .setAttribute("zone", self.zone());
        config.getMemberAttributeConfig()
                .setAttribute(
                        SIGNATURE,
                        signer.apply(signed(config.getMemberAttributeConfig().getAttributes())));
        try {
            return new HazelcastMembership(Hazelcast.newHazelcastInstance(config), signer);
        } catch (HazelcastException e) {
            if (e.getCause() instanceof IOException cause) {
                throw new UncheckedIOException(
                        "Cannot listen on " + bindHost + ":" + advertised.getPort() + ": " + cause.getMessage(), cause);
            }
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

    @Override
    public List<Member> members() {
        return attributesByAddress().values().stream()
                .filter(this::isSigned)
                .map(HazelcastMembership::fromAttributes)
                .distinct()
                .toList();
    }

    /** Of all that Hazelcast has let in, oldest first. There are none once it has stopped. */
    private Map<Address, Map<String, String>> attributesByAddress() {
        Map<Address, Map<String, String>> all = new LinkedHashMap<>();
        try {
            hazelcast.getCluster().getMembers().forEach(member -> all.put(member.getAddress(), member.getAttributes()));
            return all;
        } catch (HazelcastInstanceNotActiveException e) {
            return Map.of();
        }
    }

    /** Each value follows its length, so that no other set of values gives the same text. */
    private static String signed(Map<String, String> attributes) {
        return ATTRIBUTES.stream()
                .map(name -> requireNonNull(attributes.get(name)))
                .map(value -> value.length() + ":" + value)
                .collect(Collectors.joining());
    }

    private boolean isSigned(Map<String, String> attributes) {
        return attributes.keySet().containsAll(ATTRIBUTES)
                && MessageDigest.isEqual(
                        signer.apply(signed(attributes)).getBytes(UTF_8),
                        attributes.getOrDefault(SIGNATURE, "none").getBytes(UTF_8));
    }

    private synchronized void reportStrangers() {
        Set<Address> known = strangers;
        strangers = attributesByAddress().entrySet().stream()
                .filter(member -> !isSigned(member.getValue()))
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
        strangers.stream()
                .filter(address -> !known.contains(address))
                .forEach(address -> LOG.warn(
                        "Ignoring the process at {}: it does not have the same --cluster-key-file as this one",
                        address));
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

        hazelcast.shutdown();
    }

    private final class Changes implements MembershipListener, LifecycleListener {
        @Override
        public void memberAdded(MembershipEvent event) {
            reportStrangers();
        }

        @Override
        public void memberRemoved(MembershipEvent event) {
            reportStrangers();
        }

        @Override
        public void stateChanged(LifecycleEvent event) {
            if (event.getState() == LifecycleEvent.LifecycleState.MERGED) {
                reportStrangers();
            }
        }
    }
}

package org.ostraca.cluster.membership.hazelcast;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.instance.impl.HazelcastInstanceProxy;
import com.hazelcast.nio.serialization.HazelcastSerializationException;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.ostraca.cluster.membership.Member;
import org.ostraca.cluster.membership.Membership;
import org.ostraca.cluster.membership.Role;
import org.ostraca.link.HostAndPort;

class HazelcastMembershipTest {
    private static final String LOOPBACK = "127.0.0.1";

    private final List<Membership> running = new CopyOnWriteArrayList<>();

    private static Member member(String name, Role role, String host) throws IOException {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getByName(LOOPBACK))) {
            return new Member("id-" + name, name, role, host + ":" + probe.getLocalPort(), host + ":1", "", "east");
        }
    }

    private Membership join(Member self, Member... seeds) {
        Membership membership = HazelcastMembership.join(
                self, LOOPBACK, Stream.of(seeds).map(Member::address).toList(), null);
        running.add(membership);
        return membership;
    }

    private static void awaitMembers(Supplier<List<Member>> view, Member... expected) {
        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(view.get()).containsExactlyInAnyOrder(expected));
    }

    @AfterEach
    void stop() {
        running.forEach(Membership::close);
    }

    @Test
    void aRouterThatStartsFirstFindsNodesThatStartTogetherAndSeesOneFail() throws IOException {
        Member first = member("node-1", Role.SHARD_NODE, "localhost");
        Member second = member("node-2", Role.SHARD_NODE, LOOPBACK);
        Member router = member("router-1", Role.ROUTER, LOOPBACK);
        Membership view = join(router, first, second);
        assertThat(view.members()).containsExactly(router);

        CompletableFuture<Membership> concurrent = CompletableFuture.supplyAsync(() -> join(first, first, second));
        Membership failing = join(second, first, second);
        awaitMembers(concurrent.join()::members, first, second, router);
        awaitMembers(view::members, first, second, router);

        instanceOf(second).getLifecycleService().terminate();
        failing.close();
        awaitMembers(view::members, first, router);

        join(second, first, second);
        awaitMembers(view::members, first, second, router);
    }

    @Test
    void twoHalvesOfSeveralMembersMerge() throws IOException {
        Member[] all = new Member[4];
        for (int i = 0; i < all.length; i++) {
            all[i] = member("node-" + i, Role.SHARD_NODE, LOOPBACK);
            join(all[i], all[i - i % 2]);
        }
        awaitMembers(running.get(0)::members, all[0], all[1]);
        awaitMembers(running.get(2)::members, all[2], all[3]);

        for (int i = 0; i < all.length; i++) {
            instanceOf(all[i])
                    .getConfig()
                    .getNetworkConfig()
                    .getJoin()
                    .getTcpIpConfig()
                    .addMember(all[i < 2 ? 2 : 0].address());
        }
        running.forEach(view -> awaitMembers(view::members, all));
    }

    /** Hazelcast returns a member's greeting. */
    private static boolean answers(HostAndPort address) throws IOException {
        try (Socket socket = new Socket(address.host(), address.port())) {
            socket.getOutputStream().write("HZC".getBytes(UTF_8));
            return socket.getInputStream().read() == 'H';
        } catch (SocketException reset) {
            return false;
        }
    }

    private static HazelcastInstance instanceOf(Member member) {
        return Hazelcast.getAllHazelcastInstances().stream()
                .filter(instance -> member.id()
                        .equals(instance.getCluster().getLocalMember().getAttribute("id")))
                .findAny()
                .orElseThrow();
    }

    @Test
    void nobodyElseReachesItsOwnPortAndItRefusesJavaDeserialization() throws IOException {
        Member only = member("only", Role.SHARD_NODE, LOOPBACK);
        join(only);
        int port = HostAndPort.parse(only.address()).port();
        assertThat(((HazelcastInstanceProxy) instanceOf(only))
                        .getOriginal()
                        .node
                        .getLocalAddressRegistry()
                        .getLocalAddresses())
                .filteredOn(address -> address.getPort() != port)
                .singleElement()
                .satisfies(inner -> {
                    assertThat(inner.getInetAddress().isLoopbackAddress()).isTrue();
                    assertThat(answers(new HostAndPort(LOOPBACK, inner.getPort())))
                            .isFalse();
                });
        assertThat(answers(HostAndPort.parse(only.address()))).isTrue();

        Map<String, Duration> map = instanceOf(only).getMap("probe");
        map.put("key", Duration.ZERO);

        assertThatThrownBy(() -> map.get("key"))
                .isInstanceOfAny(SecurityException.class, HazelcastSerializationException.class)
                .hasMessageContaining("not allowed");
    }

    @Test
    void refusesAPortInUseAndASeedWithoutAPort() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getByName(LOOPBACK))) {
            String address = LOOPBACK + ":" + taken.getLocalPort();
            Member self = new Member("id", "node", Role.SHARD_NODE, address, "", "", "");

            assertThatThrownBy(() -> join(self))
                    .hasCauseInstanceOf(BindException.class)
                    .hasMessageContaining("Cannot listen on " + address);
            assertThatThrownBy(() -> HazelcastMembership.join(self, LOOPBACK, List.of(LOOPBACK), null))
                    .hasMessageContaining("host:port");
        }
    }
}

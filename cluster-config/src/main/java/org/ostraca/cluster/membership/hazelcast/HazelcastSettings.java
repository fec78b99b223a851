package org.ostraca.cluster.membership.hazelcast;

import com.hazelcast.cluster.ClusterState;
import com.hazelcast.config.ClassFilter;
import com.hazelcast.config.Config;
import com.hazelcast.config.JavaSerializationFilterConfig;
import com.hazelcast.config.JoinConfig;
import com.hazelcast.config.NetworkConfig;
import com.hazelcast.instance.EndpointQualifier;
import com.hazelcast.spi.MemberAddressProvider;
import com.hazelcast.spi.properties.ClusterProperty;
import com.hazelcast.spi.properties.HazelcastProperty;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;

/** A Hazelcast member that talks to its seeds and their members alone, and runs nothing but failure detection. */
final class HazelcastSettings {
    private HazelcastSettings() {}

    static Config of(InetSocketAddress advertised, List<String> seeds) {
        Config config = new Config().setClusterName("ostraca");
        network(config, new Addresses(Tunnels.ANY_LOOPBACK_PORT, advertised), seeds);
        timing(config);
        nothingElse(config);
        return config;
    }

    private static void network(Config config, Addresses addresses, List<String> seeds) {
        NetworkConfig network = config.getNetworkConfig()
                .setPort(addresses.bound().getPort())
                .setPortAutoIncrement(false)
                .setReuseAddress(true);
        network.getMemberAddressProviderConfig().setEnabled(true).setImplementation(addresses);
        set(config, ClusterProperty.SOCKET_BIND_ANY, "false");
        set(config, ClusterProperty.SOCKET_CLIENT_BIND, "false");

        JoinConfig join = network.getJoin();
        join.getMulticastConfig().setEnabled(false);
        join.getAutoDetectionConfig().setEnabled(false);
        join.getTcpIpConfig().setEnabled(true).setMembers(seeds).setConnectionTimeoutSeconds(1);
    }

    private static void timing(Config config) {
        set(config, ClusterProperty.WAIT_SECONDS_BEFORE_JOIN, "0");
        set(config, ClusterProperty.MAX_WAIT_SECONDS_BEFORE_JOIN, "0");
        set(config, ClusterProperty.SOCKET_CONNECT_TIMEOUT_SECONDS, "2");
        set(config, ClusterProperty.HEARTBEAT_INTERVAL_SECONDS, "1");
        set(config, ClusterProperty.MAX_NO_HEARTBEAT_SECONDS, "5");
        set(config, ClusterProperty.MASTERSHIP_CLAIM_TIMEOUT_SECONDS, "5");
        set(config, ClusterProperty.MEMBER_LIST_PUBLISH_INTERVAL_SECONDS, "5");
        // Members that start at the same moment can each found a cluster of their own.
        set(config, ClusterProperty.MERGE_FIRST_RUN_DELAY_SECONDS, "1");
        set(config, ClusterProperty.MERGE_NEXT_RUN_DELAY_SECONDS, "1");
        set(config, ClusterProperty.MAX_JOIN_MERGE_TARGET_SECONDS, "5");
        set(config, ClusterProperty.GRACEFUL_SHUTDOWN_MAX_WAIT, "2");
    }

    private static void nothingElse(Config config) {
        config.getJetConfig().setEnabled(false);
        config.getMetricsConfig().setEnabled(false);
        // Halves of a split cluster merge by sending this one enum. No other Java object is deserialized.
        JavaSerializationFilterConfig onlyState = new JavaSerializationFilterConfig()
                .setDefaultsDisabled(true)
                .setWhitelist(new ClassFilter().addClasses(ClusterState.class.getName(), Enum.class.getName()));
        config.getSerializationConfig()
                .setJavaSerializationFilterConfig(onlyState)
                .getCompactSerializationConfig()
                .setZeroConfigFilter(onlyState);
        set(config, ClusterProperty.PHONE_HOME_ENABLED, "false");
        set(config, ClusterProperty.SHUTDOWNHOOK_ENABLED, "false");
        set(config, ClusterProperty.LOGGING_TYPE, "slf4j");
        set(config, ClusterProperty.HEALTH_MONITORING_LEVEL, "OFF");
        set(config, ClusterProperty.SLOW_OPERATION_DETECTOR_ENABLED, "false");
        Stream.of(
                        ClusterProperty.PARTITION_COUNT,
                        ClusterProperty.PARTITION_OPERATION_THREAD_COUNT,
                        ClusterProperty.RESPONSE_THREAD_COUNT,
                        ClusterProperty.EVENT_THREAD_COUNT)
                .forEach(count -> set(config, count, "1"));
        set(config, ClusterProperty.GENERIC_OPERATION_THREAD_COUNT, "2");
    }

    private static void set(Config config, HazelcastProperty property, String value) {
        config.setProperty(property.getName(), value);
    }

    /** Hazelcast would otherwise pick an interface by itself. */
    private record Addresses(InetSocketAddress bound, InetSocketAddress advertised) implements MemberAddressProvider {
        @Override
        public InetSocketAddress getBindAddress() {
            return bound;
        }

        @Override
        public InetSocketAddress getBindAddress(EndpointQualifier endpoint) {
            return bound;
        }

        @Override
        public InetSocketAddress getPublicAddress() {
            return advertised;
        }

        @Override
        public InetSocketAddress getPublicAddress(EndpointQualifier endpoint) {
            return advertised;
        }
    }
}

package org.ostraca.server;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.ostraca.link.HostAndPort;
import org.ostraca.server.process.ClusterProcess;
import org.ostraca.server.process.Hosts;
import org.ostraca.server.secret.ClusterKey;
import picocli.CommandLine.Option;

/** A subcommand for one process of a cluster of several. */
abstract class MemberCommand extends ServingCommand {
    @Option(
            names = "--join",
            split = "\\s*,\\s*",
            splitSynopsisLabel = ",",
            paramLabel = "HOST:PORT",
            order = 2,
            description =
                    "The shard nodes that start the cluster, each as its own --advertise and --port give it. Every process of a new cluster takes the same list. Later, any running nodes will do.")
    private List<HostAndPort> join = new ArrayList<>();

    @Option(
            names = "--advertise",
            paramLabel = "HOST",
            order = 91,
            description = "The host at which the other processes reach this one. Default: that of --bind")
    private @Nullable String advertise;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            order = 92,
            description = "What logs and reports call this process. Default: its address")
    private @Nullable String name;

    @Option(
            names = "--zone",
            paramLabel = "NAME",
            order = 93,
            description =
                    "Its rack, zone or region. A shard's replicas are spread over zones, and routers prefer secondaries in their own.")
    private String zone = "";

    @Option(
            names = "--cluster-key-file",
            paramLabel = "FILE",
            order = 40,
            description =
                    "A secret that all processes of the cluster have. They then talk only to each other, over TLS.")
    private @Nullable Path clusterKeyFile;

    @Override
    List<String> missingProtection() {
        return clusterKeyFile == null ? List.of("--cluster-key-file") : List.of();
    }

    final ClusterProcess.Place place(String name, HostAndPort address) throws IOException {
        return new ClusterProcess.Place(
                name, zone.strip(), bind, address, clusterKeyFile == null ? null : ClusterKey.read(clusterKeyFile));
    }

    final List<String> seeds() {
        List<String> seeds = join.stream().map(HostAndPort::toString).toList();
        if (Set.copyOf(seeds).size() != seeds.size()) {
            throw misuse("--join names a node twice: " + seeds);
        }
        return seeds;
    }

    final HostAndPort advertised(int port) {
        InetAddress bound = new InetSocketAddress(bind, port).getAddress();
        if (advertise == null && bound != null && bound.isAnyLocalAddress()) {
            throw misuse(
                    "With --bind " + bind + ", give --advertise: the host at which the other processes reach this one");
        }
        return new HostAndPort(host(), port);
    }

    @Override
    final String host() {
        return Hosts.beforePort(advertise == null ? bind : advertise);
    }

    final String nameOr(HostAndPort address) {
        return name == null ? address.toString() : name;
    }
}

package org.ostraca.server;

import static org.ostraca.server.process.Limits.MAX_PORT;
import static org.ostraca.server.process.Limits.within;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.link.HostAndPort;
import org.ostraca.server.process.ClusterProcess;
import org.ostraca.server.process.Parts;
import org.ostraca.server.secret.ClientTls;
import org.ostraca.wire.ClientPort;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "router", description = "Runs a router, which MongoDB clients connect to. It stores nothing.")
final class RouterCommand extends MemberCommand {
    @Option(
            names = "--port",
            paramLabel = "PORT",
            order = 1,
            description = "The port for MongoDB clients. Default: ${DEFAULT-VALUE}")
    private int port = 27017;

    @Option(
            names = "--cluster-port",
            paramLabel = "PORT",
            order = 3,
            description = "The port at which it takes part in membership. Default: ${DEFAULT-VALUE}")
    private int clusterPort = 27100;

    @Mixin
    private ClientOptions clients = new ClientOptions();

    @Override
    List<String> missingProtection() {
        return Stream.concat(clients.missingProtection().stream(), super.missingProtection().stream())
                .toList();
    }

    @Override
    @Nullable
    ClientTls clientTls() throws IOException {
        return clients.tls();
    }

    @Override
    String start(Parts parts) throws IOException {
        if (seeds().isEmpty()) {
            throw misuse("A router needs --join: the addresses of the shard nodes");
        }
        ClientPort clientPort = clients.port(new InetSocketAddress(bind, within("--port", port, 1, MAX_PORT)));
        HostAndPort address = advertised(within("--cluster-port", clusterPort, 1, MAX_PORT));
        String name = nameOr(advertised(port));
        ClusterProcess.startRouter(place(name, address), seeds(), clientPort, clients.authentication(), parts);
        return name + " is ready: "
                + clientPort.connectionString(advertised(port).toString());
    }
}

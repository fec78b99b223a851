package org.ostraca.server;

import static org.ostraca.server.process.Limits.MAX_PORT;
import static org.ostraca.server.process.Limits.MAX_SHARDS;
import static org.ostraca.server.process.Limits.within;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.server.process.Hosts;
import org.ostraca.server.process.Parts;
import org.ostraca.server.process.SingleProcess;
import org.ostraca.server.secret.ClientTls;
import org.ostraca.storage.EngineKind;
import org.ostraca.wire.ClientPort;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "up", description = "Runs a router and shards in this one process.")
final class UpCommand extends ServingCommand {
    @Option(
            names = "--port",
            paramLabel = "PORT",
            order = 1,
            description = "The port for MongoDB clients; 0 picks a free one. Default: ${DEFAULT-VALUE}")
    private int port = 27017;

    @Mixin
    private StorageOptions storage = new StorageOptions();

    @Option(
            names = "--shards",
            paramLabel = "N",
            order = 20,
            description = "The number of shards in a new data folder. Default: 2")
    private @Nullable Integer shards;

    @Option(
            names = "--in-memory",
            order = 21,
            description = "Keep nothing: the data is gone when the process stops, and --data is not used.")
    private boolean inMemory;

    @Mixin
    private ClientOptions clients = new ClientOptions();

    @Override
    List<String> missingProtection() {
        return clients.missingProtection();
    }

    @Override
    @Nullable
    ClientTls clientTls() throws IOException {
        return clients.tls();
    }

    @Override
    String start(Parts parts) throws IOException {
        ClientPort address = clients.port(new InetSocketAddress(bind, within("--port", port, 0, MAX_PORT)));
        if (shards != null) {
            within("--shards", shards, 1, MAX_SHARDS);
        }
        if (inMemory && storage.engine() == EngineKind.ROCKSDB) {
            throw misuse("--in-memory runs on MapDB, so it cannot go with --engine rocksdb");
        }
        SingleProcess.Settings settings = inMemory
                ? new SingleProcess.Settings(
                        address, parts.temporaryFolder(), EngineKind.MEMORY, shards, storage.retention())
                : new SingleProcess.Settings(address, storage.data(), storage.engine(), shards, storage.retention());
        return "Ostraca is ready: " + SingleProcess.start(settings, clients.authentication(), parts);
    }

    @Override
    String host() {
        return Hosts.reaching(new InetSocketAddress(bind, 0));
    }

    @Override
    Integer defaultHttpPort() {
        return port > 0 && port < MAX_PORT ? port + 1 : 0;
    }
}

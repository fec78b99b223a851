package org.ostraca.server;

import static org.ostraca.server.process.Limits.MAX_PORT;
import static org.ostraca.server.process.Limits.MAX_REPLICAS;
import static org.ostraca.server.process.Limits.MAX_SHARDS;
import static org.ostraca.server.process.Limits.within;

import java.io.IOException;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.ostraca.coordinator.ClusterPlan;
import org.ostraca.link.HostAndPort;
import org.ostraca.server.process.ClusterProcess;
import org.ostraca.server.process.Parts;
import org.ostraca.shard.DataFolder;
import org.ostraca.shard.changestream.Retention;
import org.ostraca.storage.EngineKind;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "shard-node", description = "Runs a node that hosts replicas of shards and of the catalog.")
final class ShardNodeCommand extends MemberCommand {
    private static final int DEFAULT_REPLICAS = 3;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            order = 1,
            description = "The node's address in --join. It also uses the next two ports. Default: ${DEFAULT-VALUE}")
    private int port = 27101;

    @Mixin
    private StorageOptions storage = new StorageOptions();

    @Option(
            names = "--shards",
            paramLabel = "N",
            order = 20,
            description = "The number of shards that a new cluster forms with. Default: ${DEFAULT-VALUE}")
    private int shards = 3;

    @Option(
            names = "--replicas",
            paramLabel = "N",
            order = 21,
            description = "The replicas of each of them, from 1 to 7. Default: as many as there are nodes, up to 3")
    private @Nullable Integer replicas;

    @Override
    String start(Parts parts) throws IOException {
        HostAndPort address = advertised(within("--port", port, 1, MAX_PORT - 2));
        List<String> seeds = seeds().isEmpty() ? List.of(address.toString()) : seeds();
        int copies = replicas == null
                ? Math.min(DEFAULT_REPLICAS, seeds.size())
                : within("--replicas", replicas, 1, MAX_REPLICAS);
        ClusterPlan plan = new ClusterPlan(seeds, within("--shards", shards, 1, MAX_SHARDS), copies, replicas != null);
        ClusterProcess.Place place = place(nameOr(address), address);
        Function<EngineKind, Retention> retention = storage.retention();

        ClusterProcess.checkNodePortsFree(place);
        DataFolder folder = parts.add(DataFolder.open(storage.data(), storage.engine(), address.toString()));
        ClusterProcess.startShardNode(
                place, folder, plan, retention.apply(folder.identity().engine()), parts);
        return nameOr(address) + " is ready";
    }
}

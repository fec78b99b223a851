package org.ostraca.server.launcher;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.ostraca.server.Logging;
import org.ostraca.server.process.BadOption;
import org.ostraca.server.process.ProcessMemory;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;

/** The command line of {@code scripts/cluster}. */
@Command(
        name = "cluster",
        description = "Runs a cluster of background processes on this machine.",
        sortOptions = false,
        scope = ScopeType.INHERIT)
public final class ClusterScript {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            scope = ScopeType.INHERIT,
            description = "The folder of the cluster's data, logs and pid files. Default: ./cluster-data")
    private Path data = Path.of("cluster-data");

    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            scope = ScopeType.INHERIT,
            description =
                    "What all its processes divide, from now on: such as 8g or 50%%. Default: up to 90%% of the machine")
    private @Nullable String memory;

    /** Each is null unless given, so that an existing cluster keeps its own. */
    static final class Shape {
        @Option(
                names = "--port",
                paramLabel = "PORT",
                description = "The first router's port. The other ports follow it. Default: 27017")
        private @Nullable Integer port;

        @Option(names = "--nodes", paramLabel = "N", description = "The number of shard nodes. Default: 3")
        private @Nullable Integer nodes;

        @Option(names = "--shards", paramLabel = "N", description = "The number of shards. Default: 3")
        private @Nullable Integer shards;

        @Option(
                names = "--replicas",
                paramLabel = "N",
                description = "The replicas of each shard. Default: as many as there are nodes, up to 3")
        private @Nullable Integer replicas;

        @Option(names = "--routers", paramLabel = "N", description = "The number of routers. Default: 1")
        private @Nullable Integer routers;

        @Option(
                names = "--zones",
                split = "\\s*,\\s*",
                splitSynopsisLabel = ",",
                paramLabel = "NAME",
                description = "The zones that the nodes take in turn, and so do the routers. Default: none")
        private @Nullable List<String> zones;

        Layout over(Layout base) {
            int nodeCount = requireNonNullElse(nodes, base.nodes());
            return new Layout(
                    requireNonNullElse(port, base.port()),
                    nodeCount,
                    requireNonNullElse(shards, base.shards()),
                    requireNonNullElse(replicas, Math.min(base.replicas(), nodeCount)),
                    requireNonNullElse(routers, base.routers()),
                    base.added(),
                    base.removed(),
                    requireNonNullElse(zones, base.zones()),
                    base.pinned());
        }
    }

    private ClusterScript() {}

    public static void main(String[] arguments) {
        Logging.configure();
        System.exit(new CommandLine(new ClusterScript())
                .setExpandAtFiles(false)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (!(failure instanceof IOException || failure instanceof BadOption)) {
                        throw failure;
                    }
                    System.err.println(failure instanceof FileSystemException ? failure : failure.getMessage());
                    return failure instanceof IOException ? ExitCode.SOFTWARE : ExitCode.USAGE;
                })
                .execute(arguments));
    }

    @Command(
            description =
                    "Starts a new cluster, or the stopped processes of the one in --data. Returns when it is ready.")
    void up(@Mixin Shape shape) throws IOException, InterruptedException {
        checkMemory();
        Optional<ClusterFolder> existing = ClusterFolder.find(data);
        ClusterFolder cluster = existing.isPresent()
                ? existing.get()
                : ClusterFolder.create(
                        data,
                        shape.over(new Layout(27017, 3, 3, 3, 1, 0, List.of(), List.of(), shape.replicas != null)));
        Layout layout = cluster.layout();
        if (!shape.over(layout).equals(layout)) {
            throw new IOException("The cluster in " + data + " was made with " + layout.asOptions()
                    + ". Leave these options out to start it, or give another --data");
        }
        if (!launch(cluster, cluster.processes())) {
            throw new IOException("The cluster in " + data + " is already running: " + layout.uri(cluster.takesTls()));
        }
        System.out.println("Dashboard: " + layout.dashboard(cluster.takesTls()));
        System.out.println("Ostraca is ready: " + layout.uri(cluster.takesTls()));
    }

    @Command(description = "Starts one stopped process. Returns when it has rejoined.")
    void start(@Parameters(paramLabel = "NAME", description = "Such as node-2 or router-1.") String name)
            throws IOException, InterruptedException {
        ClusterFolder cluster = existing();
        if (!launch(cluster, List.of(named(name, cluster.processes())))) {
            throw new IOException(name + " is already running");
        }
        System.out.println(name + " is ready");
    }

    @Command(name = "add-node", description = "Starts one more shard node, which then gets its share of the replicas.")
    void addNode() throws IOException, InterruptedException {
        checkMemory();
        ClusterFolder cluster = running().change(Layout::withNodeAdded);
        LocalProcess node = cluster.nodes().get(cluster.nodes().size() - 1);
        launch(cluster, List.of(node));
        System.out.println(node.name() + " is ready");
    }

    @Command(
            name = "remove-node",
            description = "Moves a node's replicas to the others, stops it and takes it out of the cluster.")
    void removeNode(@Parameters(paramLabel = "NAME", description = "Such as node-2.") String name)
            throws IOException, InterruptedException {
        ClusterFolder cluster = running();
        LocalProcess node = named(name, cluster.nodes());
        NodeDrain.run(name, cluster);
        cluster.stop(List.of(node));
        cluster.change(layout -> layout.without(node));
        System.out.println(name + " is removed. Its folder and its log can be deleted");
    }

    private static LocalProcess named(String name, List<LocalProcess> processes) throws IOException {
        return processes.stream()
                .filter(process -> process.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IOException("The cluster has no " + name + ", only "
                        + String.join(
                                ", ", processes.stream().map(LocalProcess::name).toList())));
    }

    private ClusterFolder running() throws IOException {
        ClusterFolder cluster = existing();
        if (cluster.nodes().stream().noneMatch(LocalProcess::isReady)) {
            throw new IOException("The cluster in " + data + " is not running: start it with up");
        }
        return cluster;
    }

    @Command(description = "Lists the processes. The exit status is 0 if all are running and ready, and 3 if not.")
    int status() throws IOException {
        List<LocalProcess> processes = existing().processes();
        processes.forEach(process -> System.out.println(process.status()));
        return processes.stream().allMatch(LocalProcess::isReady) ? 0 : 3;
    }

    @Command(description = "Stops every process. The data stays.")
    void down() throws IOException, InterruptedException {
        ClusterFolder cluster = existing();
        cluster.stop(cluster.processes());
        System.out.println("The cluster in " + data + " is stopped");
    }

    private ClusterFolder existing() throws IOException {
        return ClusterFolder.find(data)
                .orElseThrow(() -> new IOException("There is no cluster in " + data + ". Give its folder as --data"));
    }

    private void checkMemory() {
        if (memory != null) {
            ProcessMemory.parse(memory, ProcessMemory.machineMegabytes());
        }
    }

    private boolean launch(ClusterFolder cluster, List<LocalProcess> processes)
            throws IOException, InterruptedException {
        checkMemory();
        if (memory != null) {
            cluster.setMemory(memory);
        }
        return cluster.start(
                processes, requireNonNull(System.getProperty("ostraca.launcher"), "The script sets ostraca.launcher"));
    }
}

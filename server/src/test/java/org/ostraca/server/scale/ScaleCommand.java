package org.ostraca.server.scale;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.ostraca.storage.engine.StoreFiles;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command line of {@code scripts/scale}. */
@Command(
        name = "scripts/scale",
        sortOptions = false,
        description = "Starts clusters on loopback, measures what limits their growth, and prints a table.")
public final class ScaleCommand implements Callable<Integer> {
    private static final int ROUND_TRIP_MILLIS = 40;

    private enum Subject {
        IDLE,
        OPERATIONS,
        COLLECTIONS,
        REGIONS
    }

    @Parameters(paramLabel = "idle|operations|collections|regions", description = "What to measure.")
    private Subject subject;

    @Option(names = "--shards", paramLabel = "N", split = ",", description = "Default: 2,16,64, and for collections 2")
    private List<Integer> shards = List.of();

    @Option(
            names = "--replicas",
            paramLabel = "N",
            description =
                    "For idle and operations: the nodes, each with a replica of every shard. With 1, idle measures up. Default: 1")
    private int replicas = 1;

    @Option(names = "--collections", paramLabel = "N", split = ",", description = "Default: 100,1000,10000")
    private List<Integer> collections = List.of(100, 1_000, 10_000);

    @Option(
            names = "--data",
            paramLabel = "DIR",
            defaultValue = "target",
            description =
                    "Where the run's folder goes, from the folder server. It stays after a failure. Default: ${DEFAULT-VALUE}")
    private Path data;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    private boolean help;

    @CommandLine.Spec
    private CommandLine.Model.CommandSpec spec;

    public static void main(String[] arguments) {
        Runtime.getRuntime()
                .addShutdownHook(
                        new Thread(() -> ProcessHandle.current().children().forEach(ProcessHandle::destroyForcibly)));
        System.exit(new CommandLine(new ScaleCommand())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (replicas < 1
                || replicas > 3
                || Stream.concat(shards.stream(), collections.stream()).anyMatch(count -> count < 1)) {
            throw new CommandLine.ParameterException(
                    spec.commandLine(),
                    "--replicas takes 1 to 3, and --shards and --collections take numbers from 1 up");
        }
        Path folder = Files.createTempDirectory(Files.createDirectories(data).toAbsolutePath(), "scale-");
        List<Integer> counts = shards.isEmpty() ? List.of(2, 16, 64) : shards;
        switch (subject) {
            case IDLE -> IdleShards.measure(folder, replicas == 1 ? 0 : replicas, counts);
            case OPERATIONS -> Operations.measure(folder, replicas, counts);
            case REGIONS -> {
                try (Regions regions = new Regions(folder, ROUND_TRIP_MILLIS)) {
                    regions.start();
                    new RoundTrips(regions, ROUND_TRIP_MILLIS).measure();
                    new ZoneLoss(regions).measure();
                }
            }
            case COLLECTIONS -> {
                for (int count : shards.isEmpty() ? List.of(2) : shards) {
                    ManyCollections.measure(
                            folder,
                            count,
                            collections.stream().sorted().distinct().toList());
                }
            }
        }
        StoreFiles.deleteTree(folder);
        return 0;
    }
}

package org.ostraca.server.fault;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import org.ostraca.simulation.workload.Move;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command line of {@code scripts/fault-test}. */
@Command(
        name = "scripts/fault-test",
        sortOptions = false,
        description =
                "Runs every workload on a new local cluster under faults and moves, and checks what the clients saw. Exits with 1 if it finds an anomaly.")
public final class FaultCommand implements Callable<Integer> {
    private enum Engine {
        ROCKSDB,
        MAPDB
    }

    @Option(
            names = "--minutes",
            paramLabel = "N",
            required = true,
            description = "How long to go on starting faults. With 0, each comes once.")
    private int minutes;

    @Option(
            names = "--seed",
            paramLabel = "S",
            description = "Chooses the faults, their order and their targets. Default: a random one")
    private long seed = new Random().nextInt(1_000_000);

    @Option(
            names = "--faults",
            paramLabel = "FAULT",
            split = ",",
            description = "Only these of: ${COMPLETION-CANDIDATES}")
    private List<Fault> faults = List.of(Fault.values());

    @Option(
            names = "--moves",
            paramLabel = "MOVE",
            split = ",",
            arity = "0..1",
            description = "Only these, or without a value none, of: ${COMPLETION-CANDIDATES}")
    private List<Move> moves = List.of(Move.values());

    @Option(names = "--engine", paramLabel = "rocksdb|mapdb", description = "Default: rocksdb")
    private Engine engine = Engine.ROCKSDB;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            defaultValue = "${sys:faults.data:-target}",
            description = "Where the run's folder goes. It stays after a failure. Default: ${DEFAULT-VALUE}")
    private Path data;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    private boolean help;

    @CommandLine.Spec
    private CommandLine.Model.CommandSpec spec;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new FaultCommand())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(arguments));
    }

    @Override
    public Integer call() throws IOException {
        if (minutes < 0) {
            throw new CommandLine.ParameterException(spec.commandLine(), "--minutes must be 0 or more, not " + minutes);
        }
        FaultRun.Plan plan = new FaultRun.Plan(seed, Duration.ofMinutes(minutes), faults, moves, engine.name());
        return FaultRun.run(plan, data).isEmpty() ? 0 : 1;
    }
}

package org.ostraca.server;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.ostraca.shard.Salvage;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

@Command(
        name = "salvage",
        description = "Makes a damaged data folder start again with what is left of it, and says what is lost."
                + " Keep a copy of the folder first.")
final class SalvageCommand implements Callable<Integer> {
    @Option(names = "--data", paramLabel = "DIR", description = "The data folder. Default: ./data")
    private Path data = Path.of("data");

    @Override
    public Integer call() {
        try {
            Salvage.run(data.toAbsolutePath().normalize(), System.out::println);
            return ExitCode.OK;
        } catch (IOException e) {
            System.err.println("Ostraca cannot salvage the folder: " + ServingCommand.cause(e));
            return ExitCode.SOFTWARE;
        }
    }
}

package org.ostraca.bench;

import com.mongodb.ConnectionString;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.ostraca.bench.workload.Workload;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;

/** The entry point. */
@Command(
        name = "ostraca-bench",
        description = "A benchmark for any sharded cluster that speaks MongoDB's protocol.",
        subcommands = RunCommand.class)
public final class Main {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    private Main() {}

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new Main())
                .registerConverter(ConnectionString.class, ConnectionString::new)
                .registerConverter(RunCommand.Selection.class, name -> new RunCommand.Selection(Workload.named(name)))
                .execute(arguments));
    }

    @Command(description = "Prints the ratios between two files that run --out wrote.")
    void compare(@Parameters(paramLabel = "OSTRACA") Path ours, @Parameters(paramLabel = "PEER") Path peers)
            throws IOException {
        System.out.println();
        Report.compare(read(ours), read(peers)).forEach(System.out::println);
    }

    private static List<Outcome> read(Path file) throws IOException {
        return Files.readAllLines(file).stream().map(Outcome::fromJson).toList();
    }
}

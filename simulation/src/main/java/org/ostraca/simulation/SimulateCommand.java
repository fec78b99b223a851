package org.ostraca.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedOutputStream;
import java.io.PrintStream;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** The command line of {@code scripts/simulate}. */
@Command(
        name = "scripts/simulate",
        sortOptions = false,
        description =
                "Runs the cluster on simulated time under faults, and checks what its clients saw. Exits with 1 if it finds an anomaly.")
public final class SimulateCommand implements Callable<Integer> {
    private static final Pattern RANGE = Pattern.compile("(\\d{1,18})\\.\\.(\\d{1,18})");

    @Option(names = "--seed", paramLabel = "S", description = "One run. Its last line ends with a hash of its trace.")
    private @Nullable Long seed;

    @Option(names = "--trace", description = "With --seed, prints every message, fault and log line.")
    private boolean traced;

    @Option(names = "--seeds", paramLabel = "FIRST..LAST", description = "A run for each seed.")
    private @Nullable String seeds;

    @Option(names = "--jobs", paramLabel = "N", description = "How many runs at once. Default: the number of cores")
    private int jobs = Runtime.getRuntime().availableProcessors();

    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    @Option(names = "--first-failure", description = "Stops as soon as a run has failed.")
    private boolean firstFailure;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Shows this help.")
    boolean help;

    private Result total = Result.NONE;

    public static void main(String[] arguments) {
        System.exit(new CommandLine(new SimulateCommand()).execute(arguments));
    }

    @Override
    public Integer call() {
        if ((seed == null) == (seeds == null) || (traced && seed == null)) {
            throw misuse("Give either --seeds, or --seed with or without --trace");
        }
        PrintStream out = new PrintStream(new BufferedOutputStream(System.out), false, UTF_8);
        String hash = "";
        if (seed != null) {
            Result result = Simulation.run(seed, traced ? out::println : null);
            add(seed, result, out);
            hash = String.format(", trace %016x", result.hash());
        } else {
            runAll(requireNonNull(seeds), out);
        }
        total.details().forEach(out::println);
        out.println(total.summary() + hash);
        out.flush();
        return total.failures() == 0 ? 0 : 1;
    }

    private void runAll(String text, PrintStream out) {
        Matcher range = RANGE.matcher(text.strip());
        if (!range.matches() || Long.parseLong(range.group(1)) > Long.parseLong(range.group(2))) {
            throw misuse("--seeds takes a range such as 1..200, not '" + text + "'");
        }
        if (jobs < 1) {
            throw misuse("--jobs must be 1 or more, not " + jobs);
        }
        AtomicLong next = new AtomicLong(Long.parseLong(range.group(1)));
        long last = Long.parseLong(range.group(2));
        Runnable job = () -> {
            for (long own = next.getAndIncrement(); own <= last && !stopped.isDone(); own = next.getAndIncrement()) {
                add(own, Simulation.run(own, null), out);
            }
        };
        CompletableFuture<?> all =
                Futures.all(Stream.generate(() -> CompletableFuture.runAsync(job, task -> new Thread(task).start()))
                        .limit(jobs)
                        .toList());
        // A bug that fails one seed may keep another from ever ending.
        CompletableFuture.anyOf(all, stopped).join();
    }

    private synchronized void add(long ofSeed, Result result, PrintStream out) {
        if (stopped.isDone()) {
            return;
        }
        total = total.plus(result);
        result.anomalies().forEach(anomaly -> out.println("Seed " + ofSeed + " FAILED at " + anomaly));
        out.flush();
        if (firstFailure && total.failures() > 0) {
            stopped.complete(null);
        }
    }

    private CommandLine.ParameterException misuse(String message) {
        return new CommandLine.ParameterException(new CommandLine(this), message);
    }
}

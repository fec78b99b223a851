package org.ostraca.server.fault;

import com.mongodb.MongoException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.ostraca.server.harness.Background;
import org.ostraca.simulation.checker.Op;
import org.ostraca.simulation.workload.History;
import org.ostraca.simulation.workload.Move;
import org.ostraca.simulation.workload.Mover;
import org.ostraca.simulation.workload.Workload;
import org.ostraca.simulation.workload.WorkloadKind;
import org.ostraca.storage.engine.StoreFiles;

/** Runs all workloads on one cluster under faults and moves, then checks what their clients saw. */
final class FaultRun {
    /** Longer than an abandoned transaction keeps its locks. */
    private static final Duration RECOVERY = Duration.ofSeconds(120);

    /** What each kind of operation must get done between two faults. */
    private static final int SUCCESSES_BETWEEN_FAULTS = 2;

    private static final int MOVE_PAUSE_MILLIS = 1_500;
    private static final int ANOMALIES_SHOWN = 10;

    /** A run of one round has time for only one. */
    private static final int RESTORES = 20;

    private final Plan plan;
    private final Path folder;
    private final Random seeds;
    private final Map<String, Integer> inflicted = Collections.synchronizedMap(new TreeMap<>());
    private final List<String> journal = new CopyOnWriteArrayList<>();
    private final List<History<?>> histories = new ArrayList<>();
    private final List<String> anomalies = new ArrayList<>();

    /** Faults come in shuffled rounds until the time is up. With a length of zero there is one round. */
    record Plan(long seed, Duration length, List<Fault> faults, List<Move> moves, String engine) {}

    private FaultRun(Plan plan, Path folder) {
        this.plan = plan;
        this.folder = folder;
        seeds = new Random(plan.seed);
    }

    /** Prints what it does and counts, and returns the anomalies. If there are any, it leaves its folder in the parent. */
    static List<String> run(Plan plan, Path parent) throws IOException {
        Path folder = Files.createTempDirectory(Files.createDirectories(parent), "faults-" + plan.seed + "-")
                .toAbsolutePath();
        FaultRun run = new FaultRun(plan, folder);
        run.log("Seed " + plan.seed + ", in " + folder);
        try (FaultyCluster cluster = new FaultyCluster(folder, plan.engine)) {
            if (plan.faults.contains(Fault.POWER_LOSS)) {
                cluster.trackSyncs();
            }
            cluster.startAll();
            run.exercise(cluster);
        } catch (RuntimeException | AssertionError e) {
            run.broke("The run", e);
        }
        run.report();
        return run.anomalies;
    }

    private void exercise(FaultyCluster cluster) throws IOException {
        List<Workload> workloads = Stream.of(WorkloadKind.values())
                .map(kind -> kind.setUp(cluster.driver()))
                .toList();
        workloads.forEach(workload -> histories.addAll(workload.histories()));
        try (Restores restores = new Restores(cluster.uri(0), folder.resolve("backup"), this::log)) {
            exercise(cluster, workloads);
            int times = plan.length.isZero() ? 1 : RESTORES;
            note("Restores", restores.check(workloads, times, seeds));
            log("Restored the backup to " + times + " times");
        }
    }

    private void exercise(FaultyCluster cluster, List<Workload> workloads) throws IOException {
        List<Runnable> clients = new ArrayList<>(workloads.stream()
                .flatMap(workload -> workload.clients().stream())
                .toList());

        if (!plan.moves.isEmpty()) {
            Mover mover = new Mover(cluster.driver(), workloads, plan.moves, command -> {
                log("  " + command.toJson());
                inflicted.merge(command.getFirstKey(), 1, Integer::sum);
            });
            clients.add(() -> {
                mover.run();
                cluster.driver().pause(MOVE_PAUSE_MILLIS);
            });
        }
        try (Background running =
                new Background(clients.size(), client -> clients.get(client).run())) {
            try {
                inflictFaults(cluster, running);
            } catch (RuntimeException | AssertionError e) {
                broke("The run", e);
                cluster.network().heal();
            }
            log("Stopping the clients");
            running.finish();
        } catch (CompletionException e) {
            broke("A client", e.getCause());
        }
        Awaitility.await("every lock and prepared write to go")
                .atMost(RECOVERY)
                .ignoreExceptionsInstanceOf(MongoException.class)
                .until(() -> FaultyCluster.transactions(cluster.driver().patientClient(), "currentOpen") == 0);
        log("No transaction is open or prepared");
        for (Workload workload : workloads) {
            note(workload.getClass().getSimpleName(), workload.check());
        }
    }

    private void inflictFaults(FaultyCluster cluster, Background running) throws IOException {
        long end = System.nanoTime() + plan.length.toNanos();
        List<Fault> round = new ArrayList<>();
        awaitProgress(cluster, running);
        do {
            if (round.isEmpty()) {
                round.addAll(plan.faults);
                Collections.shuffle(round, seeds);
            }
            Fault fault = round.remove(0);
            new Nemesis(cluster, fault, new Random(seeds.nextLong()), this::log).inflict();
            inflicted.merge(fault.toString(), 1, Integer::sum);
            awaitProgress(cluster, running);
        } while (plan.length.isZero() ? !round.isEmpty() : System.nanoTime() < end);
    }

    private void awaitProgress(FaultyCluster cluster, Background running) {
        Map<History<?>, Integer> goals = histories.stream()
                .collect(Collectors.toMap(
                        history -> history, history -> history.count(Op.Outcome.OK) + SUCCESSES_BETWEEN_FAULTS));
        Awaitility.await("the workloads that make no progress")
                .atMost(RECOVERY)
                .until(
                        () -> {
                            running.awaitMore(0);
                            return histories.stream()
                                    .filter(history -> history.count(Op.Outcome.OK) < goals.get(history))
                                    .map(History::name)
                                    .toList();
                        },
                        List::isEmpty);
        for (int process = 0; process < FaultyCluster.PROCESSES; process++) {
            if (cluster.process(process).pid().isEmpty()) {
                throw new AssertionError(FaultyCluster.name(process) + " ended by itself");
            }
        }
    }

    private void broke(String what, Throwable failure) {
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        log(what + " broke off: " + failure);
        anomalies.add(what + " broke off: " + trace);
    }

    private void note(String source, List<String> found) {
        found.stream().limit(ANOMALIES_SHOWN).forEach(anomaly -> anomalies.add(source + ": " + anomaly));
        if (found.size() > ANOMALIES_SHOWN) {
            anomalies.add(source + ": " + (found.size() - ANOMALIES_SHOWN) + " more");
        }
    }

    private void log(String event) {
        print(Instant.now().truncatedTo(ChronoUnit.MILLIS) + " " + event);
    }

    private void print(String line) {
        journal.add(line);
        System.out.println(line);
    }

    private void report() throws IOException {
        String row = "%-28s %10s %10s %10s %12s";
        print(row.formatted("Operations", "succeeded", "refused", "unknown", "slowest ms"));
        for (History<?> history : histories) {
            print(row.formatted(
                    history.name(),
                    history.count(Op.Outcome.OK),
                    history.count(Op.Outcome.FAILED),
                    history.count(Op.Outcome.UNKNOWN),
                    history.slowest().toMillis()));
        }
        print("Faults and moves");
        inflicted.forEach((name, count) -> print("%-28s %10d".formatted(name, count)));
        if (anomalies.isEmpty()) {
            print("Seed " + plan.seed + " found no anomaly");
            StoreFiles.deleteTree(folder);
            return;
        }
        anomalies.forEach(this::print);
        print("Seed " + plan.seed + " FAILED. The logs, histories and data are in " + folder);
        Files.write(folder.resolve("run.log"), journal);
        for (History<?> history : histories) {
            Files.write(folder.resolve(history.name().replace(' ', '-') + ".history"), history.lines());
        }
    }
}

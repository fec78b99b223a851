package org.ostraca.bench;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoException;
import com.mongodb.MongoServerException;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.Callable;
import org.bson.Document;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;
import org.ostraca.bench.workload.Sensors;
import org.ostraca.bench.workload.Shop;
import org.ostraca.bench.workload.Trial;
import org.ostraca.bench.workload.Workload;
import org.ostraca.bench.workload.WrongAnswer;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "run",
        description =
                "Measures one sharded cluster, with w: majority and j: true, in databases that it creates and drops. A wrong answer or a lost connection gives exit status 1.")
final class RunCommand implements Callable<Integer> {
    private static final int MAX_SCALE = 100;
    private static final int MAX_SECONDS = 86_400;

    @Option(names = "--uri", paramLabel = "URI", description = "Default: ${DEFAULT-VALUE}")
    private ConnectionString uri = new ConnectionString("mongodb://127.0.0.1:27017");

    @Option(
            names = "--warm-up",
            paramLabel = "SECONDS",
            description = "Unmeasured time first. Default: ${DEFAULT-VALUE}")
    private double warmUp = 15;

    @Option(names = "--seconds", paramLabel = "SECONDS", description = "Measured time. Default: ${DEFAULT-VALUE}")
    private double seconds = 15;

    @Option(names = "--scale", paramLabel = "FACTOR", description = "Multiplies data sizes. Default: ${DEFAULT-VALUE}")
    private double scale = 1;

    @Option(names = "--out", paramLabel = "FILE", description = "Also write the results there, as lines of JSON.")
    private @Nullable Path out;

    @Option(
            names = "--pgvector",
            paramLabel = "URL",
            description = "The JDBC URL of a PostgreSQL with pgvector, on which the vector workloads then run too.")
    private @Nullable String pgvector;

    @Option(names = "--dry-run", description = "Only check the arguments.")
    private boolean dryRun;

    @Parameters(
            paramLabel = "WORKLOAD",
            completionCandidates = Names.class,
            description = "${COMPLETION-CANDIDATES}. Default: speed")
    private List<Selection> selections = new ArrayList<>();

    private boolean wrong;

    record Selection(List<Workload> workloads) {}

    static final class Names implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Workload.names().iterator();
        }
    }

    @Override
    public Integer call() throws IOException {
        if (!(warmUp >= 0 && warmUp <= MAX_SECONDS && seconds >= 0.1 && seconds <= MAX_SECONDS)) {
            System.err.println("--warm-up must be from 0 and --seconds from 0.1, both to " + MAX_SECONDS);
            return ExitCode.USAGE;
        }
        if (!(scale > 0 && scale <= MAX_SCALE)) {
            System.err.println("--scale must be above 0 and at most " + MAX_SCALE);
            return ExitCode.USAGE;
        }
        if (dryRun) {
            return ExitCode.OK;
        }
        MongoClientSettings settings = MongoClientSettings.builder()
                .applyConnectionString(uri)
                .writeConcern(WriteConcern.MAJORITY.withJournal(true))
                .build();
        try (MongoClient client = MongoClients.create(settings)) {
            Document build = client.getDatabase("admin").runCommand(new Document("buildInfo", 1));
            System.out.println(String.join(",", uri.getHosts()) + " reports version " + build.get("version"));
            runAll(settings, client);
        } catch (MongoException e) {
            System.err.println("The benchmark cannot go on: " + e.getMessage());
            return ExitCode.SOFTWARE;
        }
        return wrong ? ExitCode.SOFTWARE : ExitCode.OK;
    }

    private void runAll(MongoClientSettings settings, MongoClient client) throws IOException {
        List<String> results = new ArrayList<>();
        Trial shared = newTrial(settings, client);
        Shop shop = new Shop(shared);
        Sensors sensors = new Sensors(shared);
        for (Workload workload : selections.isEmpty()
                ? Workload.SPEED
                : selections.stream()
                        .flatMap(selection -> selection.workloads().stream())
                        .toList()) {
            Trial trial = newTrial(settings, client);
            Outcome outcome = run(workload, trial, shop, sensors);
            Report.of(outcome).forEach(System.out::println);
            results.add(outcome.toJson());
            if (out != null) {
                Files.write(out, results);
            }
            trial.database().drop();
        }
        shared.database().drop();
    }

    private Trial newTrial(MongoClientSettings settings, MongoClient client) {
        return new Trial(
                settings,
                client,
                client.getDatabase("bench_" + new ObjectId()),
                duration(warmUp),
                duration(seconds),
                scale,
                pgvector);
    }

    private Outcome run(Workload workload, Trial trial, Shop shop, Sensors sensors) {
        try {
            return new Outcome(workload.name(), workload.body().run(trial, shop, sensors), null);
        } catch (MongoServerException e) {
            return new Outcome(workload.name(), List.of(), "refused: " + e.getMessage());
        } catch (WrongAnswer e) {
            wrong = true;
            return new Outcome(workload.name(), List.of(), "wrong answer: " + e.getMessage());
        }
    }

    private static Duration duration(double seconds) {
        return Duration.ofMillis(Math.round(seconds * 1000));
    }
}

package org.ostraca.tools.migrate;

import static java.util.Objects.requireNonNull;

import com.mongodb.MongoException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.bson.BSONException;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.json.JsonParseException;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.tools.client.Failures;
import org.ostraca.tools.client.Selection;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
        name = "migrate",
        sortOptions = false,
        description =
                "Copies a live MongoDB or Ostraca into a cluster, and follows its changes. Run again, it goes on from where it was. It never writes to the source.")
public final class MigrateCommand implements Callable<Integer> {
    private static final int MAX_THREADS = 64;

    @Option(
            names = "--from",
            required = true,
            paramLabel = "URI",
            description = "The source, with any options of TLS. Give one with a password as OSTRACA_FROM.")
    private String from = "";

    @Option(
            names = "--to",
            required = true,
            paramLabel = "URI",
            description = "The target. Give one with a password as OSTRACA_TO.")
    private String to = "";

    @Option(
            names = "--include",
            paramLabel = "PATTERN",
            description =
                    "Only these collections, such as 'shop.*'. It can be repeated. A later run keeps this, --exclude and --shard.")
    private List<String> included = new ArrayList<>();

    @Option(names = "--exclude", paramLabel = "PATTERN", description = "Not these collections.")
    private List<String> excluded = new ArrayList<>();

    @Option(
            names = "--shard",
            paramLabel = "NAME=KEY",
            description = "A shard key for the copy, such as 'shop.orders={customer: \"hashed\"}'.")
    private Map<String, String> keys = new LinkedHashMap<>();

    @Option(
            names = "--threads",
            paramLabel = "N",
            description = "How many parts it copies at a time. Default: ${DEFAULT-VALUE}")
    private int threads = 4;

    @Option(
            names = "--assess",
            description = "Change nothing: show sizes, what would not carry over, and shard keys worth a look.")
    private boolean assess;

    @Option(
            names = "--finish",
            description =
                    "Once writes to the source have stopped: catch up, compare every document, and build the unique indexes.")
    private boolean finish;

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() {
        CommandLine command = requireNonNull(spec).commandLine();
        if (threads < 1 || threads > MAX_THREADS || (assess && finish)) {
            throw new ParameterException(
                    command,
                    assess && finish
                            ? "Give --assess or --finish, not both"
                            : "--threads must be from 1 to " + MAX_THREADS);
        }
        ExecutorService pool = Executors.newFixedThreadPool(threads);
        Meter meter = new Meter(command.getOut(), hasTerminal());
        try (Side source = Side.connect("--from", from);
                Side target = Side.connect("--to", to)) {
            if (!target.isOstraca()) {
                throw new IllegalArgumentException("--to is no Ostraca cluster. Are --from and --to swapped?");
            }
            SourceCatalog catalog = catalog(source, new Journal(target));
            return (assess
                            ? new Assessment(catalog, target, meter::say).report()
                            : new Migration(catalog, target, pool, meter).run(finish))
                    ? ExitCode.OK
                    : ExitCode.SOFTWARE;
        } catch (MongoException | OstracaException | IllegalArgumentException e) {
            command.getErr().println("The migration cannot go on: " + Failures.describe(e));
            return ExitCode.SOFTWARE;
        } finally {
            pool.shutdownNow();
        }
    }

    /** From Java 22 to 24 there is a console without a terminal too, and lines then overwrite each other in a log. */
    @SuppressWarnings("SystemConsoleNull")
    private static boolean hasTerminal() {
        return System.console() != null;
    }

    /** By the options, or else by those that the migration was given last. */
    private SourceCatalog catalog(Side source, Journal journal) {
        BsonDocument state = journal.state();
        Selection selection = new Selection(orSaved(included, state, "included"), orSaved(excluded, state, "excluded"));
        List<String> given = orSaved(
                keys.entrySet().stream()
                        .map(key -> key.getKey().strip() + "=" + key.getValue())
                        .toList(),
                state,
                "keys");
        Map<Namespace, BsonDocument> parsed = new LinkedHashMap<>();
        for (String key : given) {
            String[] both = key.split("=", 2);
            try {
                parsed.put(Namespace.parse(both[0]), BsonDocument.parse(both[1]));
            } catch (JsonParseException | BSONException e) {
                throw new IllegalArgumentException(
                        "The key in --shard " + key
                                + " is no document such as {customer: \"hashed\"}: put quotes around all of it",
                        e);
            }
        }
        SourceCatalog catalog = new SourceCatalog(source, selection, parsed);
        Set<Namespace> present = catalog.read().keySet();
        Set<Namespace> begun = journal.entries().keySet();
        if (begun.isEmpty()) {
            Stream.concat(
                            selection.idlePattern(present).stream(),
                            parsed.keySet().stream()
                                    .filter(name -> !present.contains(name))
                                    .map(Namespace::toString))
                    .findFirst()
                    .ifPresent(idle -> {
                        throw new IllegalArgumentException("No collection that is to move is like '" + idle + "'");
                    });
        }
        if (!assess && !state.containsKey("finished")) {
            journal.takeOver(Doc.doc()
                    .add("included", Doc.strings(selection.included()))
                    .add("excluded", Doc.strings(selection.excluded()))
                    .add("keys", Doc.strings(given)));
        }
        return catalog;
    }

    private static List<String> orSaved(List<String> given, BsonDocument state, String field) {
        return given.isEmpty()
                ? state.getArray(field, new BsonArray()).stream()
                        .map(value -> value.asString().getValue())
                        .toList()
                : given;
    }
}

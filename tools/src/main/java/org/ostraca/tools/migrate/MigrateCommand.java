package org.ostraca.tools.migrate;

import static java.util.Objects.requireNonNull;

import com.mongodb.MongoException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BSONException;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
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
            if (!Collections.disjoint(source.hosts(), target.hosts())) {
                throw new IllegalArgumentException("--from and --to are the same cluster");
            }
            SourceCatalog catalog = catalog(source, target, meter);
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
    private SourceCatalog catalog(Side source, Side target, Meter meter) {
        Journal journal = new Journal(target);
        BsonDocument state = journal.state();
        Selection selection = new Selection(
                orSaved("--include", included, saved(state, "included"), meter),
                orSaved("--exclude", excluded, saved(state, "excluded"), meter));
        List<String> given = orSaved(
                "--shard",
                keys.entrySet().stream()
                        .map(key -> key.getKey().strip() + "=" + key.getValue())
                        .toList(),
                saved(state, "keys"),
                meter);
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
        Map<Namespace, Definition> present = catalog.read();
        Map<Namespace, Journal.Entry> begun = journal.entries();
        // What an earlier run was given may have been dropped since.
        Predicate<String> fresh = option -> begun.isEmpty()
                || Stream.of("included", "keys")
                        .noneMatch(field -> saved(state, field).contains(option));
        Stream.concat(
                        new Selection(
                                        selection.included().stream()
                                                .filter(fresh)
                                                .toList(),
                                        List.of())
                                .idlePattern(present.keySet()).stream(),
                        given.stream()
                                .filter(fresh)
                                .map(key -> key.split("=", 2)[0])
                                .filter(name -> !present.containsKey(Namespace.parse(name))))
                .findFirst()
                .ifPresent(idle -> {
                    throw new IllegalArgumentException("No collection that is to move is like '" + idle + "'");
                });
        if (!assess && !state.containsKey("finished")) {
            checkKeepsCopies(catalog, target, present.values(), begun, saved(state, "hosts"));
            journal.takeOver(Doc.doc()
                    .add("included", Doc.strings(selection.included()))
                    .add("excluded", Doc.strings(selection.excluded()))
                    .add("keys", Doc.strings(given))
                    .add("hosts", Doc.strings(List.copyOf(source.hosts()))));
        }
        return catalog;
    }

    /** A run drops the copies of what its source lacks, which a slip in the options must not set off. */
    private static void checkKeepsCopies(
            SourceCatalog catalog,
            Side target,
            Collection<Definition> wanted,
            Map<Namespace, Journal.Entry> begun,
            List<String> hosts) {
        Set<Namespace> copies = target.present(begun.keySet());
        Set<BsonValue> copied = begun.values().stream()
                .flatMap(entry -> Stream.ofNullable(entry.built().uuid()))
                .collect(Collectors.toSet());
        if (!copies.isEmpty()
                && Collections.disjoint(hosts, catalog.source().hosts())
                && wanted.stream().noneMatch(each -> copied.contains(each.uuid()))) {
            throw new IllegalArgumentException("A migration from another source, " + String.join(",", hosts)
                    + ", has begun in this cluster. Finish that one, or drop the database " + Journal.DATABASE
                    + " there");
        }
        for (Namespace name : copies) {
            if (!catalog.concerns(name)) {
                throw new IllegalArgumentException("These options leave out " + name
                        + ", which an earlier run has copied: include it, or drop it from the target");
            }
        }
    }

    private static List<String> orSaved(String option, List<String> given, List<String> saved, Meter meter) {
        if (!given.isEmpty()) {
            return given;
        }
        saved.forEach(value -> meter.say("As before: " + option + " " + value));
        return saved;
    }

    private static List<String> saved(BsonDocument state, String field) {
        return state.getArray(field, new BsonArray()).stream()
                .map(value -> value.asString().getValue())
                .toList();
    }
}

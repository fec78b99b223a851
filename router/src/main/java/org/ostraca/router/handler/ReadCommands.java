package org.ostraca.router.handler;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.BsonOrder;
import org.ostraca.base.value.Collation;
import org.ostraca.base.value.Numbers;
import org.ostraca.execution.Batcher;
import org.ostraca.execution.operator.DistinctValues;
import org.ostraca.planner.Query;
import org.ostraca.query.projection.Projection;
import org.ostraca.query.stage.Stage;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.read.ReadSpec;
import org.ostraca.router.read.Reads;
import org.ostraca.router.read.Tail;
import org.ostraca.router.routing.Operation;

/** find, aggregate, count and distinct. */
final class ReadCommands {
    /** Stands for the collection of an aggregation on a whole database. */
    private static final String NO_COLLECTION = "$cmd.aggregate";

    private static final Coded NULL_IN_KEY = () -> 31032;

    private static final List<String> NOT_IN_TRANSACTIONS = List.of(
            "$out",
            "$merge",
            "$changeStream",
            "$collStats",
            "$indexStats",
            "$currentOp",
            "$listSessions",
            "$listLocalSessions",
            "$planCacheStats");

    private ReadCommands() {}

    static List<Command> rows() {
        Command find = Command.of(
                "find",
                Requirement.onCollection("find"),
                ReadCommands::find,
                Field.document("filter").notNull(),
                Field.document("sort").notNull(),
                Field.document("projection").notNull(),
                Field.hint(),
                Field.document("min").notNull(),
                Field.document("max").notNull(),
                Field.count("skip"),
                Field.count("limit"),
                Field.count("batchSize"),
                Field.bool("singleBatch").notNull(),
                Field.document("collation").notNull(),
                Field.document("let"),
                Field.bool("noCursorTimeout").notNull(),
                Field.bool("allowDiskUse").notNull(),
                Field.bool("allowPartialResults").notNull(),
                Field.bool("oplogReplay").notNull(),
                Field.bool("returnKey").notNull(),
                Field.bool("showRecordId").notNull(),
                Field.bool("tailable").notNull(),
                Field.bool("awaitData").notNull());
        Command aggregate = Command.of(
                "aggregate",
                DataNeeds::aggregate,
                ReadCommands::aggregate,
                Field.documents("pipeline").required(),
                CursorCommands.OPTIONS,
                Field.hint(),
                Field.document("collation"),
                Field.document("let"),
                Field.bool("explain").notNull(),
                Field.bool("allowDiskUse").notNull(),
                Field.flag("bypassDocumentValidation"));
        Command count = Command.of(
                "count",
                Requirement.onCollection("find"),
                ReadCommands::count,
                Field.document("query"),
                Field.any("limit").notNull().where(ReadCommands::checkCountLimit),
                Field.count("skip"),
                Field.hint(),
                Field.document("collation"),
                Field.any("fields"));
        Command distinct = Command.of(
                "distinct",
                Requirement.onCollection("find"),
                ReadCommands::distinct,
                Field.string("key").required().where(ReadCommands::checkKey),
                Field.document("query"),
                Field.hint(),
                Field.document("collation"));
        return Stream.of(
                        find.with(Command.Trait.SNAPSHOT, Command.Trait.TRANSACTION),
                        aggregate.with(Command.Trait.SNAPSHOT, Command.Trait.TRANSACTION, Command.Trait.WRITE_CONCERN),
                        count,
                        distinct.with(Command.Trait.SNAPSHOT, Command.Trait.TRANSACTION))
                .map(command -> command.with(Command.Trait.READ_CONCERN))
                .toList();
    }

    /** A negative limit counts as its absolute value. */
    private static void checkCountLimit(String path, BsonValue limit) {
        if (Numbers.isNumber(limit) && !Numbers.isLong(limit)) {
            throw ErrorCode.FAILED_TO_PARSE.error("'" + path + "' must be a whole number");
        }
        if (!Numbers.isNumber(limit) || Numbers.truncate(limit) == Long.MIN_VALUE) {
            throw ErrorCode.BAD_VALUE.error("'" + path + "' must be a number of documents");
        }
    }

    private static void checkKey(String path, BsonValue key) {
        if (key.asString().getValue().indexOf(0) >= 0) {
            throw NULL_IN_KEY.error("'" + path + "' cannot contain a null byte");
        }
    }

    private static CompletableFuture<BsonDocument> find(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        Reads.FirstBatch first = CursorCommands.firstBatch(
                arguments.number("batchSize", CursorCommands.DEFAULT_FIRST_BATCH), arguments.flag("singleBatch"));
        if (arguments.flag("allowPartialResults") && !arguments.has("autocommit")) {
            invocation.snapshot().allowPartialResults();
        }
        if (arguments.flag("tailable") || arguments.flag("awaitData")) {
            return tail(invocation, first);
        }
        return open(
                invocation, invocation.namespace(), invocation.operation(), ReadSpec.of(findQuery(arguments)), first);
    }

    private static CompletableFuture<BsonDocument> tail(Invocation invocation, Reads.FirstBatch first) {
        Arguments arguments = invocation.arguments();
        if (!arguments.flag("tailable")) {
            throw ErrorCode.FAILED_TO_PARSE.error("awaitData needs tailable: true");
        }
        if (arguments.has("autocommit")) {
            throw ErrorCode.OPERATION_NOT_SUPPORTED_IN_TRANSACTION.error(
                    "A transaction reads one snapshot, so it cannot tail");
        }
        if (first.only()) {
            throw ErrorCode.BAD_VALUE.error("A tailable cursor cannot be a single batch");
        }
        Operation operation = invocation.operation();
        Tail tail = new Tail(
                invocation.cluster(),
                invocation.namespace(),
                operation,
                findQuery(arguments),
                arguments.flag("awaitData"));
        return invocation.reply(invocation.namespace().toString(), operation, tail, first);
    }

    static Query findQuery(Arguments arguments) {
        return Query.matching(arguments.documentOrEmpty("filter"))
                .using(new Query.Access(hint(arguments), arguments.nonEmpty("min"), arguments.nonEmpty("max")))
                .sorted(arguments.document("sort"))
                .window(arguments.number("skip", 0), arguments.number("limit", 0))
                .projected(
                        arguments.flag("showRecordId")
                                ? Projection.withRecordId(arguments.documentOrEmpty("projection"))
                                : arguments.document("projection"))
                .returningKeys(arguments.flag("returnKey"));
    }

    /** An empty hint is none. */
    static @Nullable BsonValue hint(Arguments arguments) {
        BsonValue hint = arguments.value("hint");
        return hint instanceof BsonDocument pattern && pattern.isEmpty() ? null : hint;
    }

    private static CompletableFuture<BsonDocument> aggregate(Invocation invocation) {
        List<BsonDocument> stages = invocation.arguments().documents("pipeline");
        if (invocation.arguments().has("autocommit")
                && (invocation.arguments().flag("explain")
                        || stages.stream()
                                .anyMatch(stage -> NOT_IN_TRANSACTIONS.stream().anyMatch(stage::containsKey)))) {
            throw ErrorCode.OPERATION_NOT_SUPPORTED_IN_TRANSACTION.error(
                    "In a transaction, a pipeline cannot be explained or use any of " + NOT_IN_TRANSACTIONS);
        }
        if (invocation.arguments().flag("explain")) {
            if (invocation.arguments().has("writeConcern")) {
                throw ErrorCode.FAILED_TO_PARSE.error(
                        "An explained pipeline writes nothing, so it takes no writeConcern");
            }
            return ExplainCommand.explain(invocation, false);
        }
        if (writes(invocation)
                && new BsonString("linearizable")
                        .equals(invocation
                                .arguments()
                                .documentOrEmpty("readConcern")
                                .get("level"))) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "$out and $merge do not take the read concern level \"linearizable\"");
        }
        if (!invocation.arguments().has("cursor")) {
            throw ErrorCode.FAILED_TO_PARSE.error("aggregate needs the option 'cursor', which may be {}");
        }
        Operation operation = invocation.operation();
        Reads.FirstBatch first = CursorCommands.firstBatch(invocation.arguments(), CursorCommands.DEFAULT_FIRST_BATCH);
        if (!stages.isEmpty() && stages.get(0).containsKey("$changeStream")) {
            return WatchCommand.open(invocation, operation, first);
        }
        Namespace namespace = aggregated(invocation);
        ReadSpec spec = aggregation(invocation, operation);
        // The writing happens when the first document is asked for, and there never is one.
        return writes(invocation)
                ? start(invocation, namespace, operation, spec, new Reads.FirstBatch(1, true))
                : open(invocation, namespace, operation, spec, first);
    }

    static boolean writes(Invocation aggregate) {
        return aggregate.arguments().documents("pipeline").stream()
                .anyMatch(stage -> stage.containsKey("$out") || stage.containsKey("$merge"));
    }

    static Namespace aggregated(Invocation invocation) {
        if (invocation.subject() instanceof BsonNumber number) {
            if (number.doubleValue() != 1) {
                throw ErrorCode.BAD_VALUE.error("aggregate takes a collection's name, or 1 for the database");
            }
            return new Namespace(invocation.database(), NO_COLLECTION);
        }
        return invocation.namespace();
    }

    static ReadSpec aggregation(Invocation invocation, Operation operation) {
        Namespace namespace = aggregated(invocation);
        operation.snapshot().cover(namespace, invocation.arguments().documents("pipeline"));
        return ReadSpec.aggregate(
                        invocation.arguments().documents("pipeline"),
                        hint(invocation.arguments()),
                        invocation.arguments().flag("bypassDocumentValidation"))
                .changed(query -> {
                    if ((query.readsCollection() || query.stages().get(0) instanceof Stage.RankFusion)
                            && namespace.collection().equals(NO_COLLECTION)) {
                        throw ErrorCode.INVALID_NAMESPACE.error(
                                "This pipeline reads a collection, so aggregate needs its name");
                    }
                    return query;
                });
    }

    private static CompletableFuture<BsonDocument> open(
            Invocation invocation, Namespace namespace, Operation operation, ReadSpec spec, Reads.FirstBatch first) {
        return invocation
                .services()
                .reads()
                .restarting(operation, () -> start(invocation, namespace, operation, spec, first));
    }

    private static CompletableFuture<BsonDocument> start(
            Invocation invocation, Namespace namespace, Operation operation, ReadSpec spec, Reads.FirstBatch first) {
        return invocation
                .services()
                .reads()
                .open(namespace, operation, spec, first)
                .thenCompose(results -> invocation.reply(namespace.toString(), operation, results, first));
    }

    private static CompletableFuture<BsonDocument> count(Invocation invocation) {
        return invocation
                .services()
                .reads()
                .readAll(
                        invocation.namespace(),
                        invocation.operation(),
                        ReadSpec.of(countQuery(invocation.arguments())),
                        counts -> Doc.doc()
                                .addCount(
                                        "n",
                                        requireNonNull(counts.next())
                                                .getInt64(Query.VALUE)
                                                .getValue())
                                .build());
    }

    static Query countQuery(Arguments arguments) {
        return Query.matching(arguments.documentOrEmpty("query"))
                .using(new Query.Access(hint(arguments), null, null))
                .window(arguments.number("skip", 0), Math.abs(arguments.number("limit", 0)))
                .yielding(Query.Output.COUNT);
    }

    private static CompletableFuture<BsonDocument> distinct(Invocation invocation) {
        Operation operation = invocation.operation();
        return invocation
                .services()
                .reads()
                .readAll(
                        invocation.namespace(),
                        operation,
                        ReadSpec.of(distinctQuery(invocation.arguments())),
                        found -> {
                            Batcher batcher = new Batcher(found, 0, operation.workspace());
                            List<BsonValue> values = new ArrayList<>();
                            batcher.takeFull(Integer.MAX_VALUE).forEach(value -> values.add(value.get(Query.VALUE)));
                            if (!batcher.exhausted()) {
                                throw DistinctValues.tooLarge();
                            }
                            values.sort((one, other) -> BsonOrder.compare(one, other, Collation.SIMPLE));
                            return Doc.doc()
                                    .addArray("values", values)
                                    .add("atClusterTime", operation.reportedSnapshot())
                                    .build();
                        });
    }

    static Query distinctQuery(Arguments arguments) {
        return Query.matching(arguments.documentOrEmpty("query"))
                .using(new Query.Access(hint(arguments), null, null))
                .distinct(arguments.string("key"));
    }
}

package org.ostraca.router.handler;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonJavaScript;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.execution.Batcher;
import org.ostraca.query.DocumentStream;
import org.ostraca.query.value.Operands;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.read.ReadSpec;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.security.PipelineNeeds;

/** mapReduce, which runs as a pipeline. */
final class MapReduceCommand {
    private static final Coded BAD_LIMIT = () -> 15958;
    private static final String INLINE = "inline";
    private static final List<String> MODES = List.of("replace", "merge", "reduce");

    /** Where the results go. Inline, they have no target. */
    private record Output(String mode, @Nullable Namespace target, boolean namesDatabase, boolean sharded) {}

    private MapReduceCommand() {}

    static List<Command> rows() {
        return List.of(Command.of(
                        "mapReduce",
                        invocation -> PipelineNeeds.of(
                                invocation.namespace(),
                                new BsonArray(pipeline(invocation)),
                                invocation.arguments().flag("bypassDocumentValidation")),
                        MapReduceCommand::run,
                        code("map").required(),
                        code("reduce").required(),
                        code("finalize"),
                        Field.any("out").required(),
                        Field.document("query"),
                        Field.document("sort"),
                        Field.number("limit"),
                        Field.document("scope"),
                        Field.document("collation"),
                        Field.flag("bypassDocumentValidation"),
                        // These have no effect in MongoDB either.
                        Field.flag("jsMode"),
                        Field.flag("verbose"))
                .with(Command.Trait.READ_CONCERN, Command.Trait.WRITE_CONCERN));
    }

    private static Field code(String name) {
        return Field.any(name).where((path, value) -> Operands.code(value, ErrorCode.BAD_VALUE, "'" + path + "'"));
    }

    private static Output output(Invocation invocation) {
        BsonValue given = invocation.arguments().required("out");
        BsonDocument out = given.isString()
                ? new BsonDocument("replace", given)
                : Operands.document(given, ErrorCode.BAD_VALUE, "'out'");
        if (out.containsKey(INLINE)) {
            if (out.size() > 1) {
                throw ErrorCode.INVALID_OPTIONS.error("'inline' must stand alone in 'out'");
            }
            return new Output(INLINE, null, false, false);
        }
        String mode = MODES.stream()
                .filter(out::containsKey)
                .findFirst()
                .orElseThrow(() -> ErrorCode.BAD_VALUE.error("'out' needs 'inline' or one of " + MODES));
        out.forEach((name, value) -> {
            boolean flag = name.equals("sharded") || name.equals("nonAtomic");
            if (flag ? !value.equals(BsonBoolean.TRUE) : !name.equals(mode) && !name.equals("db")) {
                throw ErrorCode.BAD_VALUE.error(
                        "Beside '" + mode + "', 'out' takes only 'db', 'sharded: true' and 'nonAtomic: true'");
            }
        });
        String database =
                Operands.string(out.get("db", new BsonString(invocation.database())), ErrorCode.BAD_VALUE, "'out.db'");
        return new Output(
                mode,
                Namespace.of(database, Operands.string(out.get(mode), ErrorCode.BAD_VALUE, "'out." + mode + "'")),
                out.containsKey("db"),
                out.containsKey("sharded"));
    }

    static ReadSpec spec(Invocation invocation) {
        return ReadSpec.aggregate(
                pipeline(invocation), null, invocation.arguments().flag("bypassDocumentValidation"));
    }

    private static List<BsonDocument> pipeline(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        List<BsonDocument> stages =
                new ArrayList<>(List.of(new BsonDocument("$match", arguments.documentOrEmpty("query"))));
        if (arguments.nonEmpty("sort") != null) {
            stages.add(new BsonDocument("$sort", arguments.required("sort")));
        }
        if (arguments.has("limit")) {
            if (arguments.number("limit", 0) <= 0) {
                throw BAD_LIMIT.error("The limit of mapReduce must be positive");
            }
            stages.add(new BsonDocument("$limit", new BsonInt64(arguments.number("limit", 0))));
        }
        stages.add(stage(
                "$replaceWith",
                Doc.doc()
                        .add(
                                "pair",
                                Doc.doc().add("$_emit", script(arguments, "map").add("this", "$$ROOT")))));
        stages.add(new BsonDocument("$unwind", new BsonString("$pair")));
        stages.add(stage(
                "$group",
                Doc.doc()
                        .add("_id", "$pair.k")
                        .add(
                                "value",
                                Doc.doc()
                                        .add(
                                                "$_reduce",
                                                script(arguments, "reduce").add("pair", "$pair")))));
        List<BsonDocument> finish = arguments.has("finalize")
                ? List.of(setValue(arguments, "finalize", new BsonString("$value")))
                : List.of();
        stages.addAll(finish);
        Output output = output(invocation);
        if (output.target != null) {
            Doc target = Doc.doc().add("db", output.target.database()).add("coll", output.target.collection());
            BsonDocument again = setValue(arguments, "reduce", Doc.strings(List.of("$value", "$$new.value")));
            BsonValue matched = output.mode.equals("merge")
                    ? new BsonString("replace")
                    : new BsonArray(
                            Stream.concat(Stream.of(again), finish.stream()).toList());
            stages.add(
                    output.mode.equals("replace")
                            ? stage("$out", target)
                            : stage("$merge", Doc.doc().add("into", target).add("whenMatched", matched)));
        }
        return stages;
    }

    private static BsonDocument stage(String name, Doc spec) {
        return new BsonDocument(name, spec.build());
    }

    /** As code, since a string may be taken for a path. */
    private static Doc script(Arguments arguments, String name) {
        BsonValue source = arguments.required(name);
        return Doc.doc()
                .add("body", source instanceof BsonString text ? new BsonJavaScript(text.getValue()) : source)
                .add("scope", arguments.documentOrEmpty("scope"));
    }

    private static BsonDocument setValue(Arguments arguments, String script, BsonValue given) {
        return stage(
                "$project",
                Doc.doc()
                        .add(
                                "value",
                                Doc.doc()
                                        .add(
                                                "$_call",
                                                script(arguments, script)
                                                        .addArray("args", List.of(new BsonString("$_id"), given)))));
    }

    private static CompletableFuture<BsonDocument> run(Invocation invocation) {
        Output output = output(invocation);
        Operation operation = invocation.operation();
        return invocation
                .cluster()
                .route(invocation.namespace())
                .thenAccept(
                        source -> source.ifPresent(route -> route.collection().stored()))
                .thenCompose(stored -> checkSharded(invocation, output))
                .thenCompose(checked -> invocation
                        .services()
                        .reads()
                        .readAll(
                                invocation.namespace(),
                                operation,
                                spec(invocation),
                                found -> reply(found, output, operation)));
    }

    private static CompletableFuture<Void> checkSharded(Invocation invocation, Output output) {
        return !output.sharded
                ? completedFuture(null)
                : invocation.cluster().lookup(requireNonNull(output.target)).thenAccept(target -> {
                    if (output.mode.equals("replace")
                            || target.filter(route -> route.collection().isSharded())
                                    .isEmpty()) {
                        throw ErrorCode.INVALID_OPTIONS.error(
                                "'sharded: true' takes 'merge' or 'reduce' into a collection that is sharded already");
                    }
                });
    }

    private static BsonDocument reply(DocumentStream found, Output output, Operation operation) {
        Batcher batcher = new Batcher(found, 0, operation.workspace());
        List<RawDocument> results = batcher.takeFull(Integer.MAX_VALUE);
        if (!batcher.exhausted()) {
            throw ErrorCode.BSON_OBJECT_TOO_LARGE.error("Inline results have at most 16 MB: send them to a collection");
        }
        Namespace target = output.target;
        if (target == null) {
            return new BsonDocument("results", new BsonArray(results));
        }
        return new BsonDocument(
                "result",
                output.namesDatabase
                        ? Doc.doc()
                                .add("db", target.database())
                                .add("collection", target.collection())
                                .build()
                        : new BsonString(target.collection()));
    }
}

package org.ostraca.router.handler;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Routine;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.Evaluation;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.query.QueryContext;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.security.Caller;
import org.ostraca.router.write.BatchWrite;
import org.ostraca.router.write.WriteOptions;
import org.ostraca.script.Script;

/** Defining, listing and dropping procedures and triggers, and calling procedures. */
final class RoutineCommands {
    private static final int MAX_NAME_CHARACTERS = 128;
    private static final int MAX_BODY_BYTES = 64 * 1024;
    private static final String COLLECTION = "collection";
    private static final List<String> OPERATIONS = List.of(Routine.INSERT, Routine.UPDATE, Routine.DELETE);

    private RoutineCommands() {}

    static List<Command> rows() {
        Field body = Field.of("body", "a string or code", BsonType.STRING, BsonType.JAVASCRIPT)
                .required();
        Field collection = Field.string(COLLECTION).required();
        Field on = Field.array("on", BsonType.STRING).required().where((path, value) -> {
            if (value.asArray().isEmpty() || !Doc.strings(OPERATIONS).containsAll(value.asArray())) {
                throw ErrorCode.BAD_VALUE.error("'" + path + "' takes one or more of " + OPERATIONS);
            }
        });
        return List.of(
                named(
                        "createProcedure",
                        invocation -> define(invocation, procedures(invocation)),
                        body,
                        Field.bool("replace")),
                named("dropProcedure", invocation -> drop(invocation, procedures(invocation))),
                named(
                        "createTrigger",
                        invocation -> define(invocation, collection(invocation)),
                        body,
                        Field.bool("replace"),
                        collection,
                        on,
                        Field.string("when").required().oneOf(ErrorCode.BAD_VALUE, Routine.BEFORE, Routine.AFTER)),
                named("dropTrigger", invocation -> drop(invocation, collection(invocation)), collection),
                named(
                                "callProcedure",
                                RoutineCommands::call,
                                collection,
                                Field.document("key"),
                                Field.of("args", "an array", BsonType.ARRAY))
                        .with(Command.Trait.RETRYABLE, Command.Trait.TRANSACTION),
                Command.of(
                        "listProcedures",
                        Requirement.onDatabase("listProcedures"),
                        invocation -> list(invocation, true, Namespace.PROCEDURES),
                        CursorCommands.OPTIONS),
                Command.of(
                        "listTriggers",
                        Requirement.onDatabase("listTriggers"),
                        invocation -> list(
                                invocation,
                                false,
                                invocation.arguments().has(COLLECTION)
                                        ? invocation.arguments().string(COLLECTION)
                                        : null),
                        Field.string(COLLECTION),
                        CursorCommands.OPTIONS));
    }

    /** A command that names a routine, and takes the action of its own name. */
    private static Command named(String command, Command.Handler handler, Field... own) {
        Field name = Field.string(command).required().where((path, value) -> {
            if (value.asString().getValue().isEmpty()
                    || value.asString().getValue().length() > MAX_NAME_CHARACTERS) {
                throw ErrorCode.BAD_VALUE.error("A name has from 1 to " + MAX_NAME_CHARACTERS + " characters");
            }
        });
        return Command.ddl(
                command,
                Requirement.onDatabase(command),
                handler,
                Stream.concat(Stream.of(name), Stream.of(own)).toArray(Field[]::new));
    }

    private static String name(Invocation invocation) {
        return invocation.subject().asString().getValue();
    }

    private static Namespace procedures(Invocation invocation) {
        return new Namespace(invocation.database(), Namespace.PROCEDURES);
    }

    private static Namespace collection(Invocation invocation) {
        Namespace namespace =
                Namespace.of(invocation.database(), invocation.arguments().string(COLLECTION));
        WriteCommands.checkWritable(namespace);
        return namespace;
    }

    private static CompletableFuture<BsonDocument> define(Invocation invocation, Namespace holder) {
        Arguments arguments = invocation.arguments();
        QueryContext context = invocation.operation().context(null);
        String body = context.script(arguments.required("body")).source();
        if (body.getBytes(UTF_8).length > MAX_BODY_BYTES) {
            throw ErrorCode.BAD_VALUE.error("A body has at most " + MAX_BODY_BYTES + " bytes");
        }
        Routine routine = holder.holdsProcedures()
                ? new Routine(name(invocation), body, null, List.of())
                : new Routine(
                        name(invocation),
                        body,
                        arguments.string("when"),
                        OPERATIONS.stream()
                                .filter(operation ->
                                        arguments.required("on").asArray().contains(new BsonString(operation)))
                                .toList());
        return invocation
                .services()
                .pool()
                .submit(() -> {
                    new Script(body, true).check(context.scriptHost());
                    return new Ddl.ChangeRoutine(holder, routine.name(), routine, arguments.flag("replace"));
                })
                .thenCompose(invocation.cluster()::change);
    }

    private static CompletableFuture<BsonDocument> drop(Invocation invocation, Namespace holder) {
        return invocation.cluster().change(new Ddl.ChangeRoutine(holder, name(invocation), null, false));
    }

    private static CompletableFuture<BsonDocument> list(
            Invocation invocation, boolean procedures, @Nullable String holder) {
        return invocation
                .cluster()
                .list(invocation.database(), holder)
                .thenCompose(listing -> CursorCommands.list(
                        invocation,
                        invocation.database() + ".$cmd." + invocation.command().name(),
                        listing.collections().stream()
                                .filter(found -> found.namespace().holdsProcedures() == procedures)
                                .flatMap(found ->
                                        found.routines().stream().map(routine -> describe(routine, found.namespace())))
                                .toList()));
    }

    private static BsonDocument describe(Routine routine, Namespace holder) {
        Doc description = Doc.doc().add("name", routine.name());
        if (routine.when() != null) {
            description
                    .add(COLLECTION, holder.collection())
                    .add("when", routine.when())
                    .add("on", Doc.strings(routine.on()));
        }
        return description.add("body", routine.body()).build();
    }

    private static CompletableFuture<BsonDocument> call(Invocation invocation) {
        Operation operation = invocation.operation();
        if (operation.scriptsRefused()) {
            throw Evaluation.scriptingIsOff();
        }
        WriteOptions options = WriteCommands.options(invocation, collection(invocation), operation);
        // Drivers neither number nor retry what goes through runCommand.
        return options.retry() != null || operation.transaction() != null
                ? call(invocation, options, false)
                : invocation
                        .cluster()
                        .spareSessions()
                        .use(retry -> call(
                                invocation,
                                new WriteOptions(options.namespace(), operation, true, false, retry),
                                true));
    }

    private static CompletableFuture<BsonDocument> call(
            Invocation invocation, WriteOptions options, boolean retriedByRouter) {
        Caller caller = invocation.caller();
        Statement call = new Statement.Call(
                0,
                name(invocation),
                invocation.arguments().documentOrEmpty("key"),
                invocation.arguments().value("args") instanceof BsonArray given ? given.getValues() : List.of(),
                caller.unrestricted(),
                caller.privileges(),
                options.operation().evaluation(),
                retriedByRouter);
        return new BatchWrite(invocation.cluster(), options)
                .add(0, () -> call)
                .run()
                .thenApply(results -> {
                    Result result = results.get(0);
                    if (result.error() != null) {
                        throw OstracaException.fromDocument(result.error());
                    }
                    return Doc.doc()
                            .addAll(requireNonNull(result.image()))
                            .add("operationTime", WriteCommands.operationTime(results))
                            .build();
                });
    }
}

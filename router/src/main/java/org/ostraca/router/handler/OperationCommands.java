package org.ostraca.router.handler;

import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.Numbers;
import org.ostraca.query.filter.Filter;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.GenericOptions;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.diagnosis.CurrentOperations;
import org.ostraca.router.diagnosis.IndexAdvice;
import org.ostraca.router.diagnosis.OperationStages;
import org.ostraca.router.diagnosis.RouterRequest;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.routing.Routers;
import org.ostraca.router.security.Need;

/** currentOp, killOp and indexAdvice, for the clients of all routers. */
final class OperationCommands {
    private static final Coded NO_OPERATION = () -> 50759;
    private static final Coded NOT_AN_OPERATION = () -> 50760;
    private static final Coded NO_SHARD_IN_OPERATION = () -> 28625;

    private OperationCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.pooled(
                                "currentOp",
                                invocation -> invocation.arguments().flag("$ownOps")
                                        ? List.of()
                                        : List.of(Need.onCluster("inprog")),
                                OperationCommands::list)
                        .withAnyOtherField()
                        .with(Command.Trait.ADMIN),
                Command.of(
                                "killOp",
                                Requirement.LOGIN,
                                OperationCommands::kill,
                                Field.any("op").notNull())
                        .with(Command.Trait.ADMIN),
                Command.pooled(
                        "indexAdvice",
                        invocation -> invocation.subject().isString()
                                ? List.of(Need.on("indexStats", invocation.namespace()))
                                : List.of(),
                        OperationCommands::advise,
                        Field.of(
                                        "indexAdvice",
                                        "a collection's name, or 1",
                                        BsonType.STRING,
                                        BsonType.INT32,
                                        BsonType.INT64,
                                        BsonType.DOUBLE)
                                .required()));
    }

    /** The command's own fields are a filter. */
    private static Doc list(Invocation invocation) {
        BsonDocument conditions = Doc.doc().addAll(invocation.request().body()).build();
        conditions
                .keySet()
                .removeIf(name -> GenericOptions.isGeneric(name)
                        || Set.of("currentOp", "$all", "$ownOps", "$truncateOps")
                                .contains(name));
        Filter filter = Filter.parse(conditions, invocation.operation().context(null));
        Arguments arguments = invocation.arguments();
        CurrentOperations.Options options = new CurrentOperations.Options(
                !arguments.flag("$ownOps"), arguments.flag("$all"), false, true, false, arguments.flag("$truncateOps"));
        return Doc.doc()
                .addArray(
                        "inprog",
                        CurrentOperations.withJobs(invocation.services(), invocation.caller(), options).stream()
                                .filter(filter::matches)
                                .toList());
    }

    private static CompletableFuture<BsonDocument> kill(Invocation invocation) {
        long id = operationId(invocation.request().body().get("op"));
        return invocation
                .services()
                .routers()
                .ask(
                        new RouterRequest.KillOperation(invocation.caller().withoutCredentials(), id),
                        invocation.services().running().find(id) != null)
                .thenApply(replies -> withSilent(Doc.doc().add("info", "attempting to kill op"), replies)
                        .build());
    }

    private static long operationId(@Nullable BsonValue given) {
        String wanted = "killOp takes the number that currentOp shows as opid, in the field 'op'";
        if (given instanceof BsonString text) {
            throw (text.getValue().contains(":") ? ErrorCode.SHARD_NOT_FOUND : NO_SHARD_IN_OPERATION).error(wanted);
        }
        if (given == null || !Numbers.isNumber(given)) {
            throw (given == null ? NO_OPERATION : NOT_AN_OPERATION).error(wanted);
        }
        if (!Numbers.isLong(given)) {
            throw ErrorCode.BAD_VALUE.error(wanted);
        }
        return Numbers.truncate(given);
    }

    static Doc withSilent(Doc reply, Routers.Replies<?> replies) {
        return reply.add("unreachable", replies.silent().isEmpty() ? null : Doc.strings(replies.silent()));
    }

    /** On one collection, on a database, or through admin on all; less what the caller may not see. */
    private static Doc advise(Invocation invocation) {
        Namespace only = invocation.subject().isString() ? invocation.namespace() : null;
        String database = only == null && invocation.database().equals("admin") ? null : invocation.database();
        return IndexAdvice.of(invocation.cluster(), database, OperationStages.shapes(invocation.services()))
                .describe(namespace -> (only == null || only.equals(namespace))
                        && invocation.caller().may(Need.on("indexStats", namespace)));
    }
}

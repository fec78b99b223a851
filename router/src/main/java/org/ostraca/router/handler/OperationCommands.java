package org.ostraca.router.handler;

import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.query.filter.Filter;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.GenericOptions;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Field;
import org.ostraca.router.security.Need;

/** currentOp and killOp, for the commands of this router. */
final class OperationCommands {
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
                                Field.number("op").required())
                        .with(Command.Trait.ADMIN));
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
        return Doc.doc()
                .addArray(
                        "inprog",
                        invocation
                                .services()
                                .running()
                                .describe(
                                        invocation.id(), !invocation.arguments().flag("$ownOps"))
                                .stream()
                                .filter(filter::matches)
                                .toList());
    }

    private static CompletableFuture<BsonDocument> kill(Invocation invocation) {
        return invocation
                .services()
                .running()
                .kill(invocation.arguments().number("op", 0), invocation.caller())
                .thenApply(
                        asked -> Doc.doc().add("info", "attempting to kill op").build());
    }
}

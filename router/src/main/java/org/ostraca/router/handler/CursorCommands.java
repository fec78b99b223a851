package org.ostraca.router.handler;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.router.command.Authorization;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.read.ClientCursors;
import org.ostraca.router.read.Reads;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.security.Need;

/** getMore and killCursors, and what the commands that return a cursor share. */
final class CursorCommands {
    static final int DEFAULT_FIRST_BATCH = 101;

    private static final Fields CURSOR = Fields.of(Field.count("batchSize"));

    /** The option {@code cursor: {batchSize}}. */
    static final Field OPTIONS = Field.document("cursor").holding(CURSOR);

    /** A driver adds its session's read concern to these as well. The cursor keeps the one that it was opened with. */
    private static final Command.Trait[] TRAITS = {
        Command.Trait.FOLLOWS_TRANSACTION, Command.Trait.READ_CONCERN, Command.Trait.SNAPSHOT
    };

    private CursorCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.of(
                                "getMore",
                                invocation -> invocation
                                        .services()
                                        .cursors()
                                        .needsOf(invocation.arguments().number("getMore", 0)),
                                CursorCommands::getMore,
                                Field.of("getMore", "a long", BsonType.INT64).required(),
                                Field.string("collection").required(),
                                Field.count("batchSize"),
                                Field.of("term", "a long", BsonType.INT64))
                        .with(TRAITS),
                Command.immediate(
                                "killCursors",
                                Requirement.LOGIN,
                                CursorCommands::kill,
                                Field.array("cursors", BsonType.INT64, true).required())
                        .with(TRAITS));
    }

    static Reads.FirstBatch firstBatch(long size, boolean only) {
        return new Reads.FirstBatch((int) Math.min(size, Integer.MAX_VALUE), only);
    }

    static Reads.FirstBatch firstBatch(Arguments arguments, long otherwise) {
        return firstBatch(
                CURSOR.check("cursor", arguments.documentOrEmpty("cursor")).number("batchSize", otherwise), false);
    }

    /** Replies with a cursor over the documents. */
    static CompletableFuture<BsonDocument> list(Invocation invocation, String namespace, List<BsonDocument> documents) {
        Operation operation = invocation.operation();
        return invocation.reply(
                namespace,
                operation,
                invocation.services().reads().of(documents, operation),
                firstBatch(invocation.arguments(), Integer.MAX_VALUE));
    }

    private static CompletableFuture<BsonDocument> getMore(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        long size = arguments.number("batchSize", 0);
        long id = arguments.number("getMore", 0);
        ClientCursors cursors = invocation.services().cursors();
        List<Need> needs = cursors.needsOf(id);
        return cursors.more(
                        id,
                        Namespace.of(invocation.database(), arguments.string("collection"))
                                .toString(),
                        invocation.caller().id(),
                        invocation.session(),
                        size == 0 ? Integer.MAX_VALUE : firstBatch(size, false).size(),
                        arguments.number("maxTimeMS", -1),
                        invocation.cost())
                .thenCompose(reply -> Authorization.confirm(invocation, needs).handle((allowed, refusal) -> {
                    if (refusal != null) {
                        // Going on after a later grant would skip this batch.
                        cursors.kill(id);
                        throw OstracaException.from(refusal);
                    }
                    return reply;
                }));
    }

    private static Doc kill(Invocation invocation) {
        invocation.namespace();
        Map<Boolean, List<BsonValue>> killed = invocation.arguments().required("cursors").asArray().stream()
                .filter(BsonValue::isInt64)
                .collect(Collectors.partitioningBy(
                        id -> invocation.services().cursors().kill(id.asInt64().getValue(), invocation.caller())));
        return Doc.doc()
                .addArray("cursorsKilled", killed.getOrDefault(true, List.of()))
                .addArray("cursorsNotFound", killed.getOrDefault(false, List.of()))
                .addArray("cursorsAlive", List.of())
                .addArray("cursorsUnknown", List.of());
    }
}

package org.ostraca.router.handler;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.write.BatchWrite;
import org.ostraca.router.write.GeneratedIds;

/** bulkWrite: inserts, updates and deletes on any collections. Each run on one collection is a batch of its own. */
final class BulkWriteCommand {
    private static final Fields NAMESPACE = Fields.of(Field.string("ns").required());
    private static final Fields INSERT = Fields.of(
            Field.count("insert").required(), Field.document("document").required());

    private enum Kind {
        INSERT,
        UPDATE,
        DELETE
    }

    private record Op(int id, Kind kind, Namespace namespace, Arguments arguments) {}

    private final Invocation invocation;
    private final Arguments command;
    private final Operation operation;
    private final List<Op> ops = new ArrayList<>();
    private final NavigableMap<Integer, Result> results = new TreeMap<>();

    private BulkWriteCommand(Invocation invocation) {
        this.invocation = invocation;
        command = invocation.arguments();
        List<Namespace> namespaces = command.documents("nsInfo").stream()
                .map(info -> Namespace.parse(
                        NAMESPACE.check("bulkWrite.nsInfo", info).string("ns")))
                .toList();
        command.documents("ops").forEach(op -> ops.add(read(op, namespaces)));
        operation = invocation.operation();
    }

    static List<Command> rows() {
        return List.of(WriteCommands.batch(
                        "bulkWrite",
                        DataNeeds::bulkWrite,
                        "ops",
                        invocation -> new BulkWriteCommand(invocation).run(),
                        Field.documents("nsInfo").required(),
                        Field.bool("errorsOnly"),
                        CursorCommands.OPTIONS)
                .with(Command.Trait.ADMIN));
    }

    private Op read(BsonDocument op, List<Namespace> namespaces) {
        Kind kind = op.containsKey("update") ? Kind.UPDATE : op.containsKey("delete") ? Kind.DELETE : Kind.INSERT;
        Fields fields =
                switch (kind) {
                    case INSERT -> INSERT;
                    case UPDATE -> Modifications.BULK_UPDATE;
                    case DELETE -> Modifications.BULK_DELETE;
                };
        Arguments arguments = fields.check("bulkWrite.ops", op);
        String verb = kind.name().toLowerCase(Locale.ROOT);
        long index = arguments.number(verb, 0);
        if (index >= namespaces.size()) {
            throw ErrorCode.BAD_VALUE.error(
                    "Operation " + ops.size() + " names collection " + index + ", which nsInfo does not have");
        }
        Namespace namespace = namespaces.get((int) index);
        WriteCommands.checkWritable(namespace);
        invocation.services().activity().countStatements(verb, 1);
        return new Op(ops.size(), kind, namespace, arguments);
    }

    private CompletableFuture<BsonDocument> run() {
        List<BsonDocument> inserted = ops.stream()
                .filter(op -> op.kind == Kind.INSERT)
                .map(op -> op.arguments.documentOrEmpty("document"))
                .toList();
        boolean ordered = command.flag("ordered", true) || operation.transaction() != null;
        Deque<List<Op>> runs = runs(ordered);
        return GeneratedIds.of(invocation.cluster(), invocation.retry(), inserted)
                .thenCompose(
                        ids -> Futures.repeat(() -> write(runs.remove(), ids).thenApply(done -> {
                            done.forEach(result -> results.put(result.id(), result));
                            return !runs.isEmpty()
                                    && !(ordered && done.stream().anyMatch(result -> result.error() != null));
                        })))
                .thenCompose(done -> reply());
    }

    private Deque<List<Op>> runs(boolean ordered) {
        if (!ordered) {
            return new ArrayDeque<>(ops.stream()
                    .collect(Collectors.groupingBy(Op::namespace, LinkedHashMap::new, Collectors.toList()))
                    .values());
        }
        Deque<List<Op>> runs = new ArrayDeque<>();
        for (Op op : ops) {
            if (runs.isEmpty() || !runs.getLast().get(0).namespace.equals(op.namespace)) {
                runs.add(new ArrayList<>());
            }
            runs.getLast().add(op);
        }
        return runs;
    }

    private CompletableFuture<List<Result>> write(List<Op> run, Supplier<BsonValue> ids) {
        BatchWrite write = new BatchWrite(
                invocation.cluster(), WriteCommands.options(invocation, run.get(0).namespace, operation));
        for (Op op : run) {
            switch (op.kind) {
                case INSERT ->
                    write.addInsert(
                            op.id,
                            RawDocument.of(op.arguments.documentOrEmpty("document")),
                            WriteCommands.preparation(invocation.env(), command, ids));
                case UPDATE ->
                    write.addModification(op.id, () -> Modifications.bulkUpdate(op.arguments, command, operation));
                case DELETE -> write.addModification(op.id, () -> Modifications.bulkDelete(op.arguments, operation));
            }
        }
        return write.run();
    }

    private CompletableFuture<BsonDocument> reply() {
        List<BsonDocument> listed = results.values().stream()
                .filter(result -> result.error() != null || !command.flag("errorsOnly"))
                .map(this::describe)
                .toList();
        return CursorCommands.list(invocation, "admin.$cmd.bulkWrite", listed).thenApply(cursor -> Doc.doc()
                .addAll(cursor)
                .addCount(
                        "nErrors",
                        results.values().stream()
                                .filter(result -> result.error() != null)
                                .count())
                .addCount("nInserted", sum(Kind.INSERT, Result::matched))
                .addCount("nMatched", sum(Kind.UPDATE, Result::matched))
                .addCount("nModified", sum(Kind.UPDATE, Result::modified))
                .addCount("nUpserted", sum(Kind.UPDATE, result -> result.upsertedId() == null ? 0 : 1))
                .addCount("nDeleted", sum(Kind.DELETE, Result::matched))
                .add("operationTime", WriteCommands.operationTime(results.values()))
                .build());
    }

    private long sum(Kind kind, ToLongFunction<Result> measure) {
        return results.values().stream()
                .filter(result -> ops.get(result.id()).kind == kind)
                .mapToLong(measure)
                .sum();
    }

    private BsonDocument describe(Result result) {
        BsonDocument error = result.error();
        return Doc.doc()
                .add("ok", error == null ? 1.0 : 0.0)
                .add("idx", result.id())
                .addAll(error == null ? RawDocument.EMPTY : error)
                .addCount("n", WriteCommands.affected(result))
                .add("nModified", ops.get(result.id()).kind == Kind.UPDATE ? Doc.count(result.modified()) : null)
                .add("upserted", result.upsertedId() == null ? null : new BsonDocument("_id", result.upsertedId()))
                .build();
    }
}

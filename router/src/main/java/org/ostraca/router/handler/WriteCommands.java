package org.ostraca.router.handler;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.query.update.StoredDocuments;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.series.BucketInsert;
import org.ostraca.router.write.BatchWrite;
import org.ostraca.router.write.GeneratedIds;
import org.ostraca.router.write.WriteOptions;

/** insert, update, delete and findAndModify. */
final class WriteCommands {
    /** Past this, errors keep their code and lose their text, so that the reply stays within a document's size. */
    private static final int MAX_ERROR_BYTES = 1024 * 1024;

    private WriteCommands() {}

    static List<Command> rows() {
        Command findAndModify = Command.of(
                        "findAndModify",
                        DataNeeds::findAndModify,
                        WriteCommands::findAndModify,
                        Modifications.FIND_AND_MODIFY.toArray(Field[]::new))
                .with(Command.Trait.RETRYABLE, Command.Trait.TRANSACTION, Command.Trait.WRITE_CONCERN);
        return List.of(
                batch("insert", Requirement.onCollection("insert"), "documents", WriteCommands::insert),
                batch("update", DataNeeds::update, "updates", WriteCommands::update),
                batch("delete", Requirement.onCollection("remove"), "deletes", WriteCommands::delete),
                findAndModify);
    }

    /** A command that takes a list of statements. */
    static Command batch(
            String name, Requirement requirement, String statements, Command.Handler handler, Field... own) {
        Field list = Field.documents(statements).required().where((path, value) -> {
            if (value.asArray().isEmpty() || value.asArray().size() > BsonLimits.MAX_WRITE_BATCH_STATEMENTS) {
                throw ErrorCode.INVALID_LENGTH.error(
                        "'" + path + "' must have from 1 to " + BsonLimits.MAX_WRITE_BATCH_STATEMENTS + " elements");
            }
        });
        Stream<Field> shared = Stream.of(
                list,
                Field.bool("ordered"),
                Field.document("let"),
                Field.flag("bypassDocumentValidation"),
                Modifications.KEEP_EMPTY_TIMESTAMPS);
        return Command.of(
                        name,
                        requirement,
                        handler,
                        Stream.concat(shared, Stream.of(own)).toArray(Field[]::new))
                .with(Command.Trait.RETRYABLE, Command.Trait.TRANSACTION, Command.Trait.WRITE_CONCERN);
    }

    private static WriteOptions options(Invocation invocation) {
        return options(invocation, invocation.namespace(), invocation.operation());
    }

    static WriteOptions options(Invocation invocation, Namespace namespace, Operation operation) {
        Arguments arguments = invocation.arguments();
        checkWritable(namespace);
        return new WriteOptions(
                namespace,
                operation,
                arguments.flag("ordered", true),
                arguments.flag("bypassDocumentValidation"),
                invocation.retry());
    }

    /** Not with IllegalOperation, whose message Node's driver replaces by advice to turn retryable writes off. */
    static void checkWritable(Namespace namespace) {
        if (namespace.isConfig() || namespace.database().equals("local")) {
            throw ErrorCode.INVALID_NAMESPACE.error("The database '" + namespace.database() + "' is read-only");
        }
        namespace.checkWritable();
    }

    /** How the command makes a document fit to be stored. */
    static UnaryOperator<RawDocument> preparation(Env env, Arguments command, Supplier<BsonValue> ids) {
        return command.flag(Modifications.KEEP_EMPTY_TIMESTAMPS.name())
                ? document -> StoredDocuments.withValidId(document, ids)
                : document -> StoredDocuments.prepareInsert(document, ids, env);
    }

    private static CompletableFuture<BsonDocument> insert(Invocation invocation) {
        List<BsonDocument> documents = invocation.arguments().documents("documents");
        invocation.services().activity().countStatements("insert", documents.size());
        WriteOptions options = options(invocation, invocation.namespace().backing(), invocation.operation());
        if (invocation.namespace().showsBuckets()) {
            return new BucketInsert(invocation.cluster(), invocation.services().pool(), options, documents)
                    .run()
                    .thenApply(results -> summary(results).build());
        }
        return GeneratedIds.of(invocation.cluster(), options.retry(), documents)
                .thenCompose(ids -> {
                    BatchWrite write = new BatchWrite(invocation.cluster(), options);
                    UnaryOperator<RawDocument> prepare = preparation(invocation.env(), invocation.arguments(), ids);
                    for (int i = 0; i < documents.size(); i++) {
                        write.addInsert(i, RawDocument.of(documents.get(i)), prepare);
                    }
                    return write.run();
                })
                .thenApply(results -> summary(results).build());
    }

    private static CompletableFuture<BsonDocument> update(Invocation invocation) {
        return modify(
                        invocation,
                        "updates",
                        (statement, operation) -> Modifications.update(statement, invocation.arguments(), operation))
                .thenApply(results -> {
                    List<BsonDocument> upserted = results.stream()
                            .filter(result -> result.upsertedId() != null)
                            .map(result -> Doc.doc()
                                    .add("index", result.id())
                                    .add("_id", result.upsertedId())
                                    .build())
                            .toList();
                    return summary(results)
                            .addCount(
                                    "nModified",
                                    results.stream().mapToLong(Result::modified).sum())
                            .add("upserted", upserted.isEmpty() ? null : new BsonArray(upserted))
                            .build();
                });
    }

    private static CompletableFuture<BsonDocument> delete(Invocation invocation) {
        return modify(invocation, "deletes", (statement, operation) -> {
                    Statement.Modification delete = Modifications.delete(statement, operation);
                    return () -> delete;
                })
                .thenApply(results -> summary(results).build());
    }

    private static CompletableFuture<List<Result>> modify(
            Invocation invocation,
            String field,
            BiFunction<BsonDocument, Operation, Supplier<Statement.Modification>> reader) {
        WriteOptions options = options(invocation);
        BatchWrite write = new BatchWrite(invocation.cluster(), options);
        List<BsonDocument> statements = invocation.arguments().documents(field);
        invocation.services().activity().countStatements(invocation.command().name(), statements.size());
        for (int i = 0; i < statements.size(); i++) {
            write.addModification(i, reader.apply(statements.get(i), options.operation()));
        }
        return write.run();
    }

    private static CompletableFuture<BsonDocument> findAndModify(Invocation invocation) {
        WriteOptions options = options(invocation);
        Statement.Modification modification = Modifications.findAndModify(invocation.arguments(), options.operation());
        return new BatchWrite(invocation.cluster(), options)
                .addModification(0, () -> modification)
                .run()
                .thenApply(results -> {
                    Result result = results.get(0);
                    if (result.error() != null) {
                        throw OstracaException.fromDocument(result.error());
                    }
                    Doc outcome = Doc.doc()
                            .addCount("n", affected(result))
                            .add(
                                    "updatedExisting",
                                    modification.update() == null ? null : BsonBoolean.valueOf(result.matched() > 0))
                            .add("upserted", result.upsertedId());
                    return Doc.doc()
                            .add("lastErrorObject", outcome)
                            .add("value", result.image() == null ? BsonNull.VALUE : result.image())
                            .add("operationTime", operationTime(results))
                            .build();
                });
    }

    static long affected(Result result) {
        return result.upsertedId() == null ? result.matched() : 1;
    }

    private static Doc summary(List<Result> results) {
        long affected = 0;
        long errorBytes = 0;
        BsonArray errors = new BsonArray();
        for (Result result : results) {
            affected += affected(result);
            BsonDocument error = result.error();
            if (error != null) {
                errorBytes += RawDocument.of(error).byteLength();
                Doc entry = Doc.doc().add("index", result.id()).add("code", error.get("code"));
                errors.add((errorBytes <= MAX_ERROR_BYTES || errors.isEmpty()
                                ? entry.addAll(error)
                                : entry.add("errmsg", ""))
                        .build());
            }
        }
        return Doc.doc()
                .addCount("n", affected)
                .add("writeErrors", errors.isEmpty() ? null : errors)
                .add("operationTime", operationTime(results));
    }

    /** The time of the last change, from which a change stream can be started to see it. */
    static @Nullable BsonTimestamp operationTime(Collection<Result> results) {
        long time = Timestamps.max(results.stream().mapToLong(Result::time));
        return time == 0 ? null : new BsonTimestamp(time);
    }
}

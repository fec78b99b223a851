package org.ostraca.router.handler;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Namespace;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.query.index.IndexSpec;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.option.Field;
import org.ostraca.router.routing.Route;
import org.ostraca.wire.error.ErrorCode;
import org.ostraca.wire.time.Timestamps;

/** Creating, listing and dropping indexes. */
final class IndexCommands {
    private IndexCommands() {}

    static List<Command> rows() {
        Command drop = Command.ddl(
                "dropIndexes",
                IndexCommands::drop,
                Field.of(
                                "index",
                                "a name, a key pattern or an array of names",
                                BsonType.STRING,
                                BsonType.DOCUMENT,
                                BsonType.ARRAY)
                        .required());
        return List.of(
                Command.ddl(
                                "createIndexes",
                                IndexCommands::create,
                                Field.documents("indexes").required(),
                                Field.flag("blocking"),
                                Field.flag("ignoreUnknownIndexOptions"),
                                Field.any("commitQuorum"))
                        .with(Command.Trait.TRANSACTION),
                drop,
                drop.alias("deleteIndexes"),
                Command.of(
                        "listIndexes",
                        IndexCommands::list,
                        CursorCommands.OPTIONS,
                        Field.flag("includeBuildUUIDs"),
                        Field.flag("includeIndexBuildInfo")));
    }

    private static CompletableFuture<BsonDocument> create(Invocation invocation) {
        boolean lenient = invocation.arguments().flag("ignoreUnknownIndexOptions");
        List<BsonDocument> specs = invocation.arguments().documents("indexes").stream()
                .map(spec -> lenient ? IndexSpec.withoutUnknownOptions(spec) : spec)
                .toList();
        if (specs.isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("createIndexes needs at least one index");
        }
        if (invocation.arguments().has("autocommit")) {
            return createInTransaction(invocation, specs);
        }
        return invocation
                .cluster()
                .change(new Ddl.CreateIndexes(
                        invocation.namespace(), specs, invocation.arguments().flag("blocking")));
    }

    /** A build aborts the transactions on its collection, so it is only for one that is newer than the transaction. */
    private static CompletableFuture<BsonDocument> createInTransaction(
            Invocation invocation, List<BsonDocument> specs) {
        Namespace namespace = invocation.namespace();
        long began = invocation.operation().at();
        return invocation.cluster().lookup(namespace).thenCompose(route -> {
            CollectionDefinition collection = route.map(Route::collection).orElse(null);
            // A collection's id is the time at which it was made.
            if (collection != null
                    && Timestamps.isBefore(collection.id(), began)
                    && !specs.stream().allMatch(spec -> IndexSpec.parse(spec, collection.collation())
                            .existsAmong(collection.indexSpecs()))) {
                throw ErrorCode.OPERATION_NOT_SUPPORTED_IN_TRANSACTION.error(
                        "A transaction can create indexes only on a collection that it has created");
            }
            return invocation.cluster().change(new Ddl.CreateIndexes(namespace, specs, false));
        });
    }

    private static CompletableFuture<BsonDocument> drop(Invocation invocation) {
        return invocation
                .cluster()
                .change(new Ddl.DropIndexes(
                        invocation.namespace(), invocation.arguments().required("index")));
    }

    /** Only finished indexes are listed, so none has a build to describe. */
    private static CompletableFuture<BsonDocument> list(Invocation invocation) {
        boolean wrapped = invocation.arguments().flag("includeIndexBuildInfo");
        if (wrapped && invocation.arguments().flag("includeBuildUUIDs")) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "listIndexes takes only one of includeBuildUUIDs and includeIndexBuildInfo");
        }
        Namespace namespace = invocation.namespace();
        return invocation
                .cluster()
                .existing(namespace)
                .thenCompose(route -> CursorCommands.list(
                        invocation,
                        namespace.toString(),
                        route.collection().stored().listedIndexes().stream()
                                .map(spec -> wrapped ? new BsonDocument("spec", spec) : spec)
                                .toList()));
    }
}

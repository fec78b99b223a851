package org.ostraca.router.handler;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.index.IndexSpec;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Field;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.series.BucketListing;

/** Creating, listing and dropping indexes. */
final class IndexCommands {
    private IndexCommands() {}

    static List<Command> rows() {
        Command drop = Command.ddl(
                "dropIndexes",
                Requirement.onCollection("dropIndex"),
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
                                Requirement.onCollection("createIndex"),
                                IndexCommands::create,
                                Field.documents("indexes").required(),
                                Field.flag("blocking"),
                                Field.flag("ignoreUnknownIndexOptions"),
                                Field.any("commitQuorum"))
                        .with(Command.Trait.QUOTES_DOCUMENTS)
                        .with(Command.Trait.TRANSACTION),
                drop,
                drop.alias("deleteIndexes"),
                Command.of(
                        "listIndexes",
                        Requirement.onCollection("listIndexes"),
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
        return invocation
                .cluster()
                .create(
                        new Ddl.CreateIndexes(
                                invocation.namespace(),
                                specs,
                                invocation.arguments().flag("blocking")),
                        invocation.operation());
    }

    private static CompletableFuture<BsonDocument> drop(Invocation invocation) {
        Cluster cluster = invocation.cluster();
        return cluster.behind(invocation.namespace())
                .thenCompose(name -> cluster.change(
                        new Ddl.DropIndexes(name, invocation.arguments().required("index"), false)));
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
                .existing(namespace.backing())
                .thenCompose(route -> CursorCommands.list(
                        invocation,
                        namespace.toString(),
                        indexesOf(namespace, route.collection())
                                .map(spec -> wrapped ? new BsonDocument("spec", spec) : spec)
                                .toList()));
    }

    private static Stream<BsonDocument> indexesOf(Namespace asked, CollectionDefinition collection) {
        Stream<BsonDocument> specs = collection.stored().listedIndexes().stream();
        if (!asked.showsBuckets()) {
            return specs;
        }
        if (!(collection.kind() instanceof TimeSeries series)) {
            throw asked.notFound();
        }
        return specs.map(spec -> BucketListing.index(series, spec));
    }
}

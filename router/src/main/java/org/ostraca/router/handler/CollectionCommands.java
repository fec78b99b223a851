package org.ostraca.router.handler;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.Collation;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.index.IndexSpec;
import org.ostraca.query.filter.Filter;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.insight.ConfigCollections;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.security.Need;
import org.ostraca.router.series.BucketListing;

/** Creating, changing, listing, renaming and dropping collections, views and databases. */
final class CollectionCommands {
    private CollectionCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.ddl("create", DataNeeds::create, CollectionCommands::create, CollectionOptions.ofCreate())
                        .with(Command.Trait.TRANSACTION),
                Command.ddl(
                                "collMod",
                                invocation -> DataNeeds.withView(invocation, "collMod"),
                                CollectionCommands::modify,
                                CollectionOptions.ofModify())
                        .with(Command.Trait.QUOTES_DOCUMENTS),
                Command.ddl("drop", Requirement.onCollection("dropCollection"), CollectionCommands::drop),
                Command.ddl(
                        "dropDatabase",
                        Requirement.onDatabase("dropDatabase"),
                        CollectionCommands::dropDatabase,
                        Field.number("dropDatabase").required()),
                Command.ddl(
                                "renameCollection",
                                DataNeeds::rename,
                                CollectionCommands::rename,
                                Field.string("renameCollection").required(),
                                Field.string("to").required(),
                                Field.bool("dropTarget"),
                                Field.bool("stayTemp"))
                        .with(Command.Trait.ADMIN),
                Command.of(
                        "listCollections",
                        DataNeeds::listCollections,
                        CollectionCommands::list,
                        Field.document("filter"),
                        Field.bool("nameOnly"),
                        Field.bool("authorizedCollections"),
                        CursorCommands.OPTIONS));
    }

    private static CompletableFuture<BsonDocument> create(Invocation invocation) {
        Namespace namespace = invocation.arguments().has(TimeSeries.OPTION)
                ? invocation.namespace().backing()
                : invocation.namespace();
        BsonDocument options = CollectionOptions.forCreate(invocation.env(), namespace, invocation.arguments());
        if (!invocation.arguments().has("autocommit")) {
            return invocation.cluster().change(new Ddl.Create(namespace, options, false));
        }
        if (options.containsKey("viewOn") || options.containsKey(TimeSeries.OPTION)) {
            throw ErrorCode.OPERATION_NOT_SUPPORTED_IN_TRANSACTION.error(
                    "A transaction cannot create a view or a time series");
        }
        return invocation.cluster().create(new Ddl.Create(namespace, options, false), invocation.operation());
    }

    private static CompletableFuture<BsonDocument> modify(Invocation invocation) {
        Cluster cluster = invocation.cluster();
        return cluster.behind(invocation.namespace()).thenCompose(name -> cluster.change(
                        CollectionOptions.forModify(invocation.env(), name, invocation.arguments()))
                .thenCompose(reply -> QuotaCommands.setIfGiven(invocation, name).thenApply(set -> reply)));
    }

    private static CompletableFuture<BsonDocument> drop(Invocation invocation) {
        Cluster cluster = invocation.cluster();
        return cluster.behind(invocation.namespace()).thenCompose(name -> cluster.change(new Ddl.Drop(name)));
    }

    private static CompletableFuture<BsonDocument> dropDatabase(Invocation invocation) {
        if (invocation.database().equals("admin") || invocation.database().equals("config")) {
            throw ErrorCode.ILLEGAL_OPERATION.error("The database '" + invocation.database() + "' cannot be dropped");
        }
        return invocation.cluster().change(new Ddl.DropDatabase(invocation.database()));
    }

    private static CompletableFuture<BsonDocument> rename(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        return invocation
                .cluster()
                .change(new Ddl.Rename(
                        Namespace.parse(arguments.string("renameCollection")),
                        Namespace.parse(arguments.string("to")),
                        arguments.flag("dropTarget"),
                        false));
    }

    private static CompletableFuture<BsonDocument> list(Invocation invocation) {
        BsonDocument wanted = invocation.arguments().documentOrEmpty("filter");
        Filter filter = Filter.parse(wanted, invocation.operation().context(null));
        String database = invocation.database();
        boolean all = invocation.caller().may(Need.onDatabase("listCollections", database));
        return invocation
                .cluster()
                .list(
                        database,
                        wanted.get("name") instanceof BsonString name
                                        && !name.getValue().equals(Namespace.VIEWS)
                                ? new Namespace(database, name.getValue())
                                        .backing()
                                        .collection()
                                : null)
                .thenCompose(listing -> invocation
                        .services()
                        .pool()
                        .submit(() -> entries(database, listing.collections()).stream()
                                .map(entry -> invocation.arguments().flag("nameOnly")
                                        ? Doc.doc()
                                                .add("name", entry.get("name"))
                                                .add("type", entry.get("type"))
                                                .build()
                                        : entry)
                                .filter(entry -> all
                                        || invocation
                                                .caller()
                                                .sees(
                                                        database,
                                                        entry.getString("name").getValue()))
                                .filter(filter::matches)
                                .toList()))
                .thenCompose(entries -> CursorCommands.list(invocation, database + ".$cmd.listCollections", entries));
    }

    private static List<BsonDocument> entries(String database, List<CollectionDefinition> collections) {
        List<BsonDocument> entries = new ArrayList<>(collections.stream()
                .filter(collection -> !collection.namespace().holdsProcedures())
                .flatMap(CollectionCommands::describe)
                .toList());
        // MongoDB makes each time series a view, so its database has the collection that lists those.
        if (collections.stream().anyMatch(collection -> collection.kind() instanceof TimeSeries)
                && collections.stream()
                        .noneMatch(collection -> collection.namespace().listsViews())) {
            entries.add(stored(
                    Namespace.VIEWS,
                    RawDocument.EMPTY,
                    UUID.nameUUIDFromBytes(database.getBytes(UTF_8)),
                    Collation.SIMPLE));
        }
        if (database.equals("config")) {
            ConfigCollections.NAMES.forEach(name -> entries.add(readOnly(name, "collection", RawDocument.EMPTY)));
        }

        return entries;
    }

    private static Stream<BsonDocument> describe(CollectionDefinition collection) {
        String name = collection.namespace().collection();
        if (collection.kind() instanceof TimeSeries series) {
            return Stream.of(
                    entry(name, series.type(), collection.options(), Doc.doc().add("readOnly", false))
                            .build(),
                    stored(
                            collection.namespace().buckets().collection(),
                            BucketListing.options(collection, series),
                            collection.uuid(),
                            collection.collation()));
        }
        return Stream.of(
                collection.kind().isStored()
                        ? stored(name, collection.options(), collection.uuid(), collection.collation())
                        : readOnly(name, collection.kind().type(), collection.options()));
    }

    private static BsonDocument stored(String name, BsonDocument options, UUID uuid, Collation collation) {
        return entry(
                        name,
                        "collection",
                        options,
                        Doc.doc().add("readOnly", false).add("uuid", new BsonBinary(uuid)))
                .add(
                        "idIndex",
                        options.containsKey("clusteredIndex")
                                ? null
                                : IndexSpec.id(collation).toDocument())
                .build();
    }

    private static BsonDocument readOnly(String name, String type, BsonDocument options) {
        return entry(name, type, options, Doc.doc().add("readOnly", true)).build();
    }

    private static Doc entry(String name, String type, BsonDocument options, Doc info) {
        return Doc.doc()
                .add("name", name)
                .add("type", type)
                .add("options", options)
                .add("info", info);
    }
}

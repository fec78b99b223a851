package org.ostraca.router.handler;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.value.Collation;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.catalog.TimeSeries;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.TimeSeriesOptions;
import org.ostraca.router.security.Need;

/** Choosing and changing where a collection's documents lie. */
final class ShardingCommands {
    private ShardingCommands() {}

    static List<Command> rows() {
        Command shard = keyed(
                        "shardCollection",
                        Requirement.onNamespace("enableSharding"),
                        ShardingCommands::shard,
                        Field.any("presplitHashedZones"),
                        QuotaCommands.LOGICAL_SHARD_BYTES,
                        Field.document(TimeSeries.OPTION))
                .with(Command.Trait.QUOTES_DOCUMENTS);
        Command enable = Command.immediate(
                        "enableSharding",
                        invocation -> List.of(Need.onDatabase(
                                "enableSharding", invocation.arguments().string("enableSharding"))),
                        ShardingCommands::enable,
                        Field.string("enableSharding").required(),
                        Field.unsupported("primaryShard"))
                .with(Command.Trait.WRITE_CONCERN);
        return Stream.of(
                        shard,
                        keyed(
                                        "reshardCollection",
                                        Requirement.onNamespace("reshardCollection"),
                                        ShardingCommands::reshard,
                                        Field.bool("forceRedistribution"),
                                        Field.documents("zones"),
                                        Field.unsupported("shardDistribution"))
                                .with(Command.Trait.QUOTES_DOCUMENTS),
                        enable,
                        Command.ddl(
                                        "refineCollectionShardKey",
                                        Requirement.onNamespace("refineCollectionShardKey"),
                                        invocation -> invocation
                                                .cluster()
                                                .change(new Ddl.Refine(
                                                        target(invocation),
                                                        invocation.arguments().documentOrEmpty("key"))),
                                        Field.string("refineCollectionShardKey").required(),
                                        Field.document("key").required())
                                .with(Command.Trait.QUOTES_DOCUMENTS),
                        gathering(
                                "unshardCollection",
                                Requirement.onNamespace("unshardCollection"),
                                true,
                                Field.string("toShard")),
                        gathering(
                                "moveCollection",
                                Requirement.onNamespace("moveCollection"),
                                false,
                                Field.string("toShard").required()),
                        aborting("abortReshardCollection", Requirement.onNamespace("reshardCollection")),
                        aborting("abortUnshardCollection", Requirement.onNamespace("unshardCollection")),
                        aborting("abortMoveCollection", Requirement.onNamespace("moveCollection")))
                .map(command -> command.with(Command.Trait.ADMIN))
                .toList();
    }

    private static Command keyed(String name, Requirement requirement, Command.Handler handler, Field... own) {
        Stream<Field> shared = Stream.of(
                Field.string(name).required(),
                Field.document("key").required(),
                Field.flag("unique"),
                Field.any("numInitialChunks"),
                Field.document("collation"),
                Field.flag("hierarchical"),
                Field.flag("globalId"));
        return Command.ddl(
                name,
                requirement,
                handler,
                Stream.concat(shared, Stream.of(own)).toArray(Field[]::new));
    }

    private static CompletableFuture<BsonDocument> shard(Invocation invocation) {
        Namespace namespace = target(invocation);
        return invocation
                .cluster()
                .change(new Ddl.Shard(
                        namespace,
                        key(invocation.arguments()),
                        invocation.arguments().flag("unique"),
                        TimeSeriesOptions.alone(invocation.arguments().document(TimeSeries.OPTION))))
                .thenCompose(done -> QuotaCommands.setIfGiven(invocation, namespace))
                .thenApply(done ->
                        Doc.doc().add("collectionsharded", namespace.toString()).build());
    }

    private static CompletableFuture<BsonDocument> reshard(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        return invocation
                .cluster()
                .change(new Ddl.Reshard(
                        target(invocation),
                        key(arguments),
                        arguments.flag("unique"),
                        !arguments.has("globalId"),
                        arguments.flag("forceRedistribution"),
                        arguments.value("zones") instanceof BsonArray zones ? RangeCommands.zonesOf(zones) : null));
    }

    static Namespace target(Invocation invocation) {
        return shardable(Namespace.parse(
                invocation.arguments().string(invocation.command().name())));
    }

    static Namespace shardable(Namespace namespace) {
        if (namespace.isConfig() || namespace.database().equals("admin")) {
            throw ErrorCode.ILLEGAL_OPERATION.error("Collections in '" + namespace.database() + "' cannot be sharded");
        }
        return namespace;
    }

    private static ShardKey key(Arguments arguments) {
        ShardKey key = ShardKey.parse(
                arguments.documentOrEmpty("key"), arguments.flag("globalId"), arguments.flag("hierarchical"));
        if (arguments.flag("unique") && !key.ranged().equals(key.paths())) {
            throw ErrorCode.BAD_VALUE.error("A hashed shard key is not unique by itself: leave out 'unique', and create"
                    + " an index on its fields with {unique: true}");
        }
        BsonDocument collation = arguments.nonEmpty("collation");
        if (collation != null && !Collation.parse(collation).isSimple()) {
            throw ErrorCode.BAD_VALUE.error(
                    "Shard keys place strings by their bytes: the only collation is {locale: \"simple\"}");
        }
        return key;
    }

    /** Every database can hold sharded collections already. */
    private static Doc enable(Invocation invocation) {
        Namespace.checkDatabase(invocation.arguments().string("enableSharding"));
        return Doc.doc();
    }

    private static Command gathering(String name, Requirement requirement, boolean sharded, Field toShard) {
        return Command.ddl(
                name,
                requirement,
                invocation -> invocation
                        .cluster()
                        .change(new Ddl.Gather(
                                target(invocation),
                                invocation.arguments().has("toShard")
                                        ? invocation.arguments().string("toShard")
                                        : null,
                                sharded)),
                Field.string(name).required(),
                toShard);
    }

    private static Command aborting(String name, Requirement requirement) {
        return Command.ddl(
                name,
                requirement,
                invocation -> invocation
                        .cluster()
                        .ask(ReplicaGroup.CATALOG, new CatalogRequest.AbortCopy(target(invocation)))
                        .thenApply(done -> RawDocument.EMPTY),
                Field.string(name).required());
    }
}

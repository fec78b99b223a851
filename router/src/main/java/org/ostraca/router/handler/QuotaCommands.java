package org.ostraca.router.handler;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.Quota;
import org.ostraca.cluster.catalog.Setting;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.placement.Unsharded;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.LastRequest;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.routing.Cluster;

/** Throughput budgets and size limits, with the commands of Cosmos DB for MongoDB. */
final class QuotaCommands {
    static final Field THROTTLE = Field.string(Quota.THROTTLE).oneOf(ErrorCode.BAD_VALUE, "fail", "wait");
    static final Field LOGICAL_SHARD_BYTES = Field.count(Quota.LOGICAL_SHARD_BYTES);

    private QuotaCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.ddl(
                                "customAction",
                                DataNeeds::customAction,
                                QuotaCommands::act,
                                Field.string("customAction")
                                        .required()
                                        .oneOf(
                                                ErrorCode.COMMAND_NOT_SUPPORTED,
                                                "CreateCollection",
                                                "UpdateCollection",
                                                "GetCollection"),
                                Field.string("collection").required(),
                                Field.string("shardKey"),
                                Field.count(Quota.THROUGHPUT),
                                THROTTLE,
                                LOGICAL_SHARD_BYTES,
                                Field.unsupported("autoScaleSettings"),
                                Field.unsupported("indexes"))
                        .with(Command.Trait.QUOTES_DOCUMENTS),
                Command.immediate(LastRequest.COMMAND, Requirement.LOGIN, QuotaCommands::lastRequest)
                        .with(Command.Trait.FOLLOWS_TRANSACTION));
    }

    private static CompletableFuture<BsonDocument> act(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        String action = arguments.string("customAction");
        Namespace namespace = Namespace.of(invocation.database(), arguments.string("collection"));
        if (action.equals("CreateCollection")) {
            return create(invocation, namespace);
        }
        if (arguments.has("shardKey")
                || (action.equals("GetCollection") != given(arguments).isEmpty())) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "GetCollection takes only the collection, and UpdateCollection at least one of offerThroughput, throttle and maxLogicalShardBytes. reshardCollection changes a shard key");
        }
        return action.equals("UpdateCollection")
                ? setIfGiven(invocation, namespace)
                : invocation
                        .cluster()
                        .existing(namespace)
                        .thenApply(route -> describe(route.collection().stored()));
    }

    private static CompletableFuture<BsonDocument> create(Invocation invocation, Namespace namespace) {
        Arguments arguments = invocation.arguments();
        ShardKey key = arguments.has("shardKey")
                ? ShardKey.parse(new BsonDocument(arguments.string("shardKey"), new BsonString("hashed")), false, false)
                : null;
        return invocation
                .cluster()
                .topology()
                .thenCompose(topology -> {
                    Quota.NONE
                            .with(given(arguments))
                            .checkFits(topology, key != null ? key : new Unsharded(Token.firstIn(0)));
                    return invocation
                            .cluster()
                            .change(
                                    key != null
                                            ? new Ddl.Shard(
                                                    ShardingCommands.shardable(namespace),
                                                    key,
                                                    false,
                                                    RawDocument.EMPTY)
                                            : new Ddl.Create(namespace, RawDocument.EMPTY, false));
                })
                .thenCompose(created -> setIfGiven(invocation, namespace));
    }

    private static BsonDocument given(Arguments arguments) {
        Doc options = Doc.doc().add(Quota.THROTTLE, arguments.value(Quota.THROTTLE));
        Stream.of(Quota.THROUGHPUT, Quota.LOGICAL_SHARD_BYTES)
                .filter(arguments::has)
                .forEach(name -> options.add(name, arguments.number(name, 0)));
        return options.build();
    }

    /** Sets the options that the command has. While the balancer runs, it returns once a budget has its shards. */
    static CompletableFuture<BsonDocument> setIfGiven(Invocation invocation, Namespace namespace) {
        BsonDocument options = given(invocation.arguments());
        if (options.isEmpty()) {
            return completedFuture(RawDocument.EMPTY);
        }
        Cluster cluster = invocation.cluster();
        Quota quota = Quota.NONE.with(options);
        return cluster.changeAndWait(
                new Ddl.SetQuota(namespace, options), invocation.deadline(), () -> cluster.topology()
                        .thenApply(topology ->
                                topology.setting(Setting.BALANCER) != 0 && quota.needsMoreShards(topology)));
    }

    private static BsonDocument describe(CollectionDefinition collection) {
        Quota quota = collection.quota();
        return Doc.doc()
                .add("database", collection.namespace().database())
                .add("collection", collection.namespace().collection())
                .add("shardKeyDefinition", collection.placement() instanceof ShardKey key ? key.pattern() : null)
                .add("provisionedThroughput", quota.throughput() == 0 ? null : Doc.count(quota.throughput()))
                .add(Quota.THROTTLE, quota.throttle())
                .add(
                        Quota.LOGICAL_SHARD_BYTES,
                        quota.maxLogicalShardBytes() == 0 ? null : Doc.count(quota.maxLogicalShardBytes()))
                .build();
    }

    private static Doc lastRequest(Invocation invocation) {
        LastRequest last = LastRequest.of(invocation.request().connection());
        return Doc.doc()
                .add("CommandName", last.command())
                .add("RequestCharge", last.requestUnits())
                .add("RequestDurationInMilliSeconds", last.millis());
    }
}

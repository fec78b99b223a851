package org.ostraca.router.handler;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.value.Values;
import org.ostraca.cluster.catalog.Node;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.Ddl;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.planner.Query;
import org.ostraca.query.DocumentStream;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.insight.Census;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.read.ReadSpec;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Route;
import org.ostraca.router.security.Need;
import org.ostraca.router.write.OutWriter;
import org.ostraca.router.write.WriteOptions;

/** dataSize, compact, and the making of capped collections from others. */
final class StorageCommands {
    private static final List<BsonDocument> TOTALS =
            List.of(BsonDocument.parse("{$group: {_id: null, size: {$sum: {$bsonSize: '$$ROOT'}}, count: {$sum: 1}}}"));

    private StorageCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.pooled(
                        "dataSize",
                        Requirement.onNamespace("find"),
                        StorageCommands::dataSize,
                        Field.string("dataSize").required(),
                        Field.document("keyPattern"),
                        Field.document("min"),
                        Field.document("max"),
                        Field.flag("estimate")),
                Command.pooled(
                        "compact",
                        Requirement.onCollection("compact"),
                        StorageCommands::compact,
                        Field.flag("force"),
                        Field.unsupported("dryRun"),
                        Field.unsupported("freeSpaceTargetMB")),
                Command.ddl(
                        "convertToCapped",
                        Requirement.onCollection("convertToCapped"),
                        invocation -> invocation
                                .cluster()
                                .change(new Ddl.ConvertToCapped(invocation.namespace(), cap(invocation))),
                        Field.number("size")),
                Command.pooled(
                                "cloneCollectionAsCapped",
                                invocation -> List.of(
                                        Need.on("find", invocation.namespace()),
                                        Need.on("insert", cloneOf(invocation)),
                                        Need.on("convertToCapped", cloneOf(invocation))),
                                StorageCommands::cloneAsCapped,
                                Field.string("toCollection").required(),
                                Field.number("size"))
                        .with(Command.Trait.WRITE_CONCERN));
    }

    private static Doc dataSize(Invocation invocation) {
        Deadline clock = new Deadline(invocation.env(), 0);
        Arguments arguments = invocation.arguments();
        Namespace namespace = Namespace.parse(arguments.string("dataSize"));
        BsonDocument min = arguments.nonEmpty("min");
        BsonDocument max = arguments.nonEmpty("max");
        if ((min == null) != (max == null)) {
            throw ErrorCode.BAD_VALUE.error("Give both min and max, or neither");
        }
        Route route =
                invocation.env().await(invocation.cluster().lookup(namespace)).orElse(null);
        long size = 0;
        long count = 0;
        if (route != null && min == null) {
            List<Census.Part> parts = Census.take(
                            invocation.cluster(),
                            route.topology(),
                            List.of(route.collection().stored()))
                    .parts();
            size = Census.sum(parts, Tally::bytes);
            count = Census.sum(parts, Tally::documents);
        } else if (route != null && min != null) {
            Query.Access between = new Query.Access(patternFor(route, arguments.nonEmpty("keyPattern"), min), min, max);
            for (BsonDocument totals : invocation
                    .env()
                    .await(invocation
                            .services()
                            .reads()
                            .readAll(
                                    namespace,
                                    invocation.operation(),
                                    ReadSpec.aggregate(TOTALS, null, false).changed(query -> query.using(between)),
                                    DocumentStream::toList))) {
                size = totals.getNumber("size").longValue();
                count = totals.getNumber("count").longValue();
            }
        }
        return Doc.doc().add("size", size).add("numObjects", count).add("millis", clock.elapsedMillis());
    }

    private static BsonDocument patternFor(Route route, @Nullable BsonDocument given, BsonDocument min) {
        BsonDocument pattern = given != null ? given : new BsonDocument();
        if (given == null) {
            min.keySet().forEach(field -> pattern.put(field, new BsonInt32(1)));
        }
        boolean isKey = route.collection().placement() instanceof ShardKey key
                && key.orderedPaths().equals(List.copyOf(pattern.keySet()));
        if (!isKey && route.indexes().stream().noneMatch(index -> index.hasKeyPattern(pattern))) {
            throw ErrorCode.OPERATION_FAILED.error("There is no index with the key " + Values.show(pattern));
        }
        return pattern;
    }

    /** One replica at a time, so that the others keep their pace. */
    private static Doc compact(Invocation invocation) {
        Route route = invocation.env().await(invocation.cluster().existing(invocation.namespace()));
        long freed = 0;
        for (String shard : route.topology().holders(route.collection().stored())) {
            for (Node node : route.topology().group(shard).nodes()) {
                invocation.deadline().check();
                freed += invocation
                        .env()
                        .await(invocation
                                .cluster()
                                .askNode(
                                        node.linkAddress(),
                                        shard,
                                        new ReadRequest.Compact(
                                                route.collection().id())))
                        .bytes();
            }
        }
        return Doc.doc().addCount("bytesFreed", freed);
    }

    private static long cap(Invocation invocation) {
        long size = invocation.arguments().number("size", 0);
        if (size <= 0 || size > CollectionOptions.MAX_CAPPED_BYTES) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "A capped collection needs a size above 0, and up to " + CollectionOptions.MAX_CAPPED_BYTES);
        }
        return size;
    }

    private static Namespace cloneOf(Invocation invocation) {
        return Namespace.of(invocation.database(), invocation.arguments().string("toCollection"));
    }

    private static Doc cloneAsCapped(Invocation invocation) {
        Cluster cluster = invocation.cluster();
        Namespace target = cloneOf(invocation);
        target.checkWritable();
        Doc options = Doc.doc().add("capped", true).addCount("size", cap(invocation));
        options.add(
                "collation",
                invocation
                        .env()
                        .await(cluster.existing(invocation.namespace()))
                        .collection()
                        .stored()
                        .options()
                        .get("collation"));
        if (invocation.env().await(cluster.lookup(target)).isPresent()) {
            throw ErrorCode.NAMESPACE_EXISTS.error(target + " already exists");
        }
        invocation.env().await(cluster.change(new Ddl.Create(target, options.build(), false)));
        Operation operation = invocation.operation();
        return invocation
                .env()
                .await(invocation
                        .services()
                        .reads()
                        .readAll(
                                invocation.namespace(),
                                operation,
                                ReadSpec.of(Query.matching(RawDocument.EMPTY)),
                                documents -> {
                                    new OutWriter(cluster, new WriteOptions(target, operation, true, false, null))
                                            .append(documents);
                                    return Doc.doc();
                                }));
    }
}

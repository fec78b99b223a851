package org.ostraca.router.handler;

import java.util.List;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.InsightRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.query.DocumentStream;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.insight.Census;
import org.ostraca.router.insight.KeyAnalysis;
import org.ostraca.router.insight.Monotonicity;
import org.ostraca.router.insight.PartitionStats;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.read.ReadSpec;
import org.ostraca.router.read.Reads;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.routing.Route;
import org.ostraca.router.security.Need;

/** partitionStats and analyzeShardKey. */
final class InsightCommands {
    private static final int DEFAULT_TOP = 10;
    private static final long DEFAULT_SAMPLE_SIZE = 10_000_000;

    private InsightCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.pooled(
                        "partitionStats",
                        Requirement.onCollection("collStats", "find"),
                        InsightCommands::partitionStats,
                        Field.positive("top").atMost(InsightRequest.MAX_KEYS)),
                Command.pooled(
                                "analyzeShardKey",
                                Requirement.onNamespace("analyzeShardKey"),
                                InsightCommands::analyze,
                                Field.string("analyzeShardKey").required(),
                                Field.document("key").required(),
                                Field.flag("hierarchical"),
                                Field.bool("keyCharacteristics"),
                                Field.bool("readWriteDistribution"),
                                Field.positive("sampleSize"),
                                Field.number("sampleRate"))
                        .with(Command.Trait.ADMIN));
    }

    private static Route route(Invocation invocation, Namespace namespace) {
        return invocation.env().await(invocation.cluster().existing(namespace));
    }

    private static Doc partitionStats(Invocation invocation) {
        return PartitionStats.of(invocation.cluster(), route(invocation, invocation.namespace()), (int)
                        invocation.arguments().number("top", DEFAULT_TOP))
                .toDocument();
    }

    private static Doc analyze(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        Namespace namespace = Namespace.parse(arguments.string("analyzeShardKey"));
        Route route = route(invocation, namespace);
        ShardKey key = ShardKey.parse(arguments.documentOrEmpty("key"), false, arguments.flag("hierarchical"));
        KeyAnalysis analysis = new KeyAnalysis(route, key, invocation.caller().may(Need.on("find", namespace)));
        Census census = Census.take(
                invocation.cluster(),
                route.topology(),
                List.of(route.collection().stored()));
        Doc reply = Doc.doc();
        if (arguments.flag("keyCharacteristics", true)) {
            long documents = Census.sum(census.parts(), Tally::documents);
            if (documents == 0) {
                throw ErrorCode.ILLEGAL_OPERATION.error(namespace + " is empty, so there is nothing to judge a key by");
            }
            Operation operation =
                    invocation.operation().withCollation(new BsonDocument("locale", new BsonString("simple")));
            Reads reads = invocation.services().reads();
            ReadSpec groups =
                    ReadSpec.aggregate(analysis.pipeline(documents, sampleRate(arguments, documents)), null, false);
            try (DocumentStream stream =
                    invocation
                            .env()
                            .await(reads.open(namespace, operation, groups, Reads.FirstBatch.STREAM))
                            .stream()) {
                reply.addAll(analysis.read(stream)
                        .characteristics(census, Monotonicity.of(invocation.cluster(), census, key))
                        .build());
            }
        }
        if (arguments.flag("readWriteDistribution", true)) {
            reply.addAll(analysis.reads(invocation.cluster()).build());
        }
        return reply.add("warnings", Doc.strings(analysis.warnings()));
    }

    private static double sampleRate(Arguments arguments, long documents) {
        if (!(arguments.value("sampleRate") instanceof BsonNumber rate)) {
            return (double) arguments.number("sampleSize", DEFAULT_SAMPLE_SIZE) / documents;
        }
        if (arguments.has("sampleSize") || !(rate.doubleValue() > 0 && rate.doubleValue() <= 1)) {
            throw ErrorCode.INVALID_OPTIONS.error("Give either a sampleSize, or a sampleRate above 0 and up to 1");
        }
        return rate.doubleValue();
    }
}

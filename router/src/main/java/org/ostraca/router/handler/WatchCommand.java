package org.ostraca.router.handler;

import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.changelog.ResumeToken;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.router.changestream.ChangeStream;
import org.ostraca.router.changestream.WatchOptions;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.read.Reads;
import org.ostraca.router.routing.Operation;

/** An aggregation that starts with {@code $changeStream}. */
final class WatchCommand {
    private static final String STAGE = "$changeStream";
    private static final String SPLIT = "$changeStreamSplitLargeEvent";
    private static final Coded SPLIT_WITH_OPTIONS = () -> 7182800;
    private static final Coded SPLIT_NOT_LAST = () -> 7182802;
    private static final Coded NOT_A_DOCUMENT = () -> 50808;
    private static final Coded TWO_STARTS = () -> 40674;
    private static final List<String> STARTS = List.of("resumeAfter", "startAfter", "startAtOperationTime");
    private static final List<String> STAGES =
            List.of("$match", "$project", "$addFields", "$set", "$unset", "$replaceRoot", "$replaceWith", "$redact");

    private static final Fields OPTIONS = Fields.of(
            Field.document("resumeAfter"),
            Field.document("startAfter"),
            Field.of("startAtOperationTime", "a timestamp", BsonType.TIMESTAMP),
            Field.string("fullDocument")
                    .oneOf(ErrorCode.BAD_VALUE, "default", "updateLookup", "whenAvailable", "required"),
            Field.string("fullDocumentBeforeChange").oneOf(ErrorCode.BAD_VALUE, "off", "whenAvailable", "required"),
            Field.bool("allChangesForCluster"),
            Field.bool("showExpandedEvents"));

    private WatchCommand() {}

    static CompletableFuture<BsonDocument> open(Invocation invocation, Operation operation, Reads.FirstBatch first) {
        if (invocation.readsSnapshot()) {
            throw ErrorCode.INVALID_OPTIONS.error("A change stream does not read a snapshot");
        }
        Namespace namespace = ReadCommands.aggregated(invocation);
        WatchOptions options = options(invocation, namespace);
        return invocation
                .cluster()
                .lookup(namespace)
                .thenCompose(route -> {
                    route.ifPresent(found -> found.collection().writable());
                    return invocation.cluster().topology();
                })
                .thenCompose(topology -> invocation.reply(
                        namespace.toString(),
                        operation,
                        new ChangeStream(invocation.services().reads(), operation, options, topology),
                        first));
    }

    private static WatchOptions options(Invocation invocation, Namespace namespace) {
        List<BsonDocument> stages = invocation.arguments().documents("pipeline");
        if (!(stages.get(0).get(STAGE) instanceof BsonDocument spec)
                || stages.get(0).size() > 1) {
            throw NOT_A_DOCUMENT.error(STAGE + " is a stage of its own, and takes a document");
        }
        BsonValue split = stages.get(stages.size() - 1).get(SPLIT);
        if (split != null
                && !(split instanceof BsonDocument none
                        && none.isEmpty()
                        && stages.get(stages.size() - 1).size() == 1)) {
            throw SPLIT_WITH_OPTIONS.error(SPLIT + " is a stage of its own, and takes {}");
        }
        List<BsonDocument> rest = stages.subList(1, stages.size() - (split == null ? 0 : 1));
        for (BsonDocument stage : rest) {
            if (stage.containsKey(SPLIT)) {
                throw SPLIT_NOT_LAST.error(SPLIT + " must be the last stage");
            }
            if (!stage.isEmpty() && !STAGES.contains(stage.getFirstKey())) {
                throw ErrorCode.ILLEGAL_OPERATION.error(
                        "A change stream cannot use " + stage.getFirstKey() + ": it takes " + STAGES);
            }
        }
        Arguments arguments = OPTIONS.check(STAGE, spec);
        WatchOptions.After after =
                switch (arguments.has("fullDocument") ? arguments.string("fullDocument") : "default") {
                    case "default" -> WatchOptions.After.NONE;
                    case "updateLookup" -> WatchOptions.After.CURRENT;
                    default -> WatchOptions.After.POST_IMAGE;
                };
        boolean before = arguments.has("fullDocumentBeforeChange")
                && !arguments.string("fullDocumentBeforeChange").equals("off");
        ChangeRequest.Watched watched =
                watched(namespace, invocation.subject().isString(), arguments.flag("allChangesForCluster"));
        ResumeToken start = start(arguments, invocation.cluster().clock());
        if (start.fragment() > 0 && split == null) {
            throw ErrorCode.CHANGE_STREAM_FATAL_ERROR.error(
                    "To resume from the fragment of an event, the pipeline must end with " + SPLIT);
        }
        return new WatchOptions(
                new ChangeRequest.Watched(
                        watched.database(), watched.collection(), arguments.flag("showExpandedEvents")),
                start,
                after,
                before,
                rest,
                split != null);
    }

    private static ChangeRequest.Watched watched(Namespace namespace, boolean ofCollection, boolean ofCluster) {
        if (ofCluster) {
            if (ofCollection || !namespace.database().equals("admin")) {
                throw ErrorCode.INVALID_OPTIONS.error(
                        "allChangesForCluster is for the admin database, with {aggregate: 1}");
            }
            return new ChangeRequest.Watched(null, null);
        }
        if (Set.of("admin", "config", "local").contains(namespace.database())
                || namespace.collection().startsWith("system.")) {
            throw ErrorCode.INVALID_NAMESPACE.error(
                    "A change stream cannot watch an internal database or a system collection");
        }
        return new ChangeRequest.Watched(namespace.database(), ofCollection ? namespace.collection() : null);
    }

    private static ResumeToken start(Arguments arguments, HybridClock clock) {
        if (STARTS.stream().filter(arguments::has).count() > 1) {
            throw TWO_STARTS.error("A change stream takes only one of " + STARTS);
        }
        if (arguments.value("startAtOperationTime") instanceof BsonTimestamp time) {
            return ResumeToken.before(time.getValue());
        }
        if (arguments.has("startAfter")) {
            return ResumeToken.parse(arguments.documentOrEmpty("startAfter"));
        }
        if (!arguments.has("resumeAfter")) {
            return ResumeToken.before(clock.next());
        }
        ResumeToken token = ResumeToken.parse(arguments.documentOrEmpty("resumeAfter"));
        if (token.kind() == ResumeToken.Kind.INVALIDATION) {
            throw ErrorCode.INVALID_RESUME_TOKEN.error(
                    "A stream cannot be resumed after its invalidate event: use startAfter");
        }
        return token;
    }
}

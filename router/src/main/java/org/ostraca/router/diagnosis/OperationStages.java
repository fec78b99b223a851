package org.ostraca.router.diagnosis;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Services;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.security.Need;
import org.ostraca.router.security.Session;
import org.ostraca.router.shape.ShapeCosts;

/** {@code $currentOp}, {@code $listSessions}, {@code $listLocalSessions} and {@code $queryStats}. */
public final class OperationStages {
    private static final Fields USER =
            Fields.of(Field.string("db").required(), Field.string("user").required());

    private static final Coded UNSUPPORTED_FORMAT = () -> 12;

    private static final Fields CURRENT_OP = Fields.of(Stream.of(
                    "allUsers",
                    "idleConnections",
                    "idleCursors",
                    "idleSessions",
                    "localOps",
                    "truncateOps",
                    "backtrace",
                    "targetAllNodes")
            .map(name -> Field.bool(name).notNull())
            .toArray(Field[]::new));

    private static final Fields SESSIONS = Fields.of(Field.bool("allUsers"), Field.documents("users"));

    private static final Fields QUERY_STATS = Fields.of(Field.document("transformIdentifiers")
            .holding(Fields.of(Field.string("algorithm").required(), Field.any("hmacKey")))
            .refused());

    private OperationStages() {}

    /** The asker is null if its command has returned. */
    public static List<BsonDocument> read(
            String stage, BsonValue spec, Namespace namespace, @Nullable Invocation asker) {
        if (!(spec instanceof BsonDocument options)) {
            throw (stage.equals("$queryStats") ? ErrorCode.FAILED_TO_PARSE : ErrorCode.TYPE_MISMATCH)
                    .error(stage + " takes a document");
        }
        boolean onDatabase = namespace.namesNoCollection();
        if (stage.equals("$listSessions")
                ? !namespace.equals(new Namespace("config", "system.sessions"))
                : !onDatabase
                        || !(stage.equals("$listLocalSessions")
                                || namespace.database().equals("admin"))) {
            throw ErrorCode.INVALID_NAMESPACE.error(stage + " runs on "
                    + switch (stage) {
                        case "$listSessions" -> "config.system.sessions";
                        case "$listLocalSessions" -> "a database, with {aggregate: 1}";
                        default -> "the admin database, with {aggregate: 1}";
                    });
        }
        if (asker == null) {
            throw ErrorCode.ILLEGAL_OPERATION.error(
                    stage + " must return its first documents at once: give no batchSize of 0");
        }
        return switch (stage) {
            case "$currentOp" -> currentOp(asker, CURRENT_OP.check(stage, options));
            case "$queryStats" -> {
                QUERY_STATS.check(stage, options);
                yield shapes(asker.services()).stream()
                        .map(costs -> costs.describe(asker.env().hostMillis()))
                        .toList();
            }
            default -> sessions(asker, stage, SESSIONS.check(stage, options));
        };
    }

    private static List<BsonDocument> currentOp(Invocation asker, Arguments options) {
        if (options.flag("localOps") && options.flag("targetAllNodes")) {
            throw ErrorCode.FAILED_TO_PARSE.error("$currentOp takes localOps or targetAllNodes, not both");
        }
        return CurrentOperations.withJobs(
                asker.services(),
                asker.caller(),
                new CurrentOperations.Options(
                        options.flag("allUsers"),
                        options.flag("idleConnections"),
                        options.flag("idleCursors"),
                        options.flag("idleSessions", true),
                        options.flag("localOps"),
                        options.flag("truncateOps")));
    }

    /** Those of all routers that answer, the most time first. */
    public static List<ShapeCosts> shapes(Services services) {
        return ShapeCosts.merged(services.cluster()
                .env()
                .await(services.routers().ask(new RouterRequest.ListShapes()))
                .values()
                .flatMap(list -> list.shapes().stream()));
    }

    public static List<Access.Name> users(String owner, List<BsonDocument> given) {
        return given.stream()
                .map(user -> USER.check(owner, user))
                .map(user -> new Access.Name(user.string("db"), user.string("user")))
                .toList();
    }

    private static List<BsonDocument> sessions(Invocation asker, String stage, Arguments options) {
        List<Access.Name> users = users(stage + ".users", options.documents("users"));
        if (options.flag("allUsers") && !users.isEmpty()) {
            throw UNSUPPORTED_FORMAT.error(stage + " takes allUsers or users, not both");
        }
        Access.User self = asker.caller().user();
        List<Access.Name> own = self == null ? List.of() : List.of(self.name());
        if ((options.flag("allUsers") || !own.containsAll(users))
                && !asker.caller().may(Need.onCluster("listSessions"))) {
            throw ErrorCode.UNAUTHORIZED.error(
                    "not authorized to list other users' sessions: that takes " + Need.onCluster("listSessions"));
        }
        SessionChoice choice = options.flag("allUsers") || (users.isEmpty() && self == null)
                ? SessionChoice.ALL
                : new SessionChoice(false, List.of(), users.isEmpty() ? own : users);
        Map<Session, Long> lastUses = new LinkedHashMap<>();
        asker.env()
                .await(asker.services()
                        .routers()
                        .ask(new RouterRequest.ListSessions(choice), stage.equals("$listLocalSessions")))
                .values()
                .flatMap(router -> router.uses().stream())
                .forEach(use -> lastUses.merge(use.session(), use.millis(), Math::max));
        return lastUses.entrySet().stream()
                .map(use -> {
                    Access.Name user = use.getKey().userName();
                    return Doc.doc()
                            .add("_id", use.getKey().lsid())
                            .add("lastUse", new BsonDateTime(use.getValue()))
                            .add(
                                    "user",
                                    user == null ? null : new BsonDocument("name", new BsonString(user.toString())))
                            .build();
                })
                .toList();
    }
}

package org.ostraca.router.security;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.cluster.catalog.Job;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Quota;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.DraftOptions;

/** What each command takes. One that is not listed is refused to all but those who may do anything. */
public final class Requirements {
    /** The commands that need no login. */
    public static final Set<String> OPEN = Set.of(
            "buildInfo",
            "buildinfo",
            "connectionStatus",
            "hello",
            "isMaster",
            "isdbgrid",
            "ismaster",
            "logout",
            "ping",
            "saslContinue",
            "saslStart");

    private static final Map<String, Function<Invocation, List<Need>>> RULES = new HashMap<>();

    static {
        // These reach only the caller's own sessions, cursors and commands, or show only what the caller has privileges
        // on.
        add(
                "abortTransaction commitTransaction endSessions refreshSessions startSession getMore killCursors killOp keepDrafts getLastRequestStatistics listCommands listDatabases",
                invocation -> List.of());
        add(
                "killSessions",
                invocation -> invocation.arguments().documents("killSessions").isEmpty()
                        ? List.of(Need.onCluster("killAnySession"))
                        : List.of());
        add(
                "currentOp",
                invocation -> invocation.arguments().flag("$ownOps") ? List.of() : List.of(Need.onCluster("inprog")));
        add(
                "listCollections",
                invocation -> invocation.arguments().flag("authorizedCollections")
                                && invocation.arguments().flag("nameOnly")
                        ? List.of()
                        : List.of(Need.onDatabase("listCollections", invocation.database())));

        onCollection("find count distinct", "find");
        onCollection("insert", "insert");
        onCollection("delete", "remove");
        onCollection("drop", "dropCollection");
        onCollection("createIndexes", "createIndex");
        onCollection("dropIndexes deleteIndexes", "dropIndex");
        onCollection("listIndexes", "listIndexes");
        onCollection("collStats globalIndexStatus", "collStats");
        // It shows shard-key values.
        onCollection("partitionStats", "collStats", "find");
        add(
                "update",
                invocation -> writing(
                        invocation,
                        invocation.namespace(),
                        invocation.arguments().documents("updates").stream().anyMatch(Requirements::upserts)
                                ? List.of("update", "insert")
                                : List.of("update")));
        add(
                "findAndModify findandmodify",
                invocation -> writing(
                        invocation,
                        invocation.namespace(),
                        List.of(
                                "find",
                                invocation.arguments().flag("remove") ? "remove" : "update",
                                invocation.arguments().flag("upsert") ? "insert" : "find")));
        add("bulkWrite", Requirements::bulkWrite);
        add(
                "aggregate",
                invocation -> PipelineNeeds.of(
                        invocation.subject().isString()
                                ? invocation.namespace()
                                : new Namespace(invocation.database(), ""),
                        invocation.arguments().value("pipeline"),
                        invocation.arguments().flag("bypassDocumentValidation")));
        add("explain", Requirements::explain);
        add(
                "create",
                invocation -> withView(
                        invocation,
                        invocation.caller().may(Need.on("insert", invocation.namespace()))
                                        && !invocation.arguments().has("viewOn")
                                ? "insert"
                                : "createCollection"));
        add("collMod", invocation -> withView(invocation, "collMod"));
        add("renameCollection", Requirements::rename);
        add("commitDrafts", Requirements::commitDrafts);
        add(
                "createGlobalIndex",
                invocation -> List.of(
                        Need.on("createCollection", invocation.namespace()),
                        Need.on("createIndex", named(invocation, "source")),
                        Need.on("find", named(invocation, "source"))));
        add("customAction", Requirements::customAction);

        onDatabase("dbStats dbstats", "dbStats");
        onDatabase("dropDatabase", "dropDatabase");
        add(
                "enableSharding",
                invocation -> List.of(
                        Need.onDatabase("enableSharding", invocation.arguments().string("enableSharding"))));
        onNamespace("shardCollection balancerCollectionStatus", "enableSharding");
        onNamespace("reshardCollection abortReshardCollection", "reshardCollection");
        onNamespace("unshardCollection abortUnshardCollection", "unshardCollection");
        onNamespace("moveCollection abortMoveCollection", "moveCollection");
        onNamespace("analyzeShardKey", "analyzeShardKey");

        onCluster("listShards listNodes balancerStatus", "listShards");
        onCluster("removeShard drainNode", "removeShard");
        onCluster("setClusterParameter balancerStart balancerStop", "setClusterParameter");
        Stream.of("addShard", "getClusterParameter", "getLog", "getParameter", "serverStatus")
                .forEach(name -> onCluster(name, name));

        add(
                "createUser createRole",
                invocation -> AccessNeeds.granting(
                        invocation,
                        List.of(Need.onDatabase(invocation.command().name(), invocation.database())),
                        "grantRole"));
        add(
                "grantRolesToUser grantRolesToRole grantPrivilegesToRole",
                invocation -> AccessNeeds.changingRoles(invocation, "grantRole"));
        add(
                "revokeRolesFromUser revokeRolesFromRole revokePrivilegesFromRole",
                invocation -> AccessNeeds.changingRoles(invocation, "revokeRole"));
        add(
                "updateRole",
                invocation ->
                        AccessNeeds.granting(invocation, List.of(Need.onDatabase("revokeRole", "")), "grantRole"));
        add("updateUser", AccessNeeds::updateUser);
        add("_mergeAuthzCollections", AccessNeeds::mergeUsers);
        onDatabase("dropUser dropAllUsersFromDatabase", "dropUser");
        onDatabase("dropRole dropAllRolesFromDatabase", "dropRole");
        add("usersInfo", invocation -> AccessNeeds.viewing(invocation, "user", "viewUser"));
        add("rolesInfo", invocation -> AccessNeeds.viewing(invocation, "role", "viewRole"));
    }

    private Requirements() {}

    public static boolean lists(String command) {
        return OPEN.contains(command) || RULES.containsKey(command);
    }

    public static List<Need> of(Invocation invocation) {
        Function<Invocation, List<Need>> rule = RULES.get(invocation.command().name());
        return rule != null ? rule.apply(invocation) : List.of(new Need(Roles.ANY_ACTION, Access.Resource.ANYTHING));
    }

    private static void add(String commands, Function<Invocation, List<Need>> rule) {
        Stream.of(commands.split(" ", -1)).forEach(command -> RULES.put(command, rule));
    }

    private static void onCollection(String commands, String... actions) {
        add(commands, invocation -> writing(invocation, invocation.namespace(), List.of(actions)));
    }

    private static void onDatabase(String commands, String action) {
        add(commands, invocation -> List.of(Need.onDatabase(action, invocation.database())));
    }

    private static void onNamespace(String commands, String action) {
        add(
                commands,
                invocation -> List.of(Need.on(
                        action,
                        Namespace.parse(invocation
                                .arguments()
                                .string(invocation.command().name())))));
    }

    private static void onCluster(String commands, String action) {
        add(commands, invocation -> List.of(Need.onCluster(action)));
    }

    private static Namespace named(Invocation invocation, String field) {
        return Namespace.of(invocation.database(), invocation.arguments().string(field));
    }

    private static List<Need> writing(Invocation invocation, Namespace namespace, List<String> actions) {
        List<Need> needs = new ArrayList<>();
        actions.forEach(action -> needs.add(Need.on(action, namespace)));
        if (invocation.arguments().flag("bypassDocumentValidation")) {
            needs.add(Need.on("bypassDocumentValidation", namespace));
        }
        return needs;
    }

    private static boolean upserts(BsonDocument statement) {
        return BsonBoolean.TRUE.equals(statement.get("upsert"));
    }

    private static List<Need> bulkWrite(Invocation invocation) {
        List<BsonDocument> namespaces = invocation.arguments().documents("nsInfo");
        Set<Need> needs = new HashSet<>();
        for (BsonDocument op : invocation.arguments().documents("ops")) {
            Map.of("insert", "insert", "update", "update", "delete", "remove").forEach((kind, action) -> {
                long index = op.get(kind) instanceof BsonNumber number ? Arguments.toLong(number) : -1;
                if (index >= 0
                        && index < namespaces.size()
                        && namespaces.get((int) index).get("ns") instanceof BsonString name) {
                    needs.addAll(writing(
                            invocation,
                            Namespace.parse(name.getValue()),
                            List.of(action, upserts(op) ? "insert" : action)));
                }
            });
        }
        return List.copyOf(needs);
    }

    private static List<Need> explain(Invocation outer) {
        Invocation inner = outer.explained();
        return inner.command().equals(outer.command())
                ? List.of(new Need(Roles.ANY_ACTION, Access.Resource.ANYTHING))
                : of(inner);
    }

    /** Whoever may read a view needs nothing else, so whoever defines one must be able to read all that it does. */
    private static List<Need> withView(Invocation invocation, String action) {
        Arguments arguments = invocation.arguments();
        List<Need> needs = new ArrayList<>(List.of(Need.on(action, invocation.namespace())));
        if (arguments.has("viewOn")) {
            needs.add(Need.on("find", new Namespace(invocation.database(), arguments.string("viewOn"))));
            needs.addAll(PipelineNeeds.of(
                    new Namespace(invocation.database(), arguments.string("viewOn")),
                    arguments.value("pipeline"),
                    false));
        }
        if (invocation.command().name().equals("collMod") && arguments.has("viewOn") != arguments.has("pipeline")) {
            throw ErrorCode.INVALID_OPTIONS.error(
                    "With authentication on, collMod takes a view's viewOn and pipeline together");
        }
        return needs;
    }

    /** A new name must not show the documents to someone who could not read them. */
    private static List<Need> rename(Invocation invocation) {
        Namespace from = Namespace.parse(invocation.arguments().string("renameCollection"));
        Namespace to = Namespace.parse(invocation.arguments().string("to"));
        List<Need> needs = new ArrayList<>();
        Need withinDatabase = Need.onDatabase("renameCollectionSameDB", from.database());
        if (from.database().equals(to.database())
                && invocation.caller().may(withinDatabase)
                && !invocation.caller().may(Need.on("find", to))) {
            needs.add(withinDatabase);
        } else {
            needs.addAll(List.of(
                    Need.on("find", from),
                    Need.on("dropCollection", from),
                    Need.on("insert", to),
                    Need.on("createIndex", to)));
        }
        if (invocation.arguments().flag("dropTarget")) {
            needs.add(Need.on("dropCollection", to));
        }
        return needs;
    }

    /** As for a rename, and for the making of a collection or a view. */
    private static List<Need> commitDrafts(Invocation invocation) {
        List<Need> needs = new ArrayList<>();
        for (Job.Renaming each : DraftOptions.renamings(invocation.database(), invocation.arguments())) {
            Stream.of("find", "dropCollection").forEach(action -> needs.add(Need.on(action, each.draft())));
            Stream.of("createCollection", "insert", "createIndex")
                    .forEach(action -> needs.add(Need.on(action, each.to())));
            if (invocation.arguments().flag("dropTargets")) {
                needs.add(Need.on("dropCollection", each.to()));
            }
        }
        return needs;
    }

    /** A large budget adds shards, which moves everybody's data. */
    private static List<Need> customAction(Invocation invocation) {
        String action = invocation.arguments().string("customAction");
        Namespace namespace = named(invocation, "collection");
        List<Need> needs =
                new ArrayList<>(List.of(Need.on(action.equals("GetCollection") ? "collStats" : "collMod", namespace)));
        if (action.equals("CreateCollection")) {
            needs.add(
                    Need.on(invocation.arguments().has("shardKey") ? "enableSharding" : "createCollection", namespace));
        }
        Quota quota = new Quota(invocation.arguments().number(Quota.THROUGHPUT, 0), false, 0);
        boolean fits = invocation
                .cluster()
                .client()
                .knownTopology()
                .thenApply(topology -> !quota.needsMoreShards(topology))
                .getNow(false);
        if (!fits) {
            needs.add(Need.onCluster("addShard"));
        }
        return needs;
    }
}

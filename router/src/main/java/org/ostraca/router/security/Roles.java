package org.ostraca.router.security;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Access;

/** MongoDB's built-in roles, and what a set of roles adds up to. */
public final class Roles {
    static final String ANY_ACTION = Access.Privilege.ANY_ACTION;

    private static final String ADMIN = "admin";
    private static final String READ =
            "callProcedure changeStream collStats dbHash dbStats find killCursors listCollections listIndexes listProcedures listTriggers listSearchIndexes planCacheRead";
    private static final String READ_WRITE = READ
            + " convertToCapped createCollection createIndex createSearchIndexes dropCollection dropIndex dropSearchIndex insert remove renameCollectionSameDB update updateSearchIndex";
    private static final String DB_ADMIN =
            "analyze bypassDocumentValidation collMod collStats compact convertToCapped createCollection createIndex dbStats dropCollection dropDatabase dropIndex enableProfiler indexStats listCollections listIndexes planCacheIndexFilter planCacheRead planCacheWrite reIndex renameCollectionSameDB validate";
    /** A trigger may use all of its database, and a procedure whatever its caller may. So only an owner defines them. */
    private static final String DEFINING =
            "createProcedure createTrigger dropProcedure dropTrigger listProcedures listTriggers";

    private static final String USER_ADMIN =
            "changeCustomData changePassword createRole createUser dropRole dropUser grantRole revokeRole setAuthenticationRestriction viewRole viewUser";
    private static final String SHARDING =
            "analyzeShardKey enableSharding moveCollection refineCollectionShardKey reshardCollection unshardCollection";
    private static final String MONITORING =
            "connPoolStats getClusterParameter getCmdLineOpts getDefaultRWConcern getLog getParameter getShardMap hostInfo inprog listDatabases listSessions listShards netstat queryStatsRead replSetGetConfig replSetGetStatus serverStatus shardedDataDistribution shardingState top";
    private static final String MANAGING =
            "addShard appendOplogNote checkMetadataConsistency enableSharding flushRouterConfig getClusterParameter listSessions listShards querySettings removeShard replSetConfigure replSetStateChange setClusterParameter setDefaultRWConcern setFeatureCompatibilityVersion";
    private static final String HOSTING =
            "applicationMessage fsync invalidateUserCache killAnyCursor killAnySession killop logRotate rotateCertificates setParameter shutdown unlock";
    private static final String RESTORING =
            "bypassDocumentValidation changeCustomData changePassword collMod createCollection createIndex createRole createUser dropCollection dropRole dropUser enableSharding find grantRole insert listCollections revokeRole viewRole viewUser";

    /** MongoDB's actions. Those for commands that Ostraca lacks can be granted, and allow nothing. */
    private static final Set<String> ACTIONS = Set.copyOf(words(String.join(
            " ",
            READ_WRITE,
            DB_ADMIN,
            DEFINING,
            USER_ADMIN,
            SHARDING,
            MONITORING,
            MANAGING,
            HOSTING,
            ANY_ACTION,
            "changeOwnCustomData changeOwnPassword exportCredentials moveChunk splitChunk splitVector useUUID")));

    private static final List<String> OF_EVERY_DATABASE =
            words("dbAdmin dbOwner enableSharding read readWrite userAdmin");
    private static final List<String> OF_ADMIN = words(
            "backup clusterAdmin clusterManager clusterMonitor dbAdminAnyDatabase hostManager readAnyDatabase readWriteAnyDatabase restore root userAdminAnyDatabase");

    private Roles() {}

    private static List<String> words(String text) {
        return Stream.of(text.split(" ", -1)).distinct().sorted().toList();
    }

    public static List<Access.Name> builtInNames(String database) {
        return Stream.concat(OF_EVERY_DATABASE.stream(), database.equals(ADMIN) ? OF_ADMIN.stream() : Stream.of())
                .map(name -> new Access.Name(database, name))
                .toList();
    }

    public static boolean isBuiltIn(Access.Name name) {
        return OF_EVERY_DATABASE.contains(name.name())
                || (name.database().equals(ADMIN) && OF_ADMIN.contains(name.name()));
    }

    public static Optional<Access.Role> find(Access access, Access.Name name) {
        return isBuiltIn(name)
                ? Optional.of(new Access.Role(name, builtIn(name.name(), name.database()), List.of()))
                : access.role(name);
    }

    private static List<Access.Privilege> builtIn(String role, String database) {
        return switch (role) {
            case "read" -> List.of(on(database, READ));
            case "readWrite" -> List.of(on(database, READ_WRITE));
            case "dbAdmin" -> List.of(on(database, DB_ADMIN));
            case "userAdmin" -> List.of(on(database, USER_ADMIN));
            case "enableSharding" -> List.of(on(database.equals(ADMIN) ? "" : database, SHARDING));
            case "dbOwner" ->
                Stream.concat(
                                allOf("readWrite dbAdmin userAdmin", database).stream(),
                                Stream.of(on(database, DEFINING)))
                        .toList();
            case "readAnyDatabase" -> List.of(on("", READ), onCluster("listDatabases"));
            case "readWriteAnyDatabase" -> List.of(on("", READ_WRITE), onCluster("listDatabases"));
            case "dbAdminAnyDatabase" -> List.of(on("", DB_ADMIN), onCluster("listDatabases"));
            case "userAdminAnyDatabase" ->
                List.of(
                        on("", USER_ADMIN),
                        on("config", USER_ADMIN),
                        on("local", USER_ADMIN),
                        onCluster("exportCredentials listDatabases"));
            case "clusterMonitor" ->
                List.of(onCluster(MONITORING), on("", "collStats dbStats indexStats"), on("config", READ));
            case "clusterManager" ->
                List.of(
                        onCluster(MANAGING),
                        on("", SHARDING + " checkMetadataConsistency moveChunk splitChunk splitVector"),
                        on("config", READ_WRITE));
            case "hostManager" -> List.of(onCluster(HOSTING), on("", "killCursors"));
            case "clusterAdmin" ->
                Stream.concat(
                                allOf("clusterManager clusterMonitor hostManager", ADMIN).stream(),
                                Stream.of(on("", "dropDatabase")))
                        .toList();
            case "backup" ->
                List.of(
                        on(
                                "",
                                "changeStream collStats find listCollections listIndexes listProcedures listSearchIndexes listTriggers viewRole viewUser"),
                        on("config", READ),
                        onCluster("exportCredentials getClusterParameter getParameter listDatabases serverStatus"));
            case "restore" ->
                List.of(
                        on("", RESTORING),
                        on("", DEFINING),
                        on("config", USER_ADMIN),
                        on("local", USER_ADMIN),
                        onCluster("addShard getParameter listDatabases"));
            default ->
                allOf(
                        "backup clusterAdmin dbAdminAnyDatabase readWriteAnyDatabase restore userAdminAnyDatabase",
                        ADMIN);
        };
    }

    private static List<Access.Privilege> allOf(String roles, String database) {
        return words(roles).stream()
                .flatMap(role -> builtIn(role, database).stream())
                .toList();
    }

    private static Access.Privilege on(String database, String actions) {
        return new Access.Privilege(Access.Resource.of(database, ""), words(actions));
    }

    private static Access.Privilege onCluster(String actions) {
        return new Access.Privilege(Access.Resource.CLUSTER, words(actions));
    }

    /** The roles, and all that they inherit. */
    public static List<Access.Name> inherited(Access access, List<Access.Name> roles) {
        List<Access.Name> found = new ArrayList<>(new LinkedHashSet<>(roles));
        for (int i = 0; i < found.size(); i++) {
            found.addAll(access.role(found.get(i)).stream()
                    .flatMap(role -> role.roles().stream())
                    .filter(name -> !found.contains(name))
                    .distinct()
                    .toList());
        }
        return found;
    }

    public static List<Access.Privilege> privileges(Access access, List<Access.Name> roles) {
        return merged(inherited(access, roles).stream()
                .flatMap(name -> find(access, name).stream())
                .flatMap(role -> role.privileges().stream()));
    }

    /** One privilege for each resource that has an action. */
    public static List<Access.Privilege> merged(Stream<Access.Privilege> privileges) {
        Map<Access.Resource, Set<String>> actions = new LinkedHashMap<>();
        privileges.filter(privilege -> !privilege.actions().isEmpty()).forEach(privilege -> actions.computeIfAbsent(
                        privilege.resource(), resource -> new TreeSet<>())
                .addAll(privilege.actions()));
        return actions.entrySet().stream()
                .map(entry -> new Access.Privilege(entry.getKey(), List.copyOf(entry.getValue())))
                .toList();
    }

    /** Throws unless what the change adds is sound among the users and roles that it leaves. */
    static void check(Access after, Access.Change change) {
        Stream.concat(
                        change.users().stream().flatMap(user -> user.roles().stream()),
                        change.roles().stream().flatMap(role -> role.roles().stream()))
                .filter(name -> find(after, name).isEmpty())
                .findFirst()
                .ifPresent(name -> {
                    throw notFound(name);
                });
        for (Access.Role role : change.roles()) {
            String home = role.name().database();
            if (inherited(after, role.roles()).contains(role.name())) {
                throw ErrorCode.INVALID_ROLE_MODIFICATION.error(
                        "The role " + role.name() + " would inherit from itself");
            }
            if (!home.equals(ADMIN)
                    && (role.roles().stream()
                                    .anyMatch(other -> !other.database().equals(home))
                            || role.privileges().stream()
                                    .anyMatch(privilege ->
                                            !privilege.resource().database().equals(home)))) {
                throw ErrorCode.INVALID_ROLE_MODIFICATION.error(
                        "A role of the database '" + home + "' can grant nothing outside it: make the role in admin");
            }
            role.privileges().stream()
                    .flatMap(privilege -> privilege.actions().stream())
                    .filter(action -> !ACTIONS.contains(action))
                    .findFirst()
                    .ifPresent(action -> {
                        throw ErrorCode.BAD_VALUE.error("There is no action '" + action + "'");
                    });
        }
    }

    public static OstracaException notFound(Access.Name role) {
        return ErrorCode.ROLE_NOT_FOUND.error("There is no role " + role);
    }
}

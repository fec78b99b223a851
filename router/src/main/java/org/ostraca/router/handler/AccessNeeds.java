package org.ostraca.router.handler;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.BsonValue;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.security.AccessDocuments;
import org.ostraca.router.security.Need;

/** What the commands about users and roles take. */
final class AccessNeeds {
    private AccessNeeds() {}

    static List<Need> create(Invocation invocation) {
        return granting(
                invocation, List.of(Need.onDatabase(invocation.command().name(), invocation.database())), "grantRole");
    }

    static List<Need> grant(Invocation invocation) {
        return changingRoles(invocation, "grantRole");
    }

    static List<Need> revoke(Invocation invocation) {
        return changingRoles(invocation, "revokeRole");
    }

    static List<Need> updateRole(Invocation invocation) {
        return granting(invocation, List.of(Need.onDatabase("revokeRole", "")), "grantRole");
    }

    /** Adds the action on the database of each role and privilege that the command names. */
    private static List<Need> granting(Invocation invocation, List<Need> others, String action) {
        Stream<String> databases = Stream.concat(
                AccessDocuments.names(invocation.arguments().value("roles"), "role", invocation.database()).stream()
                        .map(Access.Name::database),
                AccessDocuments.privileges(invocation.arguments()).stream()
                        .map(privilege -> privilege.resource().database().isEmpty()
                                ? "admin"
                                : privilege.resource().database()));
        return Stream.concat(others.stream(), databases.map(database -> Need.onDatabase(action, database)))
                .toList();
    }

    /** An empty list still writes to the catalog, and tells whether the user or role exists. */
    private static List<Need> changingRoles(Invocation invocation, String action) {
        List<Need> needs = granting(invocation, List.of(), action);
        return needs.isEmpty() ? List.of(Need.onDatabase(action, invocation.database())) : needs;
    }

    static List<Need> updateUser(Invocation invocation) {
        Access.User caller = invocation.caller().user();
        boolean own = caller != null
                && caller.name()
                        .equals(new Access.Name(
                                invocation.database(), invocation.arguments().string("updateUser")));
        List<Need> needs = new ArrayList<>();
        Map.of("pwd", "Password", "mechanisms", "Password", "customData", "CustomData")
                .forEach((field, what) -> {
                    if (invocation.arguments().has(field)
                            && !(own
                                    && invocation
                                            .caller()
                                            .may(Need.onDatabase("changeOwn" + what, invocation.database())))) {
                        needs.add(Need.onDatabase("change" + what, invocation.database()));
                    }
                });
        if (invocation.arguments().has("roles")) {
            needs.add(Need.onDatabase("revokeRole", ""));
        }
        return granting(invocation, needs, "grantRole");
    }

    /** A dump's users may hold any role, whichever database they are of. */
    static List<Need> mergeUsers(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        Stream<String> actions = Stream.concat(
                Stream.of("createUser", "createRole", "grantRole"),
                arguments.flag("drop") ? Stream.of("dropUser", "dropRole", "revokeRole") : Stream.of());
        return Stream.concat(
                        actions.map(action -> Need.onDatabase(action, "")),
                        Stream.of("tempUsersCollection", "tempRolesCollection")
                                .filter(arguments::has)
                                .map(source -> Need.on("find", Namespace.parse(arguments.string(source)))))
                .toList();
    }

    /** Users may look at themselves and at their own roles, though not at credentials. */
    static List<Need> viewing(Invocation invocation, String kind, String action) {
        List<Need> needs = new ArrayList<>(
                invocation.arguments().flag("showCredentials")
                        ? List.of(Need.onCluster("exportCredentials"))
                        : List.of());
        BsonValue subject = invocation.subject();
        String listed = AccessDocuments.listedDatabase(subject, invocation.database());
        if (listed != null) {
            needs.add(Need.onDatabase(action, listed));
            return needs;
        }
        Access.User caller = requireNonNull(invocation.caller().user());
        AccessDocuments.names(subject, kind, invocation.database()).stream()
                .filter(name -> kind.equals("user")
                        ? !name.equals(caller.name())
                        : !caller.roles().contains(name))
                .forEach(name -> needs.add(Need.onDatabase(action, name.database())));
        return needs;
    }
}

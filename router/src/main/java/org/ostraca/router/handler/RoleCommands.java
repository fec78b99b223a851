package org.ostraca.router.handler;

import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.security.AccessDocuments;
import org.ostraca.router.security.Roles;

/** Creating, changing, dropping and listing custom roles. */
final class RoleCommands {
    private static final Coded ROLE_EXISTS = () -> 51002;
    private static final Field PRIVILEGES = Field.documents("privileges");

    private RoleCommands() {}

    static List<Command> rows() {
        return List.of(
                AccessChanges.changing(
                        "createRole",
                        AccessNeeds::create,
                        RoleCommands::create,
                        PRIVILEGES.required(),
                        AccessChanges.ROLES.required(),
                        AccessChanges.RESTRICTIONS),
                AccessChanges.changing(
                        "updateRole",
                        AccessNeeds::updateRole,
                        RoleCommands::update,
                        PRIVILEGES,
                        AccessChanges.ROLES,
                        AccessChanges.RESTRICTIONS),
                AccessChanges.changing(
                        "dropRole",
                        Requirement.onDatabase("dropRole"),
                        (invocation, access, name) ->
                                dropping(List.of(custom(access, name).name()))),
                AccessChanges.changing(
                        "grantRolesToRole",
                        AccessNeeds::grant,
                        (invocation, access, name) -> Access.Change.of(custom(access, name)
                                .withRoles(AccessChanges.granted(
                                        invocation, custom(access, name).roles()))),
                        AccessChanges.ROLES.required()),
                AccessChanges.changing(
                        "revokeRolesFromRole",
                        AccessNeeds::revoke,
                        (invocation, access, name) -> Access.Change.of(custom(access, name)
                                .withRoles(AccessChanges.revoked(
                                        invocation, access, custom(access, name).roles()))),
                        AccessChanges.ROLES.required()),
                AccessChanges.changing(
                        "grantPrivilegesToRole", AccessNeeds::grant, RoleCommands::grant, PRIVILEGES.required()),
                AccessChanges.changing(
                        "revokePrivilegesFromRole", AccessNeeds::revoke, RoleCommands::revoke, PRIVILEGES.required()),
                AccessChanges.droppingAll(
                        "dropAllRolesFromDatabase",
                        Requirement.onDatabase("dropRole"),
                        access -> access.roles().stream().map(Access.Role::name),
                        RoleCommands::dropping),
                Command.pooled(
                        "rolesInfo",
                        invocation -> AccessNeeds.viewing(invocation, "role", "viewRole"),
                        RoleCommands::list,
                        Field.flag("showPrivileges"),
                        Field.flag("showBuiltinRoles"),
                        Field.flag("showAuthenticationRestrictions")));
    }

    private static Access.Change dropping(List<Access.Name> roles) {
        return new Access.Change(List.of(), roles, List.of(), List.of());
    }

    private static Access.Role custom(Access access, Access.Name name) {
        if (Roles.isBuiltIn(name)) {
            throw ErrorCode.INVALID_ROLE_MODIFICATION.error(
                    name + " is a built-in role, which cannot be changed or dropped");
        }
        return access.role(name).orElseThrow(() -> Roles.notFound(name));
    }

    private static Access.Change create(Invocation invocation, Access access, Access.Name name) {
        if (Roles.find(access, name).isPresent()) {
            throw (Roles.isBuiltIn(name) ? ErrorCode.BAD_VALUE : ROLE_EXISTS)
                    .error("The role " + name + " already exists");
        }
        return Access.Change.of(new Access.Role(
                name, AccessDocuments.privileges(invocation.arguments()), AccessChanges.roles(invocation)));
    }

    private static Access.Change update(Invocation invocation, Access access, Access.Name name) {
        Arguments arguments = invocation.arguments();
        if (!arguments.has("privileges") && !arguments.has("roles")) {
            throw ErrorCode.BAD_VALUE.error("updateRole needs privileges or roles");
        }
        Access.Role role = custom(access, name);
        return Access.Change.of(new Access.Role(
                name,
                arguments.has("privileges") ? AccessDocuments.privileges(arguments) : role.privileges(),
                arguments.has("roles") ? AccessChanges.roles(invocation) : role.roles()));
    }

    private static Access.Change grant(Invocation invocation, Access access, Access.Name name) {
        Access.Role role = custom(access, name);
        return Access.Change.of(new Access.Role(
                name,
                Roles.merged(Stream.concat(
                        role.privileges().stream(), AccessDocuments.privileges(invocation.arguments()).stream())),
                role.roles()));
    }

    private static Access.Change revoke(Invocation invocation, Access access, Access.Name name) {
        Access.Role role = custom(access, name);
        List<Access.Privilege> revoked = AccessDocuments.privileges(invocation.arguments());
        Stream<Access.Privilege> kept = role.privileges().stream()
                .map(held -> new Access.Privilege(
                        held.resource(),
                        held.actions().stream()
                                .filter(action -> revoked.stream()
                                        .noneMatch(taken -> taken.resource().equals(held.resource())
                                                && taken.actions().contains(action)))
                                .toList()));
        return Access.Change.of(new Access.Role(name, Roles.merged(kept), role.roles()));
    }

    private static Doc list(Invocation invocation) {
        Access access = invocation
                .env()
                .await(invocation.services().security().directory().current())
                .access();
        String database = invocation.database();
        String listed = AccessDocuments.listedDatabase(invocation.subject(), database);
        Stream<Access.Name> names = listed != null
                ? Stream.concat(
                        access.roles().stream()
                                .map(Access.Role::name)
                                .filter(name ->
                                        listed.isEmpty() || name.database().equals(listed)),
                        invocation.arguments().flag("showBuiltinRoles")
                                ? Roles.builtInNames(database).stream()
                                : Stream.of())
                : AccessDocuments.names(invocation.subject(), "role", database).stream();
        return Doc.doc()
                .addArray(
                        "roles",
                        names.flatMap(name -> Roles.find(access, name).stream())
                                .map(role -> describe(role, access, invocation.arguments()))
                                .toList());
    }

    private static BsonDocument describe(Access.Role role, Access access, Arguments arguments) {
        boolean privileges = arguments.flag("showPrivileges");
        return Doc.doc()
                .add("_id", role.name().database() + "." + role.name().name())
                .addAll(AccessDocuments.show("role", role.name()).build())
                .add("privileges", privileges ? AccessDocuments.show(role.privileges()) : null)
                .add("roles", AccessDocuments.show("role", role.roles()))
                .add("isBuiltin", Roles.isBuiltIn(role.name()))
                .add("inheritedRoles", AccessDocuments.show("role", Roles.inherited(access, role.roles())))
                .add(
                        "inheritedPrivileges",
                        privileges ? AccessDocuments.show(Roles.privileges(access, List.of(role.name()))) : null)
                .add(
                        "authenticationRestrictions",
                        arguments.flag("showAuthenticationRestrictions") ? new BsonArray() : null)
                .build();
    }
}

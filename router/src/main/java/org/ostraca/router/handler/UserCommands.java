package org.ostraca.router.handler;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.Coded;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.query.filter.Filter;
import org.ostraca.router.command.Authorization;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.security.AccessDocuments;
import org.ostraca.router.security.Logins;
import org.ostraca.router.security.Roles;
import org.ostraca.router.security.Scram;

/** Creating, changing, dropping and listing users. */
final class UserCommands {

    private static final Coded USER_EXISTS = () -> 51003;
    private static final int MAX_CUSTOM_BYTES = 64 * 1024;
    private static final Field PASSWORD = Field.string("pwd");
    private static final Field MECHANISMS = Field.array("mechanisms", BsonType.STRING);
    static final Field CUSTOM_DATA = Field.document("customData").where((path, value) -> {
        if (RawDocument.of(value.asDocument()).byteLength() > MAX_CUSTOM_BYTES) {
            throw ErrorCode.BAD_VALUE.error("'" + path + "' is at most " + MAX_CUSTOM_BYTES + " bytes");
        }
    });
    private static final Field DIGEST = Field.bool("digestPassword").where((path, value) -> {
        if (!value.asBoolean().getValue()) {
            throw ErrorCode.NOT_IMPLEMENTED.error("The server digests passwords itself: leave out '" + path + "'");
        }
    });

    private UserCommands() {}

    static List<Command> rows() {
        return List.of(
                AccessChanges.changing(
                        "createUser",
                        AccessNeeds::create,
                        UserCommands::create,
                        PASSWORD,
                        Field.document("credentials"),
                        AccessChanges.ROLES.required(),
                        CUSTOM_DATA,
                        MECHANISMS,
                        DIGEST,
                        AccessChanges.RESTRICTIONS),
                AccessChanges.changing(
                        "updateUser",
                        AccessNeeds::updateUser,
                        UserCommands::update,
                        PASSWORD,
                        AccessChanges.ROLES,
                        CUSTOM_DATA,
                        MECHANISMS,
                        DIGEST,
                        AccessChanges.RESTRICTIONS),
                AccessChanges.changing(
                        "dropUser",
                        Requirement.onDatabase("dropUser"),
                        (invocation, access, name) ->
                                dropping(List.of(existing(access, name).name()))),
                AccessChanges.changing(
                        "grantRolesToUser",
                        AccessNeeds::grant,
                        (invocation, access, name) -> Access.Change.of(existing(access, name)
                                .withRoles(AccessChanges.granted(
                                        invocation, existing(access, name).roles()))),
                        AccessChanges.ROLES.required()),
                AccessChanges.changing(
                        "revokeRolesFromUser",
                        AccessNeeds::revoke,
                        (invocation, access, name) -> Access.Change.of(existing(access, name)
                                .withRoles(AccessChanges.revoked(
                                        invocation,
                                        access,
                                        existing(access, name).roles()))),
                        AccessChanges.ROLES.required()),
                AccessChanges.droppingAll(
                        "dropAllUsersFromDatabase",
                        Requirement.onDatabase("dropUser"),
                        access -> access.users().stream().map(Access.User::name),
                        UserCommands::dropping),
                Command.pooled(
                        "usersInfo",
                        invocation -> AccessNeeds.viewing(invocation, "user", "viewUser"),
                        UserCommands::list,
                        Field.flag("showCredentials"),
                        Field.flag("showCustomData"),
                        Field.flag("showPrivileges"),
                        Field.flag("showAuthenticationRestrictions"),
                        Field.document("filter")));
    }

    /** Users of {@code $external} have no credentials, and all others have some. */
    static List<Access.Credential> checked(Access.Name user, List<Access.Credential> credentials) {
        if (user.database().equals("local")) {
            throw ErrorCode.BAD_VALUE.error("The database 'local' can have no users");
        }
        if (isExternal(user) != credentials.isEmpty()) {
            throw ErrorCode.BAD_VALUE.error("The user " + user
                    + (isExternal(user) ? " logs in by certificate, and can have no password" : " has no credentials"));
        }
        return credentials;
    }

    private static boolean isExternal(Access.Name user) {
        return user.database().equals(Logins.EXTERNAL);
    }

    private static Access.Change dropping(List<Access.Name> users) {
        return new Access.Change(users, List.of(), List.of(), List.of());
    }

    private static Access.User existing(Access access, Access.Name name) {
        return access.user(name).orElseThrow(() -> ErrorCode.USER_NOT_FOUND.error("There is no user " + name));
    }

    private static Access.Change create(Invocation invocation, Access access, Access.Name name) {
        if (!invocation.caller().unrestricted() && invocation.caller().user() == null && !access.isEmpty()) {
            throw Authorization.needsLogin(invocation);
        }
        if (access.user(name).isPresent()) {
            throw USER_EXISTS.error("The user " + name + " already exists");
        }

        BsonDocument exported = invocation.arguments().nonEmpty("credentials");
        if (!isExternal(name) && invocation.arguments().has("pwd") == (exported != null)) {
            throw ErrorCode.BAD_VALUE.error("createUser takes a pwd, or else the credentials that usersInfo showed");
        }
        return Access.Change.of(new Access.User(
                name,
                invocation.env().newUuid(),
                credentials(
                        invocation.arguments(),
                        name,
                        exported == null ? List.of() : AccessDocuments.credentials(exported)),
                AccessChanges.roles(invocation),
                invocation.arguments().document("customData")));
    }

    private static Access.Change update(Invocation invocation, Access access, Access.Name name) {
        Arguments arguments = invocation.arguments();
        if (Stream.of("pwd", "roles", "customData", "mechanisms").noneMatch(arguments::has)) {
            throw ErrorCode.BAD_VALUE.error("updateUser needs at least one of pwd, roles, customData and mechanisms");
        }
        Access.User user = existing(access, name);
        return Access.Change.of(new Access.User(
                name,
                user.id(),
                credentials(arguments, name, user.credentials()),
                arguments.has("roles") ? AccessChanges.roles(invocation) : user.roles(),
                arguments.has("customData") ? arguments.document("customData") : user.customData()));
    }

    /** Without a new password, the mechanisms can only become fewer. */
    private static List<Access.Credential> credentials(
            Arguments arguments, Access.Name name, List<Access.Credential> held) {
        List<Scram> wanted = arguments.value("mechanisms") instanceof BsonArray names
                ? names.stream()
                        .map(mechanism -> Scram.named(mechanism.asString().getValue()))
                        .distinct()
                        .sorted()
                        .toList()
                : List.of(Scram.values());
        List<Access.Credential> credentials = arguments.has("pwd")
                ? wanted.stream()
                        .map(scram -> scram.credential(name.name(), arguments.string("pwd")))
                        .toList()
                : held.stream()
                        .filter(credential -> wanted.contains(Scram.named(credential.mechanism())))
                        .toList();
        if ((credentials.isEmpty() && !isExternal(name))
                || (arguments.has("mechanisms") && credentials.size() < wanted.size())) {
            throw ErrorCode.BAD_VALUE.error("A user needs at least one mechanism, and a new one needs the password");
        }
        return checked(name, credentials);
    }

    private static Doc list(Invocation invocation) {
        Access access = invocation
                .env()
                .await(invocation.services().security().directory().current())
                .access();
        BsonValue subject = invocation.subject();
        String listed = AccessDocuments.listedDatabase(subject, invocation.database());
        Stream<Access.User> users = listed != null
                ? access.users().stream()
                        .filter(user ->
                                listed.isEmpty() || user.name().database().equals(listed))
                : AccessDocuments.names(subject, "user", invocation.database()).stream()
                        .flatMap(name -> access.user(name).stream());
        Filter filter = Filter.parse(
                invocation.arguments().documentOrEmpty("filter"),
                invocation.operation().context(null));
        return Doc.doc()
                .addArray(
                        "users",
                        users.map(user -> describe(user, access, invocation.arguments()))
                                .filter(filter::matches)
                                .sorted(Comparator.comparing(user -> user.getString("_id")))
                                .toList());
    }

    private static BsonDocument describe(Access.User user, Access access, Arguments arguments) {
        Doc shown = Doc.doc()
                .add("_id", user.name().database() + "." + user.name().name())
                .add("userId", new BsonBinary(user.id()))
                .addAll(AccessDocuments.show("user", user.name()).build())
                .add(
                        "credentials",
                        arguments.flag("showCredentials") ? AccessDocuments.showCredentials(user.credentials()) : null)
                .add("customData", arguments.flag("showCustomData", true) ? user.customData() : null)
                .add("roles", AccessDocuments.show("role", user.roles()))
                .add(
                        "mechanisms",
                        Doc.strings(
                                isExternal(user.name())
                                        ? List.of("external")
                                        : user.credentials().stream()
                                                .map(Access.Credential::mechanism)
                                                .toList()));
        if (arguments.flag("showPrivileges")) {
            shown.add("inheritedRoles", AccessDocuments.show("role", Roles.inherited(access, user.roles())))
                    .add("inheritedPrivileges", AccessDocuments.show(Roles.privileges(access, user.roles())));
        }
        return shown.add(
                        "authenticationRestrictions",
                        arguments.flag("showAuthenticationRestrictions") ? new BsonArray() : null)
                .build();
    }
}

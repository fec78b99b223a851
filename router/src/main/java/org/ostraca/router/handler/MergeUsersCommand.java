package org.ostraca.router.handler;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.planner.Query;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.read.ReadSpec;
import org.ostraca.router.routing.Operation;
import org.ostraca.router.security.AccessDocuments;
import org.ostraca.router.security.Roles;

/**
 * How mongorestore restores users and roles: it loads those of a dump into two collections, and has them merged into
 * the cluster's own. They arrive in one change, so one that is refused leaves all as they were.
 */
final class MergeUsersCommand {
    private static final Fields ENTRY = Fields.of(
                    Field.string("db").required(), AccessChanges.ROLES.required(), AccessChanges.RESTRICTIONS)
            .andAnyOther();
    private static final Fields USER =
            ENTRY.and(AccessChanges.name("user"), Field.document("credentials").required(), UserCommands.CUSTOM_DATA);
    private static final Fields ROLE =
            ENTRY.and(AccessChanges.name("role"), Field.documents("privileges").required());

    private MergeUsersCommand() {}

    static List<Command> rows() {
        return List.of(Command.of(
                        "_mergeAuthzCollections",
                        AccessNeeds::mergeUsers,
                        MergeUsersCommand::readAndMerge,
                        Field.string("tempUsersCollection"),
                        Field.string("tempRolesCollection"),
                        Field.string("db").required(),
                        Field.bool("drop"))
                .with(Command.Trait.ADMIN, Command.Trait.WRITE_CONCERN));
    }

    private static CompletableFuture<BsonDocument> readAndMerge(Invocation invocation) {
        Operation operation = invocation.operation();
        return read(invocation, operation, "tempUsersCollection", entry -> user(invocation.env(), entry))
                .thenCompose(users -> read(invocation, operation, "tempRolesCollection", MergeUsersCommand::role)
                        .thenCompose(
                                roles -> invocation.services().pool().submit(() -> merge(invocation, users, roles))));
    }

    private static BsonDocument merge(Invocation invocation, List<Access.User> users, List<Access.Role> roles) {
        boolean drop = invocation.arguments().flag("drop");
        invocation
                .services()
                .security()
                .directory()
                .change(access -> sparing(
                        invocation.caller().user(),
                        new Access.Change(
                                surplus(invocation, "tempUsersCollection", access.users(), users, Access.User::name),
                                surplus(invocation, "tempRolesCollection", access.roles(), roles, Access.Role::name),
                                users.stream()
                                        .filter(user ->
                                                drop || access.user(user.name()).isEmpty())
                                        .map(user -> keepingLogins(user, access))
                                        .toList(),
                                roles.stream()
                                        .filter(role ->
                                                drop || access.role(role.name()).isEmpty())
                                        .toList())));
        return RawDocument.EMPTY;
    }

    private static <T> CompletableFuture<List<T>> read(
            Invocation invocation, Operation operation, String source, Function<BsonDocument, T> reader) {
        if (!invocation.arguments().has(source)) {
            return completedFuture(List.of());
        }
        String database = invocation.arguments().string("db");
        Query query = Query.matching(
                database.isEmpty()
                        ? RawDocument.EMPTY
                        : Doc.doc().add("db", database).build());
        Namespace namespace = Namespace.parse(invocation.arguments().string(source));
        return invocation
                .services()
                .reads()
                .readAll(namespace, operation, ReadSpec.of(query), found -> found.toList().stream()
                        .map(reader)
                        .toList());
    }

    /** What {@code drop} removes: those that the dump lacks, in the database or, if that is empty, in all. */
    private static <T> List<Access.Name> surplus(
            Invocation invocation, String source, List<T> present, List<T> dumped, Function<T, Access.Name> name) {
        if (!invocation.arguments().flag("drop") || !invocation.arguments().has(source)) {
            return List.of();
        }
        String database = invocation.arguments().string("db");
        Set<Access.Name> kept = dumped.stream().map(name).collect(Collectors.toSet());
        return present.stream()
                .map(name)
                .filter(each -> (database.isEmpty() || each.database().equals(database)) && !kept.contains(each))
                .toList();
    }

    /** MongoDB goes ahead, and leaves its operator locked out and the rest of the dump unrestored. */
    private static Access.Change sparing(Access.@Nullable User caller, Access.Change change) {
        if (caller != null && change.droppedUsers().contains(caller.name())) {
            throw ErrorCode.ILLEGAL_OPERATION.error(
                    "--drop would remove " + caller.name()
                            + ", who is restoring: log in as a user that the dump has, or leave its users out with --nsExclude 'admin.*'");
        }
        return change;
    }

    /** A connection is logged in by the user's id, and mongorestore may be replacing its own user. */
    private static Access.User keepingLogins(Access.User user, Access access) {
        UUID id = access.user(user.name()).orElse(user).id();
        return new Access.User(user.name(), id, user.credentials(), user.roles(), user.customData());
    }

    private static Access.User user(Env env, BsonDocument entry) {
        Arguments fields = USER.check(label(entry), entry);
        Access.Name name = new Access.Name(fields.string("db"), fields.string("user"));
        List<Access.Credential> credentials =
                UserCommands.checked(name, AccessDocuments.credentials(fields.documentOrEmpty("credentials")));
        return new Access.User(name, env.newUuid(), credentials, held(fields), fields.document("customData"));
    }

    private static Access.Role role(BsonDocument entry) {
        Arguments fields = ROLE.check(label(entry), entry);
        Access.Name name = new Access.Name(fields.string("db"), fields.string("role"));
        if (Roles.isBuiltIn(name)) {
            throw ErrorCode.BAD_VALUE.error(name + " is a built-in role, which cannot be replaced");
        }
        return new Access.Role(name, AccessDocuments.privileges(fields), held(fields));
    }

    private static List<Access.Name> held(Arguments entry) {
        // The empty name would stand for every database.
        Namespace.checkDatabase(entry.string("db"));
        return AccessDocuments.names(entry.value("roles"), "role", entry.string("db"));
    }

    /** Names an entry in messages. MongoDB's ids are database.name. */
    private static String label(BsonDocument entry) {
        return entry.get("_id") instanceof BsonString id ? id.getValue() : "entry";
    }
}

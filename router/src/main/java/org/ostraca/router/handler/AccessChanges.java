package org.ostraca.router.handler;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.bson.BsonType;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Field;
import org.ostraca.router.security.AccessDocuments;
import org.ostraca.router.security.Roles;

/** What the commands that change users and those that change roles share. */
final class AccessChanges {
    static final Field ROLES = Field.of("roles", "an array", BsonType.ARRAY);

    static final Field RESTRICTIONS = Field.of("authenticationRestrictions", "an array", BsonType.ARRAY)
            .where((path, value) -> {
                if (!value.asArray().isEmpty()) {
                    throw ErrorCode.NOT_IMPLEMENTED.error("The option '" + path + "' is not supported");
                }
            });

    private static final int MAX_NAME_CHARACTERS = 1_024;

    private AccessChanges() {}

    /** Decides on a change, given the user or role that the command names. */
    interface Decision {
        Access.Change decide(Invocation invocation, Access access, Access.Name name);
    }

    static Field name(String field) {
        return Field.string(field).required().where((path, value) -> {
            String name = value.asString().getValue();
            if (name.isEmpty() || name.length() > MAX_NAME_CHARACTERS || name.indexOf(0) >= 0) {
                throw ErrorCode.BAD_VALUE.error(
                        "A name has 1 to " + MAX_NAME_CHARACTERS + " characters, and no null byte");
            }
        });
    }

    static Command changing(String command, Requirement requirement, Decision decision, Field... own) {
        return Command.pooled(
                        command,
                        requirement,
                        invocation -> {
                            Access.Name name = new Access.Name(
                                    invocation.database(),
                                    invocation.arguments().string(command));
                            invocation
                                    .services()
                                    .security()
                                    .directory()
                                    .change(access -> decision.decide(invocation, access, name));
                            return Doc.doc();
                        },
                        Stream.concat(Stream.of(name(command)), Stream.of(own)).toArray(Field[]::new))
                .with(Command.Trait.WRITE_CONCERN);
    }

    static Command droppingAll(
            String command,
            Requirement requirement,
            Function<Access, Stream<Access.Name>> names,
            Function<List<Access.Name>, Access.Change> drop) {
        return Command.pooled(command, requirement, invocation -> {
                    Doc reply = Doc.doc();
                    invocation.services().security().directory().change(access -> {
                        List<Access.Name> dropped = names.apply(access)
                                .filter(name -> name.database().equals(invocation.database()))
                                .toList();
                        reply.add("n", dropped.size());
                        return drop.apply(dropped);
                    });
                    return reply;
                })
                .with(Command.Trait.WRITE_CONCERN);
    }

    static List<Access.Name> roles(Invocation invocation) {
        return AccessDocuments.names(invocation.arguments().value("roles"), "role", invocation.database());
    }

    static List<Access.Name> granted(Invocation invocation, List<Access.Name> held) {
        return Stream.concat(held.stream(), roles(invocation).stream())
                .distinct()
                .toList();
    }

    static List<Access.Name> revoked(Invocation invocation, Access access, List<Access.Name> held) {
        List<Access.Name> named = roles(invocation);
        for (Access.Name role : named) {
            if (Roles.find(access, role).isEmpty()) {
                throw Roles.notFound(role);
            }
        }
        return held.stream().filter(role -> !named.contains(role)).toList();
    }
}

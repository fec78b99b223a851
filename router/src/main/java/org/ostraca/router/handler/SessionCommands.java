package org.ostraca.router.handler;

import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.bson.BsonBinary;
import org.ostraca.base.bson.Doc;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.GenericOptions;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Field;
import org.ostraca.router.security.Need;

/** A session is only an id: its retry records are on the shards, and a router holds its cursors and open transaction. */
final class SessionCommands {
    private SessionCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.immediate("startSession", Requirement.LOGIN, invocation -> start(invocation))
                        .withAnyOtherField(),
                Command.immediate(
                        "refreshSessions",
                        Requirement.LOGIN,
                        SessionCommands::refresh,
                        Field.documents("refreshSessions").required()),
                Command.immediate(
                        "endSessions",
                        Requirement.LOGIN,
                        invocation -> end(invocation, false),
                        Field.documents("endSessions").required()),
                Command.immediate(
                        "killSessions",
                        invocation ->
                                invocation.arguments().documents("killSessions").isEmpty()
                                        ? List.of(Need.onCluster("killAnySession"))
                                        : List.of(),
                        invocation -> end(invocation, true),
                        Field.documents("killSessions").required()));
    }

    private static Doc start(Invocation invocation) {
        return Doc.doc()
                .add("id", Doc.doc().add("id", new BsonBinary(invocation.env().newUuid())))
                .add("timeoutMinutes", HandshakeCommands.SESSION_TIMEOUT_MINUTES);
    }

    private static Doc refresh(Invocation invocation) {
        invocation.services().cursors().refreshSessions(listed(invocation));
        return Doc.doc();
    }

    private static Doc end(Invocation invocation, boolean noneMeansAll) {
        Set<UUID> sessions = listed(invocation);
        Predicate<UUID> ended = session -> sessions.contains(session) || (noneMeansAll && sessions.isEmpty());
        invocation.services().cursors().killOfSessions(ended);
        invocation.services().transactions().endOfSessions(ended);
        return Doc.doc();
    }

    private static Set<UUID> listed(Invocation invocation) {
        String name = invocation.command().name();
        return invocation.arguments().documents(name).stream()
                .map(session -> GenericOptions.SESSION
                        .check(name, session)
                        .required("id")
                        .asBinary()
                        .asUuid())
                .map(invocation.caller()::session)
                .collect(Collectors.toSet());
    }
}

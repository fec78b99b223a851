package org.ostraca.router.handler;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.bson.BsonValue;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.link.Done;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.GenericOptions;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.diagnosis.OperationStages;
import org.ostraca.router.diagnosis.RouterRequest;
import org.ostraca.router.diagnosis.SessionChoice;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.routing.Routers;
import org.ostraca.router.security.Need;
import org.ostraca.router.security.Session;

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
                        SessionCommands::end,
                        Field.documents("endSessions").required()),
                Command.pooled(
                        "killSessions",
                        SessionCommands::killNeeds,
                        SessionCommands::killListed,
                        Field.documents("killSessions").required()),
                Command.pooled(
                        "killAllSessions",
                        Requirement.onCluster("killAnySession"),
                        SessionCommands::killOfUsers,
                        Field.documents("killAllSessions").required()));
    }

    private static Doc start(Invocation invocation) {
        Session session =
                Session.of(invocation.env().newUuid(), invocation.caller().user());
        invocation.services().sessions().use(session);
        return Doc.doc()
                .add("id", Doc.doc().add("id", new BsonBinary(session.id())))
                .add("timeoutMinutes", HandshakeCommands.SESSION_TIMEOUT_MINUTES);
    }

    private static Doc refresh(Invocation invocation) {
        own(invocation).forEach(invocation.services().sessions()::use);
        invocation.services().cursors().refreshSessions(keys(invocation));
        return Doc.doc();
    }

    private static Doc end(Invocation invocation) {
        Set<UUID> sessions = keys(invocation);
        invocation.services().cursors().killOfSessions(sessions::contains);
        invocation.services().transactions().endOfSessions(sessions::contains);
        own(invocation).forEach(invocation.services().sessions()::end);
        return Doc.doc();
    }

    private static List<Arguments> listed(Invocation invocation) {
        String name = invocation.command().name();
        return invocation.arguments().documents(name).stream()
                .map(session -> GenericOptions.SESSION.check(name, session))
                .toList();
    }

    private static UUID idOf(Arguments lsid) {
        return lsid.required("id").asBinary().asUuid();
    }

    private static Stream<Session> own(Invocation invocation) {
        return listed(invocation).stream()
                .map(lsid -> Session.of(idOf(lsid), invocation.caller().user()));
    }

    private static Set<UUID> keys(Invocation invocation) {
        return own(invocation).map(Session::key).collect(Collectors.toSet());
    }

    private static boolean isOwn(Arguments lsid, Invocation invocation) {
        Access.User user = invocation.caller().user();
        return !lsid.has("uid") || lsid.required("uid").equals(Session.uid(user == null ? null : user.name()));
    }

    private static List<Need> killNeeds(Invocation invocation) {
        List<Arguments> listed = listed(invocation);
        return !listed.isEmpty() && listed.stream().allMatch(lsid -> isOwn(lsid, invocation))
                ? List.of()
                : List.of(Need.onCluster("killAnySession"));
    }

    /** None means all. A {@code uid} names the session's user, and one that is nobody's names a session without a login. */
    private static Doc killListed(Invocation invocation) {
        List<Arguments> listed = listed(invocation);
        Map<BsonValue, Access.User> users = new HashMap<>();
        if (!listed.stream().allMatch(lsid -> isOwn(lsid, invocation))) {
            invocation
                    .env()
                    .await(invocation.services().security().directory().fresh())
                    .access()
                    .users()
                    .forEach(user -> users.put(Session.uid(user.name()), user));
        }
        List<UUID> keys = listed.stream()
                .map(lsid -> Session.of(
                                idOf(lsid),
                                isOwn(lsid, invocation) ? invocation.caller().user() : users.get(lsid.required("uid")))
                        .key())
                .toList();
        return kill(invocation, new SessionChoice(keys.isEmpty(), keys, List.of()));
    }

    private static Doc killOfUsers(Invocation invocation) {
        List<Access.Name> users =
                OperationStages.users("killAllSessions", invocation.arguments().documents("killAllSessions"));
        return kill(invocation, new SessionChoice(users.isEmpty(), List.of(), users));
    }

    private static Doc kill(Invocation invocation, SessionChoice sessions) {
        Cluster cluster = invocation.cluster();
        Routers.Replies<Done> replies = cluster.env()
                .await(invocation.services().routers().ask(new RouterRequest.KillSessions(sessions, invocation.id())));
        // A router that has died leaves its transactions' locks behind. One that is prepared is past killing.
        Set<UUID> keys = new HashSet<>(sessions.keys());
        cluster.env()
                .await(cluster.askNodes(new DiagnosisRequest.ReportWork(0))
                        .thenCompose(nodes -> Futures.all(nodes.stream()
                                .flatMap(node -> node.transactions().stream())
                                .filter(part -> !part.own()
                                        && !part.prepared()
                                        && (sessions.all()
                                                || keys.contains(part.id().session())))
                                .map(part ->
                                        cluster.ask(part.shard(), new TransactionRequest.Resolve(part.id(), false)))
                                .toList())));
        return OperationCommands.withSilent(Doc.doc(), replies);
    }
}

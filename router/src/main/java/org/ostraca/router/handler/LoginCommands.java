package org.ostraca.router.handler;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonType;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.command.Command;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.command.Requirement;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.option.Field;
import org.ostraca.router.option.Fields;
import org.ostraca.router.security.AccessDocuments;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Logins;
import org.ostraca.wire.Seats;

/** Logging in and out, and asking who one is. */
final class LoginCommands {
    private static final Field PAYLOAD =
            Field.of("payload", "binary data", BsonType.BINARY).required();
    private static final Field[] START = {
        Field.string("mechanism").required(), PAYLOAD, Field.document("options"), Field.any("autoAuthorize")
    };
    private static final Field[] BY_CERTIFICATE = {Field.string("mechanism").required(), Field.string("user")};
    private static final Fields SPECULATIVE_BY_CERTIFICATE =
            Fields.of(BY_CERTIFICATE).and(Field.string("db")).andAnyOther();
    private static final Fields SPECULATIVE =
            Fields.of(START).and(Field.string("db").required()).andAnyOther();

    private LoginCommands() {}

    static List<Command> rows() {
        return List.of(
                Command.of(
                        "saslStart",
                        Requirement.OPEN,
                        invocation -> start(invocation, invocation.database(), invocation.arguments()),
                        START),
                Command.of(
                        "saslContinue",
                        Requirement.OPEN,
                        invocation -> logins(invocation)
                                .proceed(invocation.request().connection(), payload(invocation.arguments())),
                        PAYLOAD,
                        Field.number("conversationId"),
                        Field.any("mechanism")),
                Command.of(
                        "authenticate",
                        Requirement.OPEN,
                        invocation -> byCertificate(invocation, invocation.database(), invocation.arguments()),
                        BY_CERTIFICATE),
                Command.immediate("logout", Requirement.OPEN, invocation -> {
                    logins(invocation).logOut(invocation.request().connection());
                    return Doc.doc();
                }),
                Command.immediate(
                        "connectionStatus", Requirement.OPEN, LoginCommands::status, Field.flag("showPrivileges")));
    }

    private static Logins logins(Invocation invocation) {
        return invocation.services().security().logins();
    }

    private static String payload(Arguments arguments) {
        return new String(arguments.required("payload").asBinary().getData(), UTF_8);
    }

    private static CompletableFuture<BsonDocument> start(Invocation invocation, String database, Arguments arguments) {
        return logins(invocation)
                .start(
                        invocation.request().connection(),
                        database,
                        arguments.string("mechanism"),
                        payload(arguments),
                        BsonBoolean.TRUE.equals(
                                arguments.documentOrEmpty("options").get("skipEmptyExchange")));
    }

    private static CompletableFuture<BsonDocument> byCertificate(
            Invocation invocation, String database, Arguments arguments) {
        if (!arguments.string("mechanism").equals(Logins.X509)) {
            throw ErrorCode.MECHANISM_UNAVAILABLE.error(
                    "authenticate takes only " + Logins.X509 + ": passwords go through saslStart");
        }
        if (!database.equals(Logins.EXTERNAL)) {
            throw ErrorCode.PROTOCOL_ERROR.error("A login by certificate is to the database " + Logins.EXTERNAL);
        }
        return logins(invocation)
                .byCertificate(
                        invocation.request().connection(), arguments.has("user") ? arguments.string("user") : null)
                .thenApply(user ->
                        Doc.doc().add("dbname", database).add("user", user).build());
    }

    /** What a handshake adds for a client that will log in. A first round that fails is left out, and the client starts anew. */
    static CompletableFuture<BsonDocument> inHandshake(Invocation invocation) {
        Arguments arguments = invocation.arguments();
        BsonDocument speculative = arguments.document("speculativeAuthenticate");
        Seats.Seat seat = invocation.request().connection().seat();
        if (seat != null && invocation.request().body().get("client") instanceof BsonDocument client) {
            seat.introduce(nameOf(client), speculative == null && !arguments.has("saslSupportedMechs"));
        }
        CompletableFuture<List<String>> mechanisms = arguments.has("saslSupportedMechs")
                ? logins(invocation).mechanismsOf(arguments.string("saslSupportedMechs"))
                : completedFuture(List.of());
        CompletableFuture<BsonDocument> firstRound = speculative == null
                ? completedFuture(RawDocument.EMPTY)
                : Futures.attempt(() -> {
                            if (speculative.containsKey("authenticate")) {
                                Arguments login =
                                        SPECULATIVE_BY_CERTIFICATE.check("speculativeAuthenticate", speculative);
                                return byCertificate(
                                        invocation, login.has("db") ? login.string("db") : Logins.EXTERNAL, login);
                            }
                            Arguments start = SPECULATIVE.check("speculativeAuthenticate", speculative);
                            return start(invocation, start.string("db"), start);
                        })
                        .exceptionally(failure -> RawDocument.EMPTY);
        return mechanisms.thenCombine(firstRound, (names, round) -> Doc.doc()
                .add("saslSupportedMechs", names.isEmpty() ? null : Doc.strings(names))
                .add("speculativeAuthenticate", round.isEmpty() ? null : round)
                .build());
    }

    /** What all of a client's connections have in common. Frameworks may later add their names to the driver's. */
    private static String nameOf(BsonDocument client) {
        return Stream.of("application", "driver")
                .map(part ->
                        client.get(part) instanceof BsonDocument fields && fields.get("name") instanceof BsonString name
                                ? name.getValue().split("\\|", -1)[0]
                                : "")
                .collect(Collectors.joining("|"));
    }

    private static Doc status(Invocation invocation) {
        Caller caller = invocation.caller();
        Access.User user = caller.user();
        return Doc.doc()
                .add(
                        "authInfo",
                        Doc.doc()
                                .add(
                                        "authenticatedUsers",
                                        AccessDocuments.show("user", user == null ? List.of() : List.of(user.name())))
                                .add(
                                        "authenticatedUserRoles",
                                        AccessDocuments.show("role", user == null ? List.of() : user.roles()))
                                .add(
                                        "authenticatedUserPrivileges",
                                        invocation.arguments().flag("showPrivileges")
                                                ? AccessDocuments.show(caller.privileges())
                                                : null));
    }
}

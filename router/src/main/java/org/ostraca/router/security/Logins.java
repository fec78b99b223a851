package org.ostraca.router.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.util.AttributeKey;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import javax.security.auth.x500.X500Principal;
import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.routing.Cluster;
import org.ostraca.wire.ClientConnection;
import org.ostraca.wire.Seats;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Authenticates connections. A login names the user's id, so it ends when that user is dropped. */
public final class Logins {
    /** The database of the users who log in by certificate. */
    public static final String EXTERNAL = "$external";

    public static final String X509 = "MONGODB-X509";

    private static final Logger LOG = LoggerFactory.getLogger(Logins.class);
    private static final AttributeKey<UUID> USER = AttributeKey.valueOf("user");
    private static final AttributeKey<Conversation> CONVERSATION = AttributeKey.valueOf("sasl");

    private final Cluster cluster;
    private final Directory directory;
    private final FailedLogins failures;
    private final Audit audit;

    /** Without an exchange, only the empty last round of older clients is left. */
    private record Conversation(@Nullable ScramExchange exchange, boolean skipsEmptyRound) {}

    Logins(Cluster cluster, Directory directory, Audit audit) {
        this.audit = audit;
        this.cluster = cluster;
        failures = new FailedLogins(cluster.env());
        this.directory = directory;
    }

    static @Nullable UUID userOf(ClientConnection connection) {
        return connection.attributes().attr(USER).get();
    }

    public void logOut(ClientConnection connection) {
        connection.attributes().attr(USER).set(null);
    }

    public CompletableFuture<BsonDocument> start(
            ClientConnection connection, String database, String mechanism, String message, boolean skipsEmptyRound) {
        Scram scram = Scram.named(mechanism);
        ScramExchange.ClientFirst first = ScramExchange.ClientFirst.parse(message);
        Access.Name name = new Access.Name(database, first.user());
        return userOrDecoy(name).thenApply(user -> {
            ScramExchange exchange = ScramExchange.begin(scram, user, first);
            connection.attributes().attr(CONVERSATION).set(new Conversation(exchange, skipsEmptyRound));
            return round(exchange.challenge(), false);
        });
    }

    private CompletableFuture<Access.User> userOrDecoy(Access.Name name) {
        return directory.fresh().thenCombine(cluster.client().knownTopology(), (known, topology) -> new Decoys(
                        topology.clusterId())
                .userOrDecoy(known.access(), name));
    }

    public CompletableFuture<BsonDocument> proceed(ClientConnection connection, String message) {
        Conversation conversation = connection.attributes().attr(CONVERSATION).getAndSet(null);
        if (conversation == null) {
            throw ErrorCode.PROTOCOL_ERROR.error("No authentication is under way: begin with saslStart");
        }
        ScramExchange exchange = conversation.exchange;
        if (exchange == null) {
            return completedFuture(round("", true));
        }

        CompletableFuture<String> verdict = Futures.attempt(() -> completedFuture(exchange.finish(message)));
        CompletableFuture<Void> turn = awaitTurn(
                connection.remoteAddress(),
                exchange.user().name(),
                exchange.mechanism(),
                !verdict.isCompletedExceptionally());
        return turn.thenCompose(due -> verdict).thenApply(signature -> {
            admit(connection, exchange.user());
            if (!conversation.skipsEmptyRound) {
                connection.attributes().attr(CONVERSATION).set(new Conversation(null, false));
            }
            return round(signature, conversation.skipsEmptyRound);
        });
    }

    private static void admit(ClientConnection connection, Access.User user) {
        connection.attributes().attr(USER).set(user.id());
        Optional.ofNullable(connection.seat()).ifPresent(Seats.Seat::keep);
    }

    /** Logs in the user whose name is the subject of the connection's certificate, and yields that name. */
    public CompletableFuture<String> byCertificate(ClientConnection connection, @Nullable String claimed) {
        X500Principal subject = connection.subject();
        if (subject == null) {
            throw ErrorCode.AUTHENTICATION_FAILED.error(
                    "The client showed no certificate: it needs tlsCertificateKeyFile, and the router --tls-client-ca");
        }
        return directory.fresh().thenCompose(known -> {
            Optional<Access.User> user = known.access().users().stream()
                    .filter(each -> each.name().database().equals(EXTERNAL)
                            && isNamed(subject, each.name().name())
                            && (claimed == null || isNamed(subject, claimed)))
                    .findFirst();
            Access.Name name = user.map(Access.User::name).orElse(new Access.Name(EXTERNAL, subject.getName()));
            return awaitTurn(connection.remoteAddress(), name, X509, user.isPresent())
                    .thenApply(due -> {
                        admit(
                                connection,
                                user.orElseThrow(() -> ErrorCode.AUTHENTICATION_FAILED.error(
                                        "The certificate is of " + name + ", who is "
                                                + (claimed == null ? "no user" : "not the user that was named"))));
                        return name.name();
                    });
        });
    }

    /** Principals are equal whatever the case of their values. Encoding the name orders its parts as a certificate does. */
    private static boolean isNamed(X500Principal subject, String name) {
        try {
            return subject.getName().equals(new X500Principal(new X500Principal(name).getEncoded()).getName());
        } catch (IllegalArgumentException ofAnotherKind) {
            return false;
        }
    }

    private CompletableFuture<Void> awaitTurn(
            InetSocketAddress client, Access.Name name, String mechanism, boolean right) {
        return failures.awaitTurn(client.getAddress(), name, right).whenComplete((due, refusal) -> {
            audit.recordLogin(client, name, mechanism, right && refusal == null);
            if (!right || refusal != null) {
                logFailure(client, name);
            }
        });
    }

    /** As JSON, in which no name can start a line. */
    private static void logFailure(InetSocketAddress client, Access.Name name) {
        LOG.info(
                "Authentication from {} failed: {}",
                client,
                Doc.doc().add("user", name.toString()).build().toJson());
    }

    private static BsonDocument round(String message, boolean done) {
        return Doc.doc()
                .add("conversationId", 1)
                .add("done", done)
                .add("payload", new BsonBinary(message.getBytes(UTF_8)))
                .build();
    }

    /** The mechanisms of the user that a handshake names as {@code database.user}, or of its decoy. */
    public CompletableFuture<List<String>> mechanismsOf(String qualified) {
        int dot = qualified.indexOf('.');
        if (dot < 0) {
            throw ErrorCode.BAD_VALUE.error("saslSupportedMechs takes database.user");
        }
        return userOrDecoy(new Access.Name(qualified.substring(0, dot), qualified.substring(dot + 1)))
                .thenApply(user -> user.credentials().stream()
                        .map(Access.Credential::mechanism)
                        .toList());
    }

    /** Checks a password that was sent as it is, and yields its user. It blocks for the check, but not for its turn. */
    public CompletableFuture<Optional<Caller>> verify(InetSocketAddress client, Access.Name name, String password) {
        Access.User user = cluster.env().await(userOrDecoy(name));
        Access.Credential credential = user.credentials().get(user.credentials().size() - 1);
        boolean right = Scram.named(credential.mechanism()).accepts(credential, name.name(), password);
        return awaitTurn(client, name, "HTTP", right)
                .thenApply(due -> right ? Optional.of(directory.known().caller(user.id())) : Optional.empty());
    }
}

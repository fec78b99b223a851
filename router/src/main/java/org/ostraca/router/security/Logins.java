package org.ostraca.router.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.util.AttributeKey;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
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
    private static final Logger LOG = LoggerFactory.getLogger(Logins.class);
    private static final AttributeKey<UUID> USER = AttributeKey.valueOf("user");
    private static final AttributeKey<Conversation> CONVERSATION = AttributeKey.valueOf("sasl");

    private final Cluster cluster;
    private final Directory directory;
    private final FailedLogins failures;

    /** Without an exchange, only the empty last round of older clients is left. */
    private record Conversation(@Nullable ScramExchange exchange, boolean skipsEmptyRound) {}

    Logins(Cluster cluster, Directory directory) {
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
        CompletableFuture<Void> turn =
                awaitTurn(connection.remoteAddress(), exchange.user().name(), !verdict.isCompletedExceptionally());
        return turn.thenCompose(due -> verdict).thenApply(signature -> {
            connection.attributes().attr(USER).set(exchange.user().id());
            Optional.ofNullable(connection.seat()).ifPresent(Seats.Seat::keep);
            if (!conversation.skipsEmptyRound) {
                connection.attributes().attr(CONVERSATION).set(new Conversation(null, false));
            }
            return round(signature, conversation.skipsEmptyRound);
        });
    }

    private CompletableFuture<Void> awaitTurn(InetSocketAddress client, Access.Name name, boolean right) {
        return failures.awaitTurn(client.getAddress(), name, right).whenComplete((due, refusal) -> {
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
        return awaitTurn(client, name, right)
                .thenApply(due -> right ? Optional.of(directory.known().caller(user.id())) : Optional.empty());
    }
}

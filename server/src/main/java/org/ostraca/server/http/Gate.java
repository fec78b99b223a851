package org.ostraca.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import java.net.HttpURLConnection;
import java.net.InetSocketAddress;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Need;
import org.ostraca.router.security.Security;

/** Finds out who sent a request. */
record Gate(Security security, List<String> hosts) {
    /** Names that no outside DNS server can point at this machine, and addresses. */
    private static final Pattern LOCAL_OR_ADDRESS =
            Pattern.compile("localhost|\\d+\\.\\d+\\.\\d+\\.\\d+|\\[[\\p{XDigit}:.]+]", Pattern.CASE_INSENSITIVE);

    private static final String BASIC = "Basic ";

    /** Ends a request. */
    static final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1;
        private final int status;

        Refusal(int status, String message) {
            super(message);
            this.status = status;
        }

        Reply reply() {
            return Reply.text(status, requireNonNull(getMessage()));
        }
    }

    /** Who sent a request: a caller, somebody whose login is refused, or with neither a stranger. */
    record Visitor(@Nullable Caller caller, @Nullable Refusal refusal) {
        static final Visitor STRANGER = new Visitor(null, null);

        /** Empty for a stranger. Throws for a wrong login. */
        Optional<Caller> identity() {
            if (refusal != null) {
                throw refusal;
            }
            return Optional.ofNullable(caller);
        }
    }

    /** Completes when the request's login, right or wrong, may have its answer. */
    CompletableFuture<Visitor> identify(HttpExchange request) {
        Headers headers = request.getRequestHeaders();
        if (security.isEnforced()) {
            String authorization = headers.getFirst("Authorization");
            return authorization == null
                    ? completedFuture(Visitor.STRANGER)
                    : logIn(request.getRemoteAddress(), authorization);
        }
        // A foreign page can have its own name resolve to this port (DNS rebinding), but cannot hide that name.
        String host = requireNonNullElse(headers.getFirst("Host"), "").replaceFirst(":\\d*$", "");
        boolean own = LOCAL_OR_ADDRESS.matcher(host).matches() || hosts.stream().anyMatch(host::equalsIgnoreCase);
        return completedFuture(own ? new Visitor(new Caller(null, List.of(), true), null) : Visitor.STRANGER);
    }

    /** Throws unless the request is from somebody who has these actions on the cluster. */
    Caller admit(Visitor visitor, String... actions) {
        Caller caller = visitor.identity()
                .orElseThrow(
                        () -> security.isEnforced()
                                ? needsLogin()
                                : new Refusal(
                                        HttpURLConnection.HTTP_FORBIDDEN,
                                        "The dashboard does not go by this host name. Use its IP address, or give the name to --http-hosts"));
        for (String action : actions) {
            if (!caller.may(Need.onCluster(action))) {
                throw new Refusal(
                        HttpURLConnection.HTTP_FORBIDDEN,
                        "The dashboard needs " + Need.onCluster(action) + ", which the role clusterMonitor has");
            }
        }
        return caller;
    }

    private CompletableFuture<Visitor> logIn(InetSocketAddress client, String authorization) {
        return Futures.attempt(() -> Login.parse(authorization)
                        .map(login -> security.logins().verify(client, login.user, login.password))
                        .orElse(completedFuture(Optional.empty())))
                .thenApply(caller -> new Visitor(caller.orElse(null), caller.isEmpty() ? needsLogin() : null))
                .exceptionally(failure -> new Visitor(
                        null,
                        new Refusal(
                                HttpURLConnection.HTTP_UNAVAILABLE,
                                "The login cannot be checked now. "
                                        + OstracaException.from(failure).getMessage())));
    }

    private record Login(Access.Name user, String password) {
        static Optional<Login> parse(String authorization) {
            if (!authorization.regionMatches(true, 0, BASIC, 0, BASIC.length())) {
                return Optional.empty();
            }
            try {
                byte[] decoded = Base64.getDecoder()
                        .decode(authorization.substring(BASIC.length()).strip());
                String[] parts = new String(decoded, UTF_8).split(":", 2);
                return parts.length < 2
                        ? Optional.empty()
                        : Optional.of(new Login(new Access.Name("admin", parts[0]), parts[1]));
            } catch (IllegalArgumentException notBase64) {
                return Optional.empty();
            }
        }
    }

    private static Refusal needsLogin() {
        return new Refusal(HttpURLConnection.HTTP_UNAUTHORIZED, "Log in as a user of the admin database");
    }
}

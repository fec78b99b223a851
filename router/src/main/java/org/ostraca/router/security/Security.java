package org.ostraca.router.security;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.command.Invocation;
import org.ostraca.router.routing.Cluster;
import org.ostraca.wire.ClientConnection;

/** The one place that decides whether a command may run. */
public final class Security {
    /** Enough for a handshake, and too little to take memory from the users. */
    private static final int MAX_STRANGER_BYTES = 16 * 1024;

    private final boolean enforced;
    private final Directory directory;
    private final Logins logins;

    /** Users can log in either way, but without {@code enforced} everybody may do everything. */
    public Security(Cluster cluster, boolean enforced) {
        this.enforced = enforced;
        directory = new Directory(cluster);
        logins = new Logins(cluster, directory);
    }

    public boolean isEnforced() {
        return enforced;
    }

    public Directory directory() {
        return directory;
    }

    public Logins logins() {
        return logins;
    }

    public Caller callerOf(ClientConnection connection) {
        Caller caller = directory.known().caller(Logins.userOf(connection));
        return enforced ? caller : new Caller(caller.user(), caller.privileges(), true);
    }

    /** Refuses a large message from a client that has not logged in, before it is even received. */
    public @Nullable OstracaException refusalOfMessage(ClientConnection connection, int bytes) {
        return enforced && bytes > MAX_STRANGER_BYTES && Logins.userOf(connection) == null
                ? ErrorCode.UNAUTHORIZED.error(
                        "A message above " + MAX_STRANGER_BYTES + " bytes requires authentication")
                : null;
    }

    /** Refuses a client that has not logged in, before its command is even parsed. */
    public void turnAwayStranger(ClientConnection connection, String command) {
        if (enforced
                && Logins.userOf(connection) == null
                && !Requirements.OPEN.contains(command)
                && !(command.equals("createUser") && directory.known().access().isEmpty())) {
            throw needsLogin(command);
        }
    }

    /** Fails with Unauthorized unless the command may run. */
    public CompletableFuture<Void> authorize(Invocation invocation) {
        if (!enforced || Requirements.OPEN.contains(invocation.command().name())) {
            return completedFuture(null);
        }
        if (Logins.userOf(invocation.request().connection()) == null) {
            return admitFirstUser(invocation);
        }
        return require(
                invocation,
                () -> invocation.command().name().equals("getMore")
                        ? invocation
                                .services()
                                .cursors()
                                .needsOf(invocation.arguments().number("getMore", 0))
                        : Requirements.of(invocation));
    }

    /** Fails with Unauthorized unless the caller still has these, for a command that may have outwaited a revocation. */
    public CompletableFuture<Void> confirm(Invocation invocation, List<Need> needs) {
        return enforced ? require(invocation, () -> needs) : completedFuture(null);
    }

    /** What is refused is asked again of the catalog, so that a grant made on another router holds at once. */
    private CompletableFuture<Void> require(Invocation invocation, Supplier<List<Need>> needs) {
        return directory
                .recent()
                .thenCompose(known -> refusal(invocation, needs) == null
                        ? completedFuture(null)
                        : directory.fresh().thenAccept(current -> {
                            OstracaException refusal = refusal(invocation, needs);
                            if (refusal != null) {
                                throw refusal;
                            }
                        }));
    }

    private static @Nullable OstracaException refusal(Invocation invocation, Supplier<List<Need>> needs) {
        Caller caller = invocation.caller();
        if (caller.user() == null) {
            return needsLogin(invocation);
        }
        for (Need need : needs.get()) {
            if (!caller.may(need)) {
                return ErrorCode.UNAUTHORIZED.error("not authorized on " + invocation.database()
                        + " to execute command " + invocation.command().name() + ": "
                        + caller.user().name() + " lacks " + need);
            }
        }
        return null;
    }

    /** The localhost exception. Its handler checks again, as it makes the user, that there is none. */
    private CompletableFuture<Void> admitFirstUser(Invocation invocation) {
        if (!invocation.command().name().equals("createUser")
                || !invocation.database().equals("admin")
                || !invocation
                        .request()
                        .connection()
                        .remoteAddress()
                        .getAddress()
                        .isLoopbackAddress()) {
            throw needsLogin(invocation);
        }
        return directory.current().thenAccept(known -> {
            if (!known.access().isEmpty()) {
                throw needsLogin(invocation);
            }
        });
    }

    public static OstracaException needsLogin(Invocation invocation) {
        return needsLogin(invocation.command().name());
    }

    private static OstracaException needsLogin(String command) {
        return ErrorCode.UNAUTHORIZED.error("Command " + command + " requires authentication");
    }

    /** Makes a user of admin with the role root, unless the cluster has users already. It blocks. */
    public void createRootIfFirst(String name, String password) {
        if (Futures.await(directory.current()).access().users().isEmpty()) {
            List<Access.Credential> credentials = Stream.of(Scram.values())
                    .map(scram -> scram.credential(name, password))
                    .toList();
            Access.User root = new Access.User(
                    new Access.Name("admin", name),
                    UUID.randomUUID(),
                    credentials,
                    List.of(new Access.Name("admin", "root")),
                    null);
            directory.change(access -> new Access.Change(
                    List.of(), List.of(), access.users().isEmpty() ? List.of(root) : List.of(), List.of()));
        }
    }
}

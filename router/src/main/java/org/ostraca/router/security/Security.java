package org.ostraca.router.security;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.cluster.catalog.Access;
import org.ostraca.router.routing.Cluster;
import org.ostraca.wire.ClientConnection;

/** Whether logins are enforced, and who is on a connection. */
public final class Security {
    /** Enough for a handshake, and too little to take memory from the users. */
    private static final int MAX_STRANGER_BYTES = 16 * 1024;

    private final Env env;
    private final boolean enforced;
    private final Directory directory;
    private final Logins logins;
    private final Audit audit;

    /** Users can log in either way, but without {@code enforced} everybody may do everything. */
    public Security(Cluster cluster, boolean enforced) {
        this.enforced = enforced;
        env = cluster.env();
        directory = new Directory(cluster);
        audit = new Audit(env);
        logins = new Logins(cluster, directory, audit);
    }

    public boolean isEnforced() {
        return enforced;
    }

    public Directory directory() {
        return directory;
    }

    public Audit audit() {
        return audit;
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
        return bytes > MAX_STRANGER_BYTES && isStranger(connection)
                ? ErrorCode.UNAUTHORIZED.error(
                        "A message above " + MAX_STRANGER_BYTES + " bytes requires authentication")
                : null;
    }

    /** Whether logins are enforced and this client has made none. */
    public boolean isStranger(ClientConnection connection) {
        return enforced && Logins.userOf(connection) == null;
    }

    /** As far as this router knows. */
    public boolean hasNoUsers() {
        return directory.known().access().isEmpty();
    }

    /** Fails with the refusal, if there is one. The catalog is asked first, so that a grant made on another router holds at once. */
    public CompletableFuture<Void> unlessRefused(Supplier<@Nullable OstracaException> check) {
        return directory
                .recent()
                .thenCompose(known -> check.get() == null
                        ? completedFuture(null)
                        : directory.fresh().thenAccept(current -> {
                            OstracaException refusal = check.get();
                            if (refusal != null) {
                                throw refusal;
                            }
                        }));
    }

    /** Makes a user of admin with the role root, unless the cluster has users already. It blocks. */
    public void createRootIfFirst(String name, String password) {
        if (env.await(directory.current()).access().users().isEmpty()) {
            List<Access.Credential> credentials = Stream.of(Scram.values())
                    .map(scram -> scram.credential(name, password))
                    .toList();
            Access.User root = new Access.User(
                    new Access.Name("admin", name),
                    env.newUuid(),
                    credentials,
                    List.of(new Access.Name("admin", "root")),
                    null);
            directory.change(access -> new Access.Change(
                    List.of(), List.of(), access.users().isEmpty() ? List.of(root) : List.of(), List.of()));
        }
    }
}

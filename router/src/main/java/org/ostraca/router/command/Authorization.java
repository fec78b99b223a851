package org.ostraca.router.command;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Need;
import org.ostraca.router.security.Security;
import org.ostraca.wire.ClientConnection;

/** The one place that decides whether a command may run. */
public final class Authorization {
    private Authorization() {}

    /** Refuses a client that has not logged in, before its command is even parsed. */
    static void turnAwayStranger(Security security, ClientConnection connection, Command command) {
        String name = command.name();
        if (security.isStranger(connection)
                && !command.requirement().isOpen()
                && !(name.equals("createUser") && security.hasNoUsers())) {
            throw needsLogin(name);
        }
    }

    /** Fails with Unauthorized unless the command may run. */
    static CompletableFuture<Void> authorize(Invocation invocation) {
        Security security = invocation.services().security();
        if (!security.isEnforced() || invocation.command().requirement().isOpen()) {
            return completedFuture(null);
        }
        return security.isStranger(invocation.request().connection())
                ? admitFirstUser(invocation)
                : security.unlessRefused(() -> refusal(invocation, invocation::needs));
    }

    /** Fails with Unauthorized unless the caller still has these, for a command that may have outwaited a revocation. */
    public static CompletableFuture<Void> confirm(Invocation invocation, List<Need> needs) {
        Security security = invocation.services().security();
        return security.isEnforced()
                ? security.unlessRefused(() -> refusal(invocation, () -> needs))
                : completedFuture(null);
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
    private static CompletableFuture<Void> admitFirstUser(Invocation invocation) {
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
        return invocation.services().security().directory().current().thenAccept(known -> {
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
}

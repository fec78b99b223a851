package org.ostraca.router.security;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.Access;

/** Waits are checked only from below, which a slow machine cannot fail. */
class FailedLoginsTest {
    private final FailedLogins logins = new FailedLogins(SystemEnv.INSTANCE);

    private CompletableFuture<Void> attempt(String name, boolean right) {
        return logins.awaitTurn(InetAddress.getLoopbackAddress(), new Access.Name("admin", name), right);
    }

    private long millisToFailSideBySide(String... names) {
        Deadline clock = new Deadline(SystemEnv.INSTANCE, 0);
        Futures.all(Stream.of(names).map(name -> attempt(name, false)).toList()).join();
        return clock.elapsedMillis();
    }

    @Test
    void guessesOnManyConnectionsTakeTurns() {
        assertThat(millisToFailSideBySide("a", "a", "a", "a")).isGreaterThanOrEqualTo(100 + 200 + 400);
    }

    @Test
    void aRightGuessDoesNotShowBeforeItsTurn() {
        millisToFailSideBySide("a", "a");
        Deadline clock = new Deadline(SystemEnv.INSTANCE, 0);
        attempt("a", true);
        attempt("a", false).join();

        assertThat(clock.elapsedMillis()).isGreaterThanOrEqualTo(200);
    }

    @Test
    void guessesUnderManyNamesTakeTurnsButHoldUpNoKnownUser() {
        attempt("known", true).join();
        millisToFailSideBySide("1", "2", "3", "4", "5", "6", "7", "8", "9");

        assertThat(millisToFailSideBySide("a", "b", "c")).isGreaterThanOrEqualTo(100 + 200 + 400);
        assertThat(attempt("known", true)).isCompleted();
    }
}

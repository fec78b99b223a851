package org.ostraca.router.security;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.Access;

/**
 * Gives the logins from one address their turns, by the failures that came before. A failure makes all that are waiting
 * wait anew, so more connections give no more guesses. A right password waits like a wrong one, and counts only in its
 * turn, or a guesser would not stay for the answer.
 */
final class FailedLogins {
    private static final long FIRST_DELAY_MILLIS = 100;
    private static final int DOUBLINGS = 5;

    /** An address that fails under more names than this is slowed under all. */
    private static final int FREE_NAMES = 8;

    private static final long PATIENCE_MILLIS = 30_000;
    private static final long MEMORY_MILLIS = 300_000;
    private static final int MAX_REMEMBERED = 10_000;

    private final Env env;
    private final Tally<Attempt> attempts = new Tally<>(MEMORY_MILLIS);
    private final Tally<InetAddress> names = new Tally<>(MEMORY_MILLIS);

    /** These do not wait for the failures under other names, so a guesser does not shut out all who share its address. */
    private final Tally<Attempt> successes = new Tally<>(Long.MAX_VALUE);

    /** The name is hashed, since a stranger chooses its length. */
    private record Attempt(InetAddress from, int name) {}

    FailedLogins(Env env) {
        this.env = env;
    }

    /** Completes when the verdict has been counted and may be told. Fails, whatever that is, if no turn comes in time. */
    CompletableFuture<Void> awaitTurn(InetAddress from, Access.Name name, boolean right) {
        Attempt attempt = new Attempt(from, name.hashCode());
        Deadline waiting = new Deadline(env, 0);
        return Futures.repeat(() -> {
            long millis = takeTurn(attempt, right, waiting.elapsedMillis());
            if (millis == 0) {
                return completedFuture(false);
            }
            if (waiting.elapsedMillis() + millis > PATIENCE_MILLIS) {
                throw ErrorCode.AUTHENTICATION_FAILED.error(
                        "Too many logins from this address are failing: try again later");
            }
            return env.delay(millis).thenApply(later -> true);
        });
    }

    /** Returns zero if it was the attempt's turn, and otherwise how long that is away at least. */
    private synchronized long takeTurn(Attempt attempt, boolean right, long waitedMillis) {
        long millis = Math.max(
                attempts.waitMillis(attempt, 0, waitedMillis),
                successes.of(attempt) > 0 ? 0 : names.waitMillis(attempt.from, FREE_NAMES, waitedMillis));
        if (millis > 0) {
            return millis;
        }
        if (right) {
            attempts.counts.remove(attempt);
            successes.add(attempt);
        } else if (attempts.add(attempt) == 1 || names.of(attempt.from) > FREE_NAMES) {
            names.add(attempt.from);
        }
        return 0;
    }

    /** Counts that are forgotten when they have not grown for a while. */
    private final class Tally<K> {
        private final Map<K, Count> counts = new LinkedHashMap<>();

        private final long memoryMillis;

        private record Count(int failures, Deadline age) {}

        Tally(long memoryMillis) {
            this.memoryMillis = memoryMillis;
        }

        /** What is left of the delay, which runs from the login's arrival or from the latest failure. */
        long waitMillis(K key, int free, long waitedMillis) {
            Count count = counts.get(key);
            int failures = of(key) - free;
            if (count == null || failures <= 0) {
                return 0;
            }
            long delay = FIRST_DELAY_MILLIS << Math.min(failures - 1, DOUBLINGS);
            return Math.max(0, delay - Math.min(waitedMillis, count.age.elapsedMillis()));
        }

        int of(K key) {
            Count count = counts.get(key);
            return count == null || count.age.elapsedMillis() > memoryMillis ? 0 : count.failures;
        }

        int add(K key) {
            int failures = Math.min(of(key), FREE_NAMES + DOUBLINGS) + 1;
            counts.remove(key);
            counts.put(key, new Count(failures, new Deadline(env, 0)));
            if (counts.size() > MAX_REMEMBERED) {
                counts.remove(counts.keySet().iterator().next());
            }
            return failures;
        }
    }
}

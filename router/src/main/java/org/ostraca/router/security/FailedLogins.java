package org.ostraca.router.security;

import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.Map;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.catalog.Access;

/**
 * Decides how long the answer to a login waits, by the failures that came before it from the same address. A right password
 * waits as long as a wrong one, or a guesser would not stay for the answer. It is never refused, so nobody is locked out.
 */
final class FailedLogins {
    private static final long FIRST_DELAY_MILLIS = 100;
    private static final int DOUBLINGS = 5;

    /** An address that fails under more names than this is slowed under all. */
    private static final int FREE_NAMES = 8;

    private static final long MEMORY_MILLIS = 300_000;
    private static final int MAX_REMEMBERED = 10_000;

    private final Tally<Attempt> attempts = new Tally<>();
    private final Tally<InetAddress> names = new Tally<>();

    /** The name is hashed, since a stranger chooses its length. */
    private record Attempt(InetAddress from, int name) {}

    synchronized long delayMillis(InetAddress from, Access.Name name) {
        int failures = Math.max(attempts.of(new Attempt(from, name.hashCode())), names.of(from) - FREE_NAMES);
        return failures <= 0 ? 0 : FIRST_DELAY_MILLIS << Math.min(failures - 1, DOUBLINGS);
    }

    synchronized void note(InetAddress from, Access.Name name, boolean succeeded) {
        Attempt attempt = new Attempt(from, name.hashCode());
        if (succeeded) {
            attempts.counts.remove(attempt);
        } else if (attempts.add(attempt) == 1) {
            names.add(from);
        }
    }

    /** Counts that are forgotten when they have not grown for a while. */
    private static final class Tally<K> {
        private final Map<K, Count> counts = new LinkedHashMap<>();

        private record Count(int failures, Deadline age) {}

        int of(K key) {
            Count count = counts.get(key);
            return count == null || count.age.elapsedMillis() > MEMORY_MILLIS ? 0 : count.failures;
        }

        int add(K key) {
            int failures = Math.min(of(key), FREE_NAMES + DOUBLINGS) + 1;
            counts.remove(key);
            counts.put(key, new Count(failures, new Deadline(0)));
            if (counts.size() > MAX_REMEMBERED) {
                counts.remove(counts.keySet().iterator().next());
            }
            return failures;
        }
    }
}

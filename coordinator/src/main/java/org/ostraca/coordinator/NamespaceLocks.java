package org.ostraca.coordinator;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.ostraca.cluster.protocol.Ddl;

/**
 * Lets jobs take turns, first come first served, without a thread for each that waits. A lock is a namespace, or a
 * database's name and a dot, which stands for all its collections.
 */
final class NamespaceLocks {
    /** The lock of {@link Ddl.OfCluster}. */
    static final String CLUSTER = Ddl.OfCluster.LOCK.toString();

    static final String ALL = Ddl.ALL_COLLECTIONS;

    private final List<Turn> line = new ArrayList<>();

    /** A light job reads no documents, so it can pass a move that has only its cleanup left. */
    private record Turn(
            UUID job, List<String> locks, boolean light, AtomicBoolean cleaningUp, CompletableFuture<Void> granted) {
        boolean conflictsWith(Turn other) {
            if (light && other.cleaningUp.get()) {
                return false;
            }
            return locks.stream().anyMatch(mine -> other.locks.stream()
                    .anyMatch(theirs -> covers(mine, theirs) || covers(theirs, mine)));
        }

        private static boolean covers(String lock, String other) {
            boolean wholeDatabase = lock.indexOf('.') == lock.length() - 1;
            return (lock.equals(ALL) && !other.equals(CLUSTER))
                    || (wholeDatabase ? other.startsWith(lock) : other.equals(lock));
        }
    }

    CompletableFuture<Void> acquire(UUID job, List<String> locks) {
        return acquire(job, locks, false);
    }

    /** Lets the light jobs pass this one, which may wait long for a shard that is down. */
    void beginCleanup(UUID job) {
        synchronized (this) {
            line.stream().filter(turn -> turn.job.equals(job)).forEach(turn -> turn.cleaningUp.set(true));
        }
        grant();
    }

    CompletableFuture<Void> acquire(UUID job, List<String> locks, boolean light) {
        Turn turn = new Turn(job, locks, light, new AtomicBoolean(), new CompletableFuture<>());
        synchronized (this) {
            line.add(turn);
        }
        grant();
        return turn.granted;
    }

    void release(UUID job) {
        synchronized (this) {
            line.removeIf(turn -> turn.job.equals(job));
        }
        grant();
    }

    private void grant() {
        List<Turn> free = new ArrayList<>();
        synchronized (this) {
            for (int i = 0; i < line.size(); i++) {
                Turn turn = line.get(i);
                if (!turn.granted.isDone() && line.subList(0, i).stream().noneMatch(turn::conflictsWith)) {
                    free.add(turn);
                }
            }
        }
        free.forEach(turn -> turn.granted.complete(null));
    }
}

package org.ostraca.replication.ratis;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.server.raftlog.RaftLog;

/**
 * The thread that trims a log's cache. Ratis closes a log by taking its lock and then joining this thread, which may be
 * waiting for that lock. So the thread is taken from Ratis, and ended from here with no lock held.
 */
final class EvictionThread {
    private EvictionThread() {}

    /** The caller must interrupt the thread once the log is closed. */
    static Thread takeFrom(RaftLog log) {
        try {
            AtomicReference<?> owner = (AtomicReference<?>) field(field(log, "cacheEviction"), "daemon");
            return (Thread) requireNonNull(owner.getAndSet(null));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This version of Ratis keeps its eviction thread elsewhere", e);
        }
    }

    private static Object field(Object owner, String name) throws ReflectiveOperationException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field.get(owner);
    }
}

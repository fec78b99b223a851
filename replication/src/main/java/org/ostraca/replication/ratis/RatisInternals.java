package org.ostraca.replication.ratis;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.server.raftlog.RaftLog;

/** What Ratis does not show, and has to be changed all the same. */
final class RatisInternals {
    private RatisInternals() {}

    /**
     * Takes the thread that trims a log's cache from Ratis, which closes a log by taking its lock and then joining this
     * thread, though it may be waiting for that lock. The caller must interrupt the thread once the log is closed.
     */
    static Thread takeEvictionThread(RaftLog log) {
        return (Thread) requireNonNull(((AtomicReference<?>) field(log, "cacheEviction", "daemon")).getAndSet(null));
    }

    /** Follows private fields from one object to the next. */
    static Object field(Object owner, String... path) {
        Object found = owner;
        for (String name : path) {
            try {
                Field field = found.getClass().getDeclaredField(name);
                field.setAccessible(true);
                found = field.get(found);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("This version of Ratis has no " + String.join(".", path), e);
            }
        }
        return found;
    }
}

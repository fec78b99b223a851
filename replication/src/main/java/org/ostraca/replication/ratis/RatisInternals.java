package org.ostraca.replication.ratis;

import java.io.Closeable;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerRpc;
import org.apache.ratis.server.RaftServerRpcWithProxy;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.util.AwaitForSignal;
import org.apache.ratis.util.AwaitToRun;
import org.apache.ratis.util.PeerProxyMap;
import org.apache.ratis.util.function.CheckedFunction;
import org.ostraca.replication.Surroundings;

/** What Ratis does not show, and has to be changed all the same. */
final class RatisInternals {
    private static final long APPLIER_SLEEP_SECONDS = 2;

    private RatisInternals() {}

    /**
     * Has the executor trim a log's cache, and ends the thread that Ratis keeps for that. Ratis would also close a log by
     * taking its lock and then joining that thread, though it may be waiting for the lock.
     */
    static void trimCacheOn(Executor executor, RaftLog log) {
        Method trim;
        try {
            trim = log.getClass().getDeclaredMethod("checkAndEvictCache");
        } catch (NoSuchMethodException e) {
            throw missing("checkAndEvictCache", e);
        }
        trim.setAccessible(true);
        Runnable trimming = () -> call(trim, log);
        AwaitToRun own = (AwaitToRun) field(log, "cacheEviction");
        AwaitToRun neverStarted = new AwaitToRun(own, trimming) {
            @Override
            public void signal() {
                executor.execute(trimming);
            }
        };
        replace(log, "cacheEviction", neverStarted);
        own.close();
        neverStarted.signal();
    }

    private static void call(Method method, Object owner) {
        try {
            method.invoke(owner);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    /**
     * The thread that applies entries misses a signal that comes just before it waits, and so wakes ten times a second to
     * look. This gives it a signal that is kept until it is seen.
     */
    static void keepSignalsToApplier(RaftServer.Division member) {
        Object updater = ((Supplier<?>) field(member, "state", "stateMachineUpdater")).get();
        replace(updater, "awaitForSignal", new AwaitForSignal(updater) {
            private final Semaphore signalled = new Semaphore(0);

            @Override
            public void signal() {
                if (signalled.availablePermits() == 0) {
                    signalled.release();
                }
            }

            @Override
            public boolean await(long time, TimeUnit unit) throws InterruptedException {
                return signalled.tryAcquire(APPLIER_SLEEP_SECONDS, TimeUnit.SECONDS);
            }
        });
    }

    private static void replace(Object owner, String name, Object value) {
        try {
            Field field = owner.getClass().getDeclaredField(name);
            field.setAccessible(true);
            field.set(owner, value);
        } catch (ReflectiveOperationException e) {
            throw missing(name, e);
        }
    }

    private static LinkageError missing(String name, ReflectiveOperationException cause) {
        return new LinkageError("This version of Ratis has no " + name, cause);
    }

    /** Has each new connection go to where its peer is now. Ratis keeps the first address that it met for an id. */
    @SuppressWarnings("unchecked") // The field has this type.
    static void dialById(RaftServerRpc transport, Surroundings surroundings) {
        PeerProxyMap<?> proxies = ((RaftServerRpcWithProxy<?, ?>) transport).getProxies();
        var dial = (CheckedFunction<RaftPeer, Closeable, IOException>) field(proxies, "createProxy");
        CheckedFunction<RaftPeer, Closeable, IOException> redirected = peer -> dial.apply(RaftPeer.newBuilder(peer)
                .setAddress(Objects.toString(surroundings.addressOf(peer.getId().toString()), peer.getAddress()))
                .build());
        replace(proxies, "createProxy", redirected);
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
                throw missing(String.join(".", path), e);
            }
        }
        return found;
    }
}

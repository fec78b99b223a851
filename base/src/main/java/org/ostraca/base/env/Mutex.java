package org.ostraca.base.env;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;

/** A fair lock that may be held across a wait, unlike a monitor. It is not reentrant. */
public final class Mutex {
    private final AtomicReference<CompletableFuture<Void>> last = new AtomicReference<>(completedFuture(null));

    /** Blocks until all who came earlier have let go. Returns what lets go, on any thread. */
    public Runnable lock(Env env) {
        CompletableFuture<Void> released = new CompletableFuture<>();
        Runnable unlock = () -> released.complete(null);
        CompletableFuture<Void> before = last.getAndSet(released);
        try {
            env.await(before);
        } catch (RuntimeException e) {
            before.thenRun(unlock);
            throw e;
        }
        return unlock;
    }
}

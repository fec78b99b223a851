package org.ostraca.shard.read;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.ostraca.base.env.Env;

/** Lets requests wait, without a thread, for the next entry to be applied. */
public final class Signal {
    private final Env env;
    private final Queue<CompletableFuture<Void>> waiting = new ConcurrentLinkedQueue<>();

    public Signal(Env env) {
        this.env = env;
    }

    /** Completes at the next {@link #raise}, or when the time is up. */
    public CompletableFuture<Void> next(long millis) {
        CompletableFuture<Void> raised = new CompletableFuture<>();
        waiting.removeIf(CompletableFuture::isDone);
        waiting.add(raised);
        return env.completeOnTimeout(raised, null, millis);
    }

    public void raise() {
        // A waiter that this wakes may at once wait again, for the next entry.
        if (!waiting.isEmpty()) {
            List.copyOf(waiting).forEach(raised -> raised.complete(null));
            waiting.removeIf(CompletableFuture::isDone);
        }
    }
}

package org.ostraca.shard.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.concurrent.CompletableFuture;
import org.ostraca.base.env.Env;

/** A write outside any transaction met a lock. It waits off the writer's thread, and is then decided again. */
public final class Locked extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final long LONGEST_WAIT_MILLIS = 250;

    private final transient CompletableFuture<Void> holderEnded;

    Locked(CompletableFuture<Void> holderEnded) {
        super(null, null, false, false);
        this.holderEnded = holderEnded;
    }

    /** For a write that needs more time than one turn on the writer gives it. */
    public static Locked untilNextTurn() {
        return new Locked(completedFuture(null));
    }

    /** Completes when the holder ends, or soon enough for the writer to notice its own time limit. */
    public CompletableFuture<Void> released(Env env) {
        return env.completeOnTimeout(holderEnded.exceptionally(failure -> null), null, LONGEST_WAIT_MILLIS);
    }
}

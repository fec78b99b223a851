package org.ostraca.base.time;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;

/** When an operation must stop: its {@code maxTimeMS} has passed, or someone killed it. */
public final class Deadline {
    private final Env env;
    private volatile long limitMillis;
    private volatile long startNanos;
    private volatile boolean killed;

    /** A limit of zero means none. */
    public Deadline(Env env, long limitMillis) {
        this.env = env;
        this.limitMillis = limitMillis;
        startNanos = env.nanoTime();
    }

    public Env env() {
        return env;
    }

    /** Gives a cursor's next batch its own time. */
    public void restart(long newLimitMillis) {
        startNanos = env.nanoTime();
        limitMillis = newLimitMillis;
    }

    public void kill() {
        killed = true;
    }

    /** The limit to hand to another process: at least 1, or 0 for none. */
    public long remainingMillis() {
        return limitMillis == 0 ? 0 : Math.max(1, limitMillis - elapsedMillis());
    }

    public long elapsedMillis() {
        return TimeUnit.NANOSECONDS.toMillis(env.nanoTime() - startNanos);
    }

    public long elapsedMicros() {
        return TimeUnit.NANOSECONDS.toMicros(env.nanoTime() - startNanos);
    }

    public void check() {
        if (killed) {
            throw ErrorCode.INTERRUPTED.error("The operation was killed");
        }
        if (limitMillis != 0 && elapsedMillis() >= limitMillis) {
            throw expired();
        }
    }

    /** Fails when the time is up, whatever the work is waiting for. The work stops at its next {@link #check}. */
    public <T> CompletableFuture<T> bound(CompletableFuture<T> work) {
        return limitMillis == 0 ? work : env.within(remainingMillis(), work, Deadline::expired);
    }

    public static OstracaException expired() {
        return ErrorCode.MAX_TIME_MS_EXPIRED.error("The operation exceeded its time limit (maxTimeMS)");
    }
}

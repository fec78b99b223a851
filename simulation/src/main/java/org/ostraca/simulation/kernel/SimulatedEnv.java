package org.ostraca.simulation.kernel;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import org.bson.BsonObjectId;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.env.Threads;
import org.ostraca.base.error.ErrorCode;

/** One life of one process. Once it is killed, none of its tasks or timers runs again. */
public final class SimulatedEnv extends Env {
    /** A day in 2026. */
    private static final long FIRST_MILLIS = 1_780_000_000_000L;

    /** The monotonic clocks of two processes differ by up to twice this, which is within what leases allow for. */
    private static final double MAX_DRIFT = 0.02;

    private static final long MAX_SWITCH_NANOS = 200_000;
    private static final long MAX_STALL_NANOS = 2_000_000_000;

    private final Scheduler scheduler;
    private final String name;
    private final IntUnaryOperator stepSizes;
    private final long nanoOrigin;
    private final double rate;
    private final List<Wait> waits = new ArrayList<>();
    private boolean alive = true;
    private long pausedUntil;
    private long skewMillis;

    /** Those of the task that is moving. Null for a timer or a message, whose real thread must never block. */
    private @Nullable SimulatedThreads threads;

    private record Wait(SimulatedThreads threads, CompletableFuture<Void> over) {}

    /** Unwinds the blocked tasks of a process that was killed. */
    private static final class Killed extends Error {
        private static final long serialVersionUID = 1;

        Killed() {
            super("The process was killed", null, false, false);
        }
    }

    public SimulatedEnv(Scheduler scheduler, String name, IntUnaryOperator stepSizes) {
        this.scheduler = scheduler;
        this.name = name;
        this.stepSizes = stepSizes;
        nanoOrigin = scheduler.chance().random().nextLong();
        rate = 1 + MAX_DRIFT * (2 * scheduler.chance().random().nextDouble() - 1);
        scheduler.started(this);
    }

    public String name() {
        return name;
    }

    public Chance chance() {
        return scheduler.chance();
    }

    public Trace trace() {
        return scheduler.trace();
    }

    public boolean isAlive() {
        return alive;
    }

    public void kill() {
        alive = false;
        pausedUntil = 0;
        scheduler.killed(this);
        List.copyOf(waits).forEach(wait -> wait.over.complete(null));
    }

    /** Nothing of the process moves for this long. Its clocks go on. */
    public void pause(long nanos) {
        pausedUntil = Math.max(pausedUntil, scheduler.now() + nanos);
    }

    public boolean isPaused() {
        return pausedUntil > scheduler.now();
    }

    long pausedUntil() {
        return pausedUntil;
    }

    public void skewHostClock(long millis) {
        skewMillis = millis;
    }

    /** Runs a task that must not block, after this much of true time. */
    public void after(long nanos, Runnable task) {
        scheduler.schedule(this, nanos, task);
    }

    /** How long a thread takes to start or wake. */
    long switchNanos() {
        return alive && chance().strikes(Fault.STALL_THREAD)
                ? chance().scale(MAX_SWITCH_NANOS, MAX_STALL_NANOS)
                : 1 + random().nextInt((int) MAX_SWITCH_NANOS);
    }

    /** Sets a timer by the process's own clock. */
    Scheduler.Event timer(long nanos, Runnable task) {
        return scheduler.schedule(this, (long) (nanos / rate) + switchNanos(), task);
    }

    void run(Runnable task) {
        run(null, task);
    }

    void run(@Nullable SimulatedThreads on, Runnable task) {
        SimulatedThreads outer = threads;
        threads = on;
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            if (alive && (on == null || !on.isInterrupted())) {
                trace().anomaly("A task failed", e);
            }
        } finally {
            threads = outer;
        }
    }

    void interrupt(SimulatedThreads interrupted) {
        List.copyOf(waits).stream()
                .filter(wait -> wait.threads.equals(interrupted))
                .forEach(wait -> wait.over.complete(null));
    }

    @Override
    protected void block(CompletableFuture<?> future, long millis) {
        if (future.isDone()) {
            return;
        }
        SimulatedThreads own = threads;
        checkRunning(own);
        if (own == null || !equals(Scheduler.runningProcess())) {
            IllegalStateException misuse = new IllegalStateException("Only a thread of the process may block");
            trace().anomaly("A timer or an event loop blocked", misuse);
            throw misuse;
        }
        Wait wait = new Wait(own, new CompletableFuture<>());
        future.whenComplete((result, failure) -> wait.over.complete(null));
        waits.add(wait);
        threads = null;
        scheduler.park(this, millis == FOREVER ? wait.over : completeOnTimeout(wait.over, null, millis));
        threads = own;
        waits.remove(wait);
        checkRunning(own);
    }

    private void checkRunning(@Nullable SimulatedThreads own) {
        if (!alive) {
            throw new Killed();
        }
        if (own != null && own.isInterrupted()) {
            throw ErrorCode.SHUTDOWN_IN_PROGRESS.error("The server is stopping");
        }
    }

    @Override
    public long nanoTime() {
        return nanoOrigin + (long) (scheduler.now() * rate);
    }

    @Override
    public long hostMillis() {
        return FIRST_MILLIS + TimeUnit.NANOSECONDS.toMillis(scheduler.now()) + skewMillis;
    }

    @Override
    public Random random() {
        return chance().random();
    }

    @Override
    public UUID newUuid() {
        return new UUID(random().nextLong(), random().nextLong());
    }

    @Override
    public BsonObjectId newObjectId() {
        return new BsonObjectId(new ObjectId(ByteBuffer.allocate(Integer.BYTES + Long.BYTES)
                .putInt((int) (hostMillis() / 1000))
                .putLong(random().nextLong())
                .array()));
    }

    @Override
    public <T> CompletableFuture<T> completeOnTimeout(CompletableFuture<T> future, @Nullable T value, long millis) {
        if (!future.isDone()) {
            Scheduler.Event timer = timer(TimeUnit.MILLISECONDS.toNanos(millis), () -> future.complete(value));
            future.whenComplete((result, failure) -> timer.cancel());
        }
        return future;
    }

    @Override
    public SerialThread newThread(String threadName) {
        return new SimulatedThreads(this, true);
    }

    @Override
    public Threads newThreads(String threadName) {
        return new SimulatedThreads(this, false);
    }

    @Override
    public int cores() {
        return stepSize(8);
    }

    @Override
    public int stepSize(int usual) {
        return stepSizes.applyAsInt(usual);
    }

    @Override
    public void reached(RarePath path) {
        trace().reached(path);
    }
}

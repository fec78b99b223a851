package org.ostraca.simulation.kernel;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.ostraca.base.env.SerialThread;

/** One thread of a simulated process, or as many as there are tasks. */
final class SimulatedThreads implements SerialThread {
    private final SimulatedEnv process;
    private final boolean serial;
    private final Queue<Runnable> due = new ArrayDeque<>();
    private boolean busy;
    private boolean stopped;
    private boolean interrupted;

    SimulatedThreads(SimulatedEnv process, boolean serial) {
        this.process = process;
        this.serial = serial;
    }

    @Override
    public void execute(Runnable task) {
        if (stopped && !serial) {
            throw new RejectedExecutionException();
        }
        if (!stopped) {
            due.add(task);
            startIfFree();
        }
    }

    private void startIfFree() {
        if (!busy && !due.isEmpty()) {
            busy = serial;
            process.after(process.switchNanos(), this::runNext);
        }
    }

    private void runNext() {
        Runnable next = due.poll();
        if (next != null) {
            process.run(this, next);
        }
        busy = false;
        if (serial) {
            startIfFree();
        }
    }

    @Override
    public Runnable schedule(Runnable task, long nanos) {
        AtomicBoolean cancelled = new AtomicBoolean();
        process.timer(
                nanos,
                () -> execute(() -> {
                    if (!cancelled.get()) {
                        task.run();
                    }
                }));
        return () -> cancelled.set(true);
    }

    @Override
    public void stop() {
        stopped = true;
    }

    @Override
    public void interrupt() {
        stop();
        interrupted = true;
        due.clear();
        process.interrupt(this);
    }

    /** None of the tasks blocks, so the caller can run them itself, even while it holds a monitor. */
    @Override
    public void finish() {
        stop();
        for (Runnable next = due.poll(); next != null; next = due.poll()) {
            process.run(next);
        }
    }

    boolean isInterrupted() {
        return interrupted;
    }
}

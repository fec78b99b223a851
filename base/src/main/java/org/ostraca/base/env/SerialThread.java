package org.ostraca.base.env;

import java.time.Duration;

/** One thread, which runs its tasks in order. Once it is stopped, it drops new ones without a word. */
public interface SerialThread extends Threads {
    /** Returns what cancels the task. */
    Runnable schedule(Runnable task, long nanos);

    /** Stops, and waits for the tasks that are due. None of them may block in {@link Env#await}. */
    void finish();

    /** Runs the task with this pause before each run, until it throws. */
    default void every(Duration pause, Runnable task) {
        schedule(
                () -> {
                    task.run();
                    every(pause, task);
                },
                pause.toNanos());
    }
}

package org.ostraca.base.env;

import java.util.concurrent.Executor;

/** Daemon threads, whose tasks may block. */
public interface Threads extends Executor {
    /** Takes no more tasks, and forgets those that are not due yet. */
    void stop();

    /** Stops, forgets the tasks that have not begun, and fails every wait of those that have. */
    void interrupt();
}

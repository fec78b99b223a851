package org.ostraca.link;

import io.netty.channel.SelectStrategy;
import io.netty.util.IntSupplier;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.LongSupplier;

/**
 * Keeps an event loop awake between messages that follow each other closely. In a virtual machine, waking a core that
 * has gone idle can take longer than the request itself. The loop polls only while nearly all of its recent waits were
 * within the limit, and gives way to any other thread meanwhile.
 */
final class BusyWait implements SelectStrategy {
    private static final int MAX_CREDIT = 16;
    private static final int CREDIT_TO_POLL = 8;

    /** A lone request brings a few short waits with it, which must not make up for the long one that follows. */
    private static final int COST_OF_LONG_WAIT = 4;

    private enum State {
        WORKING,
        POLLING,
        ASLEEP
    }

    private final long limitNanos;
    private final Semaphore pollers;
    private final LongSupplier nanoClock;
    private State state = State.WORKING;
    private long waitingSince;
    private int credit;

    /** The loops of a process share the semaphore, which bounds the cores that they spend on polling. */
    BusyWait(Duration limit, Semaphore pollers, LongSupplier nanoClock) {
        this.limitNanos = limit.toNanos();
        this.pollers = pollers;
        this.nanoClock = nanoClock;
    }

    @Override
    public int calculateStrategy(IntSupplier selectNow, boolean hasTasks) throws Exception {
        if (state == State.ASLEEP) {
            endWait();
        }
        if (state == State.WORKING && !hasTasks) {
            waitingSince = nanoClock.getAsLong();
            state = credit >= CREDIT_TO_POLL && pollers.tryAcquire() ? State.POLLING : State.ASLEEP;
        }
        if (state == State.ASLEEP) {
            return SELECT;
        }
        int ready = selectNow.get();
        return state == State.POLLING ? poll(ready, hasTasks) : ready;
    }

    /** Netty runs a task that arrives during a poll without asking the strategy again. */
    void ranTasks() {
        if (state == State.POLLING) {
            pollers.release();
            endWait();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Yielding is the point: any thread that has work must get the core.
    private int poll(int ready, boolean hasTasks) {
        if (ready > 0 || hasTasks) {
            pollers.release();
            endWait();
            return ready;
        }
        if (nanoClock.getAsLong() - waitingSince >= limitNanos) {
            pollers.release();
            state = State.ASLEEP;
            return SELECT;
        }
        Thread.yield();
        return CONTINUE;
    }

    private void endWait() {
        boolean brief = nanoClock.getAsLong() - waitingSince < limitNanos;
        credit = brief ? Math.min(MAX_CREDIT, credit + 1) : Math.max(0, credit - COST_OF_LONG_WAIT);
        state = State.WORKING;
    }
}

package org.ostraca.simulation.kernel;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs events in the order of their simulated times. One real thread, a carrier, runs them one after another. When a task
 * blocks it keeps that carrier, and another takes over until the task's turn comes again.
 */
public final class Scheduler {
    private static final long STUCK_SECONDS = 60;

    private final Chance chance;
    private final Trace trace;
    private final Queue<Event> events = new PriorityQueue<>();
    private final Deque<Carrier> idle = new ArrayDeque<>();
    private final Set<SimulatedEnv> processes = new LinkedHashSet<>();
    private final CompletableFuture<Void> over = new CompletableFuture<>();
    private long now;
    private long sequence;
    private volatile long steps;
    private volatile @Nullable Carrier moving;

    /** A task, or the turn of one that is blocked. */
    static final class Event implements Comparable<Event> {
        private final SimulatedEnv process;
        private long at;
        private long order;
        private @Nullable Runnable task;
        private @Nullable Carrier blocked;

        private Event(SimulatedEnv process) {
            this.process = process;
        }

        void cancel() {
            task = null;
        }

        @Override
        public int compareTo(Event other) {
            return at != other.at ? Long.compare(at, other.at) : Long.compare(order, other.order);
        }
    }

    public Scheduler(Chance chance, Trace trace) {
        this.chance = chance;
        this.trace = trace;
    }

    public Chance chance() {
        return chance;
    }

    public Trace trace() {
        return trace;
    }

    /** Nanoseconds since the run began. */
    public long now() {
        return now;
    }

    /** The process whose task the calling thread runs, if that is a simulation's. */
    public static @Nullable SimulatedEnv runningProcess() {
        return Thread.currentThread() instanceof Carrier carrier ? carrier.process : null;
    }

    void started(SimulatedEnv process) {
        processes.add(process);
    }

    void killed(SimulatedEnv process) {
        processes.remove(process);
    }

    /** Runs the task on a thread of the process, and everything else until that has ended. Then it kills all processes. */
    public void run(SimulatedEnv process, Runnable main) {
        process.newThread("main").execute(() -> {
            try {
                main.run();
            } finally {
                List.copyOf(processes).forEach(SimulatedEnv::kill);
            }
        });
        handOver(null);
        for (long seen = -1; !over.isDone(); ) {
            if (seen == steps) {
                Throwable where = new Throwable();
                where.setStackTrace(requireNonNull(moving).getStackTrace());
                trace.anomaly("A task spins, or waits for what Env does not know of", where);
                return;
            }
            seen = steps;
            over.copy().completeOnTimeout(null, STUCK_SECONDS, TimeUnit.SECONDS).join();
        }
    }

    Event schedule(SimulatedEnv process, long delayNanos, Runnable task) {
        Event event = new Event(process);
        event.task = task;
        enqueue(event, now + delayNanos);
        return event;
    }

    private void enqueue(Event event, long at) {
        event.at = at;
        event.order = sequence++;
        events.add(event);
    }

    /** Lets all else go on until the future is done. */
    void park(SimulatedEnv process, CompletableFuture<?> until) {
        Carrier self = (Carrier) Thread.currentThread();
        Event turn = new Event(process);
        turn.blocked = self;
        until.thenRun(() -> enqueue(turn, now + process.switchNanos()));
        Event next = peek();
        handOver(next != null && next.blocked != null ? take().blocked : null);
        self.turn.acquireUninterruptibly();
    }

    /** With no carrier named, any idle one goes on with the events. */
    private void handOver(@Nullable Carrier named) {
        Carrier next = named != null ? named : idle.poll();
        if (next == null) {
            next = new Carrier(this);
            next.start();
        }
        moving = next;
        next.turn.release();
    }

    /** A dead process's blocked tasks still get their turn, in which they unwind. */
    private @Nullable Event peek() {
        for (Event next = events.peek(); next != null; next = events.peek()) {
            if (next.blocked == null && (next.task == null || !next.process.isAlive())) {
                events.remove();
            } else if (next.process.pausedUntil() > next.at) {
                enqueue(events.remove(), next.process.pausedUntil());
            } else {
                return next;
            }
        }
        return null;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread moves at a time.
    private Event take() {
        Event event = events.remove();
        now = event.at;
        steps++;
        trace.step(now, event.process.name());
        return event;
    }

    private void carry(Carrier self) {
        self.turn.acquireUninterruptibly();
        while (!over.isDone() && peek() != null) {
            Event event = take();
            if (event.blocked != null) {
                idle.push(self);
                handOver(event.blocked);
                self.turn.acquireUninterruptibly();
            } else {
                self.process = event.process;
                event.process.run(requireNonNull(event.task));
            }
        }
        if (!over.isDone()) {
            if (!processes.isEmpty()) {
                trace.anomaly("Every task waits, and no timer is set");
            }
            over.complete(null);
            idle.forEach(carrier -> carrier.turn.release());
        }
    }

    private static final class Carrier extends Thread {
        private final Scheduler scheduler;
        private final Semaphore turn = new Semaphore(0);
        private @Nullable SimulatedEnv process;

        Carrier(Scheduler scheduler) {
            super("simulation");
            this.scheduler = scheduler;
            setDaemon(true);
        }

        @Override
        public void run() {
            scheduler.carry(this);
        }
    }
}

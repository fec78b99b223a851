package org.ostraca.base.env;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;
import org.bson.BsonObjectId;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The machine's own clocks, threads and randomness. Only a process's wiring and the adapters of libraries name it. */
public final class SystemEnv extends Env {
    public static final SystemEnv INSTANCE = new SystemEnv();

    private static final Logger LOG = LoggerFactory.getLogger(SystemEnv.class);

    /** A serial thread with nothing to do or to wait for ends after this, and its next task starts another. */
    private static final long IDLE_THREAD_SECONDS = 2;

    private volatile LongSupplier host = System::currentTimeMillis;

    private SystemEnv() {}

    /** For a test that makes a host's clock jump: setting the system's takes root, and moves all processes alike. */
    public void replaceHostClock(LongSupplier millis) {
        host = millis;
    }

    @Override
    public int cores() {
        return Runtime.getRuntime().availableProcessors();
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public long hostMillis() {
        return host.getAsLong();
    }

    @Override
    public Random random() {
        return ThreadLocalRandom.current();
    }

    @Override
    public UUID newUuid() {
        return UUID.randomUUID();
    }

    @Override
    public BsonObjectId newObjectId() {
        return new BsonObjectId();
    }

    @Override
    public <T> CompletableFuture<T> completeOnTimeout(CompletableFuture<T> future, @Nullable T value, long millis) {
        return future.completeOnTimeout(value, millis, TimeUnit.MILLISECONDS);
    }

    @Override
    public SerialThread newThread(String name) {
        ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(
                1, new DefaultThreadFactory(name, true), new ThreadPoolExecutor.DiscardPolicy());
        thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        thread.setRemoveOnCancelPolicy(true);
        // Without the maximum, a thread that is ending and a new task could each start another.
        thread.setMaximumPoolSize(1);
        thread.setKeepAliveTime(IDLE_THREAD_SECONDS, TimeUnit.SECONDS);
        thread.allowCoreThreadTimeOut(true);
        return new Scheduled(thread);
    }

    @Override
    public Threads newThreads(String name) {
        return new Pooled(Executors.newCachedThreadPool(new DefaultThreadFactory(name, true)));
    }

    @Override
    protected void block(CompletableFuture<?> future, long millis) {
        try {
            if (millis == FOREVER) {
                future.get();
            } else {
                future.get(millis, TimeUnit.MILLISECONDS);
            }
        } catch (ExecutionException | TimeoutException over) {
            // The caller looks at the future.
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw WorkerPool.stopping();
        }
    }

    private static class Pooled implements Threads {
        private final ExecutorService threads;
        volatile boolean interrupted;

        Pooled(ExecutorService threads) {
            this.threads = threads;
        }

        @Override
        public void execute(Runnable task) {
            threads.execute(task);
        }

        @Override
        public void stop() {
            threads.shutdown();
        }

        @Override
        public void interrupt() {
            interrupted = true;
            threads.shutdownNow();
        }
    }

    private static final class Scheduled extends Pooled implements SerialThread {
        private final ScheduledThreadPoolExecutor thread;

        Scheduled(ScheduledThreadPoolExecutor thread) {
            super(thread);
            this.thread = thread;
        }

        @Override
        public void execute(Runnable task) {
            thread.execute(logged(task));
        }

        @Override
        public Runnable schedule(Runnable task, long nanos) {
            Future<?> scheduled = thread.schedule(logged(task), nanos, TimeUnit.NANOSECONDS);
            return () -> scheduled.cancel(false);
        }

        /** The executor would keep a failure in a future that nobody reads. */
        private Runnable logged(Runnable task) {
            return () -> {
                try {
                    task.run();
                } catch (RuntimeException | Error e) {
                    if (!interrupted) {
                        LOG.error("A task has failed", e);
                    }
                }
            };
        }

        @Override
        public void finish() {
            stop();
            try {
                thread.awaitTermination(Long.MAX_VALUE, TimeUnit.NANOSECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }
}

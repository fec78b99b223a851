package org.ostraca.server.scale;

import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/** Runs numbered operations from several clients, each of which waits for its answer. */
final class Load {
    private Load() {}

    /** Returns each operation's milliseconds, from the least to the most. It throws if one fails. */
    static double[] run(int clients, int operations, IntConsumer operation) {
        double[] millis = new double[operations];
        AtomicInteger next = new AtomicInteger();
        Runnable client = () -> {
            for (int i = next.getAndIncrement(); i < operations; i = next.getAndIncrement()) {
                long start = System.nanoTime();
                operation.accept(i);
                millis[i] = (System.nanoTime() - start) / 1e6;
            }
        };
        ExecutorService threads = Executors.newFixedThreadPool(clients);
        try {
            Stream.generate(() -> CompletableFuture.runAsync(client, threads))
                    .limit(clients)
                    .toList()
                    .forEach(CompletableFuture::join);
        } finally {
            threads.shutdownNow();
        }
        Arrays.sort(millis);
        return millis;
    }

    static double percentile(double[] sorted, int percent) {
        return sorted[Math.min(sorted.length - 1, sorted.length * percent / 100)];
    }

    static void check(boolean holds, String what) {
        if (!holds) {
            throw new IllegalStateException("A wrong answer: " + what);
        }
    }
}

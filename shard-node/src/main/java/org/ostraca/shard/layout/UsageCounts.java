package org.ostraca.shard.layout;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.ostraca.base.env.Env;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.index.IndexSpec;

/** How a collection has been used on this replica since it started. It is not stored. */
public final class UsageCounts {
    private final Env env;
    private final long sinceMillis;
    private final Map<String, LongAdder> indexes = new ConcurrentHashMap<>();
    private final Map<String, Long> indexesSince = new ConcurrentHashMap<>();
    private final LongAdder collectionScans = new LongAdder();
    private final Timer reads = new Timer();
    private final Timer writes = new Timer();

    private final AtomicInteger idleTicks = new AtomicInteger(Heat.TICKS_TO_COOL);
    private final Budget budget;

    private final Heat heat;

    UsageCounts(Env env) {
        this.env = env;
        sinceMillis = env.hostMillis();
        budget = new Budget(env);
        heat = new Heat(env);
    }

    /** Notes a use, and returns whether it ends a rest. */
    boolean wake() {
        if (idleTicks.get() == 0 || idleTicks.getAndSet(0) < Heat.TICKS_TO_COOL) {
            return false;
        }
        heat.resume(budget.spent());
        return true;
    }

    /** Called every second, until it returns false because nothing recent is left to forget. */
    boolean tick() {
        heat.tick(budget.spent());
        return idleTicks.incrementAndGet() < Heat.TICKS_TO_COOL;
    }

    public Budget budget() {
        return budget;
    }

    public Heat heat() {
        return heat;
    }

    /** Counts one plan, given the indexes that it reads. */
    public void countPlan(List<String> indexNames) {
        if (indexNames.isEmpty()) {
            collectionScans.increment();
        }
        indexNames.forEach(
                name -> indexes.computeIfAbsent(name, first -> new LongAdder()).increment());
    }

    /** Forgets the budget and the indexes that the collection no longer has, so that a new one of the same name starts at zero. */
    void keepOnly(LocalCollection collection) {
        if (collection.definition().quota().throughput() == 0) {
            budget.limitTo(0);
        }
        List<String> names =
                collection.indexes().stream().map(index -> index.spec().name()).toList();
        indexesSince.keySet().retainAll(names);
        names.forEach(name -> indexesSince.putIfAbsent(name, env.hostMillis()));
        indexes.keySet().removeIf(name -> !name.equals(IndexSpec.ID_INDEX_NAME) && !names.contains(name));
    }

    public <T> CompletableFuture<T> time(boolean write, Supplier<CompletableFuture<T>> request) {
        long start = env.nanoTime();
        return request.get().whenComplete((reply, failure) -> (write ? writes : reads)
                .add(TimeUnit.NANOSECONDS.toMicros(env.nanoTime() - start)));
    }

    Stream<DiagnosisRequest.IndexUse> indexUse(long collection) {
        return indexesSince.entrySet().stream()
                .filter(index -> !index.getKey().equals(IndexSpec.ID_INDEX_NAME))
                .map(index -> new DiagnosisRequest.IndexUse(
                        collection,
                        index.getKey(),
                        indexes.getOrDefault(index.getKey(), new LongAdder()).sum(),
                        index.getValue()));
    }

    public ReadRequest.Usage report() {
        List<ReadRequest.IndexUsage> used = indexes.entrySet().stream()
                .map(index -> new ReadRequest.IndexUsage(
                        index.getKey(), index.getValue().sum()))
                .toList();
        return new ReadRequest.Usage(sinceMillis, used, collectionScans.sum(), reads.report(), writes.report());
    }

    private static final class Timer {
        private final LongAdder total = new LongAdder();
        private final AtomicLongArray histogram = new AtomicLongArray(Long.SIZE);

        void add(long micros) {
            total.add(micros);
            histogram.incrementAndGet(Long.SIZE - 1 - Long.numberOfLeadingZeros(micros | 1));
        }

        ReadRequest.Latency report() {
            return new ReadRequest.Latency(
                    total.sum(),
                    IntStream.range(0, histogram.length())
                            .mapToObj(histogram::get)
                            .toList());
        }
    }
}

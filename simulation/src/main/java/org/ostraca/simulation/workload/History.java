package org.ostraca.simulation.workload;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.OstracaException;
import org.ostraca.simulation.checker.Op;

/** What the clients of one kind of operation asked and were told. */
public final class History<T> {
    private final String name;
    private final Driver driver;
    private final List<Entry<T>> entries = new ArrayList<>();
    private final Map<Op.Outcome, Integer> counts = new EnumMap<>(Op.Outcome.class);

    private record Entry<T>(
            Op<T> op, long endMillis, @Nullable OstracaException error) {
        String line() {
            return Instant.ofEpochMilli(endMillis) + " " + op
                    + (error == null ? "" : " " + error.toDocument().toJson());
        }
    }

    /** Thrown by an operation that certainly had no effect, with the error that says so unless it chose to abort. */
    static final class NoEffect extends RuntimeException {
        private static final long serialVersionUID = 1;

        NoEffect(@Nullable OstracaException cause) {
            super(null, cause, false, false);
        }
    }

    History(String name, Driver driver) {
        this.name = name;
        this.driver = driver;
    }

    /** Runs an operation and records its answer, or after an error what it intended. */
    Op<T> record(int client, T intended, Supplier<T> operation) {
        long start = driver.env().nanoTime();
        try {
            return add(client, start, Op.Outcome.OK, operation.get(), null);
        } catch (NoEffect e) {
            return add(client, start, Op.Outcome.FAILED, intended, (OstracaException) e.getCause());
        } catch (OstracaException e) {
            return add(client, start, Op.Outcome.UNKNOWN, intended, e);
        }
    }

    private synchronized Op<T> add(
            int client, long start, Op.Outcome outcome, T value, @Nullable OstracaException error) {
        Op<T> op = new Op<>(client, start, driver.env().nanoTime(), outcome, value);
        entries.add(new Entry<>(op, driver.env().hostMillis(), error));
        counts.merge(outcome, 1, Integer::sum);
        return op;
    }

    synchronized List<Op<T>> ops() {
        return entries.stream().map(Entry::op).toList();
    }

    public String name() {
        return name;
    }

    public synchronized int count(Op.Outcome outcome) {
        return counts.getOrDefault(outcome, 0);
    }

    public Duration slowest() {
        return Duration.ofNanos(
                ops().stream().mapToLong(op -> op.end() - op.start()).max().orElse(0));
    }

    synchronized List<String> unexplained() {
        return entries.stream()
                .filter(entry -> entry.error != null && !driver.explains(entry.error))
                .map(entry -> "No fault explains " + entry.line())
                .toList();
    }

    /** Each operation with the time of its end, for reading beside the processes' logs. */
    public synchronized List<String> lines() {
        return entries.stream().map(Entry::line).toList();
    }
}

package org.ostraca.server.fault.workload;

import com.mongodb.MongoConnectionPoolClearedException;
import com.mongodb.MongoException;
import com.mongodb.MongoSocketException;
import com.mongodb.MongoTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.server.fault.checker.Op;

/** What the clients of one kind of operation asked and were told. */
public final class History<T> {
    /** The errors that a fault or a concurrent transaction explains. Any other is an anomaly. */
    private static final Set<Integer> EXPLAINED = Stream.of(
                    ErrorCode.HOST_UNREACHABLE,
                    ErrorCode.HOST_NOT_FOUND,
                    ErrorCode.NOT_WRITABLE_PRIMARY,
                    ErrorCode.PRIMARY_STEPPED_DOWN,
                    ErrorCode.SHUTDOWN_IN_PROGRESS,
                    ErrorCode.EXCEEDED_TIME_LIMIT,
                    ErrorCode.CURSOR_NOT_FOUND,
                    ErrorCode.WRITE_CONFLICT,
                    ErrorCode.NO_SUCH_TRANSACTION,
                    ErrorCode.SNAPSHOT_TOO_OLD)
            .map(ErrorCode::code)
            .collect(Collectors.toSet());

    private final String name;
    private final List<Op<T>> ops = new ArrayList<>();
    private final List<String> lines = new ArrayList<>();
    private final List<String> unexplained = new ArrayList<>();
    private final Map<Op.Outcome, Integer> counts = new EnumMap<>(Op.Outcome.class);

    /** Thrown by an operation that certainly had no effect, with the error that says so unless it chose to abort. */
    static final class NoEffect extends RuntimeException {
        private static final long serialVersionUID = 1;

        NoEffect(@Nullable MongoException cause) {
            super(cause);
        }
    }

    History(String name) {
        this.name = name;
    }

    public static boolean isExplained(MongoException error) {
        return error instanceof MongoSocketException
                || error instanceof MongoTimeoutException
                || error instanceof MongoConnectionPoolClearedException
                || EXPLAINED.contains(error.getCode());
    }

    /** Runs an operation and records its answer, or after an error what it intended. */
    Op<T> record(int client, T intended, Supplier<T> operation) {
        long start = System.nanoTime();
        try {
            return add(client, start, Op.Outcome.OK, operation.get(), null);
        } catch (NoEffect e) {
            return add(client, start, Op.Outcome.FAILED, intended, (MongoException) e.getCause());
        } catch (MongoException e) {
            return add(client, start, Op.Outcome.UNKNOWN, intended, e);
        }
    }

    private synchronized Op<T> add(
            int client, long start, Op.Outcome outcome, T value, @Nullable MongoException error) {
        Op<T> op = new Op<>(client, start, System.nanoTime(), outcome, value);
        ops.add(op);
        counts.merge(outcome, 1, Integer::sum);
        String line = Instant.now() + " " + op + (error == null ? "" : " " + error);
        lines.add(line);
        if (error != null && !isExplained(error)) {
            unexplained.add("No fault explains " + line);
        }
        return op;
    }

    synchronized List<Op<T>> ops() {
        return List.copyOf(ops);
    }

    public String name() {
        return name;
    }

    public synchronized int count(Op.Outcome outcome) {
        return counts.getOrDefault(outcome, 0);
    }

    public synchronized Duration slowest() {
        return Duration.ofNanos(
                ops.stream().mapToLong(op -> op.end() - op.start()).max().orElse(0));
    }

    public synchronized List<String> unexplained() {
        return List.copyOf(unexplained);
    }

    /** Each operation with the time of its end, for reading beside the processes' logs. */
    public synchronized List<String> lines() {
        return List.copyOf(lines);
    }
}

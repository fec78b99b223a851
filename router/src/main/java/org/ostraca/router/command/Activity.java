package org.ostraca.router.command;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonObjectId;
import org.bson.BsonValue;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.time.Deadline;
import org.ostraca.wire.ClientConnection;
import org.ostraca.wire.WireServer;

/** What this router has been doing since it started. */
public final class Activity {
    /** Stands for every command that does not exist. */
    public static final String UNKNOWN = "<UNKNOWN>";

    private static final long[] BOUNDS =
            CommandTotals.BOUNDS_MICROS.stream().mapToLong(Long::longValue).toArray();

    private final ObjectId processId;
    private final Deadline uptime;
    private final Map<String, Counts> commands = new ConcurrentHashMap<>();
    private final Map<Integer, LongAdder> errors = new ConcurrentHashMap<>();
    private final LongAdder lockWaitMicros = new LongAdder();
    private final LongAdder slow = new LongAdder();
    private final Map<Integer, ClientConnection> connections = new ConcurrentHashMap<>();
    private final Map<String, LongAdder> statements = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> stopping = new CompletableFuture<>();
    private volatile @Nullable WireServer server;

    private static final class Counts {
        final LongAdder total = new LongAdder();
        final LongAdder failed = new LongAdder();
        final LongAdder micros = new LongAdder();
        final List<LongAdder> buckets =
                Stream.generate(LongAdder::new).limit(BOUNDS.length + 1).toList();
    }

    public Activity(Env env) {
        processId = env.newObjectId().getValue();
        uptime = new Deadline(env, 0);
    }

    public ObjectId processId() {
        return processId;
    }

    /** What a router is does not change while it runs. */
    public BsonDocument topologyVersion() {
        return new BsonDocument("processId", new BsonObjectId(processId)).append("counter", new BsonInt64(0));
    }

    public long uptimeMillis() {
        return uptime.elapsedMillis();
    }

    private Counts countsOf(String command) {
        Counts counts = commands.get(command);
        return counts != null ? counts : commands.computeIfAbsent(command, first -> new Counts());
    }

    void count(String command) {
        countsOf(command).total.increment();
    }

    void countTime(String command, long micros, long forLocks) {
        Counts counts = countsOf(command);
        int bucket = 0;
        while (bucket < BOUNDS.length && micros > BOUNDS[bucket]) {
            bucket++;
        }
        counts.buckets.get(bucket).increment();
        counts.micros.add(micros);
        if (forLocks != 0) {
            lockWaitMicros.add(forLocks);
        }
    }

    void countSlow() {
        slow.increment();
    }

    void countFailed(String command) {
        countsOf(command).failed.increment();
    }

    /** Of a command, or of one of its statements. */
    void countError(int code) {
        errors.computeIfAbsent(code, first -> new LongAdder()).increment();
    }

    /** By name. */
    public List<CommandTotals> commandTotals() {
        return new TreeMap<>(commands)
                .entrySet().stream()
                        .map(entry -> new CommandTotals(
                                entry.getKey(),
                                entry.getValue().total.sum(),
                                entry.getValue().failed.sum(),
                                entry.getValue().micros.sum(),
                                entry.getValue().buckets.stream()
                                        .map(LongAdder::sum)
                                        .toList()))
                        .toList();
    }

    /** By code. */
    public Map<Integer, Long> errorCounts() {
        Map<Integer, Long> counts = new TreeMap<>();
        errors.forEach((code, count) -> counts.put(code, count.sum()));
        return counts;
    }

    public long errorCount() {
        return errors.values().stream().mapToLong(LongAdder::sum).sum();
    }

    /** Of the commands that have ended. */
    public long lockWaitMicros() {
        return lockWaitMicros.sum();
    }

    /** How many commands the slow log has. */
    public long slowCount() {
        return slow.sum();
    }

    /** Notes a handshake, and what the driver says of itself in it. */
    public void greet(ClientConnection connection, @Nullable BsonValue metadata) {
        if (Client.greet(connection, metadata)) {
            connections.put(connection.id(), connection);
            connection.closed().thenRun(() -> connections.remove(connection.id()));
        }
    }

    /** The open ones that have made a handshake. */
    public List<ClientConnection> connections() {
        return List.copyOf(connections.values());
    }

    /** The kind is insert, update or delete. */
    public void countStatements(String kind, int count) {
        statements.computeIfAbsent(kind, name -> new LongAdder()).add(count);
    }

    public long statementCount(String kind) {
        return statements.getOrDefault(kind, new LongAdder()).sum();
    }

    public void listeningOn(WireServer listener) {
        server = listener;
    }

    /** Null in the moment between the port opening and the router hearing of it. */
    public @Nullable WireServer server() {
        return server;
    }

    /** Completed when the router begins to stop. */
    public CompletableFuture<Void> stopping() {
        return stopping;
    }
}

package org.ostraca.router.command;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import org.bson.BsonDocument;
import org.bson.BsonInt64;
import org.bson.BsonObjectId;
import org.bson.types.ObjectId;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.Env;
import org.ostraca.base.time.Deadline;
import org.ostraca.wire.WireServer;

/** What this router has been doing since it started. */
public final class Activity {
    private final ObjectId processId;
    private final Deadline uptime;
    private final Map<String, LongAdder> commands = new ConcurrentHashMap<>();
    private final Map<String, LongAdder> statements = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> stopping = new CompletableFuture<>();
    private volatile @Nullable WireServer server;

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

    void count(String command) {
        commands.computeIfAbsent(command, name -> new LongAdder()).increment();
    }

    public Map<String, Long> commandCounts() {
        return commands.entrySet().stream().collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue()
                .sum()));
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

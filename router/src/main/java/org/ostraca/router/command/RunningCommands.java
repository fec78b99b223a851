package org.ostraca.router.command;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonValue;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.router.routing.QuerySnapshot;
import org.ostraca.router.security.Caller;
import org.ostraca.router.shape.Execution;

/** The commands that this router is running, for {@code $currentOp} and {@code killOp}. */
public final class RunningCommands {
    /** Starts at random, since a shard tells the commands of all routers apart by these numbers. */
    private final AtomicLong ids;

    private final Map<Long, Invocation> running = new ConcurrentHashMap<>();

    public RunningCommands(Env env) {
        ids = new AtomicLong(env.random().nextLong(1, 1L << 52));
    }

    long nextId() {
        return ids.incrementAndGet();
    }

    /** Runs the command's handler. */
    CompletableFuture<BsonDocument> track(Invocation invocation) {
        running.put(invocation.id(), invocation);
        Supplier<CompletableFuture<BsonDocument>> handler =
                () -> invocation.command().handler().run(invocation);
        // The handler evaluates the variables at once, and a script must not run on this thread.
        CompletableFuture<BsonDocument> work =
                callsFunction(invocation.arguments().value("let"))
                        ? invocation.services().pool().submit(handler).thenCompose(Function.identity())
                        : Futures.attempt(handler);
        return invocation.bound(work).whenComplete((reply, failure) -> {
            running.remove(invocation.id());
            invocation.memory().closeUnlessKept();
            account(invocation, reply, failure);
        });
    }

    private static boolean callsFunction(@Nullable BsonValue expression) {
        if (expression instanceof BsonDocument fields) {
            return fields.containsKey("$function") || fields.values().stream().anyMatch(RunningCommands::callsFunction);
        }
        return expression instanceof BsonArray operands && operands.stream().anyMatch(RunningCommands::callsFunction);
    }

    private static void account(Invocation ended, @Nullable BsonDocument reply, @Nullable Throwable failure) {
        long micros = ended.deadline().elapsedMicros();
        Effort effort = ended.cost().effort();
        LastRequest.note(ended, TimeUnit.MICROSECONDS.toMillis(micros));
        if (ended.cost().awaitsData()) {
            return;
        }
        ended.services().activity().countTime(ended.command().name(), micros, effort.waitedMicros());
        Execution execution = Execution.first(micros, reply == null ? 0 : returned(reply), effort);
        // A cursor is counted when it ends.
        if (reply != null && !ended.memory().isKept()) {
            ended.services().queryStats().add(ended.database(), ended.request().body(), execution);
        }
        SlowLog.note(ended, execution, failure);
    }

    private static int returned(BsonDocument reply) {
        if (reply.get("cursor") instanceof BsonDocument cursor) {
            return cursor.get(cursor.containsKey("firstBatch") ? "firstBatch" : "nextBatch") instanceof BsonArray batch
                    ? batch.size()
                    : 0;
        }
        return reply.get("values") instanceof BsonArray values
                ? values.size()
                : reply.get("value") instanceof BsonDocument ? 1 : 0;
    }

    /** Stops the command at its next check, here and on the shards. An unknown id is one that has ended. */
    public CompletableFuture<Void> kill(long id, Caller caller) {
        Invocation invocation = running.get(id);
        if (invocation == null) {
            return completedFuture(null);
        }
        if (!caller.controls(invocation.caller().id(), "killop")) {
            throw ErrorCode.UNAUTHORIZED.error("Operation " + id + " is another user's");
        }
        return kill(invocation);
    }

    public CompletableFuture<Void> kill(Invocation invocation) {
        invocation.deadline().kill();
        if (invocation.command().name().equals("getMore")) {
            invocation.services().cursors().kill(invocation.arguments().number("getMore", 0));
        }
        return invocation.cluster().tellShards(new ReadRequest.Kill(invocation.id()));
    }

    public Stream<QuerySnapshot> snapshots() {
        return running.values().stream().map(Invocation::snapshot);
    }

    public boolean isIdle() {
        return running.isEmpty();
    }

    public @Nullable Invocation find(long id) {
        return running.get(id);
    }

    /** The oldest first. */
    public List<Invocation> list() {
        return running.values().stream()
                .sorted(Comparator.comparingLong(Invocation::id))
                .toList();
    }
}

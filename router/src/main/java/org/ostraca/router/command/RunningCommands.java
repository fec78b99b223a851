package org.ostraca.router.command;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.router.insight.JobReports;
import org.ostraca.router.routing.QuerySnapshot;
import org.ostraca.router.security.AccessDocuments;
import org.ostraca.router.security.Caller;
import org.ostraca.router.security.Need;
import org.ostraca.router.shape.Shapes;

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
        CompletableFuture<BsonDocument> work =
                Futures.attempt(() -> invocation.command().handler().run(invocation));
        return invocation.bound(work).whenComplete((reply, failure) -> {
            running.remove(invocation.id());
            invocation.memory().closeUnlessKept();
            long millis = invocation.deadline().elapsedMillis();
            LastRequest.note(invocation, millis);
            SlowLog.note(invocation, millis);
        });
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
        invocation.deadline().kill();
        if (invocation.command().name().equals("getMore")) {
            invocation.services().cursors().kill(invocation.arguments().number("getMore", 0));
        }
        return invocation.cluster().tellShards(new ReadRequest.Kill(id));
    }

    public Stream<QuerySnapshot> snapshots() {
        return running.values().stream().map(Invocation::snapshot);
    }

    public boolean isIdle() {
        return running.isEmpty();
    }

    /** What the command with this id may see: its own user's commands, or all of them and the cluster's jobs. It blocks. */
    public List<BsonDocument> describe(long asking, boolean allUsers) {
        Invocation asker = running.get(asking);
        if (asker == null) {
            throw ErrorCode.ILLEGAL_OPERATION.error(
                    "$currentOp must return its first documents at once: give no batchSize of 0");
        }
        Caller caller = asker.caller();
        boolean all = caller.unrestricted() || (allUsers && caller.may(Need.onCluster("inprog")));
        return Stream.concat(
                        running.values().stream()
                                .filter(other ->
                                        all || Objects.equals(other.caller().id(), caller.id()))
                                .map(other -> describe(other, caller)),
                        all ? JobReports.of(asker.cluster()).stream() : Stream.of())
                .toList();
    }

    private static BsonDocument describe(Invocation invocation, Caller viewer) {
        long millis = invocation.deadline().elapsedMillis();
        String name = invocation.command().name();
        String kind =
                switch (name) {
                    case "find" -> "query";
                    case "getMore" -> "getmore";
                    case "delete" -> "remove";
                    case "insert", "update" -> name;
                    default -> "command";
                };
        BsonValue collection =
                name.equals("getMore") ? invocation.arguments().required("collection") : invocation.subject();
        BsonDocument command = Doc.doc().addAll(invocation.request().body()).build();
        command.keySet()
                .removeAll(List.of(
                        "documents",
                        "updates",
                        "deletes",
                        "ops",
                        "pwd",
                        "payload",
                        "speculativeAuthenticate",
                        "credentials",
                        "explain"));
        boolean withValues =
                Objects.equals(invocation.caller().id(), viewer.id()) || StoredValues.areOpenTo(viewer, invocation);
        return Doc.doc()
                .add("type", "op")
                .add("desc", "conn" + invocation.request().connection().id())
                .addCount("connectionId", invocation.request().connection().id())
                .add("active", true)
                // A double, so that the shell prints it as a plain number that can be typed back.
                .add("opid", (double) invocation.id())
                .add("lsid", invocation.arguments().document("lsid"))
                .add("secs_running", TimeUnit.MILLISECONDS.toSeconds(millis))
                .add("microsecs_running", TimeUnit.MILLISECONDS.toMicros(millis))
                .add(
                        "effectiveUsers",
                        Optional.ofNullable(invocation.caller().user())
                                .map(user -> AccessDocuments.show("user", List.of(user.name())))
                                .orElse(null))
                .add("op", kind)
                .add(
                        "ns",
                        invocation.database() + "."
                                + (collection instanceof BsonString given ? given.getValue() : "$cmd"))
                .add("command", withValues ? command : Shapes.ofCommand(command))
                .build();
    }
}

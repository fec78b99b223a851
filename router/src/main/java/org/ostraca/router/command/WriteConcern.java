package org.ostraca.router.command;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonNumber;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Doc;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.value.Numbers;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.protocol.NodeRequest;
import org.ostraca.link.Done;
import org.ostraca.router.option.Arguments;
import org.ostraca.router.routing.Cluster;

/**
 * Waits for more replicas than the majority that every write has, and gives up on a group that cannot commit. As on
 * MongoDB, {@code wtimeout} does not limit the work itself, or the wait for a lock.
 */
record WriteConcern(Invocation invocation, BsonValue nodes, long timeoutMillis) {
    private static final BsonString MAJORITY = new BsonString("majority");

    /** A healthy group can take this long to answer on a busy machine. */
    private static final long LEAST_TIMEOUT_MILLIS = 100;

    private static final long POLL_MILLIS = 2;
    private static final long LONGEST_POLL_MILLIS = 100;

    /** The command's reply, once its write concern is met, or with the reason why it is not. */
    static CompletableFuture<BsonDocument> apply(Invocation invocation, CompletableFuture<BsonDocument> work) {
        BsonDocument given = invocation.arguments().document("writeConcern");
        if (given == null) {
            return work;
        }
        long timeout = given.get("wtimeout") instanceof BsonNumber millis ? Arguments.toLong(millis) : 0;
        WriteConcern concern = new WriteConcern(
                invocation, given.get("w", MAJORITY), timeout <= 0 ? 0 : Math.max(timeout, LEAST_TIMEOUT_MILLIS));
        return concern.watch(work).thenCompose(reply -> Futures.attempt(concern::awaitReplicas)
                .handle((met, failure) -> failure == null
                        ? reply
                        : Doc.doc()
                                .addAll(reply)
                                .add("writeConcernError", describe(OstracaException.from(failure)))
                                .build()));
    }

    /** Drivers would take a shard's "not primary" to be about this router. */
    private static BsonDocument describe(OstracaException error) {
        return (GroupClient.isTransient(error) ? ErrorCode.WRITE_CONCERN_FAILED.error(error.getMessage()) : error)
                .toDocument();
    }

    /** While the work lasts, the groups that it needs must keep showing that they can commit. */
    private CompletableFuture<BsonDocument> watch(CompletableFuture<BsonDocument> work) {
        if (timeoutMillis == 0 || work.isDone()) {
            return work;
        }
        CompletableFuture<BsonDocument> reply = work.copy();
        Futures.repeat(() -> invocation
                        .env()
                        .completeOnTimeout(reply.handle((done, failure) -> false), true, timeoutMillis / 4)
                        .thenCompose(running -> running
                                ? inTime(confirmLeaders()).thenApply(confirmed -> true)
                                : completedFuture(false)))
                .exceptionally(failure -> {
                    if (OstracaException.from(failure).is(ErrorCode.WRITE_CONCERN_FAILED)
                            && reply.completeExceptionally(stalled())) {
                        invocation.deadline().kill();
                    }
                    return null;
                });
        return reply;
    }

    private CompletableFuture<?> confirmLeaders() {
        return groups().thenCompose(groups ->
                Futures.all(groups.stream().map(this::leadersPosition).toList()));
    }

    /** Nothing is known of the write's result, so the whole command fails. */
    private OstracaException stalled() {
        OstracaException error =
                timedOut("No majority could be reached within wtimeout, so the write may or may not have happened");
        error = error.with("writeConcernError", error.toDocument());
        return invocation.command().name().equals("commitTransaction")
                ? error.with("errorLabels", Doc.strings(List.of("UnknownTransactionCommitResult")))
                : error;
    }

    private CompletableFuture<?> awaitReplicas() {
        if (nodes.equals(MAJORITY)) {
            return completedFuture(Done.DONE);
        }
        if (!Numbers.isNumber(nodes)) {
            throw ErrorCode.UNKNOWN_REPL_WRITE_CONCERN.error(
                    "The write is on a majority, but there are no tagged write concerns: use a number or \"majority\"");
        }
        long wanted = Arguments.toLong(nodes);
        if (wanted <= 1) {
            return completedFuture(Done.DONE);
        }
        CompletableFuture<Void> over = new CompletableFuture<>();
        CompletableFuture<?> reached = groups().thenCompose(groups -> Futures.all(
                groups.stream().map(group -> awaitCopies(group, wanted, over)).toList()));
        return invocation.deadline().bound(inTime(reached)).whenComplete((met, failure) -> over.complete(null));
    }

    private CompletableFuture<Void> awaitCopies(ReplicaGroup group, long wanted, CompletableFuture<Void> over) {
        int replicas = group.nodes().size();
        if (wanted > replicas) {
            throw ErrorCode.UNSATISFIABLE_WRITE_CONCERN.error("The write is on a majority, but w is " + wanted
                    + " and '" + group.name() + "' has " + replicas + " replicas: use \"majority\"");
        }
        if (wanted <= replicas / 2 + 1) {
            return completedFuture(null);
        }
        return leadersPosition(group).thenCompose(leader -> {
            Set<String> holders = ConcurrentHashMap.newKeySet();
            Deadline waiting = new Deadline(invocation.env(), 0);
            return Futures.repeat(() -> countCopies(group.name(), leader.index(), holders)
                    .thenCompose(counted -> holders.size() >= wanted || over.isDone()
                            ? completedFuture(false)
                            : invocation
                                    .env()
                                    .delay(Math.min(LONGEST_POLL_MILLIS, POLL_MILLIS + waiting.elapsedMillis() / 4))
                                    .thenApply(later -> true)));
        });
    }

    /** Adds the nodes that have come so far. It goes by the newest topology, since a lost replica is made anew elsewhere. */
    private CompletableFuture<?> countCopies(String group, long index, Set<String> holders) {
        Cluster cluster = invocation.cluster();
        return cluster.topology()
                .thenCompose(topology -> Futures.all(topology.group(group).nodes().stream()
                        .filter(node -> !holders.contains(node.id()))
                        .map(node -> invocation
                                .env()
                                .completeOnTimeout(
                                        cluster.askNode(node.linkAddress(), group, new NodeRequest.ReadApplied(false))
                                                .handle((applied, failure) -> failure == null
                                                        && applied.index() >= index
                                                        && holders.add(node.id())),
                                        false,
                                        LONGEST_POLL_MILLIS))
                        .toList()));
    }

    private CompletableFuture<NodeRequest.Applied> leadersPosition(ReplicaGroup group) {
        return invocation.cluster().ask(group.name(), new NodeRequest.ReadApplied(true));
    }

    /** The shards that the command has asked. A change of definitions may reach any, and the catalog. */
    private CompletableFuture<List<ReplicaGroup>> groups() {
        Set<String> asked = invocation.cost().shards();
        return invocation.cluster().client().knownTopology().thenApply(topology -> Stream.concat(
                        Stream.of(topology.catalog()), topology.shards().stream())
                .filter(group -> asked.isEmpty() || asked.contains(group.name()))
                .toList());
    }

    private CompletableFuture<?> inTime(CompletableFuture<?> wait) {
        return timeoutMillis == 0
                ? wait
                : invocation
                        .env()
                        .within(
                                timeoutMillis,
                                wait,
                                () -> timedOut(
                                        "The write is on a majority, but not on as many replicas as w asks for within wtimeout"));
    }

    private static OstracaException timedOut(String message) {
        return ErrorCode.WRITE_CONCERN_FAILED
                .error(message)
                .with("errInfo", new BsonDocument("wtimeout", BsonBoolean.TRUE));
    }
}

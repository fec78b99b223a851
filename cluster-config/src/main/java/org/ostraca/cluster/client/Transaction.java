package org.ostraca.cluster.client;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.placement.BucketMap;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.ShardRequest;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;

/**
 * The driving side of a transaction: a router's for a client or an ordered batch, or a shard's for a write that reaches other shards. It
 * holds nothing durable. The first shard to take a write decides; the others prepare, and ask it if they hear no more.
 */
public final class Transaction {
    /** How long a client's transaction may stay open. */
    public static final Duration LIFE = Duration.ofSeconds(60);

    private final ClusterClient cluster;
    private final TransactionId id;
    private final long at;
    private final boolean own;
    private final Creations creations;

    /** The shards that were sent a write, in order, each with its leader's term or zero if it has not answered. */
    private final Map<String, Long> terms = new LinkedHashMap<>();

    /** Completed when the shard has answered the latest write that could not name a term. */
    private final Map<String, CompletableFuture<Void>> firstWrites = new HashMap<>();

    private final CompletableFuture<State> outcome = new CompletableFuture<>();

    private State state = State.OPEN;
    private int steps;
    private @Nullable Home home;
    private @Nullable String decisionShard;
    private long commitTime;

    public enum State {
        OPEN,
        COMMITTING,
        COMMITTED,
        ABORTED
    }

    /**
     * What a write did.
     *
     * @param refused the statements that ran on their shard and then failed on another, so the transaction must abort
     * @param entangled the statements that share a guard with another one
     * @param followed whether any statement had more to write than its document
     */
    public record Written(
            List<Result> results,
            NavigableMap<Integer, Result> refused,
            Set<Integer> entangled,
            boolean followed,
            @Nullable Effort effort) {}

    /** The shard whose leader drives a transaction, and which it reaches without the link. */
    public interface Home {
        String name();

        <R extends Record> CompletableFuture<R> handle(ShardRequest<R> request);
    }

    private record Destination(String shard, long collection, long version) {}

    public Transaction(ClusterClient cluster, TransactionId id, long at, boolean own) {
        this.cluster = cluster;
        this.id = id;
        this.at = at;
        this.own = own;
        creations = new Creations(cluster, id);
    }

    /** For statements of an ordered command, which need no common snapshot. */
    public static Transaction ofBatch(ClusterClient cluster) {
        return new Transaction(cluster, new TransactionId(cluster.env().newUuid(), 0), 0, true);
    }

    /** For a write of a shard's own, whose leader has begun the transaction. */
    public static Transaction begunAt(Home home, ClusterClient cluster, TransactionRequest.Ref begun) {
        Transaction transaction = new Transaction(cluster, begun.id(), begun.at(), true);
        transaction.home = home;
        transaction.terms.put(home.name(), begun.term());
        return transaction;
    }

    private <R extends Record> CompletableFuture<R> ask(String shard, ShardRequest<R> request) {
        Home near = home;
        return near == null || !near.name().equals(shard)
                ? cluster.ask(shard, request)
                : Futures.attempt(() -> near.handle(request))
                        .exceptionallyCompose(
                                failure -> OstracaException.from(failure).is(ErrorCode.NOT_WRITABLE_PRIMARY)
                                        ? cluster.ask(shard, request)
                                        : failedFuture(failure));
    }

    public static OstracaException aborted(String why) {
        return ErrorCode.NO_SUCH_TRANSACTION.error("The transaction was aborted: " + why);
    }

    /** Whether running the transaction anew may succeed. */
    public static boolean isTransient(OstracaException error) {
        return error.is(ErrorCode.WRITE_CONFLICT)
                || error.is(ErrorCode.NO_SUCH_TRANSACTION)
                || error.is(ErrorCode.SNAPSHOT_TOO_OLD)
                || GroupClient.isTransient(error);
    }

    public TransactionId id() {
        return id;
    }

    public long at() {
        return at;
    }

    public Creations creations() {
        return creations;
    }

    /** Those that were sent a write. */
    public synchronized List<String> shards() {
        return List.copyOf(terms.keySet());
    }

    public synchronized State state() {
        return state;
    }

    /** Tells the listener, which must only count, once it has committed or aborted. */
    public void onEnd(Consumer<State> listener) {
        outcome.thenAccept(listener);
    }

    public synchronized @Nullable String decisionShard() {
        return decisionShard;
    }

    /** Zero until it has committed, and if it wrote nothing. */
    public synchronized long commitTime() {
        return commitTime;
    }

    public synchronized TransactionRequest.Ref refFor(String shard) {
        return new TransactionRequest.Ref(id, at, terms.getOrDefault(shard, 0L), ++steps, own, own && at == 0);
    }

    /** Runs the statements on their shard, and then all that follows from them on others. */
    public CompletableFuture<Written> write(String shard, WriteRequest.Write request, BucketMap buckets) {
        return send(shard, request).thenCompose(reply -> {
            Written written = new Written(
                    reply.results(),
                    new TreeMap<>(),
                    entangled(reply.followUps()),
                    !reply.followUps().isEmpty(),
                    reply.effort());
            if (reply.spoiled()) {
                Result last = reply.results().get(reply.results().size() - 1);
                written.refused.put(last.id(), last);
                written.entangled.add(last.id());
            }
            return follow(reply.followUps(), request, buckets, written);
        });
    }

    private CompletableFuture<WriteRequest.Results> send(String shard, WriteRequest.Write request) {
        CompletableFuture<Void> answered = new CompletableFuture<>();
        synchronized (this) {
            if (state != State.OPEN) {
                return failedFuture(aborted("it ended during this write"));
            }
            terms.putIfAbsent(shard, 0L);
            if (terms.getOrDefault(shard, 0L) == 0) {
                // Without a term, a second write would begin anew on a shard that has lost the first.
                CompletableFuture<Void> first = firstWrites.get(shard);
                if (first != null && !first.isDone()) {
                    return first.thenCompose(termKnown -> send(shard, request));
                }
                firstWrites.put(shard, answered);
            }
        }
        return ask(shard, request.in(refFor(shard)))
                .thenApply(reply -> {
                    synchronized (this) {
                        terms.put(shard, reply.term());
                        decisionShard = requireNonNullElse(decisionShard, shard);
                    }
                    return reply;
                })
                .whenComplete((reply, failure) -> {
                    answered.complete(null);
                    // A write that outlasted its time limit may have reached the shard after the abort did.
                    if (state() == State.ABORTED) {
                        tell(List.of(shard), 0);
                    }
                });
    }

    private CompletableFuture<Written> follow(
            List<WriteRequest.FollowUp> due, WriteRequest.Write cause, BucketMap buckets, Written written) {
        if (due.isEmpty() || !written.refused.isEmpty()) {
            return completedFuture(written);
        }
        return ownersOf(due, cause, buckets)
                .exceptionallyCompose(this::halfDone)
                .thenCompose(owners -> follow(due, cause, buckets, owners, written));
    }

    /** A change of a ranged key is rare, so the catalog is asked where the document goes. */
    private CompletableFuture<Function<Token, String>> ownersOf(
            List<WriteRequest.FollowUp> due, WriteRequest.Write cause, BucketMap buckets) {
        Namespace ranged = due.stream()
                .map(WriteRequest.FollowUp::ranged)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
        if (ranged == null) {
            return completedFuture(buckets::owner);
        }
        return cluster.lookup(ranged, null).thenApply(listing -> {
            CollectionDefinition collection = listing.collections().stream()
                    .filter(found -> found.id() == cause.collection())
                    .findFirst()
                    .orElseThrow(() -> ErrorCode.STALE_CONFIG.error(ranged + " was replaced"));
            return token -> listing.topology().owner(collection, token);
        });
    }

    private CompletableFuture<Written> follow(
            List<WriteRequest.FollowUp> due,
            WriteRequest.Write cause,
            BucketMap buckets,
            Function<Token, String> owners,
            Written written) {
        List<CompletableFuture<WriteRequest.Results>> replies = new ArrayList<>();
        due.stream()
                .collect(Collectors.groupingBy(
                        next -> new Destination(
                                owners.apply(next.token()), next.collectionOr(cause), next.versionOr(cause)),
                        Collectors.mapping(WriteRequest.FollowUp::statement, Collectors.toList())))
                .forEach((to, statements) -> replies.add(send(
                        to.shard,
                        new WriteRequest.Write(
                                to.collection, to.version, statements, false, true, cause.operation()))));
        return Futures.all(replies).exceptionallyCompose(this::halfDone).thenCompose(all -> {
            if (all.stream().mapToInt(reply -> reply.results().size()).sum() < due.size()) {
                // A shard stopped short of some, and nobody would send those again.
                return halfDone(ErrorCode.TEMPORARILY_UNAVAILABLE.error("A shard could not take all of it at once"))
                        .thenApply(never -> written);
            }
            all.stream()
                    .flatMap(reply -> reply.results().stream())
                    .filter(result -> result.error() != null)
                    .forEach(result -> written.refused.putIfAbsent(result.id(), result));
            return follow(
                    all.stream().flatMap(reply -> reply.followUps().stream()).toList(), cause, buckets, written);
        });
    }

    /** A refusal invites sending the statement again, which is wrong once its first part is done. */
    private <T> CompletableFuture<T> halfDone(Throwable failure) {
        OstracaException error = OstracaException.from(failure);
        if (!GroupClient.isRefusal(error)) {
            throw error;
        }
        // The buckets may have moved, and the next try must not go by the same map.
        return cluster.currentTopology().handle((current, unreachable) -> {
            throw ErrorCode.WRITE_CONFLICT.error(
                    "The collection was busy or changing during the write: " + error.getMessage());
        });
    }

    private static Set<Integer> entangled(List<WriteRequest.FollowUp> followUps) {
        Map<Token, Integer> firstUsers = new HashMap<>();
        Set<Integer> entangled = new HashSet<>();
        for (WriteRequest.FollowUp followUp : followUps) {
            Integer first = firstUsers.putIfAbsent(
                    followUp.token(), followUp.statement().id());
            if (first != null && first != followUp.statement().id()) {
                entangled.add(followUp.statement().id());
            }
        }
        return entangled;
    }

    /** Fails with NoSuchTransaction if it is sure that nothing was written, and may be called again after any failure. */
    public CompletableFuture<Void> commit() {
        State before;
        List<String> shards;
        synchronized (this) {
            before = state;
            state = before == State.OPEN ? State.COMMITTING : before;
            shards = decisionShard == null
                    ? List.of()
                    : Stream.concat(Stream.of(decisionShard), terms.keySet().stream())
                            .distinct()
                            .toList();
            if (before == State.COMMITTED || (before == State.OPEN && shards.isEmpty() && creations.isEmpty())) {
                end(State.COMMITTED, 0);
                return completedFuture(null);
            }
        }
        if (before == State.ABORTED) {
            return failedFuture(aborted("a statement failed, or it was asked to"));
        }

        if (shards.isEmpty()) {
            return beginCommit(shards).thenRun(() -> end(State.COMMITTED, 0));
        }
        if (before == State.COMMITTING) {
            cluster.env().reached(RarePath.COMMIT_ASKED_AGAIN);
            return cluster.ask(shards.get(0), new TransactionRequest.Resolve(id, true))
                    .thenCompose(time -> conclude(time.value(), time.value() == 0 ? shards : List.of()));
        }
        if (shards.size() == 1 && creations.isEmpty()) {
            return Futures.attempt(() -> decide(shards, List.of()));
        }
        return beginCommit(shards).thenCompose(begun -> prepare(shards)).thenCompose(times -> decide(shards, times));
    }

    private CompletableFuture<?> beginCommit(List<String> shards) {
        return creations.beginCommit(shards.isEmpty() ? null : shards.get(0)).whenComplete((begun, failure) -> {
            if (failure != null && OstracaException.from(failure).is(ErrorCode.WRITE_CONFLICT)) {
                conclude(0, shards);
            }
        });
    }

    private synchronized void end(State last, long time) {
        state = last;
        commitTime = time;
        outcome.complete(last);
    }

    private CompletableFuture<List<TransactionRequest.Time>> prepare(List<String> shards) {
        return Futures.all(shards.stream()
                        .skip(1)
                        .map(shard -> cluster.ask(shard, new TransactionRequest.Prepare(refFor(shard), shards.get(0))))
                        .toList())
                .exceptionally(failure -> {
                    conclude(0, shards);
                    throw aborted(OstracaException.from(failure).getMessage());
                });
    }

    private CompletableFuture<Void> decide(List<String> shards, List<TransactionRequest.Time> times) {
        List<String> prepared = IntStream.range(0, times.size())
                .filter(i -> times.get(i).value() != 0)
                .mapToObj(i -> shards.get(i + 1))
                .toList();
        long highest = Timestamps.max(times.stream().mapToLong(TransactionRequest.Time::value));
        return ask(
                        shards.get(0),
                        new TransactionRequest.Decide(refFor(shards.get(0)), highest, prepared, creations.created()))
                .thenCompose(time -> conclude(time.value(), prepared));
    }

    /** The shards need not have heard before the client does: whoever meets a prepared write waits for it. */
    private CompletableFuture<Void> conclude(long time, List<String> shards) {
        end(time == 0 ? State.ABORTED : State.COMMITTED, time);
        tell(shards, time);
        creations.settle();
        return time == 0
                ? failedFuture(aborted("it ran out of time, or a leader or a definition changed"))
                : completedFuture(null);
    }

    /** Aborts it unless a commit has begun. Completes when the shards that can be reached have let go of their locks. */
    public CompletableFuture<Void> abort() {
        List<String> shards;
        synchronized (this) {
            if (state != State.OPEN) {
                return completedFuture(null);
            }
            end(State.ABORTED, 0);
            shards = List.copyOf(terms.keySet());
        }
        return cluster.env()
                .completeOnTimeout(CompletableFuture.allOf(tell(shards, 0), creations.settle()), null, 1_000);
    }

    private CompletableFuture<Void> tell(List<String> shards, long time) {
        TransactionRequest.Finish finish =
                new TransactionRequest.Finish(List.of(new TransactionRequest.Ending(id, time)));
        return Futures.all(shards.stream().map(shard -> ask(shard, finish)).toList())
                .handle((told, failure) -> null);
    }
}

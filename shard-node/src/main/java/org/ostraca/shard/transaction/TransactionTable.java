package org.ostraca.shard.transaction;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.MemoryContext;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.placement.Slice;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;

/** The open and prepared transactions of one leadership, and their locks. */
public final class TransactionTable {
    /** A transaction of Ostraca's own takes milliseconds, so one this old has lost its driver. */
    private static final long OWN_LIFE_SECONDS = 10;

    /** After this, a request that waits for a prepared transaction goes back to its router, which keeps its time. */
    private static final long LONGEST_WAIT_MILLIS = 1_000;

    /** How long plain writes leave a key alone for the next try of a transaction that they have overtaken. */
    private static final long RESERVED_MILLIS = 250;

    private static final int REMEMBERED_COMMITS = 1_000;

    /** An operation that waits tries again within this time. */
    private static final long BLOCKED_NANOS = TimeUnit.MILLISECONDS.toNanos(1_500);

    final TransactionMemory memory;
    private final Env env;
    private final long term;
    private final Map<UUID, LocalTransaction> open = new ConcurrentHashMap<>();

    /** A transaction leaves this only when its end is applied, so a reader who misses it here sees its writes. */
    private final Map<TransactionId, InDoubt> prepared = new ConcurrentHashMap<>();

    private final Map<ByteBuffer, LocalTransaction> locks = new HashMap<>();

    /** Collections whose definition waits to change. */
    private final Set<Long> barred = new HashSet<>();

    /** Each is completed, and leaves this map, when a transaction commits the key or the time is up. */
    private final Map<ByteBuffer, CompletableFuture<Void>> reservations = new ConcurrentHashMap<>();

    /** The times of the latest commits, which tell a transaction's versions from those of plain writes. */
    private final NavigableSet<Long> commitTimes = new TreeSet<>(Timestamps.ORDER);

    private long changesMade;
    private long operation;

    /** A prepared transaction, with the logical shards that it writes in each collection. */
    public record InDoubt(
            LocalTransaction transaction,
            LocalTransaction.Prepared record,
            Map<Long, Set<Token>> tokens,
            Deadline age,
            AtomicBoolean decided) {}

    public TransactionTable(Env env, long term, MemoryContext memory) {
        this.env = env;
        this.memory = new TransactionMemory(memory);
        this.term = term;
    }

    public long term() {
        return term;
    }

    /** The transaction that a write belongs to. It begins with its first write, and ends the session's older one. */
    public LocalTransaction join(TransactionRequest.Ref ref, long collection) {
        if (barred.contains(collection)) {
            throw LocalCollection.fenced();
        }
        LocalTransaction transaction = ref.term() == 0 ? begin(ref) : require(ref);
        transaction.collections.add(collection);
        transaction.beginStep(ref.step());
        return transaction;
    }

    public LocalTransaction begin(TransactionRequest.Ref ref) {
        LocalTransaction current = open.get(ref.id().session());
        if (current != null) {
            long number = current.ref().id().txnNumber();
            if (number == ref.id().txnNumber()) {
                return current;
            }
            if (number > ref.id().txnNumber()) {
                throw ErrorCode.TRANSACTION_TOO_OLD.error("The session has gone on to txnNumber " + number);
            }
            end(current);
        }
        LocalTransaction transaction = new LocalTransaction(ref, this);
        open.put(ref.id().session(), transaction);
        return transaction;
    }

    long nextChange() {
        return ++changesMade;
    }

    /** The open transaction, on any thread. */
    public @Nullable LocalTransaction find(TransactionId id) {
        LocalTransaction transaction = open.get(id.session());
        return transaction != null && transaction.ref().id().equals(id) ? transaction : null;
    }

    /** The open transaction if this leader holds all that the driver has sent it, on any thread. */
    public @Nullable LocalTransaction findWhole(TransactionRequest.Ref ref) {
        return ref.term() == term ? find(ref.id()) : null;
    }

    public LocalTransaction require(TransactionRequest.Ref ref) {
        LocalTransaction transaction = findWhole(ref);
        if (transaction == null) {
            throw Transaction.aborted(
                    ref.term() == term
                            ? "it ran out of time, or a collection that it wrote was changed"
                            : "a shard's leader changed");
        }
        return transaction;
    }

    long nanoTime() {
        return env.nanoTime();
    }

    /** Names the client's command that the writer decides for from now on. */
    public void actFor(long command) {
        operation = command;
    }

    /** Takes the lock for a transaction. Without one, only makes sure that nobody holds it. */
    public void lock(byte[] key, @Nullable LocalTransaction taker) {
        if (taker == null && locks.isEmpty() && reservations.isEmpty()) {
            return;
        }
        ByteBuffer name = ByteBuffer.wrap(key);
        LocalTransaction holder = locks.get(name);
        // A client's transaction does not wait: it fails.
        if (holder != null
                && !holder.equals(taker)
                && (taker == null || taker.ref().own())
                && operation != 0) {
            holder.blocked.put(operation, env.nanoTime());
        }
        if (taker == null) {
            CompletableFuture<Void> awaited = holder != null ? holder.ended : reservations.get(name);
            if (awaited != null) {
                throw new Locked(awaited);
            }
        } else if (holder == null) {
            locks.put(name, taker);
            taker.locks.add(key);

        } else if (!holder.equals(taker)) {
            throw conflict();
        }
    }

    /**
     * The error for a key that was written after a transaction's snapshot. A steady stream of plain writes would
     * overtake every later try as well, so they are made to wait a moment.
     */
    public OstracaException overtaken(byte[] key, long writtenAt) {
        ByteBuffer name = ByteBuffer.wrap(key);
        CompletableFuture<Void> reservation = new CompletableFuture<>();
        if (!commitTimes.contains(writtenAt) && reservations.putIfAbsent(name, reservation) == null) {
            env.completeOnTimeout(reservation, null, RESERVED_MILLIS).thenRun(() -> reservations.remove(name));
        }
        return conflict();
    }

    /** A transaction has had its turn at these keys, so the plain writes have theirs. */
    public void committed(List<LocalTransaction.Change> changes, long time) {
        commitTimes.add(time);
        if (commitTimes.size() > REMEMBERED_COMMITS) {
            commitTimes.pollFirst();
        }
        for (LocalTransaction.Change change : changes) {
            CompletableFuture<Void> reservation = reservations.get(ByteBuffer.wrap(change.key()));
            if (reservation != null) {
                reservation.complete(null);
            }
        }
    }

    public static OstracaException conflict() {
        return ErrorCode.WRITE_CONFLICT.error(
                "Another write has changed or locked what this transaction writes: run it again");
    }

    /** Lets go of an open transaction, which has aborted or whose writes are decided. */
    public void end(LocalTransaction transaction) {
        open.remove(transaction.ref().id().session(), transaction);
        unlock(transaction);
        transaction.ended.complete(null);
    }

    private void unlock(LocalTransaction transaction) {
        memory.release(transaction);
        transaction.locks.forEach(key -> locks.remove(ByteBuffer.wrap(key), transaction));
    }

    public LocalTransaction.Prepared prepare(LocalTransaction transaction, long time, String decisionShard) {
        LocalTransaction.Prepared record = new LocalTransaction.Prepared(
                transaction.ref(),
                time,
                decisionShard,
                transaction.changes(),
                transaction.locks,
                transaction.retries());
        hold(transaction, record);
        open.remove(transaction.ref().id().session());
        return record;
    }

    /** Takes over a transaction that an earlier leader prepared. */
    public void restore(LocalTransaction.Prepared record) {
        env.reached(RarePath.PREPARED_RESTORED);
        LocalTransaction transaction = new LocalTransaction(record.ref(), this);
        record.changes().forEach(change -> changesMade = Math.max(changesMade, change.number()));
        record.locks().forEach(key -> lock(key, transaction));
        hold(transaction, record);
    }

    private void hold(LocalTransaction transaction, LocalTransaction.Prepared record) {
        Map<Long, Set<Token>> tokens = record.changes().stream()
                .map(LocalTransaction.Change::key)
                .collect(Collectors.groupingBy(
                        Keys::collectionOf, Collectors.mapping(Keys::tokenOf, Collectors.toSet())));
        prepared.put(
                record.ref().id(), new InDoubt(transaction, record, tokens, new Deadline(env, 0), new AtomicBoolean()));
    }

    /** The prepared transaction that will store retry records of this command, if there is one. */
    public @Nullable InDoubt preparedFor(TransactionId retry) {
        for (InDoubt doubt : prepared.values()) {
            if (!doubt.decided.get()
                    && doubt.record.retries().stream()
                            .anyMatch(record -> record.retry().equals(retry))) {
                return doubt;
            }
        }
        return null;
    }

    /** Whether a prepared transaction may yet commit in the logical shard, in any collection. */
    public boolean isInDoubt(Token token) {
        return !prepared.isEmpty()
                && prepared.values().stream()
                        .anyMatch(doubt -> !doubt.decided.get()
                                && doubt.tokens.values().stream().anyMatch(tokens -> tokens.contains(token)));
    }

    /** Makes a statement wait while another try of its command may be about to commit it. */
    public void checkNotPrepared(TransactionId retry) {
        InDoubt doubt = prepared.isEmpty() ? null : preparedFor(retry);
        if (doubt != null) {
            throw new Locked(doubt.transaction.ended);
        }
    }

    public @Nullable InDoubt inDoubt(TransactionId id) {
        return prepared.get(id);
    }

    public Collection<InDoubt> inDoubt() {
        return prepared.values();
    }

    /** Frees the locks of a prepared transaction. Returns false if its end was decided before. */
    public boolean decide(InDoubt doubt) {
        unlock(doubt.transaction);
        return doubt.decided.compareAndSet(false, true);
    }

    /** To be called, on any thread, once the end of a prepared transaction is applied. */
    public void applied(InDoubt doubt) {
        prepared.remove(doubt.record.ref().id());
        doubt.transaction.ended.complete(null);
    }

    /** Aborts the open transactions on a collection, and returns the prepared. While there are any, none may join. */
    public List<CompletableFuture<Void>> clear(long collection) {
        open.values().stream()
                .filter(transaction -> transaction.collections.contains(collection))
                .forEach(this::end);
        List<CompletableFuture<Void>> awaited = prepared.values().stream()
                .filter(doubt -> !doubt.decided.get() && doubt.tokens.containsKey(collection))
                .map(doubt -> doubt.transaction.ended)
                .toList();
        if (awaited.isEmpty()) {
            barred.remove(collection);
        } else {
            barred.add(collection);
        }
        return awaited;
    }

    /** Aborts the open transactions that wrote in the slice, and completes when the prepared ones have ended. */
    public CompletableFuture<Void> clear(Slice slice) {
        Predicate<List<LocalTransaction.Change>> touches = changes -> changes.stream()
                .anyMatch(change -> slice.contains(Keys.collectionOf(change.key()), Keys.tokenOf(change.key())));
        open.values().stream()
                .filter(transaction -> touches.test(transaction.changes()))
                .forEach(this::end);
        return settled(doubt -> touches.test(doubt.record.changes()));
    }

    /** Completes when those of the transactions prepared up to the time that write in the wanted place have ended. */
    public CompletableFuture<Void> settled(long upTo, long collection, Supplier<Predicate<Token>> wanted) {
        return prepared.isEmpty()
                ? completedFuture(null)
                : settled(doubt -> !Timestamps.isAfter(doubt.record.time(), upTo)
                        && doubt.tokens.containsKey(collection)
                        && doubt.tokens.get(collection).stream().anyMatch(wanted.get()));
    }

    public CompletableFuture<Void> settled(long upTo) {
        return settled(doubt -> !Timestamps.isAfter(doubt.record.time(), upTo));
    }

    private CompletableFuture<Void> settled(Predicate<InDoubt> relevant) {
        List<CompletableFuture<Void>> awaited = prepared.values().stream()
                .filter(relevant)
                .map(doubt -> doubt.transaction.ended)
                .toList();
        if (awaited.isEmpty()) {
            return completedFuture(null);
        }
        return env.completeOnTimeout(Futures.all(awaited).thenApply(all -> true), false, LONGEST_WAIT_MILLIS)
                .thenAccept(inTime -> {
                    if (!inTime) {
                        throw ErrorCode.TEMPORARILY_UNAVAILABLE.error(
                                "A prepared transaction is waiting for its decision");
                    }
                });
    }

    /** To be called by one thread, once a second. Returns the open transactions whose time is up. */
    public List<LocalTransaction> age() {
        all().forEach(transaction -> transaction.blocked.values().removeIf(at -> env.nanoTime() - at > BLOCKED_NANOS));
        List<LocalTransaction> expired = new ArrayList<>();
        for (LocalTransaction transaction : open.values()) {
            if (transaction.age() > (transaction.ref().own() ? OWN_LIFE_SECONDS : Transaction.LIFE.toSeconds())) {
                env.reached(RarePath.TRANSACTION_EXPIRED);
                expired.add(transaction);
            }
        }
        return expired;
    }

    /** No transaction here reads or commits before this time. */
    public long oldestTime() {
        return Timestamps.min(LongStream.concat(
                open.values().stream()
                        .mapToLong(transaction -> transaction.ref().at()),
                prepared.values().stream().mapToLong(doubt -> doubt.record.time() - 1)));
    }

    private Stream<LocalTransaction> all() {
        return Stream.concat(open.values().stream(), prepared.values().stream().map(InDoubt::transaction));
    }

    /** For any thread. The function names a collection that still exists. */
    public List<DiagnosisRequest.OpenTransaction> describe(
            String shard, Function<Long, @Nullable LocalCollection> collections) {
        return all().map(transaction -> new DiagnosisRequest.OpenTransaction(
                        shard,
                        transaction.ref().id(),
                        transaction.ref().own(),
                        prepared.containsKey(transaction.ref().id()),
                        TimeUnit.NANOSECONDS.toMicros(env.nanoTime() - transaction.beganNanos),
                        transaction.locks.size(),
                        transaction.collections.stream()
                                .flatMap(id -> Stream.ofNullable(collections.apply(id)))
                                .map(held -> held.definition().namespace())
                                .toList(),
                        List.copyOf(transaction.blocked.keySet())))
                .toList();
    }

    public ReadRequest.Transactions count() {
        return new ReadRequest.Transactions(open.size(), prepared.size());
    }

    /** Sends whoever waits to the next leader. */
    public void close(OstracaException notLeader) {
        memory.close();
        open.values().forEach(transaction -> transaction.ended.completeExceptionally(notLeader));
        prepared.values().forEach(doubt -> doubt.transaction.ended.completeExceptionally(notLeader));
    }
}

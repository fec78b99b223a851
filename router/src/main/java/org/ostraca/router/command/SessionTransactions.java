package org.ostraca.router.command;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.router.routing.Cluster;
import org.ostraca.router.security.Session;

/** The latest transaction of each session on this router. The shards abort those that a router forgets. */
public final class SessionTransactions {
    private static final long KEPT_MILLIS = TimeUnit.MINUTES.toMillis(30);

    /** Sessions with an open transaction. Of those whose transaction has ended, it forgets as many as it must. */
    private static final int MAX_SESSIONS = 10_000;

    private final Cluster cluster;
    private final LongAdder started = new LongAdder();
    private final LongAdder committed = new LongAdder();
    private final LongAdder aborted = new LongAdder();
    private final Map<UUID, Entry> latest = new ConcurrentHashMap<>();

    /** A transaction, and who began it. */
    public record Entry(Transaction transaction, Deadline age, Session session, Client client) {}

    public SessionTransactions(Cluster cluster) {
        this.cluster = cluster;
    }

    Transaction begin(TransactionId id, long at, Session session, Client client) {
        Entry before = latest.get(id.session());
        if (before != null && before.transaction.id().equals(id)) {
            throw ErrorCode.CONFLICTING_OPERATION_IN_PROGRESS.error(
                    "The session has already begun transaction " + id.txnNumber());
        }
        supersede(id);
        if (latest.size() >= MAX_SESSIONS) {
            makeRoom();
        }
        Transaction transaction = cluster.begin(id, at);
        latest.put(id.session(), new Entry(transaction, new Deadline(cluster.env(), 0), session, client));
        started.increment();
        transaction.onEnd(state -> (state == Transaction.State.COMMITTED ? committed : aborted).increment());
        return transaction;
    }

    /** A commit that is asked for again is answered by its decision shard, as it would be through another router. */
    private void makeRoom() {
        latest.values().removeIf(entry -> entry.transaction.state() != Transaction.State.OPEN);
        endIf(entry -> entry.age.elapsedMillis() > Transaction.LIFE.toMillis());
        if (latest.size() >= MAX_SESSIONS) {
            throw ErrorCode.TOO_MANY_LOGICAL_SESSIONS.error(
                    "The router has its limit of " + MAX_SESSIONS + " sessions with an open transaction");
        }
    }

    /** The session has gone on to this number, so an older transaction of it is abandoned. */
    void supersede(TransactionId id) {
        Entry entry = entry(id);
        if (entry != null && !entry.transaction.id().equals(id)) {
            latest.remove(id.session(), entry);
            entry.transaction.abort();
        }
    }

    private @Nullable Entry entry(TransactionId id) {
        Entry entry = latest.get(id.session());
        if (entry != null && entry.transaction.id().txnNumber() > id.txnNumber()) {
            throw ErrorCode.TRANSACTION_TOO_OLD.error("The session has gone on to transaction "
                    + entry.transaction.id().txnNumber());
        }
        return entry;
    }

    /** The transaction in whatever state, if it began on this router. */
    public @Nullable Transaction find(TransactionId id) {
        Entry entry = entry(id);
        if (entry == null || !entry.transaction.id().equals(id)) {
            return null;
        }
        if (entry.age.elapsedMillis() > Transaction.LIFE.toMillis()) {
            entry.transaction.abort();
        }
        return entry.transaction;
    }

    public Transaction open(TransactionId id) {
        Transaction transaction = find(id);
        if (transaction == null || transaction.state() == Transaction.State.ABORTED) {
            throw Transaction.aborted(
                    transaction == null
                            ? "this router does not know it"
                            : "a statement failed, it was asked to, or it ran out of time");
        }
        if (transaction.state() != Transaction.State.OPEN) {
            throw ErrorCode.TRANSACTION_COMMITTED.error("The transaction's commit has begun");
        }
        return transaction;
    }

    /** Those that have not begun to commit, the oldest first. One whose time is up is aborted here. */
    public List<Entry> listOpen() {
        latest.values().stream()
                .filter(entry -> entry.age.elapsedMillis() > Transaction.LIFE.toMillis())
                .forEach(entry -> entry.transaction.abort());
        return latest.values().stream()
                .filter(entry -> entry.transaction.state() == Transaction.State.OPEN)
                .sorted(Comparator.comparing(entry -> entry.transaction.at(), Timestamps.ORDER))
                .toList();
    }

    public record Totals(long started, long committed, long aborted) {}

    public Totals totals() {
        return new Totals(started.sum(), committed.sum(), aborted.sum());
    }

    public void endOfSessions(Predicate<UUID> ended) {
        endIf(entry -> ended.test(entry.transaction.id().session()));
    }

    public void forgetOld() {
        endIf(entry -> entry.age.elapsedMillis() > KEPT_MILLIS);
    }

    private void endIf(Predicate<Entry> over) {
        latest.forEach((session, entry) -> {
            if (over.test(entry) && latest.remove(session, entry)) {
                entry.transaction.abort();
            }
        });
    }
}

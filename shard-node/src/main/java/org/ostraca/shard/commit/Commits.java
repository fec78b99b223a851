package org.ostraca.shard.commit;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Records;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.client.Transaction;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.link.Done;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.shard.write.DocumentWriter;
import org.ostraca.shard.write.Draft;
import org.ostraca.shard.write.GuardWriter;
import org.ostraca.shard.write.RetryLog;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.LogPosition;
import org.ostraca.storage.versioned.VersionedStore;

/** Answers the steps of two-phase commit. */
public record Commits(ShardWriter writer, TransactionTable table) implements TransactionRequest.Handler {
    /** A commit, kept until every prepared shard has logged it too, and the catalog has confirmed what it created. */
    public record Decision(TransactionRequest.Ending ending, List<String> prepared, List<Namespace> created) {}

    /** Gives a new leader the locks of the transactions that were prepared before it. */
    public static void restore(VersionedStore store, TransactionTable table) {
        try (EngineCursor stored = store.scanPlain(new byte[] {Keys.PREPARED}, new byte[] {Keys.PREPARED + 1})) {
            while (stored.next()) {
                table.restore(Records.fromBytes(stored.value(), LocalTransaction.Prepared.class));
            }
        }
    }

    static byte[] key(byte kind, TransactionId id) {
        return Keys.numbered(kind, id.session(), id.txnNumber());
    }

    @Override
    public CompletableFuture<Done> finish(TransactionRequest.Finish request) {
        return Futures.all(request.endings().stream().map(this::finish).toList())
                .thenApply(all -> Done.DONE);
    }

    @Override
    public CompletableFuture<TransactionRequest.Time> prepare(TransactionRequest.Prepare request) {
        return writer.submit(draft -> new TransactionRequest.Time(prepare(draft, request)));
    }

    @Override
    public CompletableFuture<TransactionRequest.Time> decide(TransactionRequest.Decide request) {
        return writer.submit(draft -> new TransactionRequest.Time(decide(draft, request)));
    }

    @Override
    public CompletableFuture<TransactionRequest.Time> resolve(TransactionRequest.Resolve request) {
        return writer.submit(draft -> new TransactionRequest.Time(resolve(draft, request)));
    }

    private long prepare(Draft draft, TransactionRequest.Prepare request) {
        TransactionRequest.Ref ref = request.transaction();
        TransactionTable.InDoubt earlier = table.inDoubt(ref.id());
        if (earlier != null) {
            return earlier.record().time();
        }
        // A shard that has refused every write so far has never named its term.
        LocalTransaction transaction = ref.term() == 0 ? table.find(ref.id()) : table.require(ref);
        if (transaction == null) {
            return 0;
        }
        if (transaction.changes().isEmpty() && transaction.retries().isEmpty()) {
            table.end(transaction);
            return 0;
        }
        if (!areNew(draft, transaction.retries())) {
            table.end(transaction);
            throw Transaction.aborted("another try of its command came first");
        }
        LocalTransaction.Prepared record = table.prepare(transaction, draft.nextTimestamp(), request.decisionShard());
        draft.changes().putPlain(key(Keys.PREPARED, ref.id()), Records.toBytes(record));
        return record.time();
    }

    private long decide(Draft draft, TransactionRequest.Decide request) {
        TransactionRequest.Ref ref = request.transaction();
        LocalTransaction transaction = table.findWhole(ref);
        if (transaction == null) {
            return resolve(draft, new TransactionRequest.Resolve(ref.id(), true));
        }
        table.end(transaction);
        draft.observe(request.atLeast());
        long time = draft.nextTimestamp();
        List<RetryRecord> records = ref.own() ? transaction.retries() : List.of(RetryLog.commitRecord(ref.id(), time));
        if (!areNew(draft, records)) {
            return 0;
        }
        RetryLog.adopt(draft, records);
        apply(draft, ref, transaction.changes(), time);
        if (!request.prepared().isEmpty()) {
            noteCrossShard(draft, time);
        }
        if (!request.prepared().isEmpty() || !request.created().isEmpty()) {
            Decision decision =
                    new Decision(new TransactionRequest.Ending(ref.id(), time), request.prepared(), request.created());
            draft.changes().putPlain(key(Keys.DECISION, ref.id()), Records.toBytes(decision));
        }
        return time;
    }

    private boolean areNew(Draft draft, List<RetryRecord> records) {
        return records.stream()
                .allMatch(record -> RetryLog.isNew(draft, record) && table.preparedFor(record.retry()) == null);
    }

    private long resolve(Draft draft, TransactionRequest.Resolve request) {
        byte[] decision = draft.view().getPlain(key(Keys.DECISION, request.id()));
        if (decision != null) {
            return Records.fromBytes(decision, Decision.class).ending.commitTime();
        }
        LocalTransaction open = table.find(request.id());
        if (open != null) {
            table.end(open);
        }
        // A prepared shard or the catalog would have found the decision. A client may ask after it has gone.
        return request.forClient() ? RetryLog.commitTime(draft, request.id()) : 0;
    }

    CompletableFuture<Done> finish(TransactionRequest.Ending ending) {
        return writer.submit(draft -> {
                    LocalTransaction open = table.find(ending.id());
                    if (open != null) {
                        table.end(open);
                    }
                    TransactionTable.InDoubt doubt = table.inDoubt(ending.id());
                    if (doubt == null || !table.decide(doubt)) {
                        return Optional.<TransactionTable.InDoubt>empty();
                    }
                    draft.changes().deletePlain(key(Keys.PREPARED, ending.id()));
                    if (ending.commitTime() != 0) {
                        draft.observe(ending.commitTime());
                        noteCrossShard(draft, ending.commitTime());
                        RetryLog.adopt(draft, doubt.record().retries());
                        apply(draft, doubt.record().ref(), doubt.record().changes(), ending.commitTime());
                    }
                    return Optional.of(doubt);
                })
                .thenApply(finished -> {
                    finished.ifPresent(table::applied);
                    return Done.DONE;
                });
    }

    /** Reads that do not ask the leader tell by this whether they may have seen a part of a transaction. */
    private static void noteCrossShard(Draft draft, long time) {
        byte[] key = {Keys.CROSS_SHARD_COMMIT};
        byte[] last = draft.view().getPlain(key);
        if (last == null || Timestamps.isBefore(ByteBuffer.wrap(last).getLong(), time)) {
            draft.changes().putPlain(key, Keys.int64(time));
        }
    }

    /** No definition that the changes rest on can have changed: that aborts or waits for its transactions. */
    private static void apply(
            Draft draft, TransactionRequest.Ref ref, List<LocalTransaction.Change> changes, long time) {
        for (LocalTransaction.Change change : changes) {
            if (Keys.isDocument(change.key())) {
                new DocumentWriter(draft, requireNonNull(draft.collection(Keys.collectionOf(change.key()))))
                        .commit(change, time, ref);
            } else {
                GuardWriter.store(draft, change.key(), change.value(), time);
                draft.logForMoves(new LogPosition(time, change.order()));
            }
        }
        draft.transactions().committed(changes, time);
    }
}

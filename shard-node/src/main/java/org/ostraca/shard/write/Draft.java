package org.ostraca.shard.write;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.Records;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.WriterMemory;
import org.ostraca.base.time.HybridClock;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.TransactionId;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.Effort;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.ChangeNote;
import org.ostraca.shard.layout.Holding;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.shard.layout.LogRemnant;
import org.ostraca.shard.layout.Naming;
import org.ostraca.shard.layout.Ownership;
import org.ostraca.shard.layout.UsageCounts;
import org.ostraca.shard.scan.DocumentScan;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.storage.versioned.ChangeLog;
import org.ostraca.storage.versioned.LogPosition;
import org.ostraca.storage.versioned.Mutations;
import org.ostraca.storage.versioned.PendingView;
import org.ostraca.storage.versioned.RecentWrites;
import org.ostraca.storage.versioned.StoreView;
import org.ostraca.storage.versioned.VersionedStore;

/** The shard as it will be once all that has been decided is applied. Only the writer's thread touches it. */
public final class Draft {
    /** A transaction that looks ahead searches the batches in flight, and copies its part. */
    private static final int MAX_LOOK_AHEAD_BYTES = 256 * 1024;

    private final HybridClock clock;
    private final AppliedState applied;
    private final VersionedStore store;
    private final TransactionTable transactions;
    private final WriterMemory memory;

    /** The open batch, then those in flight. */
    private final Deque<Mutations> newestFirst = new ArrayDeque<>(List.of(new Mutations()));

    private final PendingView view;
    private final Map<Long, LocalCollection> collections = new HashMap<>();
    private final Map<Long, Counts> counts = new HashMap<>();
    private final Map<Long, LogicalSizes> logicalSizes = new HashMap<>();
    private final Set<Long> recounted = new HashSet<>();
    private final Map<UUID, RetryLog.Session> recentSessions = new LinkedHashMap<>(16, 0.75f, true);
    private final RecentWrites recentWrites;
    private Ownership ownership;
    private Effort effort = Effort.NONE;
    private long lastLogged;
    private long units;

    /** The whole log must be applied. */
    public Draft(
            VersionedStore store,
            AppliedState applied,
            TransactionTable transactions,
            HybridClock clock,
            WriterMemory memory) {
        this.memory = memory;
        this.store = store;
        this.transactions = transactions;
        this.clock = clock;
        this.applied = applied;
        view = store.withPending(newestFirst);
        recentWrites = new RecentWrites(store.time());
        applied.collections().forEach(collection -> collections.put(collection.id(), collection));
        ownership = applied.ownership();
    }

    public Env env() {
        return clock.env();
    }

    WriterMemory memory() {
        return memory;
    }

    public PendingView view() {
        return view;
    }

    /** What a transaction sees, or without one {@link #view()}. */
    StoreView viewOf(@Nullable LocalTransaction transaction) {
        return transaction == null
                ? view
                : transaction.over(view.remembering(store.at(transaction.ref().at())));
    }

    public TransactionTable transactions() {
        return transactions;
    }

    /** The transaction in which to write to the collection, if the request names one. */
    @Nullable
    LocalTransaction join(TransactionRequest.@Nullable Ref ref, LocalCollection collection) {
        if (ref == null) {
            return null;
        }
        if (collection.definition().kind().keepsInsertionOrder()) {
            throw ErrorCode.OPERATION_NOT_SUPPORTED_IN_TRANSACTION.error(
                    "A transaction cannot write to a capped collection");
        }
        Holding holding = collection.holding();
        if (Timestamps.isBefore(
                ref.at(),
                Timestamps.max(store.horizon(), Timestamps.max(holding.readableFrom(), holding.indexesFrom())))) {
            throw ErrorCode.SNAPSHOT_TOO_OLD.error(
                    holding.definition().namespace() + " was changed after the transaction began: run it again");
        }
        return transactions.join(ref, collection.id());
    }

    /**
     * Begins a transaction of the shard's own whose snapshot is all that has been decided in a logical shard. Empty if it must
     * wait for its snapshot like any other.
     */
    Optional<LocalTransaction> beginAhead(TransactionId id, Token token) {
        long bytes = 0;
        for (Mutations batch : newestFirst) {
            bytes += batch.bytes();
        }
        if (bytes > MAX_LOOK_AHEAD_BYTES
                || transactions.isInDoubt(token)
                || view.anyPending(key -> key[0] == Keys.OWNERSHIP || key[0] == Keys.DEFINITION)) {
            return Optional.empty();
        }
        byte[] wanted = token.toBytes();

        LocalTransaction transaction = transactions.begin(
                new TransactionRequest.Ref(id, nextTimestamp(), transactions.term(), 0, true, false));
        transaction.lookAhead(token);
        Set<Long> written = new HashSet<>();
        view.forEachPending(key -> Keys.mayBelongTo(key, wanted), (key, value) -> {
            transaction.seeInFlight(key, value);
            written.add(Keys.collectionOf(key));
        });
        // Those writes may have made an index multikey. The top bit is a wildcard index's flag, and no field.
        for (long collection : written) {
            tally(collection)
                    .indexes()
                    .forEach(index -> transaction.markMultikey(index.index(), index.multikeyFields() & Long.MAX_VALUE));
        }
        return Optional.of(transaction);
    }

    /** Makes sure that the key may be written: by a transaction only if nobody has written it since its snapshot. */
    void claim(byte[] key, @Nullable LocalTransaction transaction) {
        transactions.lock(key, transaction);
        if (transaction != null) {
            long writtenAt = view.timestamp(key);
            if (Timestamps.isAfter(writtenAt, transaction.ref().at())) {
                throw transactions.overtaken(key, writtenAt);
            }
        }
    }

    void noteWrite(byte[] documentKey) {
        recentWrites.add(documentKey, clock.latest());
    }

    /** Whether a batch that may not be applied yet changes a document or a guard of these tokens, or what they belong to. */
    boolean isChanging(long collection, Predicate<Token> wanted) {
        byte[] definition = Keys.definition(collection);
        return view.anyPending(key -> key[0] == Keys.OWNERSHIP
                || Arrays.equals(key, definition)
                || (Keys.hasToken(key, collection) && wanted.test(Keys.tokenOf(key))));
    }

    /** True only if the document is still as a snapshot at this time has it. */
    public boolean isUnchanged(byte[] documentKey, long snapshot) {
        return recentWrites.isUnchanged(documentKey, snapshot);
    }

    /** What the sessions that wrote last have stored, least recent first. {@link RetryLog} keeps it. */
    Map<UUID, RetryLog.Session> recentSessions() {
        return recentSessions;
    }

    /** The open batch. */
    public Mutations changes() {
        return newestFirst.getFirst();
    }

    public long nextTimestamp() {
        return clock.next();
    }

    /** Puts the document that was just written into the change log. */
    void log(LogPosition position, ChangeNote note) {
        changes().logLastWrite(position, note.toBytes());
        lastLogged = position.timestamp();
    }

    /** Logs a write that change streams skip, but that a move must follow. */
    public void logForMoves(LogPosition position) {
        changes().logLastWrite(position, ChangeNote.PLAIN.toBytes());
    }

    void charge(long more) {
        units += more;
    }

    /** Finding the document at the first try is part of the price of changing it. */
    void chargeSearch(DocumentScan search) {
        charge(search.documentsExamined() > 1 ? search.units() : 0);
        effort = effort.plus(search.effort());
    }

    /** That of the searches since the last call, or null if there were none. */
    @Nullable
    Effort takeEffort() {
        Effort taken = effort;
        effort = Effort.NONE;
        return taken.isNone() ? null : taken;
    }

    /** Null unless the collection limits them. */
    @Nullable
    LogicalSizes logicalSizes(LocalCollection collection) {
        return collection.definition().quota().maxLogicalShardBytes() == 0
                ? null
                : logicalSizes.computeIfAbsent(collection.id(), id -> new LogicalSizes(view, collection));
    }

    /** Stamps a result with what the work cost, and with the time of its last change if it made any. */
    @Nullable
    Result stamped(Supplier<@Nullable Result> work) {
        lastLogged = 0;
        units = 0;
        Result result = work.get();
        return result == null ? null : result.at(lastLogged).costing(units);
    }

    public void observe(long timestamp) {
        clock.observe(timestamp);
    }

    public @Nullable LocalCollection collection(long id) {
        return collections.get(id);
    }

    /** The collection, if it is as the router believes and takes writes. */
    LocalCollection writable(long id, long version) {
        LocalCollection collection = LocalCollection.current(collections.get(id), version);
        if (!collection.phase().servesWrites()) {
            throw LocalCollection.fenced();
        }
        return collection;
    }

    public void hold(Holding holding) {
        LocalCollection collection = new LocalCollection(holding);
        LocalCollection old = collections.put(collection.id(), collection);
        if (old == null || old.definition().version() != holding.definition().version()) {
            logicalSizes.remove(collection.id());
            changes().deletePlain(Keys.backfilled(collection.id()));
        }
        changes().putPlain(Keys.definition(collection.id()), Records.toBytes(holding));
        Naming naming = Naming.of(holding.definition());
        if (old == null || !Naming.of(old.definition()).equals(naming)) {
            changes().putPlain(Keys.naming(collection.id(), nextTimestamp()), Records.toBytes(naming));
        }
        for (LocalIndex index : old == null ? List.<LocalIndex>of() : old.indexes()) {
            if (!collection.hasIndex(index.id())) {
                changes().deleteRange(index.prefix(), Keys.afterPrefix(index.prefix()));
                if (requireNonNull(old).guards().covers(index.id())) {
                    byte[] guards = Keys.guards(collection.id(), index.id());
                    changes().deleteRange(guards, Keys.afterPrefix(guards));
                }
                recount(collection.id()).dropIndex(index.id());
            }
        }
    }

    /** Deletes a collection for good. */
    public void purge(long id) {
        long now = nextTimestamp();
        LocalCollection held = collections.remove(id);
        if (held != null) {
            LogRemnant remnant = new LogRemnant(
                    held.definition().lineage(), LogRemnant.Stage.KEPT, new ChangeLog.Period(0, now), List.of());
            changes().putPlain(Keys.remnant(id), Records.toBytes(remnant));
        }
        counts.remove(id);
        logicalSizes.remove(id);
        changes().deletePlain(Keys.mirrored(id));
        changes().deletePlain(Keys.backfilled(id));
        recounted.remove(id);
        changes().deletePlain(Keys.definition(id));
        changes().deletePlain(Keys.tally(id));
        changes().putPlain(Keys.gone(id), Keys.int64(now));
        changes().deleteRange(Keys.data(id), Keys.afterPrefix(Keys.data(id)));
    }

    public List<LocalCollection> collections() {
        return List.copyOf(collections.values());
    }

    public long horizon() {
        return store.horizon();
    }

    public Ownership ownership() {
        return ownership;
    }

    public void own(Ownership newer) {
        ownership = newer;
        changes().putPlain(new byte[] {Keys.OWNERSHIP}, Records.toBytes(newer));
    }

    Tally tally(long collection) {
        Counts changed = counts.get(collection);
        return changed == null ? applied.tally(collection) : changed.toTally();
    }

    void checkRoom() {
        applied.checkRoom();
    }

    UsageCounts usage(long collection) {
        return applied.usage(collection);
    }

    /** The counts to change. They are stored with the open batch. */
    Counts recount(long collection) {
        recounted.add(collection);
        return counts.computeIfAbsent(collection, id -> new Counts(applied.tally(id)));
    }

    /** Counts entries that an index gains. */
    public void addToIndex(long collection, long index, long bytes, long multikeyFields) {
        recount(collection).addToIndex(index, bytes, multikeyFields);
    }

    Mutations seal() {
        Mutations sealed = changes();
        recounted.forEach(id -> sealed.putPlain(Keys.tally(id), Records.toBytes(tally(id))));
        recounted.clear();
        newestFirst.addFirst(new Mutations());
        return sealed;
    }

    /** The oldest batch in flight is in the store now. */
    void forgetOldest() {
        newestFirst.removeLast();
        view.forgetStored();
    }
}

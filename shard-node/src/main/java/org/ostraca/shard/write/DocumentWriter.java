package org.ostraca.shard.write;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.BsonLimits;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.guard.Guards;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.RequestUnits;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.index.IndexSpec;
import org.ostraca.shard.layout.ChangeNote;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.shard.layout.MeasurementKeys;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.shard.transaction.TransactionTable;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.LogPosition;
import org.ostraca.storage.versioned.Mutations;
import org.ostraca.storage.versioned.PendingView;
import org.ostraca.storage.versioned.StoreView;

/**
 * Writes a document together with its index entries and counts: into the open batch, or into a transaction. A call that
 * throws has written nothing.
 */
public final class DocumentWriter {
    /** A document with the index entries that one write changes. With its retry record, it fits a log entry. */
    private static final int MAX_WRITE_BYTES = 20 * 1024 * 1024;

    /** What a log entry spends on an index entry besides its key. */
    private static final int ENTRY_OVERHEAD_BYTES = 22;

    /** Bounds the log entry when a large document displaces many small ones. Later inserts remove the rest. */
    private static final int MAX_EVICTION_BYTES = 4 * 1024 * 1024;

    private final Draft draft;
    private final LocalCollection collection;
    private final @Nullable LocalTransaction transaction;
    private final int statement;

    /** The write reaches other shards, so it must be run again in a transaction. */
    static final class NeedsTransaction extends RuntimeException {
        private static final long serialVersionUID = 1;

        NeedsTransaction() {
            super(null, null, false, false);
        }
    }

    /** One version taking the place of another. Null is no document. */
    private record Write(
            byte[] key,
            @Nullable RawDocument before,
            @Nullable RawDocument after) {
        RawDocument latest() {
            return requireNonNull(after != null ? after : before);
        }

        long growth() {
            return (after == null ? 0L : after.byteLength()) - (before == null ? 0L : before.byteLength());
        }
    }

    public DocumentWriter(Draft draft, LocalCollection collection) {
        this(draft, collection, null, 0);
    }

    DocumentWriter(Draft draft, LocalCollection collection, @Nullable LocalTransaction transaction, int statement) {
        this.draft = draft;
        this.collection = collection;
        this.transaction = transaction;
        this.statement = statement;
    }

    /** A measurement gets a key that no other has had. */
    public byte[] keyOf(RawDocument document) {
        Token token = collection.definition().placement().tokenOf(document);
        MeasurementKeys measurements = collection.measurements();
        return measurements != null
                ? measurements.of(token, document, draft.nextTimestamp())
                : collection.documentKey(collection.locator(token, LocalCollection.idOf(document)));
    }

    /** Inserts a document whose {@link #keyOf} is given. */
    void insert(byte[] key, RawDocument document) {
        if (collection.measurements() != null) {
            draft.transactions().lock(key, transaction);
            write(new Write(key, null, document), true, ChangeNote.PLAIN);
            return;
        }
        if (collection.definition().kind() instanceof CollectionKind.Capped cap) {
            write(new Write(collection.cappedKey(draft.nextTimestamp()), null, document), true, ChangeNote.PLAIN);
            evictOldest(cap, true);
            return;
        }
        draft.claim(key, transaction);
        PendingView.Slot slot = transaction == null
                ? draft.view().slot(key)
                : new PendingView.Slot(draft.viewOf(transaction).get(key), false);
        if (slot.value() != null) {
            throw duplicate(collection.idIndex(), new BsonDocument("_id", LocalCollection.idOf(document)));
        }
        write(new Write(key, null, document), slot.fresh(), ChangeNote.PLAIN);
    }

    public void evictOldest(CollectionKind.Capped cap, boolean logged) {
        long maxDocuments = cap.maxDocuments() == 0 ? Long.MAX_VALUE : cap.maxDocuments();
        long maxBytes = cap.maxBytes();
        Counts counts = draft.recount(collection.id());
        if (!counts.exceed(maxDocuments, maxBytes)) {
            return;
        }
        long end = draft.changes().bytes() + (long) MAX_EVICTION_BYTES;
        byte[] prefix = collection.documentPrefix();
        try (EngineCursor oldest = draft.view().scan(prefix, Keys.afterPrefix(prefix), false)) {
            while (counts.exceed(maxDocuments, maxBytes) && draft.changes().bytes() < end && oldest.next()) {
                RawDocument evicted = new RawDocument(oldest.value(), 0);
                if (logged) {
                    write(new Write(oldest.key(), evicted, null), false, ChangeNote.PLAIN);
                } else {
                    copy(oldest.key(), evicted, null, false);
                }
            }
        }
    }

    /** Replaces {@code before}, which is what the key holds as a view gave it, or with null deletes it. */
    void change(byte[] key, RawDocument before, @Nullable RawDocument after, ChangeNote note) {
        draft.claim(key, transaction);
        write(new Write(key, before, after), false, note);
    }

    /** Deletes a measurement and inserts it into another series of its logical shard, both at one time. */
    void changeSeries(byte[] key, RawDocument before, RawDocument after) {
        draft.claim(key, transaction);
        Write removal = new Write(key, before, null);
        Write insertion = new Write(keyOf(after), null, after);
        draft.transactions().lock(insertion.key, transaction);
        // Only the insertion can be refused.
        checkSize(insertion, plan(insertion, true), ChangeNote.PLAIN);
        LogicalSizes sizes = draft.logicalSizes(collection);
        if (sizes != null) {
            sizes.checkRoom(key, after, removal.growth() + insertion.growth(), null);
        }
        long timestamp = draft.nextTimestamp();
        write(removal, false, ChangeNote.PLAIN, new LogPosition(timestamp, 0));
        write(insertion, true, ChangeNote.PLAIN, new LogPosition(timestamp, 1));
    }

    /** Changes a document's shard-key value: deletes it here, and leaves its insertion to the transaction's driver. */
    void move(byte[] key, RawDocument before, RawDocument after) {
        if (transaction == null) {
            throw new NeedsTransaction();
        }
        change(key, before, null, ChangeNote.PLAIN);
        Token token = Keys.tokenOf(keyOf(after));
        transaction.follow(new WriteRequest.FollowUp(
                token,
                new Statement.Insert(statement, after),
                token.isRanged() ? collection.definition().namespace() : null,
                0,
                0));
    }

    private void write(Write write, boolean fresh, ChangeNote note) {
        write(write, fresh, note, null);
    }

    /** Outside a transaction it is logged at the position, or without one at a time of its own. */
    private void write(Write write, boolean fresh, ChangeNote note, @Nullable LogPosition position) {
        List<Statement.Guard> guards = collection.guards().changes(statement, write.before, write.after);
        if (transaction == null && !guards.isEmpty()) {
            throw new NeedsTransaction();
        }
        List<IndexChange> changes = plan(write, true);
        long bytes = checkSize(write, changes, note);
        LogicalSizes sizes = draft.logicalSizes(collection);
        if (sizes != null) {
            sizes.checkRoom(write.key, write.latest(), write.growth(), transaction);
        }
        int entries = 0;
        for (IndexChange change : changes) {
            entries += change.index().id() == Tally.ID_INDEX ? 0 : change.entries();
        }
        draft.charge(
                RequestUnits.write(write.latest().byteLength(), write.before != null && write.after != null, entries));
        if (transaction == null) {
            LogPosition at = position != null ? position : new LogPosition(draft.nextTimestamp(), 0);
            apply(write, changes, new Mutations.Stamp(at.timestamp(), fresh), soleVersion(write, changes));
            draft.log(at, note);
            return;
        }
        transaction.reserve(1 + changes.stream().mapToInt(IndexChange::entries).sum(), bytes);
        transaction.write(write.key, write.after == null ? null : write.after.toBytes(), note);
        for (IndexChange change : changes) {
            change.buffer(transaction);
        }
        if (hasArrayAsMeta(write)) {
            transaction.markMultikey(Keys.DOCUMENTS, 1);
        }
        for (Statement.Guard guard : guards) {
            transaction.follow(WriteRequest.FollowUp.of(guard));
        }
    }

    /** Does a transaction's write for good. It was checked when it was buffered, and its locks have kept it right. */
    public void commit(LocalTransaction.Change change, long timestamp, TransactionRequest.Ref ref) {
        // A measurement that is newer than the snapshot is the transaction's own.
        boolean own = collection.measurements() != null
                && Timestamps.isAfter(MeasurementKeys.serialOf(change.key()), ref.at());
        overwrite(
                change.key(),
                own ? draft.view().pendingSlot(change.key()) : draft.view().slot(change.key()),
                change.value(),
                timestamp);
        draft.log(
                new LogPosition(timestamp, change.order()),
                new ChangeNote(change.replacement(), change.delta(), ref.own() ? null : ref.id()));
    }

    /** Replaces what the key holds, with no check and no entry in the change log. Null deletes. */
    public void overwrite(byte[] key, PendingView.Slot held, byte @Nullable [] value, long timestamp) {
        Write write = new Write(key, documentOf(held.value()), documentOf(value));
        apply(write, plan(write, false), new Mutations.Stamp(timestamp, held.fresh()), 0);
    }

    /** Writes to a copy. That is no news, so it stays out of the change log, and the copier sees to its guards. */
    public void copy(byte[] key, @Nullable RawDocument before, @Nullable RawDocument after, boolean fresh) {
        Write write = new Write(key, before, after);
        List<IndexChange> changes = plan(write, true);
        checkSize(write, changes, ChangeNote.PLAIN);
        apply(write, changes, new Mutations.Stamp(draft.nextTimestamp(), fresh), 0);
    }

    /** Adds the entries that a document lacks in the indexes that are being built. */
    public void backfill(byte[] key, RawDocument document) {
        Write write = new Write(key, null, document);
        List<IndexChange> changes = new ArrayList<>(1);
        for (LocalIndex index : collection.indexes()) {
            if (!index.ready()) {
                changes.add(planWhole(index, write, index.spec().unique()).lessWhatIsDone(draft.view()));
            }
        }
        checkSize(write, changes, ChangeNote.PLAIN);
        Mutations.Stamp stamp = new Mutations.Stamp(draft.nextTimestamp(), false);
        changes.forEach(change -> change.apply(draft, collection.id(), stamp));
    }

    /** Whether an entry with this key would need no further check, since no document has one. Throws if it is locked. */
    public boolean isFree(LocalIndex index, byte[] key) {
        if (!index.spec().unique() || !index.checksUniqueness()) {
            return true;
        }
        byte[] prefix = Keys.concat(index.prefix(), key);
        draft.transactions().lock(prefix, null);
        return !isHeldByAnother(draft.view(), prefix, new byte[0], entry -> true);
    }

    private static @Nullable RawDocument documentOf(byte @Nullable [] value) {
        return value == null ? null : new RawDocument(value, 0);
    }

    /** The time of the version that is replaced, if the document has had no other and that is worth knowing. Otherwise zero. */
    private long soleVersion(Write write, List<IndexChange> changes) {
        if (write.before == null || changes.isEmpty()) {
            return 0;
        }
        long writtenAt = StoreView.writtenAt(write.before.array());
        return draft.view().hasNoPast(write.key, writtenAt, draft.horizon()) ? writtenAt : 0;
    }

    /** The document's own version goes last, for the change log to take. */
    private void apply(Write write, List<IndexChange> changes, Mutations.Stamp stamp, long soleVersion) {
        for (IndexChange change : changes) {
            if (soleVersion != 0 && change.index().ready()) {
                change.applyWithoutPast(draft, collection.id(), stamp, write.key, soleVersion);
            } else {
                change.apply(draft, collection.id(), stamp);
            }
        }
        if (hasArrayAsMeta(write)) {
            draft.addToIndex(collection.id(), Keys.DOCUMENTS, 0, 1);
        }
        draft.noteWrite(write.key);
        draft.recount(collection.id()).replace(write.before, write.after);
        LogicalSizes sizes = draft.logicalSizes(collection);
        if (sizes != null) {
            sizes.changed(write.key, write.growth());
        }
        if (write.after == null) {
            draft.changes().delete(write.key, stamp);
        } else if (write.before != null) {
            draft.changes().replace(write.key, bytesOf(write.before), bytesOf(write.after), stamp.timestamp());
        } else {
            draft.changes().put(write.key, write.after.array(), write.after.offset(), write.after.byteLength(), stamp);
        }
    }

    private boolean hasArrayAsMeta(Write write) {
        return write.after != null && collection.hasArrayAsMeta(write.key);
    }

    private static ByteBuffer bytesOf(RawDocument document) {
        return ByteBuffer.wrap(document.array(), document.offset(), document.byteLength());
    }

    private List<IndexChange> plan(Write write, boolean check) {
        List<IndexChange> changes = new ArrayList<>();
        Predicate<String> changed =
                write.before == null || write.after == null ? null : write.before.differsFrom(write.after);
        for (LocalIndex index : collection.indexes()) {
            if (changed == null || index.spec().readsAny(changed)) {
                changes.add(plan(index, write, check));
            }
        }
        return changes;
    }

    private IndexChange plan(LocalIndex index, Write write, boolean check) {
        IndexChange change = planWhole(index, write, check);
        return index.ready() ? change : change.lessWhatIsDone(draft.viewOf(transaction));
    }

    private IndexChange planWhole(LocalIndex index, Write write, boolean check) {
        if (index.id() != Tally.ID_INDEX) {
            draft.memory().awaitTurn(write.latest());
        }
        byte[] locator = LocalCollection.locatorOf(write.key);
        return IndexChange.of(index, locator, write.before, write.after, key -> {
            if (check && index.checksUniqueness()) {
                checkUnique(index, key, locator, requireNonNull(write.after));
            }
        });
    }

    private void checkUnique(LocalIndex index, byte[] key, byte[] locator, RawDocument document) {
        byte[] prefix = Keys.concat(index.prefix(), key);
        draft.transactions().lock(prefix, transaction);
        if (isHeldByAnother(draft.viewOf(transaction), prefix, locator, entry -> true)) {
            throw duplicate(index.spec(), index.spec().keyValue(document, key));
        }
        LocalTransaction own = transaction;
        if (own != null && isHeldByAnother(draft.view(), prefix, locator, entry -> !own.wrote(entry))) {
            throw TransactionTable.conflict();
        }
    }

    private static boolean isHeldByAnother(StoreView view, byte[] prefix, byte[] locator, Predicate<byte[]> counts) {
        try (EngineCursor holders = view.scan(prefix, Keys.afterPrefix(prefix), false)) {
            while (holders.next()) {
                if (!Arrays.equals(LocalIndex.locatorOf(holders.key(), holders.value()), locator)
                        && counts.test(holders.key())) {
                    return true;
                }
            }
            return false;
        }
    }

    /** Returns the size of the write. A deletion is never refused. */
    private static long checkSize(Write write, List<IndexChange> changes, ChangeNote note) {
        int documentBytes = write.after == null ? 0 : write.after.byteLength();
        if (documentBytes > BsonLimits.MAX_DOCUMENT_BYTES) {
            throw ErrorCode.BSON_OBJECT_TOO_LARGE.error("The document has " + documentBytes
                    + " bytes, and the limit is " + BsonLimits.MAX_DOCUMENT_BYTES + " (16 MB)");
        }
        long bytes = write.key.length + (long) documentBytes + note.deltaBytes();
        for (IndexChange change : changes) {
            bytes += change.bytes() + (long) change.entries() * ENTRY_OVERHEAD_BYTES;
        }
        if (write.after != null && bytes > MAX_WRITE_BYTES) {
            throw ErrorCode.CANNOT_BUILD_INDEX_KEYS.error("The document and the index entries that it changes take "
                    + bytes + " bytes, and the limit is " + MAX_WRITE_BYTES);
        }
        return bytes;
    }

    private OstracaException duplicate(IndexSpec index, BsonDocument keyValue) {
        return Guards.duplicate(collection.definition().namespace(), index, keyValue);
    }
}

package org.ostraca.shard.transaction;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.cluster.placement.Token;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.cluster.protocol.TransactionRequest;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.shard.layout.ChangeNote;
import org.ostraca.storage.versioned.StoreView;

/** One transaction's part on this shard. */
public final class LocalTransaction {
    /** Documents and index entries together, given the memory. Prepared or committed, they must fit one log entry. */
    private static final int MAX_BYTES = 32 * 1024 * 1024;

    /** What a log entry spends on a write besides its key and value. */
    private static final int OVERHEAD_BYTES = 80;

    /** What the objects of a write and its lock take in the heap besides. */
    private static final int OBJECT_BYTES = 160;

    /** The low bits of a change's order are its number on this shard, and the rest is the step that made it. */
    private static final int NUMBER_BITS = 40;

    final List<byte[]> locks = new ArrayList<>();
    final Set<Long> collections = ConcurrentHashMap.newKeySet(1);
    final CompletableFuture<Void> ended = new CompletableFuture<>();

    /** The operations that have met its locks, each with the time at which it last did. */
    final Map<Long, Long> blocked = new ConcurrentHashMap<>();

    final long beganNanos;

    private final TransactionRequest.Ref ref;
    private final TransactionTable table;

    private final WriteSet writeSet = new WriteSet();
    private final WriteSet inFlight = new WriteSet();
    private final List<Change> changes = new ArrayList<>();
    private final Map<Long, Long> multikeyFields = new ConcurrentHashMap<>();
    private final List<WriteRequest.FollowUp> followUps = new ArrayList<>();
    private final List<RetryRecord> retries = new ArrayList<>();
    private final Map<ByteBuffer, Long> growths = new HashMap<>();
    /** The memory that its writes take, and what has been reserved for that. */
    long buffered;

    long reserved;

    private volatile @Nullable Token ahead;
    private long bytes;
    private int step;
    private int secondsOpen;

    /**
     * A write of a document or a guard. Index entries are worked out again at the commit.
     *
     * @param value absent for a deletion
     * @param delta for its {@link ChangeNote}
     * @param order its place among the transaction's changes on all shards. No two changes on a shard share one, since
     *     two transactions may commit at the same time
     */
    public record Change(
            byte[] key,
            byte @Nullable [] value,
            boolean replacement,
            @Nullable RawDocument delta,
            long order) {
        long number() {
            return order & ((1L << NUMBER_BITS) - 1);
        }
    }

    /** A prepared transaction as it is stored. */
    public record Prepared(
            TransactionRequest.Ref ref,
            long time,
            String decisionShard,
            List<Change> changes,
            List<byte[]> locks,
            List<RetryRecord> retries) {}

    LocalTransaction(TransactionRequest.Ref ref, TransactionTable table) {
        this.table = table;
        beganNanos = table.nanoTime();
        this.ref = ref;
    }

    public TransactionRequest.Ref ref() {
        return ref;
    }

    /** Adds a second to its age, and returns that. */
    int age() {
        return ++secondsOpen;
    }

    public long bytes() {
        return bytes;
    }

    public void beginStep(int number) {
        step = number;
    }

    /** The snapshot with the transaction's writes so far. */
    public StoreView over(StoreView snapshot) {
        return writeSet.over(ahead == null ? snapshot : inFlight.over(snapshot));
    }

    /**
     * Adds to its snapshot what the batches in flight write in one logical shard, so that it need not wait for them there.
     * Nothing that it learns may then reach a client before they are applied.
     */
    public void lookAhead(Token token) {
        ahead = token;
    }

    /** Takes one of those writes, unless it has a newer one of the key. */
    public void seeInFlight(byte[] key, byte @Nullable [] value) {
        inFlight.putIfAbsent(key, value);
    }

    public boolean looksAheadIn(Token token) {
        return token.equals(ahead);
    }

    /** Completes on the writer's thread, when its writes are decided or it has aborted. */
    public CompletableFuture<Void> ended() {
        return ended;
    }

    public boolean wrote(byte[] key) {
        return writeSet.has(key);
    }

    /** Throws if the transaction cannot take this many more writes of this total size. */
    public void reserve(int writes, long moreBytes) {
        long more = moreBytes + (long) writes * OVERHEAD_BYTES;
        bytes += more;
        long most = Math.min(MAX_BYTES, table.memory.limit() / 2);
        if (bytes > most) {
            throw ErrorCode.TRANSACTION_TOO_LARGE.error("A transaction can write at most " + (most >> 20)
                    + " MB of documents and index entries on one shard: split it");
        }
        table.memory.add(this, more + (long) writes * OBJECT_BYTES);
    }

    public void write(byte[] key, byte @Nullable [] value, ChangeNote note) {
        writeSet.put(key, value);
        changes.add(new Change(
                key, value, note.replacement(), note.delta(), (long) step << NUMBER_BITS | table.nextChange()));
    }

    public void writeIndexEntry(byte[] key, byte @Nullable [] value) {
        writeSet.put(key, value);
    }

    /** Adds to what it has grown the documents under a prefix by, and returns the sum. */
    public long growth(byte[] prefix, long more) {
        return growths.merge(ByteBuffer.wrap(prefix), more, Long::sum);
    }

    public void markMultikey(long index, long fields) {
        if (fields != 0) {
            multikeyFields.merge(index, fields, (old, more) -> old | more);
        }
    }

    /** The tally for planning the transaction's own reads, which may have made an index multikey. */
    public Tally adjust(Tally committed) {
        if (multikeyFields.isEmpty()) {
            return committed;
        }
        Map<Long, Long> fields = new HashMap<>(multikeyFields);
        committed
                .indexes()
                .forEach(index -> fields.merge(index.index(), index.multikeyFields(), (own, others) -> own | others));
        return new Tally(
                committed.collection(),
                committed.documents(),
                committed.bytes(),
                fields.entrySet().stream()
                        .map(index -> new Tally.IndexTally(index.getKey(), 0, index.getValue()))
                        .toList());
    }

    public List<Change> changes() {
        return changes;
    }

    public void follow(WriteRequest.FollowUp next) {
        followUps.add(next);
    }

    public List<WriteRequest.FollowUp> takeFollowUps() {
        List<WriteRequest.FollowUp> taken = List.copyOf(followUps);
        followUps.clear();
        return taken;
    }

    /** The records of the retryable statements that it runs, which are stored when it commits. */
    public List<RetryRecord> retries() {
        return retries;
    }
}

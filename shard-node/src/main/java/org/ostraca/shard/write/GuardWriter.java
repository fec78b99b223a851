package org.ostraca.shard.write;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.guard.Guards;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.shard.layout.ChangeNote;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.storage.versioned.Mutations;

/** Takes and gives up the guards of unique indexes that span shards. Doing either again for one owner is harmless. */
public record GuardWriter(
        Draft draft, LocalCollection collection, @Nullable LocalTransaction transaction) {
    /** Only a copy, which nobody else writes to, does this without a transaction. */
    public void write(Statement.Guard guard) {
        byte[] key = Keys.guard(collection.id(), guard.index(), guard.key());
        draft.claim(key, transaction);
        byte[] held = draft.viewOf(transaction).get(key);
        boolean own = held != null
                && Arrays.equals(held, 0, held.length - Long.BYTES, guard.owner(), 0, guard.owner().length);
        boolean taking = guard.keyValue() != null;
        if (taking && held != null && !own) {
            throw collection.guards().duplicate(guard);
        }
        if (taking == own) {
            return;
        }
        byte[] value = taking ? guard.owner() : null;
        if (transaction == null) {
            store(draft, key, value, draft.nextTimestamp());
        } else {
            // A prepared transaction is stored with its locks, which repeat the key.
            transaction.reserve(1, 2L * key.length + guard.owner().length);
            transaction.write(key, value, ChangeNote.PLAIN);
        }
    }

    public static void store(Draft draft, byte[] key, byte @Nullable [] owner, long timestamp) {
        Mutations.Stamp stamp = new Mutations.Stamp(timestamp, false);
        if (owner == null) {
            draft.changes().delete(key, stamp);
        } else {
            draft.changes().put(key, owner, 0, owner.length, stamp);
        }
    }

    /** Locks the document, so that it keeps its keys until their guards are written. */
    void reindex(Statement.Reindex statement) {
        LocalTransaction holder = requireNonNull(transaction);
        byte[] key = collection.documentKey(statement.locator());
        draft.claim(key, holder);
        byte[] document = draft.viewOf(holder).get(key);
        if (document != null) {
            Guards guards = collection.guards();
            guards.changes(statement.id(), null, new RawDocument(document, 0)).stream()
                    .filter(guard ->
                            guards.indexes().stream().anyMatch(index -> index.id() == guard.index() && !index.ready()))
                    .forEach(guard -> holder.follow(WriteRequest.FollowUp.of(guard)));
        }
    }
}

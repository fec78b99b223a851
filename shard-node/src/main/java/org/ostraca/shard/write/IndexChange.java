package org.ostraca.shard.write;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.guard.Guards;
import org.ostraca.index.IndexKeys;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.shard.transaction.LocalTransaction;
import org.ostraca.storage.versioned.Mutations;
import org.ostraca.storage.versioned.StoreView;

/**
 * The entries that one write of a document adds to an index and removes from it.
 *
 * @param rewritten those that stay, but with another value, as when 1 becomes 1.0
 * @param value that of each entry that is written
 */
record IndexChange(
        LocalIndex index,
        List<byte[]> added,
        List<byte[]> rewritten,
        List<byte[]> removed,
        byte[] value,
        long multikeyFields) {
    /**
     * Works out the change. Null is no document.
     *
     * @param checkNew is shown each key that the document gains, and may throw
     */
    static IndexChange of(
            LocalIndex index,
            byte[] locator,
            @Nullable RawDocument before,
            @Nullable RawDocument after,
            Consumer<byte[]> checkNew) {
        Set<byte[]> obsolete = before == null ? Set.of() : Guards.storedKeys(index.spec(), before);
        IndexKeys keys = after == null ? IndexKeys.NONE : index.spec().keys(after);
        byte[] value = after == null ? new byte[0] : index.entryValue(locator, after);
        boolean retyped = before != null && after != null && !Arrays.equals(value, index.entryValue(locator, before));
        List<byte[]> rewritten = new ArrayList<>();
        List<byte[]> added = new ArrayList<>();
        for (byte[] key : keys.keys()) {
            if (obsolete.isEmpty() || !obsolete.remove(key)) {
                checkNew.accept(key);
                added.add(index.entry(key, locator));
            } else if (retyped) {
                rewritten.add(index.entry(key, locator));
            }
        }
        List<byte[]> removed = new ArrayList<>();
        obsolete.forEach(key -> removed.add(index.entry(key, locator)));

        return new IndexChange(index, added, rewritten, removed, value, keys.multikeyFields());
    }

    /** For an index that is being built, and so may or may not have the document yet. */
    IndexChange lessWhatIsDone(StoreView view) {
        added.removeIf(entry -> view.get(entry) != null);
        rewritten.removeIf(entry -> view.get(entry) == null);
        removed.removeIf(entry -> view.get(entry) == null);
        return this;
    }

    int entries() {
        return added.size() + rewritten.size() + removed.size();
    }

    long bytes() {
        long typeBits = (long) (added.size() + rewritten.size()) * (value.length - LocalIndex.TYPE_BITS_AT);
        return bytesOf(added) + bytesOf(rewritten) + bytesOf(removed) + typeBits;
    }

    void apply(Draft draft, long collection, Mutations.Stamp stamp) {
        for (byte[] entry : removed) {
            draft.changes().delete(entry, stamp);
        }
        write(draft, collection, stamp, stamp);
    }

    /**
     * The same for a ready index and a document that has no earlier version than the one which it leaves. That tells all
     * that a snapshot can ask of its entries, so applying need not read them.
     */
    void applyWithoutPast(Draft draft, long collection, Mutations.Stamp stamp, byte[] documentKey, long writtenAt) {
        // Without type bits, a reader of the old entry takes the values from the document.
        byte[] old = Keys.int32(documentKey.length - Keys.PREFIX_BYTES);
        for (byte[] entry : removed) {
            draft.changes().delete(entry, old, writtenAt, stamp.timestamp());
        }
        write(draft, collection, stamp, new Mutations.Stamp(stamp.timestamp(), true));
    }

    private void write(Draft draft, long collection, Mutations.Stamp ofRewritten, Mutations.Stamp ofAdded) {
        for (byte[] entry : rewritten) {
            draft.changes().put(entry, value, 0, value.length, ofRewritten);
        }
        for (byte[] entry : added) {
            draft.changes().put(entry, value, 0, value.length, ofAdded);
        }
        draft.addToIndex(collection, index.id(), bytesOf(added) - bytesOf(removed), multikeyFields);
    }

    void buffer(LocalTransaction transaction) {
        added.forEach(entry -> transaction.writeIndexEntry(entry, value));
        rewritten.forEach(entry -> transaction.writeIndexEntry(entry, value));
        removed.forEach(entry -> transaction.writeIndexEntry(entry, null));
        transaction.markMultikey(index.id(), multikeyFields);
    }

    private static long bytesOf(List<byte[]> entries) {
        long bytes = 0;
        for (byte[] entry : entries) {
            bytes += entry.length;
        }
        return bytes;
    }
}

package org.ostraca.shard.write;

import java.nio.ByteBuffer;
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
        Set<byte[]> obsolete = Guards.storedKeys(index.spec(), before);
        IndexKeys keys = after == null ? IndexKeys.NONE : index.spec().keys(after);
        byte[] value = after == null ? new byte[0] : index.entryValue(locator, after);
        boolean retyped = before != null && after != null && !Arrays.equals(value, index.entryValue(locator, before));
        List<byte[]> rewritten = new ArrayList<>();
        List<byte[]> added = new ArrayList<>();
        for (byte[] key : keys.keys()) {
            if (!obsolete.remove(key)) {
                checkNew.accept(key);
                added.add(entry(index, key, locator));
            } else if (retyped) {
                rewritten.add(entry(index, key, locator));
            }
        }
        List<byte[]> removed = new ArrayList<>();
        obsolete.forEach(key -> removed.add(entry(index, key, locator)));

        return new IndexChange(index, added, rewritten, removed, value, keys.multikeyFields());
    }

    /** For an index that is being built, and so may or may not have the document yet. */
    IndexChange lessWhatIsDone(StoreView view) {
        added.removeIf(entry -> view.get(entry) != null);
        rewritten.removeIf(entry -> view.get(entry) == null);
        removed.removeIf(entry -> view.get(entry) == null);
        return this;
    }

    static byte[] entry(LocalIndex index, byte[] key, byte[] locator) {
        return ByteBuffer.allocate(Keys.PREFIX_BYTES + key.length + locator.length)
                .put(index.prefix())
                .put(key)
                .put(locator)
                .array();
    }

    int entries() {
        return added.size() + rewritten.size() + removed.size();
    }

    long bytes() {
        long typeBits = (long) (added.size() + rewritten.size()) * (value.length - LocalIndex.TYPE_BITS_AT);
        return bytesOf(added) + bytesOf(rewritten) + bytesOf(removed) + typeBits;
    }

    void apply(Draft draft, long collection, Mutations.Stamp stamp) {
        rewritten.forEach(entry -> draft.changes().put(entry, value, 0, value.length, stamp));
        added.forEach(entry -> draft.changes().put(entry, value, 0, value.length, stamp));
        removed.forEach(entry -> draft.changes().delete(entry, stamp));
        draft.recount(collection).addToIndex(index.id(), bytesOf(added) - bytesOf(removed), multikeyFields);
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

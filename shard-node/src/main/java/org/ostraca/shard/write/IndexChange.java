package org.ostraca.shard.write;

import java.nio.ByteBuffer;
import java.util.ArrayList;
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

/** The entries that one write of a document adds to an index and removes from it. */
record IndexChange(LocalIndex index, List<byte[]> added, List<byte[]> removed, long multikeyFields) {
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
            StoreView view,
            Consumer<byte[]> checkNew) {
        Set<byte[]> obsolete = Guards.storedKeys(index.spec(), before);
        IndexKeys keys = after == null ? IndexKeys.NONE : index.spec().keys(after);
        List<byte[]> added = new ArrayList<>();
        for (byte[] key : keys.keys()) {
            if (!obsolete.remove(key)) {
                checkNew.accept(key);
                added.add(entry(index, key, locator));
            }
        }
        List<byte[]> removed = new ArrayList<>();
        obsolete.forEach(key -> removed.add(entry(index, key, locator)));
        if (!index.ready()) {
            added.removeIf(entry -> view.get(entry) != null);
            removed.removeIf(entry -> view.get(entry) == null);
        }
        return new IndexChange(index, added, removed, keys.multikeyFields());
    }

    static byte[] entry(LocalIndex index, byte[] key, byte[] locator) {
        return ByteBuffer.allocate(Keys.PREFIX_BYTES + key.length + locator.length)
                .put(index.prefix())
                .put(key)
                .put(locator)
                .array();
    }

    int entries() {
        return added.size() + removed.size();
    }

    long bytes() {
        return bytesOf(added) + bytesOf(removed);
    }

    void apply(Draft draft, long collection, byte[] locator, Mutations.Stamp stamp) {
        byte[] value = Keys.int32(locator.length);
        added.forEach(entry -> draft.changes().put(entry, value, 0, value.length, stamp));
        removed.forEach(entry -> draft.changes().delete(entry, stamp));
        draft.recount(collection).addToIndex(index.id(), bytesOf(added) - bytesOf(removed), multikeyFields);
    }

    void buffer(LocalTransaction transaction, byte[] locator) {
        added.forEach(entry -> transaction.writeIndexEntry(entry, Keys.int32(locator.length)));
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

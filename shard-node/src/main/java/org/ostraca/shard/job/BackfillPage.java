package org.ostraca.shard.job;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.time.Timestamps;
import org.ostraca.index.IndexKeys;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.StoreView;
import org.ostraca.storage.versioned.VersionedStore;

/** The entries that some documents of a snapshot have in the indexes that are being built, in the order of their keys. */
final class BackfillPage {
    private static final int MAX_DOCUMENTS = 32_768;

    /** Guards are written in one request. */
    private static final int MAX_GUARDED_DOCUMENTS = 4_096;

    private static final int MAX_HEAP_BYTES = (int) Math.min(8 * 1024 * 1024, MemoryTree.ENGINE_BYTES / 64);
    private static final int MAX_READ_BYTES = 32 * 1024 * 1024;
    private static final int OVERHEAD_BYTES = 48;

    /** A larger document needs the room that the writer makes for it. */
    private static final int MAX_DOCUMENT_BYTES = 16 * 1024;

    final long time;
    final boolean guarded;
    final List<byte[]> documents = new ArrayList<>();
    final List<Entry> entries = new ArrayList<>();

    /** The positions of the documents that have to be read again, and indexed one by one. */
    final BitSet doubtful = new BitSet();

    /** Where the next page starts, unless this is the last. */
    byte @Nullable [] next;

    private final List<LocalIndex> indexes;
    private final long begun;
    private long heapBytes;

    /** The lead is the start of the index's own key, which settles most comparisons. */
    record Entry(LocalIndex index, long lead, byte[] key, byte[] value, long multikeyFields, int document)
            implements Comparable<Entry> {
        byte[] indexKey() {
            return Arrays.copyOfRange(key, Keys.PREFIX_BYTES, key.length - LocalIndex.locatorLength(value));
        }

        @Override
        public int compareTo(Entry other) {
            int order = Long.compareUnsigned(index.id(), other.index.id());
            order = order != 0 ? order : Long.compareUnsigned(lead, other.lead);
            return order != 0 ? order : Arrays.compareUnsigned(key, other.key);
        }
    }

    BackfillPage(Env env, VersionedStore store, LocalCollection collection, byte @Nullable [] position) {
        time = store.time();
        guarded = collection.guards().indexes().stream().anyMatch(index -> !index.ready());
        indexes = collection.indexes().stream().filter(index -> !index.ready()).toList();
        begun = collection.holding().indexesFrom();
        byte[] prefix = collection.documentPrefix();
        // The stored order of a time series may stand in for all that is new.
        if ((indexes.isEmpty() && collection.measurements() != null)
                || (position != null && Arrays.compareUnsigned(position, Keys.afterPrefix(prefix)) >= 0)) {
            return;
        }
        long read = 0;
        try (EngineCursor cursor =
                store.at(time).scan(position != null ? position : prefix, Keys.afterPrefix(prefix), false)) {
            while (next == null && cursor.next()) {
                if (documents.size() == env.stepSize(guarded ? MAX_GUARDED_DOCUMENTS : MAX_DOCUMENTS)
                        || heapBytes > MAX_HEAP_BYTES
                        || read > MAX_READ_BYTES) {
                    next = cursor.key();
                } else {
                    read += cursor.value().length;
                    add(cursor.key(), cursor.value());
                }
            }
        }
        entries.sort(null);
    }

    /** A document that was written during the build has some of its entries already. */
    private void add(byte[] key, byte[] value) {
        int position = documents.size();
        documents.add(key);
        heapBytes += OVERHEAD_BYTES + key.length;
        if (value.length > MAX_DOCUMENT_BYTES || !Timestamps.isBefore(StoreView.writtenAt(value), begun)) {
            doubtful.set(position);
            return;
        }
        RawDocument document = new RawDocument(value, 0);
        byte[] locator = LocalCollection.locatorOf(key);
        try {
            for (LocalIndex index : indexes) {
                addEntries(index, document, locator, position);
            }
        } catch (OstracaException unlessChangedSince) {
            doubtful.set(position);
        }
    }

    private void addEntries(LocalIndex index, RawDocument document, byte[] locator, int position) {
        IndexKeys keys = index.spec().keys(document);
        byte[] value = index.entryValue(locator, document);
        long limit = heapBytes + MAX_HEAP_BYTES / 8;
        for (byte[] key : keys.keys()) {
            byte[] entry = index.entry(key, locator);
            entries.add(new Entry(
                    index,
                    ByteBuffer.wrap(Arrays.copyOfRange(entry, Keys.PREFIX_BYTES, Keys.PREFIX_BYTES + Long.BYTES))
                            .getLong(),
                    entry,
                    value,
                    keys.multikeyFields(),
                    position));
            heapBytes += 2 * OVERHEAD_BYTES + entry.length + value.length;
            if (heapBytes > limit) {
                doubtful.set(position);
                return;
            }
        }
    }
}

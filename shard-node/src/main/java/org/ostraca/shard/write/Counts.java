package org.ostraca.shard.write;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.index.IndexKeys;

/** A collection's tally while the writer changes it. */
final class Counts {
    private final long collection;
    private final Map<Long, Tally.IndexTally> indexes = new LinkedHashMap<>();
    private long documents;
    private long bytes;

    Counts(Tally tally) {
        collection = tally.collection();
        documents = tally.documents();
        bytes = tally.bytes();
        tally.indexes().forEach(index -> indexes.put(index.index(), index));
    }

    void replace(@Nullable RawDocument before, @Nullable RawDocument after) {
        if (before != null) {
            documents--;
            bytes -= before.byteLength();
        }
        if (after != null) {
            documents++;
            bytes += after.byteLength();
        }
    }

    void addToIndex(long index, long addedBytes, long multikeyFields) {
        Tally.IndexTally old = indexes.get(index);
        indexes.put(
                index,
                old == null
                        ? new Tally.IndexTally(index, addedBytes, multikeyFields | IndexKeys.NOTES_PATHS)
                        : new Tally.IndexTally(index, old.bytes() + addedBytes, old.multikeyFields() | multikeyFields));
    }

    boolean exceed(long maxDocuments, long maxBytes) {
        return documents > 1 && (documents > maxDocuments || bytes > maxBytes);
    }

    void dropIndex(long index) {
        indexes.remove(index);
    }

    Tally toTally() {
        return new Tally(collection, documents, bytes, List.copyOf(indexes.values()));
    }
}

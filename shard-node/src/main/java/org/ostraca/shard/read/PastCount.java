package org.ostraca.shard.read;

import java.util.OptionalLong;
import org.ostraca.base.time.Timestamps;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.storage.versioned.Change;
import org.ostraca.storage.versioned.LogPosition;
import org.ostraca.storage.versioned.VersionedStore;

/** Counts a collection's documents at a recent time without a scan: the latest count, less what was logged since. */
final class PastCount {
    private final long collection;
    private long documents;

    private PastCount(long collection, long documents) {
        this.collection = collection;
        this.documents = documents;
    }

    /** Empty if only a scan can tell. All writes up to the time are applied, and no buckets are in transit. */
    static OptionalLong at(VersionedStore store, AppliedState state, long collection, long time) {
        AppliedState.DocumentCount latest = state.countSince(collection, Timestamps.min(time, store.time()));
        if (latest == null) {
            return OptionalLong.empty();
        }
        if (!Timestamps.isAfter(latest.time(), time)) {
            return OptionalLong.of(latest.documents());
        }
        PastCount count = new PastCount(collection, latest.documents());
        store.log().read(LogPosition.endOf(time), latest.time(), count::undo);
        // Only a commit across shards can enter the log below the count's time after the count was taken.
        boolean exact = !Timestamps.isAfter(state.lastCrossShardCommit(), time)
                && !Timestamps.isAfter(store.log().trimmedUpTo(), time);
        return exact ? OptionalLong.of(count.documents) : OptionalLong.empty();
    }

    private boolean undo(Change change) {
        byte[] key = change.key();
        if (key.length > 0 && Keys.collectionOf(key) == collection && Keys.isDocument(key)) {
            documents -= change.growth();
        }
        return true;
    }
}

package org.ostraca.shard.job;

import org.ostraca.base.bson.Records;
import org.ostraca.cluster.catalog.Phase;
import org.ostraca.cluster.placement.Scope;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.write.DocumentWriter;
import org.ostraca.shard.write.Draft;
import org.ostraca.storage.versioned.LogPosition;
import org.ostraca.storage.versioned.PendingView;

/** Applies a batch of changes to a global index. They share one timestamp, so no reader sees a document twice or not at all. */
final class IndexMirror {

    private IndexMirror() {}

    static void apply(Draft draft, JobRequest.Mirror request) {
        LocalCollection collection = draft.collection(request.collection());
        if (collection == null) {
            throw LocalCollection.stale();
        }
        // A blocking build of one of its indexes holds these writes like any others.
        if (collection.phase() == Phase.FENCED) {
            throw LocalCollection.fenced();
        }
        request.changes().forEach(change -> draft.ownership().checkWritable(collection, Scope.of(change.token()), 0));
        byte[] last = draft.view().getPlain(Keys.mirrored(collection.id()));
        if (last != null && request.epoch().isBefore(Records.fromBytes(last, JobRequest.Epoch.class))) {
            throw JobSteps.overtaken();
        }
        draft.changes().putPlain(Keys.mirrored(collection.id()), Records.toBytes(request.epoch()));
        DocumentWriter documents = new DocumentWriter(draft, collection);
        long time = draft.nextTimestamp();
        int order = 0;
        for (JobRequest.Mirrored change : request.changes()) {
            byte[] key = Keys.concat(
                    collection.documentKey(collection.locator(change.token(), LocalCollection.idOf(change.document()))),
                    change.origin().toBytes());
            PendingView.Slot slot = draft.view().slot(key);
            // An index that was added after the batch was made may refuse a document, which is then left out.
            if (change.remove() == (slot.value() != null)
                    && (change.remove()
                            || collection.indexes().stream()
                                    .allMatch(index -> index.spec().canHold(change.document())))) {
                documents.overwrite(
                        key, slot, change.remove() ? null : change.document().toBytes(), time);
                if (collection.phase() != Phase.INCOMING) {
                    draft.logForMoves(new LogPosition(time, order++));
                }
            }
        }
    }
}

package org.ostraca.shard.job;

import org.bson.BsonDocument;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.value.KeyEncoding;
import org.ostraca.cluster.catalog.CollectionKind;
import org.ostraca.cluster.placement.Placement;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.Tally;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.shard.layout.MeasurementKeys;
import org.ostraca.shard.write.DocumentWriter;
import org.ostraca.shard.write.Draft;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.PendingView;

/** Takes documents into a copy. Two that differed under the old placement must not become one under the new. */
record Recipient(Draft draft, LocalCollection collection, Placement origin) {

    void receive(JobRequest.Item item, boolean remove) {
        RawDocument document = item.document();
        DocumentWriter documents = new DocumentWriter(draft, collection);
        byte[] key = keyOf(item, documents);
        PendingView.Slot slot = draft.view().slot(key);
        RawDocument held = slot.value() == null ? null : new RawDocument(slot.value(), 0);
        boolean same = held != null && origin.tokenOf(held).equals(origin.tokenOf(document));
        if (remove) {
            if (same) {
                documents.copy(key, held, null, false);
            }
        } else if (held == null || same) {
            documents.copy(key, held, document, slot.fresh());
        } else {
            throw collision(held, document);
        }
    }

    /** What its key holds beside its fields goes with a document. */
    private byte[] keyOf(JobRequest.Item item, DocumentWriter documents) {
        MeasurementKeys measurements = collection.measurements();
        if (measurements != null) {
            long serial = MeasurementKeys.serialOf(item.key());
            draft.observe(serial);
            return measurements.of(
                    collection.definition().placement().tokenOf(item.document()), item.document(), serial);
        }
        return collection.definition().kind().keepsInsertionOrder()
                ? collection.cappedKey(LocalCollection.positionOf(item.key()))
                : documents.keyOf(item.document());
    }

    /** Puts a document at the end of a capped collection, or takes it out. The oldest make room, which is no news. */
    void append(RawDocument document, boolean remove) {
        DocumentWriter documents = new DocumentWriter(draft, collection);
        byte[] id = Keys.concat(
                Keys.prefix(collection.id(), Tally.ID_INDEX),
                KeyEncoding.encode(LocalCollection.idOf(document), collection.collation()));
        byte[] held;
        try (EngineCursor entries = draft.view().scan(id, Keys.afterPrefix(id), false)) {
            held = entries.next() ? collection.documentKey(LocalIndex.locatorOf(entries.key(), entries.value())) : null;
        }
        if (held != null) {
            documents.overwrite(held, draft.view().slot(held), null, draft.nextTimestamp());
        }
        if (!remove) {
            documents.copy(collection.cappedKey(draft.nextTimestamp()), null, document, true);
            documents.evictOldest(
                    (CollectionKind.Capped) collection.definition().kind(), false);
        }
    }

    private OstracaException collision(RawDocument one, RawDocument other) {
        BsonDocument identity = identity(collection.definition().placement(), one);
        return ErrorCode.DUPLICATE_KEY
                .error("E11000 duplicate key error: the documents "
                        + identity(origin, one).toJson() + " and "
                        + identity(origin, other).toJson() + " would both be " + identity.toJson()
                        + " under the new shard key. Nothing was changed")
                .with("keyValue", identity);
    }

    private static BsonDocument identity(Placement placement, RawDocument document) {
        BsonDocument identity = placement instanceof ShardKey key ? key.valueOf(document) : new BsonDocument();
        return identity.append("_id", LocalCollection.idOf(document));
    }
}

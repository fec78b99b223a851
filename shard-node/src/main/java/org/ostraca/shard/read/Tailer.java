package org.ostraca.shard.read;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.QueryMemory;
import org.ostraca.base.time.Deadline;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.execution.operator.PreparedQuery;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.Snapshot;
import org.ostraca.storage.versioned.VersionedStore;

/** Reads what a capped collection has gained. It keeps nothing between requests, so a tail outlives its leader. */
public record Tailer(VersionedStore store, AppliedState state, WorkerPool pool, QueryMemory memory, Signal applied) {
    public CompletableFuture<ReadRequest.Tailed> tail(ReadRequest.Tail request) {
        CompletableFuture<Void> written = applied.next(request.waitMillis());
        return pool.submit(() -> read(request)).thenCompose(tailed -> {
            if (tailed.position() != request.after()) {
                written.complete(null);
            }
            return written.thenApply(now -> tailed);
        });
    }

    private ReadRequest.Tailed read(ReadRequest.Tail request) {
        LocalCollection collection = LocalCollection.current(
                state.collection(request.target().collection()),
                request.target().version());
        Deadline deadline = new Deadline(pool.env(), request.evaluation().timeLimitMillis());
        PreparedQuery query = new PreparedQuery(
                request.query(), request.evaluation().context(pool.env(), collection.collation(), deadline::check));
        Snapshot snapshot = store.at(store.time());
        state.ownership().checkReadable(null, request.target().scope(), 0);
        long position = request.after();
        if (position != 0 && snapshot.get(collection.cappedKey(position)) == null) {
            throw ErrorCode.CAPPED_POSITION_LOST.error(
                    "The cursor fell behind: the last document that it read has been removed");
        }
        List<RawDocument> documents = new ArrayList<>();
        long bytes = 0;
        int maxBytes = memory.batchBytes(pool.load());
        try (EngineCursor cursor = snapshot.scan(
                collection.cappedKey(position + 1), Keys.afterPrefix(collection.documentPrefix()), false)) {
            while (cursor.next()) {
                deadline.check();
                RawDocument document = new RawDocument(cursor.value(), 0);
                if (query.filter().matches(document)) {
                    RawDocument result = RawDocument.of(query.project(document));
                    bytes += result.byteLength();
                    if (documents.size() == request.batchSize() || (bytes > maxBytes && !documents.isEmpty())) {
                        return new ReadRequest.Tailed(documents, position, false);
                    }
                    documents.add(result);
                }
                position = LocalCollection.positionOf(cursor.key());
            }
        }
        return new ReadRequest.Tailed(documents, position, true);
    }
}

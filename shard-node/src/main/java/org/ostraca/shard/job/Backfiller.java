package org.ostraca.shard.job;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.transaction.Locked;
import org.ostraca.shard.write.DocumentWriter;
import org.ostraca.shard.write.Draft;
import org.ostraca.shard.write.OwnTransactions;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.StoreView;

/** Fills the indexes that are being built, a page of documents at a time: their entries, and then their guards. */
public record Backfiller(ShardWriter writer, OwnTransactions own) {
    private static final int PAGE_DOCUMENTS = 4_096;
    private static final int PAGE_BYTES = 1024 * 1024;
    private static final int PAGE_READ_BYTES = 4 * 1024 * 1024;

    private record Filled(List<Statement> unguarded, byte @Nullable [] next) {}

    CompletableFuture<JobRequest.Page> backfill(JobRequest.Backfill request) {
        return JobSteps.partly(writer, draft -> addEntries(draft, request))
                .thenCompose(filled -> addGuards(request, filled.unguarded)
                        .thenApply(guarded -> new JobRequest.Page(List.of(), filled.next, 0)));
    }

    /** Runs on the writer's thread, so no write comes between reading a document and indexing it. */
    private static Filled addEntries(Draft draft, JobRequest.Backfill request) {
        LocalCollection collection = draft.collection(request.collection());
        if (collection == null || collection.definition().version() != request.version()) {
            throw JobSteps.overtaken();
        }
        boolean guarded = collection.guards().indexes().stream().anyMatch(index -> !index.ready());
        List<Statement> unguarded = new ArrayList<>();
        DocumentWriter documents = new DocumentWriter(draft, collection);
        byte[] from = request.position() != null ? request.position() : collection.documentPrefix();
        long end = draft.changes().bytes() + (long) PAGE_BYTES;
        long bytesRead = 0;
        // A page may be asked for twice. But pages are filled in order, so after the first document that lacked its
        // entries
        // only those have any that were written since the build began.
        boolean pastFilled = false;
        try (EngineCursor cursor = draft.view().scan(from, Keys.afterPrefix(collection.documentPrefix()), false)) {
            for (int count = 0; cursor.next(); count++) {
                if (count == PAGE_DOCUMENTS
                        || bytesRead > PAGE_READ_BYTES
                        || draft.changes().bytes() > end) {
                    return new Filled(unguarded, cursor.key());
                }
                boolean older = Timestamps.isBefore(
                        StoreView.writtenAt(cursor.value()),
                        collection.holding().indexesFrom());
                boolean added =
                        documents.backfill(cursor.key(), new RawDocument(cursor.value(), 0), older && pastFilled);
                pastFilled |= older && added;
                bytesRead += cursor.value().length;
                if (guarded) {
                    unguarded.add(new Statement.Reindex(count, LocalCollection.locatorOf(cursor.key())));
                }
            }
        } catch (Locked e) {
            throw ErrorCode.TEMPORARILY_UNAVAILABLE.error("A transaction holds a key of the new index");
        }
        return new Filled(unguarded, null);
    }

    private CompletableFuture<Void> addGuards(JobRequest.Backfill request, List<Statement> left) {
        return Futures.repeat(() -> left.isEmpty()
                ? completedFuture(false)
                : own.write(new WriteRequest.Write(
                                request.collection(), request.version(), List.copyOf(left), true, true, null, null))
                        .thenApply(results -> {
                            for (Result result : results) {
                                if (result.error() != null) {
                                    throw OstracaException.fromDocument(result.error());
                                }
                            }
                            left.subList(0, results.size()).clear();
                            return true;
                        }));
    }
}

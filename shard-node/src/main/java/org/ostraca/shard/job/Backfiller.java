package org.ostraca.shard.job;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.Result;
import org.ostraca.cluster.protocol.Statement;
import org.ostraca.cluster.protocol.WriteRequest;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;
import org.ostraca.shard.transaction.Locked;
import org.ostraca.shard.vector.ReplicaVectors;
import org.ostraca.shard.write.DocumentWriter;
import org.ostraca.shard.write.Draft;
import org.ostraca.shard.write.OwnTransactions;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.storage.versioned.Mutations;
import org.ostraca.storage.versioned.VersionedStore;

/**
 * Fills the indexes that are being built, a page of documents at a time: their entries, and then their guards. The pool
 * reads and sorts a page. The writer takes over the entries of the documents that have not changed since.
 */
public record Backfiller(
        VersionedStore store, ReplicaVectors vectors, WorkerPool pool, ShardWriter writer, OwnTransactions own) {
    private static final int TURN_BYTES = 512 * 1024;
    private static final int TURN_READ_BYTES = 4 * 1024 * 1024;
    private static final int TURN_STEPS = 8_192;
    private static final int GRAPH_WAIT_MILLIS = 500;

    CompletableFuture<JobRequest.Page> backfill(JobRequest.Backfill request) {
        return writer.submit(draft -> collectionOf(draft, request))
                .thenCompose(collection ->
                        pool.submit(() -> new BackfillPage(pool.env(), store, collection, request.position())))
                .thenCompose(page -> {
                    Filling filling = new Filling(request, page);
                    return Futures.repeat(() -> JobSteps.partly(writer, filling::turn))
                            .thenCompose(filled -> addGuards(request, page))
                            .thenCompose(guarded -> page.next != null
                                    ? completedFuture(new JobRequest.Page(List.of(), page.next, 0))
                                    : awaitGraphs(request));
                });
    }

    /** Until the graphs of vector indexes are built, there is always one more page, which is empty. */
    private CompletableFuture<JobRequest.Page> awaitGraphs(JobRequest.Backfill request) {
        return pool.env()
                .completeOnTimeout(
                        vectors.build(request.collection()).thenApply(built -> new JobRequest.Page(List.of(), null, 0)),
                        new JobRequest.Page(List.of(), Keys.afterPrefix(Keys.data(request.collection())), 0),
                        GRAPH_WAIT_MILLIS);
    }

    private static LocalCollection collectionOf(Draft draft, JobRequest.Backfill request) {
        LocalCollection collection = draft.collection(request.collection());
        if (collection == null || collection.definition().version() != request.version()) {
            throw JobSteps.overtaken();
        }
        return collection;
    }

    /** A page's turns on the writer's thread, during each of which no document changes. */
    private static final class Filling {
        private final JobRequest.Backfill request;
        private final BackfillPage page;
        private byte @Nullable [] mark;
        private int taken;

        Filling(JobRequest.Backfill request, BackfillPage page) {
            this.request = request;
            this.page = page;
        }

        /** Returns whether there is more to do. */
        boolean turn(Draft draft) {
            LocalCollection collection = collectionOf(draft, request);
            if (Timestamps.isBefore(page.time, draft.horizon())) {
                throw ErrorCode.TEMPORARILY_UNAVAILABLE.error("A page of the index build was read too long ago");
            }
            if (page.documents.isEmpty()) {
                return false;
            }
            claim(draft);
            DocumentWriter documents = new DocumentWriter(draft, collection);
            long end = draft.changes().bytes() + (long) draft.env().stepSize(TURN_BYTES);
            try {
                if (taken < page.entries.size()) {
                    addEntries(draft, documents, end);
                } else {
                    addDoubtful(draft, documents, end);
                }
            } catch (Locked e) {
                throw ErrorCode.TEMPORARILY_UNAVAILABLE.error("A transaction holds a key of the new index");
            }
            return taken < page.entries.size() || !page.doubtful.isEmpty();
        }

        /** A page may be asked for again. Its documents may then have entries, which must not be counted twice. */
        private void claim(Draft draft) {
            byte[] key = Keys.backfilled(request.collection());
            byte[] stored = draft.view().getPlain(key);
            if (mark != null) {
                if (!Arrays.equals(mark, stored)) {
                    throw ErrorCode.TEMPORARILY_UNAVAILABLE.error("Another page of the index build has begun");
                }
                return;
            }
            byte[] reached = stored == null ? new byte[0] : Arrays.copyOfRange(stored, Long.BYTES, stored.length);
            int found = Collections.binarySearch(page.documents, reached, Arrays::compareUnsigned);
            int seen = found >= 0 ? found + 1 : -found - 1;
            // A build that format 1 began has left no mark.
            page.doubtful.set(0, stored == null && request.position() != null ? page.documents.size() : seen);
            mark = Keys.concat(
                    Keys.int64(draft.nextTimestamp()),
                    seen == page.documents.size() ? reached : page.documents.get(page.documents.size() - 1));
            draft.changes().putPlain(key, mark);
        }

        /** No snapshot reads an index from before it was ready, so its entries need no history. */
        private void addEntries(Draft draft, DocumentWriter documents, long end) {
            Mutations.Stamp stamp = new Mutations.Stamp(draft.nextTimestamp(), true);
            LocalIndex index = page.entries.get(taken).index();
            long bytes = 0;
            long multikeyFields = 0;
            try {
                for (int last = Math.min(
                                page.entries.size(), taken + draft.env().stepSize(TURN_STEPS));
                        taken < last && draft.changes().bytes() < end;
                        taken++) {
                    BackfillPage.Entry entry = page.entries.get(taken);
                    if (entry.index().id() != index.id()) {
                        return;
                    }
                    if (!page.doubtful.get(entry.document())
                            && draft.isUnchanged(page.documents.get(entry.document()), page.time)
                            && (!index.spec().unique() || documents.isFree(index, entry.indexKey()))) {
                        draft.changes().put(entry.key(), entry.value(), 0, entry.value().length, stamp);
                        bytes += entry.key().length;
                        multikeyFields |= entry.multikeyFields();
                    } else {
                        page.doubtful.set(entry.document());
                    }
                }
            } finally {
                draft.addToIndex(request.collection(), index.id(), bytes, multikeyFields);
            }
        }

        private void addDoubtful(Draft draft, DocumentWriter documents, long end) {
            long read = 0;
            int steps = 0;
            for (int next = page.doubtful.nextSetBit(0);
                    next >= 0
                            && steps++ < TURN_STEPS / 4
                            && read < TURN_READ_BYTES
                            && draft.changes().bytes() < end;
                    next = page.doubtful.nextSetBit(next)) {
                byte[] key = page.documents.get(next);
                byte[] value = draft.view().get(key);
                if (value != null) {
                    draft.env().reached(RarePath.BACKFILL_RECHECKED);
                    documents.backfill(key, new RawDocument(value, 0));
                    read += value.length;
                }
                page.doubtful.clear(next);
            }
        }
    }

    private CompletableFuture<Void> addGuards(JobRequest.Backfill request, BackfillPage page) {
        List<Statement> left = new ArrayList<>();
        for (byte[] key : page.guarded ? page.documents : List.<byte[]>of()) {
            left.add(new Statement.Reindex(left.size(), LocalCollection.locatorOf(key)));
        }
        return Futures.repeat(() -> left.isEmpty()
                ? completedFuture(false)
                : own.write(new WriteRequest.Write(
                                request.collection(), request.version(), List.copyOf(left), true, true, 0))
                        .thenApply(WriteRequest.Results::results)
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

package org.ostraca.shard.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.placement.Slice;
import org.ostraca.cluster.protocol.JobRequest;
import org.ostraca.cluster.protocol.RetryRecord;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.KeySpans;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.read.ReadPoints;
import org.ostraca.shard.write.Draft;
import org.ostraca.shard.write.RetryLog;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.storage.engine.EngineCursor;
import org.ostraca.storage.versioned.LogPosition;
import org.ostraca.storage.versioned.Snapshot;
import org.ostraca.storage.versioned.VersionedStore;

/** Gives the copier snapshots, changes and retry records, page by page. */
public record Donor(VersionedStore store, AppliedState state, ShardWriter writer, WorkerPool pool, ReadPoints points) {
    private static final int PAGE_BYTES = 1024 * 1024;
    private static final int WINDOW_DOCUMENTS = 5_000;
    private static final int SESSIONS_PER_PAGE = 1_000;

    CompletableFuture<JobRequest.RetryPage> exportRetries(JobRequest.ExportRetries request) {
        return writer.submit(draft -> exportRetries(draft, request));
    }

    CompletableFuture<JobRequest.Weight> weigh(JobRequest.Weigh request) {
        return pool.submit(() -> new ShardSizes(store, state).weigh(request));
    }

    CompletableFuture<JobRequest.RangeLoads> surveyRanges() {
        return pool.submit(new RangeSizes(store, state)::survey);
    }

    CompletableFuture<JobRequest.Border> findBorder(JobRequest.FindBorder request) {
        return pool.submit(() -> new RangeSizes(store, state).findBorder(request));
    }

    CompletableFuture<JobRequest.Remains> remains() {
        return points.lease().thenCompose(held -> pool.submit(new ShardSizes(store, state)::remains));
    }

    CompletableFuture<JobRequest.Page> page(JobRequest.ReadPage request) {
        long upTo = Timestamps.max(
                request.at(), request.changed() == null ? 0 : request.changed().upTo());
        return points.closeAll(upTo).thenCompose(held -> pool.submit(() -> readPage(request)));
    }

    CompletableFuture<JobRequest.Backlog> window(JobRequest.NextWindow request) {
        return points.closeAll(request.within().upTo()).thenCompose(held -> pool.submit(() -> nextWindow(request)));
    }

    /** Throws unless the shard still keeps the history that the copy reads. */
    private KeySpans spansOf(JobRequest.Selection selection) {
        Slice slice = selection.slice();
        if (slice != null && state.ownership().historyFrom() != 0) {
            return KeySpans.ofSlice(state.collections(), slice);
        }
        LocalCollection collection = state.collection(selection.collection());
        if (collection == null || !collection.phase().keepsHistory()) {
            throw JobSteps.overtaken();
        }
        return KeySpans.ofDocuments(collection);
    }

    private static boolean selects(JobRequest.Selection selection, byte[] key) {
        Slice slice = selection.slice();
        return key.length > 0
                && (slice != null
                        ? slice.contains(Keys.collectionOf(key), Keys.tokenOf(key))
                        : Keys.collectionOf(key) == selection.collection() && Keys.isDocument(key));
    }

    private JobRequest.Page readPage(JobRequest.ReadPage request) {
        KeySpans spans = spansOf(request.selection());
        Snapshot snapshot = store.at(request.at());
        PageBuilder page = new PageBuilder(pool.env().stepSize(PAGE_BYTES));
        if (request.changed() == null) {
            byte[] next = spans.visit(snapshot, request.position(), page::offer);
            return new JobRequest.Page(page.items, next, state.clientLoad().perSecond());
        }
        boolean before = request.at() == request.changed().after();
        for (Map.Entry<byte[], LogPosition> change : firstChanges(request.selection(), request.changed())
                .tailMap(requireNonNullElse(request.position(), new byte[0]))
                .entrySet()) {
            // The log has the version from before the window, however often a hot document has changed since.
            if (!page.offer(
                    change.getKey(),
                    before
                            ? requireNonNull(store.log().get(change.getValue())).before()
                            : snapshot.get(change.getKey()))) {
                return new JobRequest.Page(page.items, change.getKey(), 0);
            }
        }
        return new JobRequest.Page(page.items, null, 0);
    }

    /** The documents that changed in the window, each with its first change. Past enough, it ends with a timestamp. */
    private NavigableMap<byte[], LogPosition> firstChanges(JobRequest.Selection selection, JobRequest.Window window) {
        NavigableMap<byte[], LogPosition> first = new TreeMap<>(Arrays::compareUnsigned);
        AtomicLong end = new AtomicLong(window.upTo());
        store.log().read(LogPosition.endOf(window.after()), window.upTo(), change -> {
            long time = change.position().timestamp();
            if (!Timestamps.isAfter(time, end.get())
                    && selects(selection, change.key())
                    && first.putIfAbsent(change.key(), change.position()) == null
                    && first.size() == windowDocuments()) {
                end.set(time);
            }
            return !Timestamps.isAfter(time, end.get());
        });
        return first;
    }

    private int windowDocuments() {
        return pool.env().stepSize(WINDOW_DOCUMENTS);
    }

    private static final class PageBuilder {
        private final List<JobRequest.Item> items = new ArrayList<>();
        private final int maxBytes;
        private long bytes;

        PageBuilder(int maxBytes) {
            this.maxBytes = maxBytes;
        }

        /** Returns false if the page is full. */
        boolean offer(byte[] key, byte @Nullable [] value) {
            if (bytes >= maxBytes) {
                return false;
            }
            if (value != null) {
                items.add(new JobRequest.Item(key, value));
                bytes += key.length + value.length;
            }
            return true;
        }
    }

    private JobRequest.Backlog nextWindow(JobRequest.NextWindow request) {
        spansOf(request.selection());
        Collection<LogPosition> changes =
                firstChanges(request.selection(), request.within()).values();
        return new JobRequest.Backlog(
                changes.size() < windowDocuments()
                        ? request.within().upTo()
                        : Collections.max(changes).timestamp(),
                changes.size());
    }

    private JobRequest.RetryPage exportRetries(Draft draft, JobRequest.ExportRetries request) {
        byte[] prefix = {Keys.RETRIES};
        byte[] from = request.position() != null ? request.position() : prefix;
        List<RetryRecord> records = new ArrayList<>();
        long bytes = 0;
        Set<UUID> sessions = new HashSet<>();
        // A session whose first record is still in flight is not listed, but that record is later than all that is
        // applied.
        long applied = store.time();
        try (EngineCursor cursor = store.scanPlain(from, Keys.afterPrefix(prefix))) {
            while (cursor.next()) {
                UUID session = Keys.sessionOf(cursor.key());
                if (sessions.add(session)) {
                    if (sessions.size() > pool.env().stepSize(SESSIONS_PER_PAGE) || bytes >= PAGE_BYTES) {
                        return new JobRequest.RetryPage(records, cursor.key(), applied);
                    }
                    RetryLog.recordsOf(draft, session).stream()
                            .filter(record -> Timestamps.isAfter(record.time(), request.since()))
                            .forEach(records::add);
                }
                bytes += cursor.value().length;
            }
        }
        return new JobRequest.RetryPage(records, null, applied);
    }
}

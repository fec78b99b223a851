package org.ostraca.shard.changestream;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.bson.Records;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.Announcement;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.link.Done;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LogRemnant;
import org.ostraca.shard.layout.Naming;
import org.ostraca.shard.read.ReadPoints;
import org.ostraca.shard.read.Signal;
import org.ostraca.storage.versioned.Change;
import org.ostraca.storage.versioned.LogPosition;
import org.ostraca.storage.versioned.VersionedStore;

/** Answers a router's change streams. */
public record ChangeReader(
        VersionedStore store, AppliedState state, ReadPoints points, WorkerPool pool, Signal applied, LogEraser eraser)
        implements ChangeRequest.Handler {
    private static final int MAX_REPLY_BYTES = 1024 * 1024;

    /** Bounds the time of a request that finds nothing to report. */
    private static final int MAX_CHANGES_READ = 20_000;

    /** The same for small events of large documents. */
    private static final int MAX_IMAGE_BYTES = 256 * 1024 * 1024;

    @Override
    public CompletableFuture<ChangeRequest.Changes> readChanges(ChangeRequest.ReadChanges request) {
        eraser.noteRead(request);
        return points.closeAll(request.upTo())
                .thenCompose(closed -> pool.submit(() -> new Page(store, request).read(state)));
    }

    @Override
    public CompletableFuture<Done> awaitChange(ChangeRequest.AwaitChange request) {
        Deadline clock = new Deadline(pool.env(), 0);
        return Futures.repeat(() -> {
                    CompletableFuture<Void> next =
                            applied.next(Math.max(1, request.waitMillis() - clock.elapsedMillis()));
                    boolean over = Timestamps.isAfter(store.time(), request.after())
                            || clock.elapsedMillis() >= request.waitMillis();
                    if (over) {
                        next.complete(null);
                    }
                    return next.thenApply(woken -> !over);
                })
                .thenApply(done -> Done.DONE);
    }

    private final class Page {
        private final VersionedStore store;
        private final ChangeRequest.ReadChanges request;
        private final Map<Long, NavigableMap<Long, Naming>> namings = new HashMap<>();
        private final List<ChangeRequest.Event> events = new ArrayList<>();
        private ChangeRequest.Place reached;
        private long bytes;
        private int read;
        private long imageBytes;

        Page(VersionedStore store, ChangeRequest.ReadChanges request) {
            this.store = store;
            this.request = request;
            reached = new ChangeRequest.Place(request.upTo(), Long.MAX_VALUE);
        }

        ChangeRequest.Changes read(AppliedState state) {
            long bucketsSince = state.ownership().since();
            LogPosition after =
                    new LogPosition(request.after().time(), request.after().order());
            store.log().read(after, request.upTo(), this::take);
            // A gap may be made during the read, and is forgotten only after the log was trimmed past it.
            for (LogRemnant remnant : state.remnants().values()) {
                remnant.wantedBy(request).ifPresent(dropped -> {
                    throw ErrorCode.CHANGE_STREAM_HISTORY_LOST.error("The change log no longer has the events of "
                            + dropped + ", which was dropped: read the data anew, and watch from now");
                });
            }
            if (after.compareTo(LogPosition.endOf(store.log().trimmedUpTo())) < 0) {
                throw ErrorCode.CHANGE_STREAM_HISTORY_LOST.error(
                        "The change log no longer reaches back to this point: read the data anew, and watch from now");
            }
            return new ChangeRequest.Changes(events, reached, bucketsSince);
        }

        private boolean take(Change change) {
            ChangeRequest.Place place = new ChangeRequest.Place(
                    change.position().timestamp(), change.position().order());
            BsonDocument event = eventOf(change);
            if (event != null) {
                RawDocument fields = RawDocument.of(event);
                events.add(new ChangeRequest.Event(place, fields));
                bytes += fields.byteLength();
                byte[] image = change.after();
                imageBytes += image == null ? 0 : image.length;
            }
            if (bytes < pool.env().stepSize(MAX_REPLY_BYTES)
                    && imageBytes < MAX_IMAGE_BYTES
                    && ++read < MAX_CHANGES_READ) {
                return true;
            }
            reached = place;
            return false;
        }

        private @Nullable BsonDocument eventOf(Change change) {
            long time = change.position().timestamp();
            if (change.key().length == 0) {
                return change.note().length == 0
                        ? null
                        : Events.ofAnnouncement(
                                Records.fromBytes(change.note(), Announcement.class), time, request.watched());
            }
            if (!Keys.isDocument(change.key())) {
                return null;
            }
            // The name is gone only if the change has been trimmed meanwhile, which fails the read.
            Map.Entry<Long, Naming> naming = namings.computeIfAbsent(
                            Keys.collectionOf(change.key()), id -> Naming.historyOf(store, id))
                    .floorEntry(time);
            return naming != null
                            && !naming.getValue().hidden()
                            && request.watched().includes(naming.getValue().namespace())
                    ? Events.ofWrite(change, naming.getValue(), uuidOf(change, naming.getValue()), request)
                    : null;
        }

        private @Nullable UUID uuidOf(Change change, Naming naming) {
            LocalCollection held = naming.uuid() == null ? state.collection(Keys.collectionOf(change.key())) : null;
            return held != null ? held.definition().uuid() : naming.uuid();
        }
    }
}

package org.ostraca.coordinator;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import org.bson.BsonDocument;
import org.ostraca.base.bson.RawDocument;
import org.ostraca.base.env.RarePath;
import org.ostraca.base.env.SerialThread;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.error.OstracaException;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.HybridClock;
import org.ostraca.cluster.catalog.CatalogChange;
import org.ostraca.cluster.catalog.CollectionDefinition;
import org.ostraca.cluster.catalog.GlobalIndex;
import org.ostraca.cluster.catalog.Outcome;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.client.GroupClient;
import org.ostraca.cluster.client.MergedLog;
import org.ostraca.cluster.placement.ShardKey;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.cluster.protocol.Ddl;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that keeps one global index in step, from the merged change log of its source. That log is the same whatever
 * moves or is resharded. Its position is saved now and then: another leader repeats what came after.
 */
final class GlobalIndexFollower {
    private static final Logger LOG = LoggerFactory.getLogger(GlobalIndexFollower.class);
    private static final int BATCH_BYTES = 1024 * 1024;

    /** Lets changes gather, so that a busy source costs few reads of its log. */
    private static final long PAUSE_MILLIS = 25;

    private static final long IDLE_WAIT_MILLIS = 250;
    private static final long SAVE_MILLIS = 1_000;

    /** The position moves on without changes too, and must stay within what the logs keep. */
    private static final long IDLE_SAVE_MILLIS = 60_000;

    private final CatalogLeader catalogLeader;
    private final Coordinator coordinator;
    private final ClusterClient cluster;
    private final CollectionDefinition index;
    private final Deadline sinceSave;
    private volatile GlobalIndex.Progress progress;
    private boolean unsaved;

    GlobalIndexFollower(
            CatalogLeader catalogLeader,
            Coordinator coordinator,
            ClusterClient cluster,
            CollectionDefinition index,
            GlobalIndex.Progress saved) {
        this.catalogLeader = catalogLeader;
        sinceSave = new Deadline(catalogLeader.env, 0);
        this.coordinator = coordinator;
        this.cluster = cluster;
        this.index = index;
        progress = saved;
    }

    /** It ends by itself with its index or its catalogLeader. */
    void start() {
        SerialThread thread = catalogLeader.env.newThread("global-index");
        thread.execute(this::run);
        thread.stop();
    }

    CatalogRequest.GlobalIndexState state() {
        GlobalIndex.Progress now = progress;
        return new CatalogRequest.GlobalIndexState(
                true,
                Math.max(
                        0,
                        HybridClock.toMillis(catalogLeader.nextNumber())
                                - HybridClock.toMillis(now.position().time())),
                now.skipped());
    }

    boolean isWanted() {
        CollectionDefinition current = catalogLeader.catalog.collection(index.namespace());
        return !catalogLeader.hasEnded() && current != null && current.id() == index.id();
    }

    private void run() {
        while (isWanted()) {
            try {
                follow();
            } catch (RuntimeException e) {
                OstracaException error = OstracaException.from(e);
                if (isWanted() && error.is(ErrorCode.CHANGE_STREAM_HISTORY_LOST)) {
                    LOG.warn("The global index {} fell behind the change log, and is built anew", index.namespace());
                    catalogLeader.env.reached(RarePath.GLOBAL_INDEX_REBUILT);
                    catalogLeader.env.await(coordinator
                            .run(
                                    catalogLeader.env.newUuid(),
                                    new Ddl.CreateGlobalIndex(
                                            index.namespace(),
                                            requireNonNull(index.globalIndex()),
                                            (ShardKey) index.placement(),
                                            true))
                            .exceptionally(failure -> Outcome.OK));
                } else if (isWanted() && !GroupClient.isRefusal(error)) {
                    LOG.info("The global index {} will try again: {}", index.namespace(), error.getMessage());
                }
                catalogLeader.env.sleep(GroupClient.isRefusal(error) ? PAUSE_MILLIS : IDLE_WAIT_MILLIS);
            }
        }
    }

    private void follow() {
        Namespace source = requireNonNull(index.globalIndex()).source();
        MergedLog log = new MergedLog(
                cluster,
                catalogLeader.process.clock(),
                new MergedLog.Wanted(new ChangeRequest.Watched(source.database(), source.collection()), true, true),
                progress.position(),
                catalogLeader.catalog.topology());
        boolean drained = true;
        while (isWanted()) {
            boolean upToDate = drained && catalogLeader.env.await(log.fill());
            GlobalIndexChanges changes =
                    new GlobalIndexChanges(Optional.ofNullable(catalogLeader.catalog.collection(index.namespace()))
                            .filter(current -> current.id() == index.id())
                            .orElse(index));
            drained = take(log, changes);
            catalogLeader.env.await(changes.send(catalogLeader));
            progress = new GlobalIndex.Progress(
                    index.namespace(), index.id(), log.position(), progress.skipped() + changes.skipped());
            unsaved |= !changes.isEmpty() || changes.skipped() != 0;
            if (sinceSave.elapsedMillis() > (unsaved ? SAVE_MILLIS : IDLE_SAVE_MILLIS)) {
                catalogLeader.commit(List.of(new CatalogChange.PutIndexProgress(progress)));
                unsaved = false;
                sinceSave.restart(0);
            }
            if (upToDate && drained) {
                catalogLeader.env.await(
                        catalogLeader.env.delay(PAUSE_MILLIS).thenCompose(paused -> log.awaitWrite(IDLE_WAIT_MILLIS)));
            }
        }
    }

    /** Returns false if the batch filled up first. */
    private static boolean take(MergedLog log, GlobalIndexChanges changes) {
        while (changes.bytes() < BATCH_BYTES) {
            MergedLog.Entry entry = log.poll();
            if (entry == null) {
                return true;
            }
            if (entry.fields().get("fullDocumentBeforeChange") instanceof BsonDocument before) {
                changes.add(RawDocument.of(before), true);
            }
            if (entry.fields().get("fullDocument") instanceof BsonDocument after) {
                changes.add(RawDocument.of(after), false);
            }
        }
        return false;
    }
}

package org.ostraca.shard.changestream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.ostraca.base.async.Futures;
import org.ostraca.base.bson.Records;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.catalog.ReplicaGroup;
import org.ostraca.cluster.client.ClusterClient;
import org.ostraca.cluster.protocol.CatalogRequest;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.link.Done;
import org.ostraca.shard.layout.AppliedState;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LogRemnant;
import org.ostraca.shard.layout.Naming;
import org.ostraca.shard.read.ReadPoints;
import org.ostraca.shard.write.Draft;
import org.ostraca.shard.write.ShardWriter;
import org.ostraca.storage.versioned.Change;
import org.ostraca.storage.versioned.ChangeLog;
import org.ostraca.storage.versioned.LogPosition;
import org.ostraca.storage.versioned.VersionedStore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the changes of dropped collections out of the change log. It asks the catalog which of the collections that left
 * this shard are gone for good, measures their changes, gives streams time to read them, records the gap and erases them.
 */
public final class LogEraser {
    private static final Logger LOG = LoggerFactory.getLogger(LogEraser.class);
    private static final int RUNS_PER_PASS = 5;

    /** From the measuring, and from each read of a stream that has yet to get some of the changes. */
    private static final int GRACE_RUNS = 60;

    /** Less is worth more to the streams that are away than to the disk. */
    private static final long WORTH_ERASING_BYTES = 4 * 1024 * 1024;

    private final VersionedStore store;
    private final AppliedState state;
    private final ShardWriter writer;
    private final ReadPoints points;
    private final WorkerPool pool;
    private final ClusterClient cluster;
    private final AtomicBoolean working = new AtomicBoolean();
    private final AtomicLong runs = new AtomicLong();

    /** By collection. A new leader measures and waits anew. */
    private final Map<Long, Measured> measured = new ConcurrentHashMap<>();

    /** The remnant is as it will be stored when the erasing begins. */
    private record Measured(long collection, LogRemnant remnant, long bytes, AtomicLong wantedAtRun) {}

    public LogEraser(ShardWriter writer, ReadPoints points, WorkerPool pool, ClusterClient cluster) {
        this.store = points.store();
        this.state = points.state();
        this.writer = writer;
        this.points = points;
        this.pool = pool;
        this.cluster = cluster;
    }

    /** To be called once a second. Copies need the changes since the given time. What fails is due again. */
    public void run(LongSupplier needed) {
        if (runs.incrementAndGet() % RUNS_PER_PASS == 0
                && !state.remnants().isEmpty()
                && working.compareAndSet(false, true)) {
            Futures.attempt(() -> erase(due(needed.getAsLong())))
                    .thenCompose(erased -> pool.submit(this::forgetTrimmed))
                    .thenCompose(forgotten -> measureDropped())
                    .whenComplete((done, failure) -> {
                        working.set(false);
                        if (failure != null) {
                            LOG.debug("The changes of dropped collections stay until the next try", failure);
                        }
                    });
        }
    }

    /** Keeps what this stream has yet to get for a while longer. */
    void noteRead(ChangeRequest.ReadChanges request) {
        for (Measured each : measured.values()) {
            if (each.remnant.wantedBy(request).isPresent()) {
                each.wantedAtRun.set(runs.get());
            }
        }
    }

    private Done forgetTrimmed() {
        long first = store.log().firstChange();
        measured.keySet().retainAll(state.remnants().keySet());
        state.remnants().forEach((collection, remnant) -> {
            // A gap must be known until the log's start refuses the same readers.
            boolean obsolete = remnant.stage() == LogRemnant.Stage.KEPT
                    ? Timestamps.isAfter(first, remnant.period().upTo())
                    : !Timestamps.isBefore(
                            store.log().trimmedUpTo(), remnant.period().upTo());
            if (obsolete) {
                forget(collection, remnant);
            }
        });
        return Done.DONE;
    }

    private void forget(long collection, LogRemnant remnant) {
        writer.perform(draft -> {
            // A move may have brought the collection back and taken it away again.
            if (Arrays.equals(draft.view().getPlain(Keys.remnant(collection)), Records.toBytes(remnant))) {
                draft.changes().deletePlain(Keys.remnant(collection));
            }
        });
    }

    private Map<Long, LogRemnant> remnantsAt(LogRemnant.Stage stage) {
        Map<Long, LogRemnant> found = new TreeMap<>(state.remnants());
        found.values().removeIf(remnant -> remnant.stage() != stage);
        return found;
    }

    private Map<Long, LogRemnant> unmeasured() {
        Map<Long, LogRemnant> found = remnantsAt(LogRemnant.Stage.KEPT);
        found.keySet().removeAll(measured.keySet());
        return found;
    }

    private CompletableFuture<Void> measureDropped() {
        List<Long> lineages =
                unmeasured().values().stream().map(LogRemnant::lineage).toList();
        if (lineages.isEmpty()) {
            return completedFuture(null);
        }
        return cluster.ask(ReplicaGroup.CATALOG, new CatalogRequest.FindDropped(lineages))
                .thenCompose(reply -> pool.submit(() -> surveysOf(new TreeSet<>(reply.lineages()))))
                .thenCompose(this::measure);
    }

    private Map<Long, RemnantSurvey> surveysOf(Set<Long> dropped) {
        Map<Long, RemnantSurvey> surveys = new HashMap<>();
        unmeasured().forEach((collection, remnant) -> {
            if (dropped.contains(remnant.lineage())) {
                surveys.put(collection, new RemnantSurvey(remnant, Naming.historyOf(store, collection)));
            }
        });
        return surveys;
    }

    private CompletableFuture<Void> measure(Map<Long, RemnantSurvey> surveys) {
        if (surveys.isEmpty()) {
            return completedFuture(null);
        }
        LogScan scan = new LogScan(store.log(), spanOf(surveys.values().stream().map(RemnantSurvey::life)), change -> {
            RemnantSurvey survey = surveys.get(collectionOf(change));
            if (survey != null) {
                survey.add(change);
            }
        });
        return scan.run(pool)
                .thenRun(() -> surveys.forEach((collection, survey) -> {
                    if (survey.bytes() == 0) {
                        forget(collection, survey.kept());
                    } else {
                        measured.put(
                                collection,
                                new Measured(collection, survey.erasing(), survey.bytes(), new AtomicLong(runs.get())));
                    }
                }));
    }

    /** Those that were begun, and the largest of those that nobody waits for, until little is left. */
    private Map<Long, LogRemnant> due(long needed) {
        Map<Long, LogRemnant> due = remnantsAt(LogRemnant.Stage.ERASING);
        List<Measured> unwanted = measured.values().stream()
                .filter(each -> runs.get() - each.wantedAtRun.get() >= GRACE_RUNS
                        && Timestamps.isBefore(each.remnant.period().upTo(), needed))
                .sorted(Comparator.comparingLong(Measured::bytes).reversed())
                .toList();
        long left = unwanted.stream().mapToLong(Measured::bytes).sum();
        long goal = left < WORTH_ERASING_BYTES ? left : WORTH_ERASING_BYTES / 2;
        for (Measured each : unwanted) {
            if (left > goal) {
                due.put(each.collection, each.remnant);
                measured.remove(each.collection);
                left -= each.bytes;
            }
        }
        return due;
    }

    private CompletableFuture<Done> erase(Map<Long, LogRemnant> due) {
        if (due.isEmpty()) {
            return completedFuture(Done.DONE);
        }
        ChangeLog.Period period = spanOf(due.values().stream().map(LogRemnant::period));
        List<List<LogPosition>> found = new ArrayList<>(List.of(new ArrayList<>()));
        LogScan scan = new LogScan(store.log(), period, change -> {
            List<LogPosition> run = found.get(found.size() - 1);
            if (due.containsKey(collectionOf(change))) {
                run.add(change.position());
            } else if (!run.isEmpty()) {
                found.add(new ArrayList<>());
            }
        });
        // No prepared transaction may commit into a run after that was read.
        return points.closeAll(period.upTo())
                .thenCompose(closed -> writer.perform(draft -> {
                    record(draft, due, LogRemnant.Stage.ERASING);
                    // A removed shard stays until its log is empty, and must refuse readers of the gaps until then.
                    draft.changes().logNote(new LogPosition(draft.nextTimestamp(), 0), new byte[0]);
                }))
                .thenCompose(recorded -> scan.run(pool, () -> {
                    List<List<LogPosition>> slice = List.copyOf(found);
                    found.clear();
                    found.add(new ArrayList<>());
                    return writer.perform(draft -> slice.forEach(draft.changes()::eraseFromLog));
                }))
                .thenCompose(erased -> writer.perform(draft -> record(draft, due, LogRemnant.Stage.ERASED)));
    }

    private static void record(Draft draft, Map<Long, LogRemnant> remnants, LogRemnant.Stage stage) {
        remnants.forEach((collection, remnant) ->
                draft.changes().putPlain(Keys.remnant(collection), Records.toBytes(remnant.at(stage))));
    }

    private static ChangeLog.Period spanOf(Stream<ChangeLog.Period> periods) {
        return periods.reduce(ChangeLog.Period::spanning).orElseThrow();
    }

    /** Zero for a note. */
    private static long collectionOf(Change change) {
        return change.key().length == 0 ? 0 : Keys.collectionOf(change.key());
    }
}

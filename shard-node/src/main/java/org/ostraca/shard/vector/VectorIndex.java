package org.ostraca.shard.vector;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.WorkerPool;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.CacheMemory;
import org.ostraca.base.memory.MemoryTree;
import org.ostraca.base.memory.Reservation;
import org.ostraca.base.memory.Workspace;
import org.ostraca.index.VectorOptions;
import org.ostraca.index.vector.SegmentMerge;
import org.ostraca.index.vector.VectorFolder;
import org.ostraca.index.vector.VectorSegment;
import org.ostraca.link.Done;
import org.ostraca.query.vector.VectorField;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LocalCollection;
import org.ostraca.shard.layout.LocalIndex;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One field of a vector index on one replica: its segments, the changes since, and the tasks that tend them. */
final class VectorIndex implements CacheMemory.Cache {
    private static final Logger LOG = LoggerFactory.getLogger(VectorIndex.class);

    private static final int MIN_GRAPH_NODES = 2_048;
    /** Each pending change costs every search a document, so searches put up with fewer than writes do. */
    private static final int PENDING_FOR_WRITES = 2_048;

    private static final int PENDING_FOR_SEARCHES = 8;
    private static final long JOURNAL_STEP_BYTES = 64 * 1024;
    private static final long MAX_JOURNAL_BYTES = 8 * 1024 * 1024;
    /** A segment is merged with smaller ones that have this part of its size, and with far fewer once writes rest. */
    private static final int BUSY_RATIO = 8;

    private static final int IDLE_RATIO = 256;
    private static final int IDLE_SECONDS = 5;
    private static final int SECONDS_AFTER_FAILURE = 10;
    /** A first build gathers so many segments before it merges any, so that each node is added to one graph. */
    private static final int MAX_GATHERED = 256;

    final String name;
    final byte[] prefix;
    final byte[] documentPrefix;
    final VectorOptions options;
    final VectorField field;
    /** Completes when the segments have caught up for the first time, or have failed to. */
    final CompletableFuture<Void> built = new CompletableFuture<>();

    private final VectorServices services;
    private final ChangeJournal journal;
    private final int minGraph;
    /** Held while new segments are worked out, which neither applying nor searches wait for. */
    private final Object editing = new Object();

    private List<VectorSegment> segments = List.of();
    private long reservedBytes;
    private boolean started;
    private boolean loaded;
    private boolean absorbing;
    private boolean merging;
    private int idleSeconds;
    private int pauseSeconds;
    private volatile boolean closed;

    private interface Task {
        void run() throws IOException;
    }

    VectorIndex(LocalCollection collection, LocalIndex index, int position, VectorServices services) {
        this.services = services;
        name = nameOf(collection, index, position);
        prefix = Keys.concat(index.prefix(), new byte[] {(byte) position});
        documentPrefix = collection.documentPrefix();
        options = requireNonNull(index.spec().vectors());
        field = options.fields().get(position);
        journal = new ChangeJournal(services.store().time());
        minGraph = services.env().stepSize(MIN_GRAPH_NODES);
    }

    /** It starts the name of each of its files. */
    static String nameOf(LocalCollection collection, LocalIndex index, int position) {
        return Long.toHexString(collection.id()) + "-" + Long.toHexString(index.id()) + "-" + position + "-";
    }

    VectorFolder folder() {
        return services.folder();
    }

    String newName() {
        return name + services.env().newUuid();
    }

    boolean holds(byte[] key) {
        return key.length > prefix.length && Arrays.equals(key, 0, prefix.length, prefix, 0, prefix.length);
    }

    byte[] locatorOf(byte[] entry) {
        return Arrays.copyOfRange(entry, prefix.length, entry.length);
    }

    synchronized void arriving(long time, List<byte[]> locators) {
        journal.arriving(time, locators);
    }

    synchronized void applied() {
        journal.applied();
        idleSeconds = 0;
        long missing = journal.bytes() - reservedBytes;
        if (missing > JOURNAL_STEP_BYTES) {
            if (journal.bytes() <= MAX_JOURNAL_BYTES
                    && services.memory().caches().tryReserve(this, missing)) {
                reservedBytes += missing;
            } else {
                clear();
            }
        }
        absorbIfPending(PENDING_FOR_WRITES);
    }

    @Override
    public synchronized void clear() {
        journal.forget();
        releaseMemory();
    }

    private void releaseMemory() {
        services.memory().caches().release(this);
        reservedBytes = 0;
    }

    /** Its entries were replaced without a word of which. */
    synchronized void lose() {
        journal.lose(services.store().time());
    }

    /** Until then it only notes changes. */
    synchronized void start() {
        started = true;
        absorbIfPending(PENDING_FOR_SEARCHES);
    }

    /** To be called every second. */
    synchronized void tick() {
        idleSeconds = Math.min(IDLE_SECONDS, idleSeconds + 1);
        pauseSeconds = Math.max(0, pauseSeconds - 1);
        journal.trim(services.store().horizon());
        if (journal.bytes() < reservedBytes / 2) {
            releaseMemory();
        }
        absorbIfPending(1);
        mergeIfDue();
    }

    /** Null if the segments cannot serve a snapshot at this time. */
    synchronized @Nullable SegmentLease leaseAt(long time) {
        List<List<byte[]>> doubtful = closed ? null : journal.doubtfulAt(time);
        return doubtful == null ? null : new SegmentLease(lease().segments(), doubtful);
    }

    synchronized SegmentLease lease() {
        segments.forEach(VectorSegment::retain);
        return new SegmentLease(segments, List.of());
    }

    synchronized long fileBytes() {
        return segments.stream().mapToLong(VectorSegment::fileBytes).sum();
    }

    private boolean isActive() {
        return started && !closed && pauseSeconds == 0;
    }

    private void absorbIfPending(int changes) {
        if (isActive() && !absorbing && (!journal.isComplete() || journal.pending() >= changes)) {
            absorbing = true;
            submit(services.pool(), this::absorb, List.of(), () -> absorbing = false);
        }
    }

    /** The last argument runs under the lock when the task has ended, or was refused. What it used is let go before that, since applying must not wait while large files are deleted. */
    private void submit(WorkerPool pool, Task task, List<VectorSegment> used, Runnable ended) {
        used.forEach(VectorSegment::retain);
        pool.submit(() -> {
                    try {
                        task.run();
                        return Done.DONE;
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                })
                .whenComplete((done, failure) -> {
                    used.forEach(VectorSegment::release);
                    if (goOn(ended, failure)) {
                        built.complete(null);
                    }
                });
    }

    /** Returns whether a build has waited long enough. */
    private synchronized boolean goOn(Runnable ended, @Nullable Throwable failure) {
        ended.run();
        if (failure != null) {
            pauseSeconds = SECONDS_AFTER_FAILURE;
            if (!closed && !services.pool().isClosed()) {
                LOG.warn(
                        "The vector index of '{}' is behind, and will be tried again: {}",
                        field.path(),
                        failure.toString());
            }
            return true;
        }
        absorbIfPending(PENDING_FOR_WRITES);
        mergeIfDue();
        long all = segments.stream().mapToLong(VectorSegment::live).sum();
        long inGraphs = segments.stream()
                .filter(VectorSegment::hasGraph)
                .mapToLong(VectorSegment::live)
                .sum();
        return journal.isComplete() && (!merging || all - inGraphs <= Math.max(minGraph, all / BUSY_RATIO));
    }

    private void absorb() throws IOException {
        if (!loaded) {
            List<VectorSegment> found = VectorSegment.load(folder(), name, field);
            edit(found, none -> found);
            loaded = true;
        }
        ChangeJournal.Work work;
        synchronized (this) {
            work = journal.take();
        }
        try (Workspace memory = services.memory().queries().open(0)) {
            Absorber absorber = new Absorber(this, services, new Reservation("The segment", memory));
            if (work.complete()) {
                absorber.absorb(work.locators());
            } else {
                absorber.reconcile();
            }
        }
        synchronized (this) {
            journal.absorbed(work);
        }
    }

    private void mergeIfDue() {
        if (!isActive() || merging || !(journal.isComplete() || segments.size() > MAX_GATHERED)) {
            return;
        }
        SegmentMerge merge = SegmentMerge.choose(
                segments,
                field,
                minGraph,
                idleSeconds == IDLE_SECONDS ? IDLE_RATIO : BUSY_RATIO,
                MemoryTree.GRAPH_BYTES);
        if (merge != null) {
            merging = true;

            submit(services.merges(), () -> merge(merge), merge.sources(), () -> merging = false);
        }
    }

    private void merge(SegmentMerge merge) throws IOException {
        services.checkRoom(merge.fileBytes());
        try (Workspace memory = services.memory().queries().open(0)) {
            if (!new Reservation("The graph", memory).tryAdd(merge.heapBytes())) {
                throw ErrorCode.EXCEEDED_MEMORY_LIMIT.error("Queries leave no memory to build a graph in");
            }
            VectorSegment result = merge.run(folder(), newName(), () -> {
                checkOpen();
                memory.check();
            });
            edit(List.of(result), now -> merge.replace(now, result));
        }
    }

    /** Changes the segments, to which these are added. Those that are left out, or have no live node, are let go. */
    void edit(List<VectorSegment> added, UnaryOperator<List<VectorSegment>> change) {
        List<VectorSegment> gone = new ArrayList<>(added);
        synchronized (editing) {
            try (SegmentLease before = lease()) {
                List<VectorSegment> after = change.apply(before.segments()).stream()
                        .filter(segment -> segment.live() > 0)
                        .toList();
                Set<String> kept = after.stream().map(VectorSegment::name).collect(Collectors.toSet());
                synchronized (this) {
                    if (!closed) {
                        gone.addAll(segments);
                        gone.removeIf(segment -> kept.contains(segment.name()));
                        segments = after;
                        mergeIfGathered();
                    }
                }
            }
        }
        gone.forEach(VectorSegment::release);
    }

    private void mergeIfGathered() {
        if (segments.size() > MAX_GATHERED) {
            mergeIfDue();
        }
    }

    void checkOpen() {
        if (closed) {
            throw ErrorCode.QUERY_PLAN_KILLED.error("The vector index was closed");
        }
    }

    /** Its files stay, unless it is {@code dropped}. */
    void close(boolean dropped) {
        List<VectorSegment> held;
        synchronized (this) {
            closed = true;
            clear();
            held = segments;
            segments = List.of();
        }
        if (dropped) {
            held.forEach(VectorSegment::release);
        }
        built.complete(null);
    }
}

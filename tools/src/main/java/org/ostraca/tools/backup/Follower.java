package org.ostraca.tools.backup;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.mongodb.MongoException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.env.SystemEnv;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Timestamps;
import org.ostraca.tools.client.ChangeFeed;
import org.ostraca.tools.client.Failures;

/** Keeps a folder able to restore any time of a period: it records the changes as they come, and takes snapshots beside that. */
public final class Follower implements AutoCloseable {
    private static final long SEGMENT_BYTES = 64L << 20;
    private static final Duration SNAPSHOT_INTERVAL = Duration.ofDays(1);

    /** A restore keeps about 150 bytes in memory for each document that has changed since its snapshot. */
    private static final long CHANGES_PER_SNAPSHOT = 3_000_000;

    private static final long PAUSE_MILLIS = 1_000;
    private static final String KEEP = "keep";
    private static final String CLUSTER = "cluster";

    private final String uri;
    private final BackupFolder folder;
    private final Duration keep;
    private final Consumer<String> say;
    private final FileChannel lock;
    private final ExecutorService snapshots = Executors.newSingleThreadExecutor();

    /** When each collection that an {@code $out} is filling was created. No snapshot holds those. */
    private final Map<Namespace, Long> temporaries = new HashMap<>();

    private CompletableFuture<Long> snapshot = completedFuture(0L);

    /** A snapshot from this time on is needed, for documents that came without events. */
    private long neededFrom;

    /** The time of the last snapshot that is whole, or zero. */
    private long whole;

    private long changes;
    private volatile long reached;
    private volatile boolean closed;

    /** Without a period to keep, it is the one that the folder was given last. The consumer is given lines for the user. */
    public Follower(String uri, Path path, @Nullable Duration keep, Consumer<String> say) throws IOException {
        this.uri = uri;

        this.say = say;
        try (Connection cluster = new Connection(uri)) {
            if (cluster.database() != null) {
                throw new IOException(
                        "--follow backs up the whole cluster, and restore --include picks from it: end the URI with /?authSource="
                                + cluster.database());
            }
        }
        folder = new BackupFolder(Files.createDirectories(path));
        try (Stream<Path> files = Files.list(path)) {
            if (files.allMatch(file -> file.endsWith("lost+found"))) {
                AtomicFiles.write(path.resolve("format"), BackupFolder.FORMAT + "\n");
            }
        }
        lock = FileChannel.open(
                folder.checked().path().resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (lock.tryLock() == null) {
            lock.close();
            throw new IOException("Another backup is following into " + path);
        }
        this.keep = keep == null ? Times.duration(requireNonNullElse(folder.noted(KEEP), "7d")) : keep;
    }

    /** The time before which all changes are on the disk. Null until there is a snapshot to apply them to. */
    public @Nullable Instant backedUpUntil() {
        return reached == 0 ? null : Times.of(reached);
    }

    /** Returns only when it is closed. */
    public void run() throws IOException {
        say.accept("Following into " + folder.path() + ", and keeping " + Times.describe(keep));
        try (Stream<Path> files = Files.list(folder.path())) {
            for (Path left : files.filter(file -> file.getFileName().toString().startsWith("unfinished.zip"))
                    .toList()) {
                Files.delete(left);
            }
        }
        snapshot = completedFuture(
                folder.snapshots().isEmpty() ? 0 : folder.snapshots().last());
        boolean lost = false;
        while (!closed) {
            try (Connection cluster = new Connection(uri)) {
                follow(cluster, lost);
            } catch (MongoException e) {
                lost = e.getCode() == Failures.HISTORY_LOST;
                if (!lost && !Failures.passes(e)) {
                    throw e;
                }
                say.accept(
                        lost
                                ? "The cluster no longer has the changes since the last run, so that time cannot be restored. Going on with a new snapshot"
                                : "Trying again after: " + Failures.describe(e));
                SystemEnv.INSTANCE.sleep(PAUSE_MILLIS);
            }
        }
    }

    private void follow(Connection cluster, boolean anew) throws IOException {
        String id = cluster.id();
        if (!requireNonNullElse(folder.noted(CLUSTER), id).equals(id)) {
            throw new IOException(
                    folder.path() + " is the backup of another cluster: check the URI, or name a new folder");
        }
        folder.note(CLUSTER, id);
        folder.note(KEEP, Times.describe(keep));
        Segment.Extent extent = anew ? null : lastExtent();
        try (ChangeFeed feed =
                cluster.watch(extent == null ? null : extent.last().token())) {
            Segment.Mark mark;
            if (extent == null) {
                ChangeFeed.Batch first = feed.next();
                while (ChangeRecorder.endsWithinEvent(first)) {
                    first = feed.next();
                }
                mark = new Segment.Mark(first.time() + 1, first.token());
                neededFrom = mark.time();
            } else {
                mark = extent.last();
            }
            long start = extent == null ? mark.time() : extent.first().time();
            long kept = extent == null ? 0 : extent.bytes();
            ChangeRecorder recorder = new ChangeRecorder(cluster);
            while (!closed) {
                try (Segment.Writer out =
                        new Segment.Writer(folder.changes(start).file(), kept)) {
                    mark = fill(out, mark, start, feed, recorder);
                }
                start = mark.time();
                kept = 0;
            }
        }
    }

    /** Also finds out again what the entries since the last snapshot call for. */
    private Segment.@Nullable Extent lastExtent() throws IOException {
        changes = 0;
        NavigableSet<Long> snapshotTimes = folder.snapshots();
        if (snapshotTimes.isEmpty()) {
            return null;
        }
        long last = snapshotTimes.last();
        BackupFolder.Reach reach = folder.follow(last, -1, entry -> {
            if (Timestamps.isAfter(entry.getTimestamp("t").getValue(), last)) {
                note(
                        entry,
                        entry.getString("op").getValue(),
                        entry.getTimestamp("t").getValue());
            }
        });
        if (reach.obstacle() != null) {
            say.accept((reach.inNewestFile()
                            ? "The last changes are read again, since "
                            : "A new snapshot is needed, since ")
                    + reach.obstacle());
            if (!reach.inNewestFile()) {
                return null;
            }
        }
        for (long start : folder.segments().descendingSet()) {
            Segment.Extent extent = folder.changes(start).read(entry -> {});
            if (extent != null) {
                return extent;
            }
            Files.delete(folder.changes(start).file());
        }
        return null;
    }

    /** Returns the mark at which the next segment begins. */
    private Segment.Mark fill(
            Segment.Writer out, Segment.Mark from, long start, ChangeFeed feed, ChangeRecorder recorder)
            throws IOException {
        Segment.Mark mark = from;
        long bytes = out.mark(mark);
        boolean due = false;
        while (!closed && (mark.time() == start || recorder.isWithinEvent() || (bytes < SEGMENT_BYTES && !due))) {
            due |= snapshotIfDue(mark.time());
            recorder.readDefinitionsIfDue();
            ChangeFeed.Batch batch = feed.next();
            for (BsonDocument part : batch.events()) {
                BsonDocument event = recorder.record(part, out);
                if (event != null) {
                    note(
                            event,
                            event.getString("operationType").getValue(),
                            event.getTimestamp("clusterTime").getValue());
                }
            }
            if (!recorder.isWithinEvent()) {
                recorder.reach(batch.time(), out);
                mark = new Segment.Mark(
                        Collections.max(List.of(mark.time(), batch.time()), Timestamps.ORDER), batch.token());
                bytes = out.mark(mark);
            }
        }
        return mark;
    }

    private void note(BsonDocument event, String kind, long time) {
        changes += kind.equals(Segment.MARK) ? 0 : 1;
        if (kind.equals("create") && ChangeFeed.nameIn(event, "ns").isOutput()) {
            temporaries.put(ChangeFeed.nameIn(event, "ns"), time);
        }
        if (kind.equals("rename")) {
            Namespace from = ChangeFeed.nameIn(event, "ns");
            long created = requireNonNullElse(temporaries.remove(from), 0L);
            if (from.collection().startsWith("system.")
                    || (from.isOutput() && (!snapshot.isDone() || !Timestamps.isAfter(created, snapshot.join())))) {
                neededFrom = time;
            }
        }
    }

    /** Returns whether it has begun one. */
    private boolean snapshotIfDue(long now) {
        long last = snapshot.getNow(0L);
        whole = last == 0 ? whole : last;
        if (whole != 0 && !Timestamps.isBefore(whole, neededFrom)) {
            reached = now;
        }
        Duration interval = Collections.min(List.of(SNAPSHOT_INTERVAL, keep));
        if (!snapshot.isDone()
                || (last != 0
                        && !Timestamps.isBefore(last, neededFrom)
                        && changes < CHANGES_PER_SNAPSHOT
                        && Times.of(last).plus(interval).isAfter(Times.of(now)))) {
            return false;
        }
        changes = 0;
        snapshot = CompletableFuture.supplyAsync(this::takeSnapshot, snapshots);
        return true;
    }

    /** Returns its time, or zero if it failed. */
    private long takeSnapshot() {
        Path unfinished = folder.path().resolve("unfinished.zip");
        try {
            Manifest manifest = Backup.write(uri, unfinished, (done, total) -> {});
            Files.move(unfinished, folder.snapshot(manifest.clusterTime()), StandardCopyOption.ATOMIC_MOVE);
            AtomicFiles.sync(folder.path());
            say.accept(
                    "Took a snapshot of " + Times.of(manifest.clusterTime()) + ": " + ArchiveCommand.count(manifest));
            folder.prune(Times.of(manifest.clusterTime()).minus(keep));
            return manifest.clusterTime();
        } catch (IOException | MongoException e) {
            say.accept("A snapshot failed, and is taken again: " + Failures.describe(e));
            SystemEnv.INSTANCE.sleep(5 * PAUSE_MILLIS);
            return 0;
        }
    }

    /** Any thread may call this. */
    @Override
    public void close() throws IOException {
        closed = true;
        snapshots.shutdownNow();
        lock.close();
    }
}

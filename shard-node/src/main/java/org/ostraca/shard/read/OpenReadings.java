package org.ostraca.shard.read;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.async.Futures;
import org.ostraca.base.env.Env;
import org.ostraca.base.error.ErrorCode;
import org.ostraca.base.memory.QueryMemory;
import org.ostraca.base.time.Deadline;
import org.ostraca.base.time.Timestamps;
import org.ostraca.cluster.protocol.DiagnosisRequest;
import org.ostraca.cluster.protocol.ReadRequest;
import org.ostraca.execution.Batcher;

/** The readings that outlast a moment. They hold back the horizon, and the deletion of a collection that was copied. */
public final class OpenReadings {
    /** A router touches its cursors every minute, so one that it has not touched for this long has lost its router. */
    private static final long ABANDONED_MILLIS = TimeUnit.MINUTES.toMillis(3);

    /** A secondary or a router repeats every second what it needs kept. */
    private static final long KEPT_MILLIS = 10_000;

    private static final int REMEMBERED_STOPS = 256;

    private final Env env;
    private final QueryMemory memory;
    private final Map<String, Kept> keptForOthers = new ConcurrentHashMap<>();
    private final Set<Reading> readings = ConcurrentHashMap.newKeySet();
    private final Map<Long, Cursor> cursors = new ConcurrentHashMap<>();

    /** The latest readings that ended with no reply to tell what they had done. They have no shard's name. */
    private final Deque<DiagnosisRequest.Scan> stopped = new ArrayDeque<>();

    /** The operations that were killed last. One that was waiting, as a script does for its turn, had no reading to stop. */
    private final List<Long> killed = new CopyOnWriteArrayList<>();

    /** A reading that a router comes back to. */
    record Cursor(long id, Reading reading, Batcher batcher, Deadline idle) {}

    private record Kept(ReadRequest.KeepVersions needs, Deadline age) {}

    OpenReadings(Env env, QueryMemory memory) {
        this.env = env;
        this.memory = memory;
    }

    /** What the leader must keep for this replica's readings, or null if there are none. */
    public ReadRequest.@Nullable KeepVersions needs(String node) {
        List<Reading> open = all().toList();
        return open.isEmpty()
                ? null
                : new ReadRequest.KeepVersions(
                        node,
                        Timestamps.min(open.stream().mapToLong(Reading::time)),
                        open.stream()
                                .map(reading -> reading.collection().id())
                                .distinct()
                                .sorted()
                                .toList());
    }

    public void keep(ReadRequest.KeepVersions needs) {
        keptForOthers.put(needs.node(), new Kept(needs, new Deadline(env, 0)));
    }

    private Stream<ReadRequest.KeepVersions> othersNeeds() {
        keptForOthers.values().removeIf(kept -> kept.age.elapsedMillis() > KEPT_MILLIS);
        return keptForOthers.values().stream().map(Kept::needs);
    }

    /** Keeps the reading open until the work is done, and then frees its memory unless a cursor has taken it over. */
    public <T> CompletableFuture<T> until(Reading reading, Supplier<CompletableFuture<T>> work) {
        readings.add(reading);
        if (killed.contains(reading.operation())) {
            reading.deadline().kill();
        }
        return Futures.attempt(work).whenComplete((done, failure) -> {
            if (failure != null) {
                remember(reading);
            }
            end(reading);
        });
    }

    private void end(Reading reading) {
        readings.remove(reading);
        reading.workspace().closeUnlessKept();
    }

    Cursor open(Reading reading, Batcher batcher) {
        Cursor cursor = new Cursor(env.random().nextLong(1, Long.MAX_VALUE), reading, batcher, new Deadline(env, 0));
        cursors.put(cursor.id, cursor);
        return cursor;
    }

    /** The cursor waits for its router. It ends here if the node has no memory for that, and later if it needs the memory. */
    void park(Cursor cursor) {
        cursor.reading.workspace().idle(cursor.id, () -> close(cursor.id));
    }

    Cursor cursor(long id) {
        Cursor cursor = cursors.get(id);
        if (cursor == null) {
            memory.checkNotEvicted(id);
            throw ErrorCode.CURSOR_NOT_FOUND.error("The shard no longer has this cursor: its node restarted");
        }
        return cursor;
    }

    void touch(long id) {
        Cursor cursor = cursors.get(id);
        if (cursor != null) {
            cursor.idle.restart(0);
        }
    }

    /** Stops a batch that is being made, and frees the cursor. */
    void close(long id) {
        Cursor cursor = cursors.remove(id);
        if (cursor != null) {
            cursor.reading.deadline().kill();
            synchronized (cursor.batcher) {
                cursor.batcher.close();
            }
            remember(cursor.reading);
            cursor.reading.workspace().close();
        }
    }

    public void closeAbandoned() {
        cursors.values().stream()
                .filter(cursor -> cursor.idle.elapsedMillis() > ABANDONED_MILLIS)
                .forEach(cursor -> close(cursor.id));
    }

    /** Stops every reading, when the replica stops. */
    public void killAll() {
        all().forEach(reading -> reading.deadline().kill());
    }

    public void kill(long operation) {
        synchronized (killed) {
            killed.add(operation);
            if (killed.size() > REMEMBERED_STOPS) {
                killed.remove(0);
            }
        }
        all().filter(reading -> reading.operation() == operation)
                .forEach(reading -> reading.deadline().kill());
    }

    private void remember(Reading reading) {
        DiagnosisRequest.Scan scan = reading.describe("");
        if (scan.effort().keys() + scan.effort().documents() > 0) {
            synchronized (stopped) {
                stopped.add(scan);
                if (stopped.size() > REMEMBERED_STOPS) {
                    stopped.remove();
                }
            }
        }
    }

    /** Those that are at work or wait for their router; or else those of one operation, whether they have stopped yet or not. */
    public List<DiagnosisRequest.Scan> describe(String shard, long stoppedOperation) {
        List<DiagnosisRequest.Scan> scans = new ArrayList<>();
        if (stoppedOperation != 0) {
            synchronized (stopped) {
                stopped.stream()
                        .filter(scan -> scan.operation() == stoppedOperation)
                        .forEach(scan ->
                                scans.add(new DiagnosisRequest.Scan(shard, stoppedOperation, scan.effort(), false)));
            }
        }
        all().distinct()
                .filter(reading -> stoppedOperation == 0 || reading.operation() == stoppedOperation)
                .forEach(reading -> scans.add(reading.describe(shard)));
        return scans;
    }

    public long oldestTime() {
        return Timestamps.min(LongStream.concat(
                all().mapToLong(Reading::time), othersNeeds().mapToLong(ReadRequest.KeepVersions::since)));
    }

    public boolean isReading(long collection) {
        return all().anyMatch(reading -> reading.collection().id() == collection)
                || othersNeeds().anyMatch(needs -> needs.collections().contains(collection));
    }

    private Stream<Reading> all() {
        return Stream.concat(readings.stream(), cursors.values().stream().map(Cursor::reading));
    }
}

package org.ostraca.shard.vector;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.time.Timestamps;

/** The documents whose entries in a vector index were written lately. Its owner's lock guards it. */
final class ChangeJournal {
    private static final long LOCATOR_BYTES = 32;
    private static final long BATCH_BYTES = 96;
    /** Absorbed changes serve only older snapshots. */
    private static final long MAX_ABSORBED_BYTES = 2 * 1024 * 1024;

    /** Oldest first: what the segments have taken in, and then what they lack. */
    private final Deque<Batch> absorbed = new ArrayDeque<>();

    private final Deque<Batch> pending = new ArrayDeque<>();
    /** What the engine may not show yet. */
    private @Nullable Batch arriving;

    private long absorbedBytes;
    private long pendingBytes;
    private int pendingCount;
    private long knownFrom;
    private long losses;
    private boolean complete;

    /** No version of it is later than the time. */
    private record Batch(long time, List<byte[]> locators, long bytes) {}

    /** The changes that one task takes in. If {@code complete} is false, others are not known. */
    record Work(List<byte[]> locators, int batches, long losses, boolean complete) {}

    /** It knows nothing of the changes up to this time. */
    ChangeJournal(long time) {
        knownFrom = time;
    }

    void arriving(long time, List<byte[]> locators) {
        arriving = new Batch(
                time,
                locators,
                BATCH_BYTES
                        + locators.stream()
                                .mapToLong(locator -> LOCATOR_BYTES + locator.length)
                                .sum());
    }

    void applied() {
        if (arriving != null) {
            pending.add(arriving);
            pendingBytes += arriving.bytes;
            pendingCount += arriving.locators.size();
            arriving = null;
        }
    }

    long bytes() {
        return absorbedBytes + pendingBytes;
    }

    int pending() {
        return pendingCount;
    }

    /** Whether the segments and the pending changes together have every document. */
    boolean isComplete() {
        return complete;
    }

    Work take() {
        return new Work(
                complete
                        ? pending.stream()
                                .flatMap(batch -> batch.locators.stream())
                                .toList()
                        : List.of(),
                pending.size(),
                losses,
                complete);
    }

    /** The segments now have these changes, and all before them. */
    void absorbed(Work work) {
        if (work.losses != losses) {
            return;
        }
        complete = true;
        for (int i = 0; i < work.batches; i++) {
            Batch batch = pending.remove();
            pendingBytes -= batch.bytes;
            pendingCount -= batch.locators.size();
            absorbed.add(batch);
            absorbedBytes += batch.bytes;
        }
        trim(0);
    }

    /** Drops what no snapshot from this time on needs, and what there is no room for. */
    void trim(long horizon) {
        while (!absorbed.isEmpty()
                && (absorbedBytes > MAX_ABSORBED_BYTES || !Timestamps.isAfter(absorbed.element().time, horizon))) {
            Batch batch = absorbed.remove();
            absorbedBytes -= batch.bytes;
            knownFrom = Timestamps.max(knownFrom, batch.time);
        }
    }

    /** Frees its memory. */
    void forget() {
        trim(Timestamps.LAST);
        if (!pending.isEmpty()) {
            lose(pending.getLast().time);
        }
    }

    /** Anything may have changed up to this time. */
    void lose(long time) {
        trim(Timestamps.LAST);
        knownFrom = time;
        pending.clear();
        pendingBytes = 0;
        pendingCount = 0;
        complete = false;
        losses++;
    }

    /** The documents that a snapshot may see otherwise than the segments have them. Null if they are not known. */
    @Nullable
    List<List<byte[]>> doubtfulAt(long time) {
        if (!complete || Timestamps.isBefore(time, knownFrom)) {
            return null;
        }
        List<List<byte[]>> doubtful = new ArrayList<>();
        for (Iterator<Batch> newest = absorbed.descendingIterator(); newest.hasNext(); ) {
            Batch batch = newest.next();
            if (!Timestamps.isAfter(batch.time, time)) {
                break;
            }
            doubtful.add(batch.locators);
        }
        pending.forEach(batch -> doubtful.add(batch.locators));
        if (arriving != null) {
            doubtful.add(arriving.locators);
        }
        return doubtful;
    }
}

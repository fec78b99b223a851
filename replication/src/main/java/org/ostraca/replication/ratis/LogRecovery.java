package org.ostraca.replication.ratis;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.file.AtomicFiles;
import org.ostraca.base.file.DamagedFileException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells what a crash leaves in Ratis's log from damage, and repairs the former before Ratis opens it. Ratis can only
 * refuse all broken entries or ignore them all, and takes a log that has lost its end for a shorter one.
 *
 * @param replaced segments that a received checkpoint has taken the place of
 * @param tail the last of the others, if there is one
 * @param lastIndex of the log or of the checkpoint, whichever reaches further
 */
record LogRecovery(List<Segment> replaced, @Nullable Tail tail, long lastIndex, long lastTerm) {
    /** Ratis syncs at least this often, so a crash cannot damage an entry that has this many after it. */
    static final int MAX_UNSYNCED_ENTRIES = 32;

    private static final Logger LOG = LoggerFactory.getLogger(LogRecovery.class);

    /** The last segment's unbroken entries end at this byte. It is unfinished if that is not what its name says. */
    record Tail(Segment segment, int end, boolean clean, boolean unfinished) {}

    /**
     * Reads the whole log, and changes nothing.
     *
     * @param syncedIndex an index known to have been synced
     * @param tracked false in format 1, which did not record that index. Only a last entry can then pass for unsynced
     * @throws DamagedFileException if an entry that may have been acknowledged is broken or missing
     */
    static LogRecovery examine(Path directory, long checkpointIndex, long syncedIndex, boolean tracked)
            throws IOException {
        List<Segment> segments = Segment.list(directory);
        int replaced = 0;
        long last = checkpointIndex;
        long lastTerm = 0;
        Tail tail = null;
        for (int i = 0; i < segments.size(); i++) {
            Segment segment = segments.get(i);
            if (i == 0 || segment.firstIndex() != last + 1) {
                checkGapIsCovered(segment, i == 0 ? null : last, checkpointIndex);
                replaced = i;
            }
            Segment.Contents contents = segment.read();
            last = segment.firstIndex() + contents.unbroken() - 1;
            boolean unfinished = !segment.isOpen() && last != segment.lastIndex();
            boolean isTail = i == segments.size() - 1;
            if (isTail
                    ? hasLostEntries(contents, last, syncedIndex > checkpointIndex ? syncedIndex : -1, tracked)
                            || (unfinished && !tracked)
                    : unfinished || !contents.clean()) {
                throw new DamagedFileException(
                        segment.file(),
                        "entry " + (last + 1) + ", at byte " + contents.end() + ", is "
                                + (contents.clean() ? "missing, or the segment after it is" : "broken"));
            }
            if (contents.unbroken() > 0) {
                lastTerm = contents.entries().get(contents.unbroken() - 1).getTerm();
            }
            tail = new Tail(segment, contents.end(), contents.clean(), unfinished);
        }
        if (tail == null && checkpointIndex < syncedIndex) {
            throw new DamagedFileException(directory, "the segments up to entry " + syncedIndex + " are missing");
        }
        return last < checkpointIndex
                ? new LogRecovery(segments, null, checkpointIndex, lastTerm)
                : new LogRecovery(segments.subList(0, replaced), tail, last, lastTerm);
    }

    private static void checkGapIsCovered(Segment segment, @Nullable Long before, long checkpointIndex)
            throws DamagedFileException {
        long first = segment.firstIndex();
        if (first > checkpointIndex + 1 || (before != null && first <= before)) {
            long from = before == null ? checkpointIndex + 1 : before + 1;
            throw new DamagedFileException(
                    segment.file().resolveSibling("log_" + from + "-" + (first - 1)),
                    "no segment has these entries, and no checkpoint covers them");
        }
    }

    private static boolean hasLostEntries(Segment.Contents contents, long last, long syncedIndex, boolean tracked) {
        if (last < syncedIndex) {
            return true;
        }
        // After a power loss the recorded index may be too low, and the unsynced entries may be there in any order.
        long firstSynced = last + 1 + (tracked ? MAX_UNSYNCED_ENTRIES : 0);
        return contents.entries().stream().anyMatch(entry -> entry.getIndex() >= firstSynced);
    }

    /** Leaves a log that Ratis can open, all of it synced. */
    void repair() throws IOException {
        for (Segment segment : replaced) {
            Files.delete(segment.file());
        }
        if (tail == null) {
            return;
        }
        Path file = tail.segment.file();
        if (!tail.clean) {
            LOG.warn("Dropping a half-written entry, which was never acknowledged, at the end of {}", file);
        }
        if (lastIndex < tail.segment.firstIndex()) {
            Files.delete(file);
            return;
        }
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.truncate(tail.end).force(true);
        }
        if (tail.unfinished) {
            // Ratis cuts a segment short before it renames it.
            Files.move(file, tail.segment.openFile());
        }
        AtomicFiles.sync(requireNonNull(file.getParent()));
    }
}

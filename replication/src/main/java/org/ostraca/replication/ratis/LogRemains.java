package org.ostraca.replication.ratis;

import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.jspecify.annotations.Nullable;
import org.ostraca.base.file.DamagedFileException;
import org.ostraca.replication.StoredLog;

/**
 * How far a damaged log can be followed. An entry beyond a gap is of no use, since it was decided on those before it.
 *
 * @param reached the index before the first gap
 * @param ceiling of the last batch up to there, or zero
 * @param highestIndex the highest that anything in the log tells of
 */
record LogRemains(long reached, long ceiling, long highestIndex, long highestTerm) {
    /** Shows the visitor the entries with a batch that follow an index, up to the first gap. */
    static LogRemains replay(List<Segment> segments, long after, Consumer<LogEntryProto> visitor) throws IOException {
        long reached = after;
        long ceiling = 0;
        long highestIndex = after;
        long highestTerm = 0;
        for (Segment segment : segments) {
            highestIndex = Math.max(highestIndex, segment.isOpen() ? segment.firstIndex() - 1 : segment.lastIndex());
            for (LogEntryProto entry : entriesOf(segment)) {
                highestIndex = Math.max(highestIndex, entry.getIndex());
                highestTerm = Math.max(highestTerm, entry.getTerm());
                boolean next = entry.getIndex() == reached + 1;
                reached += next ? 1 : 0;
                if (entry.hasStateMachineLogEntry() && entry.getIndex() <= reached) {
                    ceiling = Fragments.decode(entry.getStateMachineLogEntry().getLogData())
                            .ceiling();
                    if (next) {
                        visitor.accept(entry);
                    }
                }
            }
        }
        return new LogRemains(reached, ceiling, highestIndex, highestTerm);
    }

    private static List<LogEntryProto> entriesOf(Segment segment) throws IOException {
        try {
            return segment.read().entries();
        } catch (DamagedFileException unreadable) {
            return List.of();
        }
    }

    StoredLog.Loss loss(@Nullable HardState promised) {
        long end = promised == null ? highestIndex : Math.max(highestIndex, promised.syncedIndex());
        return new StoredLog.Loss(end - reached, promised != null, ceiling);
    }
}

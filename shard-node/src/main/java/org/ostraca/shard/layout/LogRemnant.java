package org.ostraca.shard.layout;

import java.util.List;
import java.util.Optional;
import org.ostraca.base.name.Namespace;
import org.ostraca.cluster.protocol.ChangeRequest;
import org.ostraca.storage.versioned.ChangeLog;
import org.ostraca.storage.versioned.LogPosition;

/**
 * What the change log has of a collection that has left the shard, be it by a drop, a copy or a move.
 *
 * @param lineage tells whether it lives on elsewhere, and its history with it
 * @param period holds all its changes
 * @param gaps the events that streams can no longer have; none while it is kept
 */
public record LogRemnant(long lineage, Stage stage, ChangeLog.Period period, List<Gap> gaps) {
    public enum Stage {
        KEPT,
        ERASING,
        ERASED
    }

    /** The events under one name, up to the last of them. */
    public record Gap(Namespace namespace, LogPosition last) {}

    public LogRemnant at(Stage next) {
        return new LogRemnant(lineage, next, period, gaps);
    }

    /** The name under which the reader has yet to get some of the events in the gaps, if there is one. */
    public Optional<Namespace> wantedBy(ChangeRequest.ReadChanges reader) {
        LogPosition after =
                new LogPosition(reader.after().time(), reader.after().order());
        for (Gap gap : gaps) {
            if (after.compareTo(gap.last) < 0 && reader.watched().includes(gap.namespace)) {
                return Optional.of(gap.namespace);
            }
        }
        return Optional.empty();
    }
}

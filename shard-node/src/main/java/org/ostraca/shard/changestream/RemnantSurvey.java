package org.ostraca.shard.changestream;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import org.ostraca.base.name.Namespace;
import org.ostraca.base.time.Timestamps;
import org.ostraca.shard.layout.Keys;
import org.ostraca.shard.layout.LogRemnant;
import org.ostraca.shard.layout.Naming;
import org.ostraca.storage.versioned.Change;
import org.ostraca.storage.versioned.ChangeLog;
import org.ostraca.storage.versioned.LogPosition;

/** Adds up the changes of one dropped collection, which it is shown in their order. */
final class RemnantSurvey {
    private final LogRemnant kept;
    private final NavigableMap<Long, Naming> namings;
    private final Map<Namespace, LogPosition> lastEvents = new LinkedHashMap<>();
    private long first;
    private long last;
    private long bytes;

    RemnantSurvey(LogRemnant kept, NavigableMap<Long, Naming> namings) {
        this.kept = kept;
        this.namings = namings;
    }

    LogRemnant kept() {
        return kept;
    }

    /** From its arrival on this shard until it left. */
    ChangeLog.Period life() {
        long gone = kept.period().upTo();
        return new ChangeLog.Period(namings.isEmpty() ? gone : Timestamps.justBefore(namings.firstKey()), gone);
    }

    void add(Change change) {
        last = change.position().timestamp();
        if (bytes == 0) {
            first = last;
        }
        bytes += change.bytes();
        Map.Entry<Long, Naming> naming = namings.floorEntry(last);
        if (naming != null && !naming.getValue().hidden() && Keys.isDocument(change.key())) {
            lastEvents.put(naming.getValue().namespace(), change.position());
        }
    }

    long bytes() {
        return bytes;
    }

    LogRemnant erasing() {
        return new LogRemnant(
                kept.lineage(),
                LogRemnant.Stage.ERASING,
                new ChangeLog.Period(Timestamps.justBefore(first), last),
                lastEvents.entrySet().stream()
                        .map(event -> new LogRemnant.Gap(event.getKey(), event.getValue()))
                        .toList());
    }
}

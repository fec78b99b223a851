package org.ostraca.storage.versioned;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.ostraca.base.time.Timestamps;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;

/** Has an engine give back the space of what a store has deleted. One thread at a time calls it, every few seconds. */
public final class Reclaimer {
    private static final long LULL_BYTES = 256 * 1024;
    private static final long WORTH_RECLAIMING_BYTES = 8 * 1024 * 1024;

    /** Compaction rewrites live data too, so a busy store saves it up. */
    private static final int CALLS_PER_TURN_WHEN_BUSY = 4;

    private final Engine engine;
    private final VersionedStore store;
    private long loggedBytes;
    private long reclaimedBytes;
    private long reclaimedDrops = -1;
    private boolean lull;
    private int skipped;
    private Set<ChangeLog.Period> reclaimedErasures = Set.of();

    /** The old versions of what was erased can go once the horizon has passed this time. Zero if none wait. */
    private long versionsDueAt;

    public Reclaimer(Engine engine, VersionedStore store) {
        this.engine = engine;
        this.store = store;
    }

    /**
     * See {@link Engine#reclaim}. Trimmed history waits for a lull, since further writes would clear it by themselves.
     * What fails is due again at the next call.
     *
     * @param drops changes whenever the dropped ranges may have, which are then looked at until they hold little
     * @param erased the parts of the change log from which much was erased, whether or not they were named before
     * @param busy whether clients keep the store busy
     */
    public boolean reclaim(long drops, Supplier<List<KeyRange>> dropped, Set<ChangeLog.Period> erased, boolean busy) {
        long logged = store.log().extent().bytes();
        lull = logged - loggedBytes < LULL_BYTES;
        loggedBytes = logged;
        if ((busy || !lull) && ++skipped < CALLS_PER_TURN_WHEN_BUSY) {
            return false;
        }
        skipped = 0;
        List<KeyRange> deleted = new ArrayList<>(drops == reclaimedDrops ? List.of() : dropped.get());
        long trimmed = lull && store.log().trimmedUpTo() != 0 ? store.log().trimmedBytes() : reclaimedBytes;
        boolean trimmedIsDue = trimmed - reclaimedBytes >= WORTH_RECLAIMING_BYTES;
        if (trimmedIsDue) {
            deleted.addAll(store.log().trimmedRanges());
        }
        erased.stream()
                .filter(period -> !reclaimedErasures.contains(period))
                .reduce(ChangeLog.Period::spanning)
                .ifPresent(period -> {
                    deleted.addAll(period.keys());
                    versionsDueAt = Timestamps.max(versionsDueAt, period.upTo());
                });
        long horizon = store.horizon();
        boolean versionsAreDue = versionsDueAt != 0 && !Timestamps.isBefore(horizon, versionsDueAt);
        if (trimmedIsDue || versionsAreDue) {
            deleted.add(new KeyRange(
                    Space.HISTORY, new byte[] {Versions.REPLACED}, Versions.after(Versions.REPLACED, horizon)));
        }
        boolean reclaimed = engine.reclaim(deleted);
        reclaimedErasures = erased;
        if (!reclaimed) {
            reclaimedDrops = drops;
        }
        if (trimmedIsDue) {
            reclaimedBytes = trimmed;
        }
        if (versionsAreDue) {
            versionsDueAt = 0;
        }
        return reclaimed;
    }

    /** Whether little was written between the last two calls. */
    public boolean sawLull() {
        return lull;
    }
}

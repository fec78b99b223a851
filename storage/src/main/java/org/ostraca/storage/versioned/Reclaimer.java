package org.ostraca.storage.versioned;

import java.util.ArrayList;
import java.util.List;
import org.ostraca.storage.engine.Engine;
import org.ostraca.storage.engine.KeyRange;
import org.ostraca.storage.engine.Space;

/** Has an engine give back the space of what a store has deleted. One thread at a time calls it, every few seconds. */
public final class Reclaimer {
    private static final long LULL_BYTES = 256 * 1024;
    private static final long WORTH_RECLAIMING_BYTES = 8 * 1024 * 1024;

    private final Engine engine;
    private final VersionedStore store;
    private long loggedBytes;
    private long reclaimedBytes;
    private boolean lull;

    public Reclaimer(Engine engine, VersionedStore store) {
        this.engine = engine;
        this.store = store;
    }

    /** See {@link Engine#reclaim}. Trimmed history waits for a lull, since further writes would clear it by themselves. */
    public boolean reclaim(List<KeyRange> dropped) {
        long logged = store.log().extent().bytes();
        lull = logged - loggedBytes < LULL_BYTES;
        loggedBytes = logged;
        List<KeyRange> deleted = new ArrayList<>(dropped);
        long trimmed = lull && store.log().trimmedUpTo() != 0 ? store.log().trimmedBytes() : reclaimedBytes;
        if (trimmed - reclaimedBytes >= WORTH_RECLAIMING_BYTES) {
            reclaimedBytes = trimmed;
            deleted.add(store.log().trimmedRange());
            deleted.add(new KeyRange(
                    Space.HISTORY, new byte[] {Versions.REPLACED}, Versions.after(Versions.REPLACED, store.horizon())));
        }
        return engine.reclaim(deleted);
    }

    /** Whether little was written between the last two calls. */
    public boolean sawLull() {
        return lull;
    }
}

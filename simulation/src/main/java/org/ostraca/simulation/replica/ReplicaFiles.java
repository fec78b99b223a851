package org.ostraca.simulation.replica;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.ostraca.index.vector.HeapFolder;
import org.ostraca.index.vector.VectorFolder;
import org.ostraca.simulation.kernel.Chance;

/** What a disk holds of one replica. */
final class ReplicaFiles {
    final VectorFolder vectors = new HeapFolder();

    @Nullable
    RaftLog log;

    /** The store as of its last flush, which is never changed. */
    Store flushed = new Store();

    /** The store with all that its engine has written since. */
    Store written = flushed;

    boolean damaged;

    /** Of what was not synced, some first part stays. The real log drops an entry that is torn, and all after it. */
    void losePower(Chance chance) {
        if (log != null) {
            log.keepUpTo(log.synced() + chance.random().nextInt((int) (log.last() - log.synced()) + 1));
            log.sync();
        }
        flushed = chance.pick(List.of(flushed, flushed, written, new Store()));
        written = flushed;
    }
}

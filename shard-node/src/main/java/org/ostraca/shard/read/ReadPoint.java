package org.ostraca.shard.read;

import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.protocol.ReadTime;
import org.ostraca.shard.transaction.LocalTransaction;

/**
 * The state that a read may see, with every write up to its time applied.
 *
 * @param asked what the time was made from
 * @param transaction whose own writes lie over the snapshot
 */
public record ReadPoint(long time, ReadTime asked, @Nullable LocalTransaction transaction) {
    boolean isLatest() {
        return asked.isLatest();
    }

    boolean isPinned() {
        return asked.kind() == ReadTime.Kind.PINNED;
    }
}

package org.ostraca.replication.lease;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Puts batches back together from their fragments. It holds nothing after a last fragment, and only there is a position
 * stored or a checkpoint labelled, so a replay never starts inside a batch.
 */
final class BatchAssembler {
    private record Partial(long term, long sequence, ByteBuffer bytes) {
        boolean continuesWith(Fragment fragment) {
            return fragment.term() == term && fragment.sequence() == sequence && fragment.offset() == bytes.position();
        }
    }

    private @Nullable Partial partial;

    /** The whole batch, if this is its last fragment and none was missed. */
    @Nullable
    ByteBuffer add(Fragment fragment) {
        Partial current = partial;
        partial = null;
        if (fragment.offset() == 0) {
            if (fragment.isLast()) {
                return fragment.data().duplicate();
            }
            current = new Partial(fragment.term(), fragment.sequence(), ByteBuffer.allocate(fragment.batchBytes()));
        }
        if (current == null || !current.continuesWith(fragment)) {
            return null;
        }
        current.bytes().put(fragment.data().duplicate());
        if (fragment.isLast()) {
            return current.bytes().flip();
        }
        partial = current;
        return null;
    }

    void clear() {
        partial = null;
    }
}

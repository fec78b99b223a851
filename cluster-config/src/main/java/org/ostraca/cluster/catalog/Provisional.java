package org.ostraca.cluster.catalog;

import org.jspecify.annotations.Nullable;
import org.ostraca.cluster.protocol.WriteRequest;

/**
 * Marks a collection whose making may yet be undone: by a transaction, or as a draft of {@code $out} or of a restore. Listings leave
 * it out, and it is dropped if its maker goes quiet.
 *
 * @param transaction absent for a draft
 * @param decisionShard known once the transaction's commit has begun
 */
public record Provisional(
        Namespace namespace,
        WriteRequest.@Nullable Retry transaction,
        @Nullable String decisionShard) {
    public boolean isCommitting() {
        return decisionShard != null;
    }

    /** A draft has a name that only its maker knows. */
    public boolean isVisibleTo(WriteRequest.@Nullable Retry asker) {
        return transaction == null || transaction.equals(asker);
    }
}

package org.ostraca.cluster.catalog;

import org.jspecify.annotations.Nullable;
import org.ostraca.base.name.Namespace;

/**
 * Marks a collection whose making may yet be undone: by a transaction, or as a draft of {@code $out} or of a restore. Listings leave
 * it out, and it is dropped if its maker goes quiet.
 *
 * @param transaction absent for a draft
 * @param decisionShard known once the transaction's commit has begun
 */
public record Provisional(
        Namespace namespace,
        @Nullable TransactionId transaction,
        @Nullable String decisionShard) {
    public boolean isCommitting() {
        return decisionShard != null;
    }

    /** A draft has a name that only its maker knows. */
    public boolean isVisibleTo(@Nullable TransactionId asker) {
        return transaction == null || transaction.equals(asker);
    }
}
